// Prepares a document's accessibility tree to be read, in ways that the page cannot see.
import { linesOf, parentOf } from "./dom.js";

/** The elements whose text a snapshot joins to the text around them. */
const JOINED = "span, strong, em, code, time, mark, abbr, ins, del, sub, sup";

/** Undoes what the last reading did. */
let reading = new AbortController();

export function endReading() {
  reading.abort();
  reading = new AbortController();
}

/**
 * Counts the elements in a node, those in open shadow roots too, until it is past a limit.
 * @param {Node} node
 * @param {number} limit
 */
export function sizeOf(node, limit) {
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_ELEMENT);
  let size = 0;
  for (let at = /** @type {Node | null} */ (node); at && size <= limit; at = walker.nextNode()) {
    const { shadowRoot } = /** @type {Element} */ (at);
    size += 1 + (shadowRoot ? sizeOf(shadowRoot, limit - size) : 0);
  }
  return size;
}

/**
 * Prepares the whole document, unless it has more elements than a limit.
 * @param {number} limit 0 for none
 */
export function prepareDocument(limit) {
  endReading();
  if (limit && sizeOf(document, limit) > limit) {
    return false;
  }
  document.documentElement && prepare(document.documentElement, false);
  return true;
}

/**
 * Prepares some parts of the document.
 * @param {Node[]} nodes
 */
export function prepareParts(nodes) {
  endReading();
  const around = new Set();
  for (const node of nodes) {
    const parent = parentOf(node);
    for (let outer = parent; outer && !around.has(outer); outer = parentOf(outer)) {
      around.add(outer);
      reveal(outer, getComputedStyle(outer));
    }
    node instanceof Element && prepare(node, !!parent && getComputedStyle(parent).cursor === "pointer");
  }
}

export function revealDocument() {
  endReading();
  for (const element of document.querySelectorAll("*")) {
    reveal(element, getComputedStyle(element));
  }
}

/**
 * Makes the browser lay out what it would skip for being out of view.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function reveal(element, style) {
  if (style.contentVisibility === "auto") {
    const override = element.animate({ contentVisibility: ["visible", "visible"] }, { fill: "forwards" }); // no attribute changes
    reading.signal.addEventListener("abort", () => override.cancel());
  }
}

/**
 * Flags what the accessibility tree does not tell. A listener is the one mark that
 * DevTools lists by node and that the page cannot see.
 * @param {Element} element
 * @param {string} type
 */
function flag(element, type) {
  element.addEventListener(type, () => {}, { passive: true, signal: reading.signal });
}

/**
 * @param {Element} element
 * @param {boolean} inherited Its parent shows the mouse as a hand.
 */
function prepare(element, inherited) {
  const style = getComputedStyle(element);
  const { cursor, display } = style;
  if (display === "none") {
    return;
  }
  reveal(element, style);
  const pointer = cursor === "pointer";
  if (pointer && !inherited && !element.matches("a[href], button, input, label, select, summary, html, body")) {
    flag(element, "click"); // which also puts it in the tree
    flag(element, "flag:pointer");
  }
  if (display !== "inline" && display !== "contents" && element.matches(JOINED)) {
    isSpaced(element, "previousSibling") && flag(element, "flag:space-before");
    isSpaced(element, "nextSibling") && flag(element, "flag:space-after");
  }
  if (element.ariaCurrent && element.ariaCurrent !== "false") {
    flag(element, "flag:current");
  }
  for (const parent of [element, element.shadowRoot]) {
    for (let child = parent?.firstElementChild; child; child = child.nextElementSibling) {
      prepare(child, pointer);
    }
  }
}

/**
 * Reports whether a reader sees a space on one side of an element that is not inline.
 * The accessibility tree has none there.
 * @param {Element} element
 * @param {"previousSibling" | "nextSibling"} side
 */
function isSpaced(element, side) {
  let [neighbour, blank] = [element[side], false];
  while (neighbour instanceof Comment || (neighbour instanceof Text && !neighbour.data.trim())) {
    blank ||= neighbour instanceof Text && neighbour.length > 0;
    neighbour = neighbour[side];
  }
  const { display, float } = getComputedStyle(element);
  const dropCap = float !== "none" && element.textContent?.length === 1;
  if (display.startsWith("inline") || dropCap) {
    return blank;
  }
  if (!neighbour) {
    return !element.parentElement?.matches(JOINED); // which has its own flags
  }
  return side === "nextSibling" ? !touches(element, neighbour) : !touches(neighbour, element);
}

/**
 * Reports whether the second's content begins where the first's ends, in either direction of writing.
 * @param {Node} first
 * @param {Node} second
 */
function touches(first, second) {
  const [a, b] = [linesOf(first).at(-1), linesOf(second).at(0)];
  return (
    !!a &&
    !!b &&
    a.top < b.bottom &&
    b.top < a.bottom &&
    Math.min(Math.abs(b.left - a.right), Math.abs(a.left - b.right)) < 2
  );
}
