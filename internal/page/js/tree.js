// Prepares a document's accessibility tree to be read, in ways that the page cannot see.
import { isDrawn, lineage, linesOf, numberGaps, parentOf, rootOf, shownText, tidy } from "./dom.js";
import { drawnLines, drawnText, faceOf, hasGap } from "./editors.js";
import { pictureOf } from "./hints.js";
import { inFront, isConcealed } from "./sight.js";

/** The elements whose text a snapshot joins to the text around them. */
const JOINED = "span, strong, em, code, time, mark, abbr, ins, del, sub, sup";

/** The elements that need no cursor to be known for what they are. */
const NATIVE = "a[href], button, input, label, select, summary, html, body";

/** Undoes what the last reading did. */
let reading = new AbortController();

/** @type {Map<Node, boolean>} The shadow roots in this reading, and whether each holds a flag. */
const shadowRoots = new Map();

/** @param {boolean} flagged */
export function shadowRootsRead(flagged) {
  return [...shadowRoots.keys()].filter((root) => !flagged || shadowRoots.get(root));
}

export function endReading() {
  shadowRoots.clear();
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

/** @param {number} limit */
export function exceeds(limit) {
  return sizeOf(document, limit) > limit;
}

/**
 * Prepares the whole document, unless it has more elements than a limit.
 * @param {number} limit 0 for none
 * @param {Node[]} scopes what a search is to look within
 */
export function prepareDocument(limit, ...scopes) {
  endReading();
  if (limit && exceeds(limit)) {
    return false;
  }
  if (document.documentElement) {
    prepare(document.documentElement, "auto");
    flagContext([document.documentElement], scopes);
  }
  return true;
}

/**
 * Prepares some parts of the document.
 * @param {Node[]} nodes
 * @param {Node[]} scopes
 */
export function prepareParts(nodes, scopes) {
  endReading();
  /** @type {Map<Element, boolean>} whether each is concealed */
  const around = new Map();
  for (const node of nodes) {
    const parent = parentOf(node);
    for (let outer = parent; outer && !around.has(outer); outer = parentOf(outer)) {
      const style = getComputedStyle(outer);
      reveal(outer, style);
      around.set(outer, isConcealed(outer, style));
    }
    if (lineage(node).some((outer) => around.get(outer))) {
      flagWhole(node, "hidden");
    }
    node instanceof Element && prepare(node, parent ? getComputedStyle(parent).cursor : "auto");
  }
  flagContext(nodes, scopes);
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
    } else if (!front.includes(/** @type {Element} */ (node))) {
      node.childNodes.forEach(flagBehind);
    }
  };
  if (front.length) {
    nodes.filter((node) => !front.some((layer) => layer.contains(node))).forEach(flagBehind);
  }
  if (front.length || document.querySelector("dialog:modal")) {
    flag(document.documentElement, "covered");
  }
  for (const scope of scopes) {
    flagWhole(scope, "within");
  }
}

/** Prepares the document to be read as it is drawn, and returns the elements that are out of sight all the same. */
export function revealDocument() {
  endReading();
  return [...document.querySelectorAll("*")].filter((element) => {
    const style = getComputedStyle(element);
    reveal(element, style);
    return isConcealed(element, style);
  });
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
 * Tells Go what the accessibility tree does not. A listener is the one mark that DevTools
 * lists by node and that the page cannot see.
 * @param {Node} node
 * @param {string} word perhaps with "=" and a value
 */
function flag(node, word) {
  rootOf(node) instanceof ShadowRoot && shadowRoots.set(rootOf(node), true);
  node.addEventListener(`flag:${word}`, () => {}, { signal: reading.signal });
}

/**
 * Puts an element in the tree, which has whatever listens to the mouse.
 * @param {Node} node
 */
function include(node) {
  node.addEventListener("mouseup", () => {}, { passive: true, signal: reading.signal });
}

/**
 * Flags a node with all that is in it.
 * @param {Node} node
 * @param {string} word
 */
function flagWhole(node, word) {
  flag(node, word);
  if (node instanceof Element && !node.matches("script, style, head")) {
    include(node);
    if (/^(none|presentation)$/.test(node.role ?? "")) {
      // which stays out of the tree whatever it does
      for (const child of node.childNodes) {
        flagWhole(child, word);
      }
    }
  }
}

/**
 * @param {Element} element
 * @param {string} inherited its parent's cursor
 */
function prepare(element, inherited) {
  const style = getComputedStyle(element);
  const { cursor, display } = style;
  if (display === "none") {
    return;
  }
  reveal(element, style);
  if (isConcealed(element, style)) {
    flagWhole(element, "hidden");
  }
  const invites = cursor !== inherited && /pointer|resize|grab|move/.test(cursor);
  if (element.role === "gridcell" ? invites || element.localName === "button" : invites && !element.matches(NATIVE)) {
    include(element);
    flag(element, "pointer");
  }
  if (display !== "inline" && display !== "contents" && element.matches(JOINED)) {
    isSpaced(element, "previousSibling") && flag(element, "space-before");
    isSpaced(element, "nextSibling") && flag(element, "space-after");
  } else if (element.matches(JOINED)) {
    const [before, after] = numberGaps(element, style);
    before && flag(element, "space-before");
    after && flag(element, "space-after");
  }
  if (element.hasAttributes() || element.localName === "label" || element.localName === "textarea") {
    flagStates(element);
    flagStandIn(element, style);
  }
  element.shadowRoot && !shadowRoots.has(element.shadowRoot) && shadowRoots.set(element.shadowRoot, false);
  for (const parent of [element, element.shadowRoot]) {
    for (let child = parent?.firstElementChild; child; child = child.nextElementSibling) {
      prepare(child, cursor);
    }
  }
}

/**
 * Flags the ARIA that DevTools does not pass on.
 * @param {Element} element
 */
function flagStates(element) {
  const { ariaCurrent, ariaSort, ariaValueText, ariaRowCount } = element;
  ariaCurrent && ariaCurrent !== "false" && flag(element, "state=current");
  ariaValueText && flag(element, `value=${ariaValueText}`);
  if (ariaSort) {
    flag(element, "pointer");
    /^(ascending|descending)$/.test(ariaSort) && flag(element, `state=${ariaSort}`);
  }
  if (ariaRowCount) {
    const rows = [...element.querySelectorAll("tr, [role=row]")].filter(isDrawn);
    const distinct = (/** @type {Element[]} */ some) => new Set(some.map((row) => row.ariaRowIndex ?? row)).size;
    const headers = rows.filter(
      (row) => row.querySelector("th, [role=columnheader]") && !row.querySelector("td, [role$=cell]"),
    );
    const [shown, total] = [
      distinct(rows) - distinct(headers),
      Number(ariaRowCount) - distinct(headers.filter((row) => row.ariaRowIndex)),
    ];
    shown !== total && flag(element, `state=showing ${shown} of ${total >= 0 ? total : "more"} rows`);
  }
}

/**
 * Flags an element that a person sees as something else: a label as its hidden input, an
 * editor's input as the editor, and an empty box as the picture or the colour in it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function flagStandIn(element, style) {
  const { control, contentEditable } = /** @type {HTMLLabelElement} */ (element);
  const face = element.localName === "textarea" || element.role === "textbox" ? faceOf(element) : null;
  if (
    control instanceof HTMLInputElement &&
    /checkbox|radio|file/.test(control.type) &&
    (!isDrawn(control) || control.ariaHidden === "true")
  ) {
    include(element);
    flag(element, `role=${control.type === "file" ? "button" : control.role === "switch" ? "switch" : control.type}`);
    flag(element, `name=${tidy(control.ariaLabel ?? shownText(element))}`);
    control.checked && flag(element, "state=checked");
    control.matches(":disabled") && flag(element, "state=disabled");
  } else if (face) {
    const { text, partial } = drawnText(face);
    flag(element, `value=${text}`);
    partial && flag(element, "state=partly shown");
    for (const part of new Set(
      drawnLines(face).map((line) => [...face.children].find((child) => child.contains(line.element))),
    )) {
      part && flagWhole(part, "hidden");
    }
  } else if (contentEditable === "true") {
    hasGap(element) && flag(element, "state=partly shown");
  } else if (!element.firstChild && element.matches("i, span, div, b, em") && !element.role) {
    const painted = /** @type {HTMLElement} */ (element).style.backgroundColor || pictureOf(style);
    const { width, height } = painted ? element.getBoundingClientRect() : new DOMRect();
    if (Math.min(width, height) >= 6 && Math.max(width, height) <= 64) {
      include(element);
      flag(element, "picture");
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
