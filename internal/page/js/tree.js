// Prepares a document's accessibility tree to be read, in ways that the page cannot see.
import { elementOf, lineage, parentOf } from "./dom.js";
import { exclude, flag, flagOwn, flagWhole, takeFlags } from "./flags.js";
import { noteItem, reusedIn } from "./reuse.js";
import { notePasswords } from "./secrets.js";
import { inFront } from "./sight.js";
import { liftAriaHidden } from "./unheard.js";

/**
 * What Go needs, beside Chromium's accessibility nodes, to make a tree of a document or of some parts of it.
 * @typedef {object} Reading
 * @property {Document} document
 * @property {Node[] | null} parts null for the whole
 * @property {Element[]} around These are read without what is in them.
 * @property {ShadowRoot[]} shadowRoots
 * @property {{node: Node, word: string}[]} flags what the accessibility tree does not say
 * @property {boolean} covered The page is behind a modal.
 * @property {boolean} revealed It must be ended, since more is laid out or spoken than the page has asked for.
 */

/** @type {() => Reading} */
const blank = () => ({
  document,
  parts: null,
  around: [],
  shadowRoots: [],
  flags: [],
  covered: false,
  revealed: false,
});

let reading = blank();
/** Undoes what the last reading did. */
let undo = new AbortController();

export function endReading() {
  undo.abort();
  takeFlags();
  [undo, reading] = [new AbortController(), blank()];
}

function startReading() {
  endReading();
  notePasswords();
  const restore = liftAriaHidden();
  if (restore) {
    undo.signal.addEventListener("abort", restore);
    reading.revealed = true;
  }
}

/** Hands the reading over, and keeps none of its nodes alive. */
function prepared() {
  const done = { ...reading, flags: takeFlags() };
  reading = blank();
  return done;
}

/**
 * Prepares the whole document.
 * @param {Node[]} scopes what a search is to look within
 */
export function prepareWhole(scopes) {
  startReading();
  if (document.documentElement) {
    prepare(document.documentElement, "auto");
    flagContext([document.documentElement], scopes);
    flagEras([document.documentElement]);
  }
  return prepared();
}

/**
 * Prepares some parts of the document, and the elements around them.
 * @param {Node[]} parts
 * @param {Node[]} scopes
 * @param {Node[]} containers Their own state is wanted, and which children they have.
 */
export function prepareParts(parts, scopes, containers = []) {
  parts.length || containers.length ? startReading() : endReading();
  const within = (/** @type {Node} */ node) => lineage(node).filter((outer) => outer !== node);
  const all = new Set(parts);
  reading.parts = [...all].filter((part) => !within(part).some((outer) => all.has(outer)));
  const around = new Set([...reading.parts.flatMap(within), ...containers.flatMap(lineage)]);
  reading.around = [...around].filter((element) => !lineage(element).some((outer) => all.has(outer)));
  const cursorAround = (/** @type {Node} */ node) => getComputedStyle(parentOf(node) ?? elementOf(node)).cursor;
  for (const element of reading.around) {
    const style = getComputedStyle(element);
    reveal(element, style);
    flagOwn(element, style, cursorAround(element));
  }
  for (const part of reading.parts) {
    part instanceof Element && prepare(part, cursorAround(part));
  }
  flagContext([...reading.parts, ...reading.around], scopes);
  flagEras(reading.parts);
  return prepared();
}

/** @param {Node[]} parts */
function flagEras(parts) {
  for (const { node, era } of parts.flatMap(reusedIn)) {
    flag(node, `era=${era}`);
  }
}

/**
 * Flags what is behind a modal in some nodes, and what a search is to look within.
 * @param {Node[]} nodes
 * @param {Node[]} scopes
 */
function flagContext(nodes, scopes) {
  const front = inFront();
  const leadsToFront = new Set(front.flatMap(lineage));
  const flagBehind = (/** @type {Node} */ node) => {
    if (!leadsToFront.has(/** @type {Element} */ (node))) {
      flagWhole(node, "behind");
    } else if (
      !front.includes(/** @type {Element} */ (node)) &&
      !reading.around.includes(/** @type {Element} */ (node))
    ) {
      node.childNodes.forEach(flagBehind);
    }
  };
  if (front.length) {
    nodes.filter((node) => !front.some((layer) => lineage(node).includes(layer))).forEach(flagBehind);
  }
  reading.covered = !!front.length || !!document.querySelector("dialog:modal");
  for (const scope of scopes) {
    flagWhole(scope, "within", (node) =>
      node.addEventListener("mouseup", () => {}, { passive: true, signal: undo.signal }),
    );
  }
}

/**
 * Makes the browser lay out what it would skip for being out of view.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function reveal(element, style) {
  if (style.contentVisibility === "auto") {
    const override = element.animate({ contentVisibility: ["visible", "visible"] }, { fill: "forwards" }); // no attribute changes
    undo.signal.addEventListener("abort", () => override.cancel());
    reading.revealed = true;
  }
}

/**
 * Prepares an element and all that is in it.
 * @param {Element} element
 * @param {string} inherited its parent's cursor
 */
function prepare(element, inherited) {
  exclude(element);
  const style = getComputedStyle(element);
  if (style.display === "none") {
    return;
  }
  const { cursor } = style;
  element.shadowRoot && reading.shadowRoots.push(element.shadowRoot);
  reveal(element, style);
  (style.display !== "inline" || element.localName === "a") && noteItem(element);
  for (const parent of [element, element.shadowRoot]) {
    for (let child = parent?.firstElementChild; child; child = child.nextElementSibling) {
      prepare(child, cursor);
    }
  }
  flagOwn(element, style, inherited);
}
