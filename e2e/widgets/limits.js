// Widgets that refuse some values, or fold some of theirs out of sight.
import "@mantine/core/styles.css";
import * as mantine from "@mantine/core";
import * as mui from "@mui/material";
import * as antd from "antd";
import { createElement as h } from "react";
import { fruit, optionsOf, show } from "./kit/trials.js";

const several = { mode: "multiple", options: optionsOf(fruit) };
const start = ["Apple", "Banana", "Pear"];

function input(component, props) {
  return ({ name, state, set }) => h(component, { "aria-label": name, value: state, onChange: set, ...props });
}

const inMantine = (draw) => (props) => h(mantine.MantineProvider, null, draw(props));

show({
  Folded: { start, draw: input(antd.Select, { ...several, maxTagCount: 1, style: { width: 300 } }) },
  "Folded in words": {
    start,
    draw: input(antd.Select, {
      ...several,
      maxTagCount: 0,
      maxTagPlaceholder: (all) => `${all.length} selected`,
      style: { width: 300 },
    }),
  },
  "Folded at rest": {
    start,
    draw: ({ name, state, set }) =>
      h(mui.Autocomplete, {
        multiple: true,
        limitTags: 1,
        options: fruit,
        value: state,
        onChange: (_, value) => set(value),
        renderInput: (params) => h(mui.TextField, { ...params, label: name }),
      }),
  },
  Capped: { start: [], draw: input(antd.Select, { ...several, maxCount: 2, style: { width: 300 } }) },
  Quantity: { start: 1, draw: input(antd.InputNumber, { max: 10 }) },
  Seats: { start: 1, draw: inMantine(input(mantine.NumberInput, { min: 1, max: 10 })) },
  Rooms: {
    start: ["Studio"],
    draw: inMantine(
      input(mantine.MultiSelect, { maxValues: 2, data: ["Studio", "1 bedroom", "2 bedrooms", "3 bedrooms"] }),
    ),
  },
  Share: {
    start: 0.1,
    draw: input(antd.InputNumber, { max: 1, formatter: (share) => `${share * 100}`, parser: (text) => text / 100 }),
  },
  "Dialling code": {
    start: "+44 United Kingdom",
    draw: input(antd.Select, {
      showSearch: true,
      options: optionsOf(["+33 France", "+43 Austria", "+44 United Kingdom"]),
    }),
  },
  Future: { start: null, draw: input(antd.DatePicker, { disabledDate: (day) => day.year() < 2026 }) },
});
