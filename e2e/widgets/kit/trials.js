// What the pages of component libraries share. Each widget has a trial: the steps that a person would name to give it
// a value, and the state that it must then have. The tests and the benchmark both play them.
import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";

export const fruit = ["Apple", "Banana", "Pear", "Pineapple"];
export const many = Array.from({ length: 200 }, (_, i) => `Item ${i + 1}`);
export const optionsOf = (labels) => labels.map((label) => ({ label, value: label }));

const branch = (label, ...leaves) => ({
  label,
  value: label,
  children: leaves.map((leaf) => ({ label: leaf, value: leaf })),
});
export const food = [branch("Fruit", "Apple", "Pear"), branch("Greens", "Kale", "Leek")];

/** These are the steps. A role, and the place among namesakes, are given where a name alone would not do. */
export const fill = (name, value, more) => ({
  verb: "fill",
  name,
  values: [value].flat(),
  several: Array.isArray(value),
  ...more,
});
export const click = (name, more) => ({ verb: "click", name, ...more });
export const upload = (name, more) => ({ verb: "upload", name, ...more });

/** The name of the file that is uploaded. */
export const file = "notes.txt";

function Widget({ name, start, draw, read = (state) => state }) {
  const [state, set] = useState(start);
  held[name] = () => read(state);
  return h("section", { style: { margin: 16, width: 520 } }, draw({ name, id: name.replaceAll(" ", "-"), state, set }));
}

/**
 * Shows some widgets. One with no steps is filled with `give`, or else with what is wanted.
 * `wrap` puts the library's providers around them.
 */
export function show(widgets, wrap = (all) => all) {
  globalThis.trials = Object.entries(widgets).map(([name, { start, want, give = want, steps }]) => ({
    name,
    steps: steps ?? [
      fill(name, Array.isArray(give) ? give : String(give), { drops: Array.isArray(start) ? start : [] }),
    ],
    want: JSON.stringify(want),
  }));
  const all = Object.entries(widgets).map(([name, widget]) => h(Widget, { key: name, name, ...widget }));
  createRoot(document.body.appendChild(document.createElement("main"))).render(wrap(all));
}
