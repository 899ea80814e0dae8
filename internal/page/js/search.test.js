import { $, equal, test } from "/e2e/testdata/harness.js";
import { prepareSearch } from "./search.js";
import { holdsText } from "./text.js";

const FILLER = "<p>Filler</p>".repeat(1000);
const search = (more) => prepareSearch({ round: 0 }, { texts: [], role: "", ...more });
const holds = (reading, selector) => reading.parts.some((part) => part.contains($(selector)));

test("a small document is read whole", "<button>Go</button>", () => {
  equal(search({ texts: ["Go"] }).parts, null);
});

test(
  "a match brings its row and the row that names the columns",
  `<table><tr id=head><th>Order${"<tr><td>Other".repeat(500)}<tr id=row><td>ORD-<b>7</b><td>x</table>`,
  () => {
    const reading = search({ texts: ["ord-7"] });
    equal([holds(reading, "#row"), holds(reading, "#head"), reading.parts.length], [true, true, 2]);
  },
);

test(
  "a label brings its field, however far",
  `<label for=f>Postcode</label>${FILLER}<input id=f>${FILLER}<input id=g>`,
  () => {
    const reading = search({ texts: ["Postcode"] });
    equal([holds(reading, "#f"), holds(reading, "#g")], [true, false]);
  },
);

test("a common word reads the whole, unless the search is frugal", FILLER.repeat(5), () => {
  equal(search({ texts: ["Filler"] }).parts, null);
  equal(search({ texts: ["Filler"], frugal: true }).tooMuch, true);
});

test(
  "a text is no part of a longer number, and hidden text does not show",
  `<p>Total: $22.50</p><p hidden>Paid</p>`,
  () => {
    const found = [
      ["$22", true],
      ["$22.50", true],
      ["Paid", true],
      ["Paid", false],
    ].map(([text, seen]) => holdsText([text], seen));
    equal(found, [false, true, false, true]);
  },
);

const GENERATED = {
  "a plain rule": "<style>#a::before { content: 'Archive' }</style>",
  "a rule for any child": "<style>p > ::after, p > :before { content: 'Archive' }</style>",
  "a rule in a group": "<style>@layer x { @media screen { #a:after { content: 'ARCHIVE it' } } }</style>",
  "a nested rule": "<style>#a { &::before { content: 'Archive' } }</style>",
  "an attribute": "<style>#a::before { content: attr(data-says) }</style>",
  "a variable": "<style>#a { --says: 'Archive' } ::before { content: var(--says) }</style>",
};
for (const [source, style] of Object.entries(GENERATED)) {
  const page = `${style}<h1>Archive</h1>${FILLER.repeat(6)}<p><button id=a data-says=Archive></button></p>`;
  test(`a name from ${source} is found beside the same text, in a page of any size`, page, () => {
    equal(holds(search({ texts: ["archive"] }), "#a"), true);
  });
}

test(
  "an icon is found by its symbol",
  `<button id=a><svg width=10 height=10><use href="#trash"/></svg></button>${FILLER}<button>Empty trash</button>`,
  () => equal(holds(search({ texts: ["trash"] }), "#a"), true),
);
