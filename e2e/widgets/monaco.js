import { editor } from "monaco-editor";

// Its language services need workers, which editing does not.
self.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([]))) };
const value = "function old() {\n  return 1;\n}";
const add = (ariaLabel, options) => {
  const host = document.body.appendChild(document.createElement("div"));
  host.style.height = "160px";
  const instance = editor.create(host, { value, language: "python", ariaLabel, ...options });
  held[ariaLabel] = () => instance.getValue();
};
add("Monaco", {});
add("Monaco with a textarea", { editContext: false });
add("Locked Monaco", { readOnly: true });
