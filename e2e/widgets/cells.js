// Searchable selects in the cells of a table, each of which takes its name from what is typed in it.
import "@mantine/core/styles.css";
import * as mantine from "@mantine/core";
import * as mui from "@mui/material";
import * as antd from "antd";
import { createElement as h } from "react";
import { fruit, optionsOf, show } from "./kit/trials.js";

function inCell(select) {
  const row = (props) => h("tr", null, h("td", null, props.name), h("td", { width: 200 }, select(props)));
  return { start: null, draw: (props) => h("table", null, h("tbody", null, row(props))) };
}

show(
  {
    "Ant Design": inCell(({ id, state, set }) =>
      h(antd.Select, {
        id,
        showSearch: true,
        options: optionsOf(fruit),
        value: state,
        onChange: set,
        style: { width: 200 },
      }),
    ),
    Mantine: inCell(({ id, state, set }) =>
      h(mantine.Select, { id, searchable: true, data: fruit, value: state, onChange: set }),
    ),
    MUI: inCell(({ id, state, set }) =>
      h(mui.Autocomplete, {
        id,
        options: fruit,
        value: state,
        onChange: (_, value) => set(value),
        renderInput: (params) => h(mui.TextField, params),
      }),
    ),
  },
  (all) => h(mantine.MantineProvider, null, all),
);
