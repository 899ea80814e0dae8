import { createElement as h } from "react";
import { createRoot } from "react-dom/client";
import { useDropzone } from "react-dropzone";

function Zone() {
  const { getRootProps, getInputProps, open, acceptedFiles } = useDropzone({
    useFsAccessApi: true,
    noClick: true,
    noDrag: true,
  });
  held.files = () => Promise.all(acceptedFiles.map(async (file) => `${file.name}: ${await file.text()}`));
  return h(
    "div",
    getRootProps(),
    h("input", getInputProps()),
    h("button", { type: "button", onClick: open }, "Browse"),
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(h(Zone));
