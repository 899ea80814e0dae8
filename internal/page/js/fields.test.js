import { $, equal, test } from "/e2e/testdata/harness.js";
import { prepareFill, readField } from "./fields.js";
import { isSecret } from "./secrets.js";

const all = (read) => [...document.body.children].map(read);

test(
  "a control's kind is how it takes a value",
  `<input><input type=date><input type=checkbox><select></select><input role=combobox>
  <div role=combobox></div><div role=slider></div><div contenteditable></div><input type=search role=combobox placeholder=Search><button></button>`,
  () => {
    equal(
      all((e) => readField(e).kind),
      ["text", "native", "toggle", "native", "combobox", "dropDown", "range", "editor", "text", ""],
    );
  },
);

test(
  "a password stays secret while it is shown",
  `<input type=password><input name=passwd><input style="-webkit-text-security:disc"><input name=user>`,
  () => {
    equal(all(isSecret), [true, true, true, false]);
  },
);

test(
  "a value that a control cannot take leaves it as it was",
  `<input type=date value=2025-01-31><select><option>A<option disabled>B</select>`,
  () => {
    equal(prepareFill($("input"), ["tomorrow"], false).problem, "is a date field; write its value like 2025-01-31");
    equal(prepareFill($("select"), ["B"], false).problem, 'has the option "B" disabled');
    equal(
      all((e) => e.value),
      ["2025-01-31", "A"],
    );
  },
);
