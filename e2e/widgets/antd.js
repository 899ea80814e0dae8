import * as antd from "antd";
import dayjs from "dayjs";
import { createElement as h } from "react";
import { click, file, fill, food, fruit, many, optionsOf, show, upload } from "./kit/trials.js";

const options = optionsOf(fruit);
const day = (format) => (state) => (Array.isArray(state) ? state.map((d) => d.format(format)) : state?.format(format));

/** Draws a component in a form's item, with its label. */
function item(component, props, stateOf = (value) => value, key = "value") {
  return ({ name, id, state, set }) =>
    h(
      antd.Form.Item,
      { label: name, htmlFor: id },
      h(component, { id, [key]: state, onChange: (...told) => set(stateOf(...told)), ...props }),
    );
}
const typed = (event) => event.target.value;
const files = (component, children) => ({
  start: [],
  draw: ({ set }) =>
    h(component, { beforeUpload: () => false, onChange: (e) => set(e.fileList.map((f) => f.name)) }, children),
  want: [file],
});

show(
  {
    Text: { start: "old", draw: item(antd.Input, {}, typed), want: "new" },
    Mention: { start: "", draw: item(antd.Mentions, { options }), want: "Ask @Pear today" },
    Amount: { start: 1, draw: item(antd.InputNumber), want: 42 },
    Code: { start: "", draw: item(antd.Input.OTP, { length: 4 }), steps: [fill("Character 1", "4711")], want: "4711" },
    "Plain select": { start: "Apple", draw: item(antd.Select, { options }), want: "Pear" },
    "Search select": { start: "Apple", draw: item(antd.Select, { options, showSearch: true }), want: "Pear" },
    "Same select": { start: "Apple", draw: item(antd.Select, { options, showSearch: true }), want: "Apple" },
    "Cleared select": {
      start: "Apple",
      draw: item(antd.Select, { options, allowClear: true }, (value) => value ?? ""),
      want: "",
    },
    "Long select": { start: "Item 1", draw: item(antd.Select, { options: optionsOf(many) }), want: "Item 60" },
    "Multiple select": {
      start: ["Apple"],
      draw: item(antd.Select, { options, mode: "multiple" }),
      want: ["Banana", "Pear"],
    },
    "Tags select": { start: [], draw: item(antd.Select, { options, mode: "tags" }), want: ["Pear", "Quince"] },
    Suggestions: { start: "", draw: item(antd.AutoComplete, { options }), want: "Pear" },
    "Plain tree select": {
      start: "Kale",
      draw: item(antd.TreeSelect, { treeData: food, treeDefaultExpandAll: true }),
      want: "Pear",
    },
    "Search tree select": { draw: item(antd.TreeSelect, { treeData: food, showSearch: true }), want: "Leek" },
    "Closed tree select": { draw: item(antd.TreeSelect, { treeData: food }), give: "Greens / Leek", want: "Leek" },
    "Namesake tree select": {
      start: "UK York",
      draw: item(antd.TreeSelect, {
        treeData: ["UK", "US"].map((land) => ({
          label: land,
          value: land,
          children: [{ label: "York", value: `${land} York` }],
        })),
      }),
      give: "US / York",
      want: "US York",
    },
    "Ticked tree select": {
      start: [],
      draw: item(antd.TreeSelect, { treeData: food, treeCheckable: true, treeDefaultExpandAll: true }),
      want: ["Pear", "Kale"],
    },
    "Plain cascader": { draw: item(antd.Cascader, { options: food }), give: "Fruit / Pear", want: ["Fruit", "Pear"] },
    "Search cascader": {
      draw: item(antd.Cascader, { options: food, showSearch: true }),
      give: "Greens / Kale",
      want: ["Greens", "Kale"],
    },
    Tree: {
      start: [],
      draw: ({ state, set }) =>
        h(antd.Tree, {
          checkable: true,
          defaultExpandAll: true,
          treeData: [{ title: "Tools", key: "Tools", children: ["Saw", "Drill"].map((key) => ({ title: key, key })) }],
          checkedKeys: state,
          onCheck: set,
        }),
      steps: [fill("Drill", "true", { role: "checkbox" })],
      want: ["Drill"],
    },
    Transfer: {
      start: [],
      draw: ({ state, set }) =>
        h(antd.Transfer, {
          dataSource: ["Oak", "Elm"].map((key) => ({ key })),
          render: ({ key }) => key,
          targetKeys: state,
          onChange: set,
        }),
      steps: [fill("Elm", "true"), click("right", { role: "button" })],
      want: ["Elm"],
    },
    Day: { start: dayjs("2026-01-10"), draw: item(antd.DatePicker), read: day("YYYY-MM-DD"), want: "2026-03-15" },
    Moment: {
      draw: item(antd.DatePicker, { showTime: true }),
      read: day("YYYY-MM-DD HH:mm:ss"),
      want: "2026-03-15 09:30:00",
    },
    Clock: { draw: item(antd.TimePicker), read: day("HH:mm:ss"), want: "09:30:00" },
    Stay: {
      draw: item(antd.DatePicker.RangePicker, { placeholder: ["Arrival", "Departure"] }),
      read: day("YYYY-MM-DD"),
      steps: [fill("Stay", "2026-03-15"), fill("Departure", "2026-03-20")],
      want: ["2026-03-15", "2026-03-20"],
    },
    Shift: {
      draw: item(antd.DatePicker.RangePicker, { showTime: true, placeholder: ["Clock in", "Clock out"] }),
      read: day("YYYY-MM-DD HH:mm"),
      steps: [fill("Shift", "2026-03-15 08:00:00"), fill("Clock out", "2026-03-15 16:30:00")],
      want: ["2026-03-15 08:00", "2026-03-15 16:30"],
    },
    Volume: { start: 30, draw: item(antd.Slider, { ariaLabelForHandle: "Volume" }), want: 75 },
    Price: {
      start: [20, 50],
      draw: item(antd.Slider, { range: true, ariaLabelForHandle: ["Lowest", "Highest"] }),
      steps: [fill("Highest", "80"), fill("Lowest", "35")],
      want: [35, 80],
    },
    Stars: { start: 2, draw: item(antd.Rate), steps: [click("star", { role: "radio", nth: 3 })], want: 4 },
    Colour: {
      start: "#1677ff",
      draw: item(antd.ColorPicker, { showText: true }, (colour) => colour.toHexString()),
      steps: [click("#1677FF"), fill("1677ff", "ff8800", { role: "textbox" })],
      want: "#ff8800",
    },
    Attachment: {
      ...files(antd.Upload, h(antd.Button, null, "Attach")),
      steps: [upload("Attach", { role: "button" })],
    },
    "Drop zone": { ...files(antd.Upload.Dragger, "Drop here"), steps: [upload("Drop here")] },
    Alerts: { start: false, draw: item(antd.Switch), want: true },
    Agreed: {
      start: false,
      draw: ({ name, state, set }) =>
        h(antd.Checkbox, { checked: state, onChange: (e) => set(e.target.checked) }, name),
      want: true,
    },
    Size: {
      start: "Small",
      draw: item(antd.Radio.Group, { options: ["Small", "Large"], optionType: "button" }, typed),
      steps: [fill("Large", "true")],
      want: "Large",
    },
    Period: {
      start: "Daily",
      draw: item(antd.Segmented, { options: ["Daily", "Weekly"] }),
      steps: [fill("Weekly", "true")],
      want: "Weekly",
    },
  },
  (all) => h(antd.Form, { layout: "vertical" }, all),
);
