import * as mui from "@mui/material";
import { OTPInput } from "input-otp";
import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";
import ReactSelect from "react-select";
import AsyncSelect from "react-select/async";

const cities = ["Bergen", "Oslo", "Oslo Airport", "Tromsø"];
const options = cities.map((city) => ({ label: city, value: city.toLowerCase() }));
const marks = [0, 20, 37, 100].map((value) => ({ value }));
const chosen = (value) => (Array.isArray(value) ? value.map((option) => option.label) : (value?.label ?? null));

/** Each is given its label, its state and a way to set that. */
const fields = {
  Autocomplete: [null, autocomplete({})],
  "Free text": [null, autocomplete({ freeSolo: true, autoSelect: true })],
  Tags: [["Bergen"], autocomplete({ multiple: true })],
  "Free tags": [["Bergen"], autocomplete({ multiple: true, freeSolo: true })],
  "Stuck Autocomplete": ["Bergen", stuck(autocomplete({}))],
  "Stuck Select": ["Oslo Airport", stuck(select({}))],
  "React Stuck": [options[2], stuck(reactSelect(ReactSelect, { options }))],
  Marks: [
    0,
    (label, value, set) => h(mui.Slider, { "aria-label": label, value, step: null, marks, onChange: (_, v) => set(v) }),
  ],
  Select: ["Bergen", select({})],
  "Multiple select": [["Bergen"], select({ multiple: true })],
  "React Select": [null, reactSelect(ReactSelect, { options })],
  "React Multi": [[options[0]], reactSelect(ReactSelect, { options, isMulti: true })],
  "Remote Select": [null, reactSelect(AsyncSelect, { loadOptions: search })],
  Volume: [
    30,
    (label, value, set) => h(mui.Slider, { "aria-label": label, value, step: 5, onChange: (_, v) => set(v) }),
  ],
  Stars: [2, (label, value, set) => h(mui.Rating, { name: label, value, onChange: (_, v) => set(v) })],
  Alerts: [
    false,
    (label, checked, set) =>
      h(mui.FormControlLabel, { label, control: h(mui.Switch, { checked, onChange: (_, v) => set(v) }) }),
  ],
  Capitals: [
    "",
    (label, value, set) => h(mui.TextField, { label, value, onChange: (e) => set(e.target.value.toUpperCase()) }),
  ],
  Frozen: ["fixed", (label, value) => h(mui.TextField, { label, value, onChange() {} })],
  Code: [
    "",
    (label, value, onChange) =>
      h(OTPInput, { "aria-label": label, maxLength: 6, value, onChange, render: () => h("p", null, `[${value}]`) }),
  ],
};

/** Makes one refuse every change. */
function stuck(render) {
  return (label, value) => render(label, value, () => {});
}

function autocomplete(props) {
  return (label, value, set) =>
    h(mui.Autocomplete, {
      ...props,
      options: cities,
      value,
      onChange: (_, v) => set(v),
      renderInput: (params) => h(mui.TextField, { ...params, label }),
    });
}

function select(slot) {
  return (label, value, set) =>
    h(
      mui.TextField,
      { select: true, label, value, slotProps: { select: slot }, onChange: (e) => set(e.target.value) },
      cities.map((city) => h(mui.MenuItem, { key: city, value: city }, city)),
    );
}

function reactSelect(component, props) {
  return (label, value, onChange) => h(component, { ...props, "aria-label": label, value, onChange });
}

async function search(text) {
  await fetch(`?slow=${text}`);
  return options.filter((option) => option.label.toLowerCase().includes(text.toLowerCase()));
}

function Field({ label }) {
  const [initial, render] = fields[label];
  const [value, set] = useState(initial);
  held[label] = () => (/^(React|Remote)/.test(label) ? chosen(value) : value);
  return h("div", { style: { margin: 12, width: 400 } }, render(label, value, set));
}

function Modal() {
  const [open, setOpen] = useState(false);
  return h(
    "div",
    null,
    h(mui.Button, { onClick: () => setOpen(true) }, "Delete"),
    h(
      mui.Dialog,
      { open, onClose: () => setOpen(false) },
      h(mui.DialogTitle, null, "Sure?"),
      h(mui.Button, { onClick: () => setOpen(false) }, "Keep"),
    ),
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render([
  ...Object.keys(fields).map((label) => h(Field, { key: label, label })),
  h(Modal, { key: "modal" }),
]);
