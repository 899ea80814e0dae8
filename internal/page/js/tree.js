// Prepares a document's accessibility tree to be read, in ways that the page cannot see.
import { elementOf, isDrawn, lineage, linesOf, numberGaps, parentOf, shownText, tidy } from "./dom.js";
import { drawnLines, drawnText, faceOf, hasGap } from "./editors.js";
import { pictureOf } from "./hints.js";
import { inFront, isConcealed } from "./sight.js";

/** The elements whose text a snapshot joins to the text around them. */
const JOINED = "span, strong, em, code, time, mark, abbr, ins, del, sub, sup";

/** The elements that need no cursor to be known for what they are. */
const NATIVE = "a[href], button, input, label, select, summary, html, body";

/**
 * What Go needs, beside Chromium's accessibility nodes, to make a tree of a document or of some parts of it.
 * @typedef {object} Reading
 * @property {Document} document
 * @property {Node[] | null} parts null for the whole
 * @property {Element[]} around These are read without what is in them.
 * @property {ShadowRoot[]} shadowRoots
 * @property {{node: Node, word: string}[]} flags what the accessibility tree does not say
 * @property {boolean} covered The page is behind a modal.
 * @property {boolean} revealed It must be ended, since more is laid out than the page has asked for.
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
  [undo, reading] = [new AbortController(), blank()];
}

/** Hands the reading over, and keeps none of its nodes alive. */
function prepared() {
  const done = reading;
  reading = blank();
  return done;
}

/**
 * Prepares the whole document.
 * @param {Node[]} scopes what a search is to look within
 */
export function prepareWhole(scopes) {
  endReading();
  if (document.documentElement) {
    prepare(document.documentElement, "auto");
    flagContext([document.documentElement], scopes);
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
  endReading();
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
  return prepared();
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
    undo.signal.addEventListener("abort", () => override.cancel());
    reading.revealed = true;
  }
}

/**
 * @param {Node} node
 * @param {string} word perhaps with "=" and a value
 */
function flag(node, word) {
  reading.flags.push({ node, word });
}

const included = new WeakSet();
const ignore = () => {};

/**
 * Puts an element in the tree, which has whatever listens to the mouse. It stays there until it is prepared again,
 * so that the tree keeps its shape around the parts that are read next.
 * @param {Node} node
 */
function include(node) {
  included.add(node);
  node.addEventListener("mouseup", ignore, { passive: true });
}

/**
 * Flags a node with all that is in it.
 * @param {Node} node
 * @param {string} word
 */
function flagWhole(node, word, putInTree = include) {
  flag(node, word);
  if (node instanceof Element && !node.matches("script, style, head")) {
    putInTree(node);
    if (/^(none|presentation)$/.test(node.role ?? "")) {
      // which stays out of the tree whatever it does
      for (const child of node.childNodes) {
        flagWhole(child, word, putInTree);
      }
    }
  }
}

/**
 * Prepares an element and all that is in it.
 * @param {Element} element
 * @param {string} inherited its parent's cursor
 */
function prepare(element, inherited) {
  included.delete(element) && element.removeEventListener("mouseup", ignore);
  const style = getComputedStyle(element);
  if (style.display === "none") {
    return;
  }
  const { cursor } = style;
  element.shadowRoot && reading.shadowRoots.push(element.shadowRoot);
  reveal(element, style);
  for (const parent of [element, element.shadowRoot]) {
    for (let child = parent?.firstElementChild; child; child = child.nextElementSibling) {
      prepare(child, cursor);
    }
  }
  flagOwn(element, style, inherited);
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {string} inherited
 */
function flagOwn(element, style, inherited) {
  const { cursor, display } = style;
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
