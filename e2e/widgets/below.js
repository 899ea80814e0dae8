// A list that draws only the rows which the page has in view. The address says how far down it starts.
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";
import { Virtuoso } from "react-virtuoso";

const above = Number(new URLSearchParams(location.search).get("above"));
const line = (i) => h("div", { style: { height: 50 } }, `Line ${i + 1}`);

function Page() {
  held.Line = () => 50;
  return [
    h("h1", { key: 1, style: { height: above } }, "Lines"),
    h(Virtuoso, { key: 2, id: "Line", useWindowScroll: true, totalCount: 50, itemContent: line }),
  ];
}

createRoot(document.body.appendChild(document.createElement("div"))).render(h(Page));
