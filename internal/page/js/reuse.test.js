import { $, equal, test } from "/e2e/testdata/harness.js";
import { eraOf } from "./reuse.js";

const row = (words) =>
  `<tr>${words.replace(/[^|]+\|?/g, (cell) => `<td>${cell.replace("|", "")}`)}<td><button>Delete</button>`;

/** Each has its rows before and after, and whether the first row has become another. */
const CASES = {
  "all rows move on": [["Ada|open", "Bob|open", "Cy|paid"], ["Di|open", "Ed|open", "Flo|paid"], true],
  "two rows change places": [["Ada|open", "Bob|open", "Cy|paid"], ["Bob|open", "Ada|open", "Cy|paid"], true],
  "the places keep their numbers": [
    ["No. 1|Ada", "No. 2|Bob", "No. 3|Cy"],
    ["No. 1|Bob", "No. 2|Cy", "No. 3|Di"],
    true,
  ],
  "the only row is replaced": [["Ada|open"], ["Bob|open"], true],
  "every price changes": [["Tea|1.10", "Rice|2.20", "Salt|3.30"], ["Tea|1.11", "Rice|2.21", "Salt|3.31"], false],
  "a state passes to the next row": [
    ["Build|running", "Test|waiting", "Ship|waiting"],
    ["Build|done", "Test|running", "Ship|waiting"],
    false,
  ],
  "one row is renamed": [["Ada|open", "Bob|open", "Cy|paid"], ["Adah|open", "Bob|open", "Cy|paid"], false],
};

for (const [name, [before, after, reused]] of Object.entries(CASES)) {
  test(name, `<table>${before.map(row).join("")}</table>`, () => {
    const era = eraOf($("button"));
    after.forEach((words, i) => {
      words.split("|").forEach((text, j) => {
        $("table").rows[i].cells[j].textContent = text;
      });
    });
    equal(eraOf($("button")) !== era, reused);
  });
}
