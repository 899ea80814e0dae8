import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);
const rowData = Array.from({ length: 10000 }, (_, i) => ({
  item: `Item ${i + 1}`,
  price: 10000 - i,
  size: "Small",
  paid: false,
}));
const host = document.body.appendChild(document.createElement("div"));
host.style.height = "500px";
createGrid(host, {
  rowData,
  rowSelection: { mode: "multiRow" },
  columnDefs: [
    { field: "item", filter: true },
    { field: "price", editable: true },
    {
      field: "size",
      editable: true,
      cellEditor: "agSelectCellEditor",
      cellEditorParams: { values: ["Small", "Large"] },
    },
    { field: "paid", editable: true },
  ],
});
held.rows = () => rowData.slice(0, 2);
