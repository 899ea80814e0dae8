// Lists that draw only the rows in view, and ask the address's feed for more. Meanwhile some rows say that they are loading.
import { useVirtualizer } from "@tanstack/react-virtual";
import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { createElement as h, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

const ask = () => fetch(new URLSearchParams(location.search).get("feed"));

/** It has three batches. A grid says from the start how many it has. */
function Feed({ name, batch, height, grid }) {
  const pane = useRef(null);
  const [loaded, setLoaded] = useState(batch);
  const rows = useVirtualizer({
    count: Math.min(loaded + 1, 3 * batch),
    getScrollElement: () => pane.current,
    estimateSize: (index) => (index < 3 ? 30 : height),
    overscan: 0,
  });
  const waits = rows.getVirtualItems().at(-1)?.index === loaded;
  useEffect(() => {
    waits && ask().then(() => setLoaded(loaded + batch));
  }, [waits, loaded, batch]);
  const row = ({ index, start, size }) =>
    h(
      "div",
      {
        key: index,
        style: { position: "absolute", top: start, height: size },
        ...(grid && { role: "row", "aria-rowindex": index + 1 }),
      },
      h("span", { role: grid && "gridcell" }, index < loaded ? `${name} ${index + 1}` : "Loading…"),
    );
  return h(
    "div",
    {
      ref: pane,
      id: name,
      style: { height: 300, width: 500, overflow: "auto" },
      ...(grid && { role: "grid", "aria-rowcount": 3 * batch }),
    },
    h("div", { style: { height: rows.getTotalSize(), position: "relative" } }, rows.getVirtualItems().map(row)),
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render([
  h(Feed, { key: 1, name: "Post", batch: 30, height: 30 }),
  h(Feed, { key: 2, name: "Poster", batch: 10, height: 160 }),
  h(Feed, { key: 3, name: "Entry", batch: 30, height: 30, grid: true }),
]);

ModuleRegistry.registerModules([AllCommunityModule]);
const host = Object.assign(document.createElement("div"), { id: "Lot", style: "height: 400px" });
const grid = createGrid(document.body.appendChild(host), {
  rowModelType: "infinite",
  cacheBlockSize: 30,
  columnDefs: [{ field: "name", cellRenderer: ({ value }) => value ?? "Loading…" }, { field: "price" }],
  datasource: {
    async getRows({ startRow, endRow, successCallback }) {
      await ask();
      const rows = Array.from({ length: 30 }, (_, i) => ({ name: `Lot ${startRow + i + 1}`, price: i }));
      successCallback(rows, endRow < 90 ? -1 : 90);
    },
  },
});
held.Lot = () => grid.getDisplayedRowCount();
