// Lists that draw only the rows in view. The address's rows says how many each has.
import { useVirtualizer } from "@tanstack/react-virtual";
import { createElement as h, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

const count = Number(new URLSearchParams(location.search).get("rows") ?? 1000);

/** With reuse, a row's element is kept for whichever row is drawn in its place. Uneven rows are measured as they come. */
function Orders({ name, reuse, uneven, tall }) {
  const pane = useRef(null);
  const [deleted, setDeleted] = useState([]);
  held[name] = () => deleted;
  const [estimate, overscan] = tall ? [tall, 1] : [30, uneven ? 0 : 1];
  const rows = useVirtualizer({
    count: tall ? 30 : count,
    getScrollElement: () => pane.current,
    estimateSize: () => estimate,
    overscan,
  });
  const row = ({ index, start }, place) => {
    const order = `${name} ${index + 1}`;
    const style = {
      position: "absolute",
      top: 0,
      height: uneven ? 22 + ((index * 37) % 7) * 25 : estimate,
      display: "flex",
      gap: 20,
      transform: `translateY(${start}px)`,
    };
    return h(
      "div",
      { key: reuse ? place : index, style, "data-index": index, ref: uneven ? rows.measureElement : null },
      h("span", null, order),
      h("span", null, index % 2 ? "paid" : "open"),
      h(
        "button",
        { type: "button", onClick: () => setDeleted([...deleted, order]) },
        reuse ? "Delete" : `Delete ${order}`,
      ),
    );
  };
  return h(
    "div",
    { ref: pane, id: name, style: { height: 300, width: 500, overflow: "auto" } },
    h("div", { style: { height: rows.getTotalSize(), position: "relative" } }, rows.getVirtualItems().map(row)),
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render([
  h(Orders, { key: 1, name: "Order" }),
  h(Orders, { key: 2, name: "Invoice", reuse: true }),
  h(Orders, { key: 3, name: "Note", uneven: true }),
  h(Orders, { key: 4, name: "Page", tall: 350 }),
]);
