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
  "one row that nobody touched is replaced": [
    ["Invoice 17|open", "Invoice 18|open"],
    ["Invoice 99|open", "Invoice 18|open"],
    true,
  ],
  "the same people have other numbers": [["1001|Ada", "1002|Bob"], ["2001|Ada", "2002|Bob"], true],
  "a clock comes first": [
    ["5 seconds ago|web-1", "9 seconds ago|web-2"],
    ["6 seconds ago|web-1", "10 seconds ago|web-2"],
    false,
  ],
  "only a time tells them apart": [
    ["Laptop|2 minutes ago", "Laptop|3 days ago", "Laptop|5 weeks ago"],
    ["Laptop|3 days ago", "Laptop|5 weeks ago", "Laptop|1 year ago"],
    true,
  ],
  "and that time only passes": [
    ["Laptop|2 minutes ago", "Laptop|3 days ago"],
    ["Laptop|3 minutes ago", "Laptop|3 days ago"],
    false,
  ],
  "or its seconds": [["Backup|20s", "Backup|45s"], ["Backup|22s", "Backup|47s"], false],
  "a time moves up under the numbers": [["1|9:00", "2|10:00", "3|11:00"], ["1|10:00", "2|11:00", "3|12:00"], true],
  "other times stand under them": [["1|9:00", "2|10:00", "3|11:00"], ["1|13:00", "2|14:00", "3|15:00"], true],
  "or other names": [["No. 1|Ada", "No. 2|Bob"], ["No. 1|Cy", "No. 2|Di"], true],
  "or other rooms": [["1|101", "2|102", "3|103"], ["1|201", "2|202", "3|203"], true],
  "or other runners": [["1st|Ada", "2nd|Bob"], ["1st|Cy", "2nd|Di"], true],
  "the next page has the same states": [["Paid|Ada", "Open|Bob", "Late|Cy"], ["Paid|Di", "Late|Ed", "Open|Flo"], true],
  "the next week has the same days": [["Mon|Jan 4", "Tue|Jan 5"], ["Mon|Jan 11", "Tue|Jan 12"], true],
  "other papers of the same kinds": [["Invoice 12|open", "Order 7|open"], ["Invoice 13|open", "Order 8|open"], true],
  "builds run on": [["#14|Running|0:45", "#13|Running|1:10"], ["#14|Running|0:47", "#13|Running|1:12"], false],
  "other rates are offered": [["5%", "10%"], ["25%", "30%"], true],
  "other hours have as many seats": [["9:00|4", "10:00|7"], ["13:00|4", "14:00|7"], true],
  "times and prices tick": [
    ["web|Up 40 seconds|USD 9.20", "db|Up 7 seconds|USD 3.10"],
    ["web|Up 42 seconds|USD 9.22", "db|Up 9 seconds|USD 3.11"],
    false,
  ],
  "every load changes": [["web|CPU 5%|12 MB", "db|CPU 9%|40 MB"], ["web|CPU 6%|13 MB", "db|CPU 7%|41 MB"], false],
  "or other amounts": [["1|4.50", "2|7.25"], ["1|9.90", "2|3.10"], true],
  "seconds pass under them": [["1|20s", "2|45s"], ["1|22s", "2|47s"], false],
  "other hours are offered": [["9:00", "10:00", "11:00"], ["13:00", "14:00", "15:00"], true],
  "sums change together": [
    ["Subtotal: 0 EUR|net", "Total: 0 EUR|net"],
    ["Subtotal: 2 EUR|net", "Total: 4 EUR|net"],
    false,
  ],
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

test("rows of fields are known by their values", `<ul>${"<li><input><button>Remove</button>".repeat(3)}</ul>`, () => {
  const show = (...names) => names.map((value, i) => Object.assign($("ul").children[i].firstChild, { value }));
  show("Ada", "Bob", "Cy");
  const era = eraOf($("button"));
  show("Adah", "Bob", "Cy");
  equal(eraOf($("button")), era);
  show("Bob", "Cy", "Di");
  equal(eraOf($("button")) === era, false);
});

for (const [attribute, text, reused] of [
  ["alt", "", true],
  ["src", "", true],
  ["alt", "Item ", false],
  ["src", "Item ", false],
]) {
  const rows = [0, 1, 2].map((i) => `<li><img ${attribute}="data:,${i}">${text && text + i}<button>Remove</button>`);
  test(`a picture's ${attribute} beside "${text}"`, `<ul>${rows.join("")}</ul>`, () => {
    const era = eraOf($("button"));
    for (const [i, item] of [...$("ul").children].entries()) {
      item.firstChild.setAttribute(attribute, `data:,${i + 3}`);
    }
    equal(eraOf($("button")) !== era, reused);
  });
}

test("a counter with an icon", `<ul><li><button><img alt="" src="data:,">Count 0</button></ul>`, () => {
  const era = eraOf($("button"));
  $("button").lastChild.data = "Count 1";
  equal(eraOf($("button")), era);
});
