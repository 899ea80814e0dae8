// Checks what a page does with the files that it is given.
import { elementOf } from "./dom.js";
import { listen, watch } from "./events.js";
import { endRound, seen } from "./watcher.js";

/**
 * Returns the file input that a node is, or is the label of.
 * @param {Node} node
 */
export function fileInputOf(node) {
  const input = elementOf(node).closest("label")?.control ?? node;
  return input instanceof HTMLInputElement && input.type === "file" ? [input] : [];
}

/** A file input that the page knows nothing of. */
const spare = /** @type {HTMLInputElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "input"));

export function spareFileInput() {
  spare.type = "file";
  return [spare];
}

export function sizeOfSpareFile() {
  return spare.files?.[0]?.size ?? 0;
}

/** @param {HTMLInputElement} input */
export function readFiles(input) {
  const accepted = input.accept
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const fits = (/** @type {File} */ file) =>
    accepted.some((kind) => file.name.toLowerCase().endsWith(kind) || file.type.startsWith(kind.replace(/\*.*/, "")));
  const files = [...(input.files ?? [])];
  return {
    problem: input.matches(":disabled") ? "is disabled" : "",
    multiple: input.multiple || input.webkitdirectory,
    count: files.length,
    accepts: accepted.length && !files.every(fits) ? input.accept : "",
  };
}

/** The count of edits from which the page is taken to answer a drop. */
let editsBefore = Infinity;

/** @param {boolean} own What is dragged is the page's own, and not files. */
export function watchDrop(own) {
  watch(["dragover", "drop"]);
  // A list may make room as something is dragged over it, and have nothing left to do at the drop.
  editsBefore = own ? edits() : Infinity;
  // For files, from the drop on: most pages light up while files are over them, and go dark again.
  listen("drop", () => {
    editsBefore = Math.min(editsBefore, edits());
  });
}

function edits() {
  endRound();
  return seen.edits;
}

export function dropChangedPage() {
  return edits() > editsBefore;
}
