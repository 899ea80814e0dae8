import "@mantine/core/styles.css";
import "@mantine/dates/styles.css";
import * as core from "@mantine/core";
import * as dates from "@mantine/dates";
import { createElement as h } from "react";
import { click, file, fill, food, fruit, many, show, upload } from "./kit/trials.js";

function input(component, props, stateOf = (value) => value, key = "value") {
  return ({ name, state, set }) =>
    h(component, { label: name, [key]: state, onChange: (told) => set(stateOf(told)), ...props });
}
const typed = (event) => event.currentTarget.value;
const ticked = (component) => ({
  start: false,
  draw: input(component, {}, (e) => e.currentTarget.checked, "checked"),
  want: true,
});
const tools = [
  { label: "Tools", value: "Tools", children: ["Saw", "Drill"].map((value) => ({ label: value, value })) },
];
function Tree({ set }) {
  return h(core.Tree, { data: tools, selectOnClick: true, tree: core.useTree({ onSelectedStateChange: set }) });
}
const search = { data: fruit, searchable: true };
const march = { defaultDate: "2026-03-01" };

show(
  {
    Text: { start: "old", draw: input(core.TextInput, {}, typed), want: "new" },
    Amount: { start: 1, draw: input(core.NumberInput), want: 42 },
    Code: { start: "", draw: input(core.PinInput, { ariaLabel: "Code" }), want: "4711" },
    "Native select": { start: "Apple", draw: input(core.NativeSelect, { data: fruit }, typed), want: "Pear" },
    "Plain select": { start: "Apple", draw: input(core.Select, { data: fruit }), want: "Pear" },
    "Same select": { start: "Apple", draw: input(core.Select, { data: fruit }), want: "Apple" },
    "Search select": { start: "Apple", draw: input(core.Select, search), want: "Pear" },
    "Same search select": { start: "Apple", draw: input(core.Select, search), want: "Apple" },
    "Cleared select": { start: "Apple", draw: input(core.Select, { data: fruit }), give: "", want: null },
    "Long select": { start: "Item 1", draw: input(core.Select, { data: many }), want: "Item 60" },
    "Multiple select": { start: ["Apple"], draw: input(core.MultiSelect, { data: fruit }), want: ["Banana", "Pear"] },
    "Search multiple": { start: ["Apple"], draw: input(core.MultiSelect, search), want: ["Banana", "Pear"] },
    "One tag": { start: [], draw: input(core.TagsInput), give: "Quince", want: ["Quince"] },
    Tags: { start: [], draw: input(core.TagsInput, { data: fruit }), want: ["Pear", "Quince"] },
    Suggestions: { start: "", draw: input(core.Autocomplete, { data: fruit }), want: "Pear" },
    "Tree select": { start: null, draw: input(core.TreeSelect, { data: food }), give: "Greens / Leek", want: "Leek" },
    Cascader: {
      start: null,
      draw: input(core.Cascader, { data: food }),
      give: "Fruit / Pear",
      want: ["Fruit", "Pear"],
    },
    Tree: {
      start: [],
      draw: ({ set }) => h(Tree, { set }),
      steps: [click("Tools"), click("Drill")],
      want: ["Drill"],
    },
    "Typed day": { start: "2026-01-10", draw: input(dates.DateInput), give: "March 15, 2026", want: "2026-03-15" },
    "Picked day": {
      start: null,
      draw: input(dates.DatePickerInput, march),
      steps: [click("Picked day", { role: "button" }), click("15 March 2026")],
      want: "2026-03-15",
    },
    Stay: {
      start: [null, null],
      draw: input(dates.DatePickerInput, { ...march, type: "range" }),
      steps: [click("Stay", { role: "button" }), click("16 March 2026"), click("20 March 2026")],
      want: ["2026-03-16", "2026-03-20"],
    },
    Moment: {
      start: null,
      draw: input(dates.DateTimePicker, {
        ...march,
        timePickerProps: { hoursInputLabel: "Hour", minutesInputLabel: "Minute" },
      }),
      steps: [
        click("Moment", { role: "button" }),
        click("17 March 2026"),
        fill("Hour", "9", { role: "spinbutton" }),
        fill("Minute", "30", { role: "spinbutton" }),
      ],
      want: "2026-03-17 09:30:00",
    },
    Clock: { start: "", draw: input(dates.TimeInput, {}, typed), want: "09:30" },
    Alarm: {
      start: "",
      draw: input(dates.TimePicker, { hoursInputLabel: "Hours", minutesInputLabel: "Minutes" }),
      steps: [fill("Hours", "9", { role: "spinbutton" }), fill("Minutes", "30", { role: "spinbutton" })],
      read: (time) => time.slice(0, 5),
      want: "09:30",
    },
    Volume: { start: 30, draw: input(core.Slider, { label: undefined, thumbLabel: "Volume" }), want: 75 },
    Price: {
      start: [20, 50],
      draw: input(core.RangeSlider, { label: undefined, thumbFromLabel: "Lowest", thumbToLabel: "Highest" }),
      steps: [fill("Highest", "80"), fill("Lowest", "35")],
      want: [35, 80],
    },
    Angle: { start: 10, draw: input(core.AngleSlider, { "aria-label": "Angle" }), want: 45 },
    Stars: {
      start: 2,
      draw: input(core.Rating, { getSymbolLabel: (n) => `${n} stars` }),
      steps: [fill("4 stars", "true")],
      want: 4,
    },
    Colour: { start: "#1677ff", draw: input(core.ColorInput), want: "#ff8800" },
    Attachment: {
      start: null,
      draw: input(core.FileInput),
      read: (chosen) => chosen?.name,
      steps: [upload("Attachment", { role: "button" })],
      want: file,
    },
    Alerts: ticked(core.Switch),
    Agreed: ticked(core.Checkbox),
    Chip: { start: false, draw: input(core.Chip, { children: "Chip" }, undefined, "checked"), want: true },
    Period: {
      start: "Daily",
      draw: input(core.SegmentedControl, { data: ["Daily", "Weekly"] }),
      steps: [fill("Weekly", "true")],
      want: "Weekly",
    },
  },
  (all) => h(core.MantineProvider, null, all),
);
