import * as mui from "@mui/material";
import * as pickers from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { SimpleTreeView, TreeItem } from "@mui/x-tree-view";
import dayjs from "dayjs";
import { createElement as h } from "react";
import { click, file, fill, fruit, many, show, upload } from "./kit/trials.js";

const second = (set) => (_, value) => set(value);

function field(props, choices = []) {
  return ({ name, state, set }) =>
    h(
      mui.TextField,
      { label: name, fullWidth: true, value: state, onChange: (e) => set(e.target.value), ...props },
      choices.map((choice) => h(mui.MenuItem, { key: choice, value: choice }, choice)),
    );
}

function autocomplete(props) {
  return ({ name, state, set }) =>
    h(mui.Autocomplete, {
      options: fruit,
      value: state,
      onChange: second(set),
      renderInput: (params) => h(mui.TextField, { ...params, label: name }),
      ...props,
    });
}

function picker(component, format, give, want) {
  const draw = ({ name, state, set }) => h(component, { label: name, value: state, onChange: set });
  return { start: dayjs("2026-01-10T08:00"), draw, read: (moment) => moment?.format(format), give, want };
}

function ticked(component) {
  const draw = ({ name, state, set }) =>
    h(mui.FormControlLabel, { label: name, control: h(component, { checked: state, onChange: second(set) }) });
  return { start: false, draw, want: true };
}

const slider =
  (props) =>
  ({ state, set }) =>
    h(mui.Slider, { value: state, onChange: second(set), ...props });
const unseen = { clipPath: "inset(50%)", position: "absolute", width: 1, height: 1, overflow: "hidden" };

show(
  {
    Text: { start: "old", draw: field(), want: "new" },
    "Plain select": { start: "Apple", draw: field({ select: true }, fruit), want: "Pear" },
    "Long select": { start: "Item 1", draw: field({ select: true }, many), want: "Item 60" },
    "Multiple select": {
      start: ["Apple"],
      draw: field({ select: true, slotProps: { select: { multiple: true } } }, fruit),
      want: ["Banana", "Pear"],
    },
    "Search select": { start: "Apple", draw: autocomplete(), want: "Pear" },
    "Same select": { start: "Apple", draw: autocomplete(), want: "Apple" },
    "Cleared select": { start: "Apple", draw: autocomplete(), give: "", want: null },
    "Search multiple": { start: ["Apple"], draw: autocomplete({ multiple: true }), want: ["Banana", "Pear"] },
    Tags: { start: [], draw: autocomplete({ multiple: true, freeSolo: true }), want: ["Pear", "Quince"] },
    Tree: {
      start: [],
      draw: ({ state, set }) =>
        h(
          SimpleTreeView,
          { multiSelect: true, checkboxSelection: true, selectedItems: state, onSelectedItemsChange: second(set) },
          h(
            TreeItem,
            { itemId: "Tools", label: "Tools" },
            ...["Saw", "Drill"].map((id) => h(TreeItem, { itemId: id, label: id })),
          ),
        ),
      steps: [click("Tools", { role: "treeitem" }), fill("Drill", "true")],
      want: ["Drill"],
    },
    Birthday: picker(pickers.DesktopDatePicker, "YYYY-MM-DD", "03/15/2026", "2026-03-15"),
    Clock: picker(pickers.DesktopTimePicker, "HH:mm", "09:30 PM", "21:30"),
    Moment: picker(pickers.DesktopDateTimePicker, "YYYY-MM-DD HH:mm", "03/15/2026 09:30 AM", "2026-03-15 09:30"),
    Calendar: {
      start: dayjs("2026-03-10"),
      draw: ({ state, set }) => h(pickers.DateCalendar, { value: state, onChange: set }),
      read: (day) => day.format("YYYY-MM-DD"),
      steps: [click("17", { role: "gridcell" })],
      want: "2026-03-17",
    },
    Volume: { start: 30, draw: slider({ "aria-label": "Volume" }), want: 75 },
    Price: {
      start: [20, 50],
      draw: slider({ getAriaLabel: (i) => ["Lowest", "Highest"][i] }),
      steps: [fill("Highest", "80"), fill("Lowest", "35")],
      want: [35, 80],
    },
    Stars: {
      start: 2,
      draw: ({ state, set }) => h(mui.Rating, { value: state, onChange: second(set) }),
      steps: [fill("4 Stars", "true")],
      want: 4,
    },
    Attachment: {
      draw: ({ set }) =>
        h(
          mui.Button,
          { component: "label" },
          "Attach",
          h("input", { type: "file", style: unseen, onChange: (e) => set(e.target.files[0].name) }),
        ),
      steps: [upload("Attach", { role: "button" })],
      want: file,
    },
    Alerts: ticked(mui.Switch),
    Agreed: ticked(mui.Checkbox),
    Size: {
      start: "Small",
      draw: ({ state, set }) =>
        h(
          mui.RadioGroup,
          { value: state, onChange: second(set) },
          ["Small", "Large"].map((value) =>
            h(mui.FormControlLabel, { key: value, value, label: value, control: h(mui.Radio) }),
          ),
        ),
      steps: [fill("Large", "true")],
      want: "Large",
    },
    Period: {
      start: "Daily",
      draw: ({ state, set }) =>
        h(
          mui.ToggleButtonGroup,
          { exclusive: true, value: state, onChange: second(set) },
          ["Daily", "Weekly"].map((value) => h(mui.ToggleButton, { key: value, value }, value)),
        ),
      steps: [click("Weekly")],
      want: "Weekly",
    },
  },
  (all) => h(pickers.LocalizationProvider, { dateAdapter: AdapterDayjs }, all),
);
