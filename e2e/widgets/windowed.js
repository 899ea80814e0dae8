// Lists that draw only the rows in view. The address's rows says how many each has, and its feed where to ask for more.
import { useVirtualizer } from "@tanstack/react-virtual";
import { createElement as h, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

const asked = new URLSearchParams(location.search);
const count = Number(asked.get("rows") ?? 1000);

/** With reuse, a row's element is kept for whichever row is drawn in its place. Uneven rows are measured as they come. */
function Orders({ name, reuse, uneven }) {
  const pane = useRef(null);
  const [deleted, setDeleted] = useState([]);
  held[name] = () => deleted;
  const rows = useVirtualizer({ count, getScrollElement: () => pane.current, estimateSize: () => 30 });
  const row = ({ index, start }, place) => {
    const order = `${name} ${index + 1}`;
    const style = {
      position: "absolute",
      top: 0,
      height: uneven ? 22 + ((index * 37) % 7) * 25 : 30,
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

/** Its last row says that more are loading, until it has had three batches. */
function Feed({ name, batch, height }) {
  const pane = useRef(null);
  const [loaded, setLoaded] = useState(batch);
  const rows = useVirtualizer({
    count: Math.min(loaded + 1, 3 * batch),
    getScrollElement: () => pane.current,
    estimateSize: () => height,
    overscan: 0,
  });
  const waits = rows.getVirtualItems().at(-1)?.index === loaded;
  useEffect(() => {
    waits && fetch(asked.get("feed")).then(() => setLoaded(loaded + batch));
  }, [waits, loaded, batch]);
  const row = ({ index, start }) =>
    h(
      "div",
      { key: index, style: { position: "absolute", top: start, height } },
      index < loaded ? `${name} ${index + 1}` : "Loading…",
    );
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
  asked.has("feed") && h(Feed, { key: 4, name: "Post", batch: 30, height: 30 }),
  asked.has("feed") && h(Feed, { key: 5, name: "Poster", batch: 10, height: 140 }),
]);
