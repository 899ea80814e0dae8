// Tables that draw only some of their columns, or that keep their headers in a table of their own.
import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { Table } from "antd";
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";

const columns = Array.from({ length: 20 }, (_, i) => `c${i}`);
const rows = Array.from({ length: 40 }, (_, key) =>
  Object.fromEntries([["key", key], ...columns.map((c) => [c, `${key}${c}`])]),
);
held.rows = () => [columns, ...rows.map((row) => columns.map((c) => row[c]))];

function box(id) {
  return document.body.appendChild(
    Object.assign(document.createElement("div"), { id, style: "height:300px;width:900px" }),
  );
}

ModuleRegistry.registerModules([AllCommunityModule]);
createGrid(box("wide"), {
  rowData: rows,
  columnDefs: columns.map((c, i) => ({ field: c, headerName: c, pinned: i === 0 })),
});
createRoot(box("split")).render(
  h(Table, {
    virtual: true,
    pagination: false,
    scroll: { x: 900, y: 200 },
    dataSource: rows,
    columns: columns.slice(0, 3).map((c) => ({ title: c, dataIndex: c })),
  }),
);
