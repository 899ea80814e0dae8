// Prepares a document's accessibility tree to be read, in ways that the page cannot see.
import {
  allIn,
  elementOf,
  isDrawn,
  lineage,
  linesOf,
  numberGaps,
  parentOf,
  scrollRoot,
  shownText,
  tidy,
} from "./dom.js";
import { drawnLines, drawnText, editableText, faceOf, hasGap } from "./editors.js";
import { pictureOf, THUMB, thumbsWith } from "./hints.js";
import { chosenIn } from "./options.js";
import { frameOf, isBordered } from "./popup.js";
import { noteItem, reusedIn } from "./reuse.js";
import { countRows, windowIn } from "./rows.js";
import { notePasswords } from "./secrets.js";
import { inFront, isConcealed } from "./sight.js";
import { liftAriaHidden } from "./unheard.js";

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
  const done = reading;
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

/** Prepares the document to be read as it is drawn, and says what its drawing does not tell. */
export function revealDocument() {
  endReading();
  const concealed = allIn(document, "*").filter((element) => {
    const style = getComputedStyle(element);
    reveal(element, style);
    return isConcealed(element, style);
  });
  const faces = new Set(
    [...document.querySelectorAll("textarea, [role=textbox]")].flatMap((input) => faceOf(input) ?? []),
  );
  const editors = [...faces].map((face) => ({ face, text: drawnText(face).text })).filter(({ text }) => text);
  return { concealed, editors, isArticle: callsItselfArticle() };
}

/** Reports whether the document tells search engines and social sites that it is an article. */
function callsItselfArticle() {
  const data = [...document.querySelectorAll("script[type='application/ld+json']")];
  const thread = /QAPage|DiscussionForumPosting/;
  if (
    data.some((script) => thread.test(script.textContent ?? "")) ||
    document.querySelector("[itemtype$=QAPage], [itemtype$=ForumPosting]")
  ) {
    return false;
  }
  return (
    !!document.querySelector(`meta:is([property="og:type"], [name="og:type"])[content*=article i], meta[property^="article:"],
      meta:is([name=date i], [name=pubdate i], [name=publishdate i], [name^="DC.date" i], [name=parsely-pub-date]),
      [itemtype$=NewsArticle], [itemtype$="/Article"], [itemtype$=BlogPosting], [itemprop~=articleBody]`) ||
    data.some((script) => /"@type"\s*:\s*\[?\s*"(\w*NewsArticle|Article|BlogPosting)"/.test(script.textContent ?? ""))
  );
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
  (style.display !== "inline" || element.localName === "a") && noteItem(element);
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
  if (style.overflowY !== "visible" || element === scrollRoot()) {
    flagWindow(element);
  }
  if (element.localName === "option") {
    flagOption(element);
  }
  if (element.localName === "pre") {
    flagStack(element);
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
  const thumbs = element.matches(THUMB) ? thumbsWith(element) : [];
  thumbs.length > 1 && flag(element, `state=thumb ${thumbs.indexOf(element) + 1} of ${thumbs.length}`);
  const count = ariaRowCount && countRows(element);
  count && count.shown !== count.total && flag(element, `state=${showing(count)}`);
}

/** @type {WeakSet<Element>} */
const onceDisabled = new WeakSet();

/**
 * Chromium does not look at an option again when its group is disabled or enabled.
 * @param {Element} option
 */
function flagOption(option) {
  if (option.matches(":disabled")) {
    onceDisabled.add(option);
    flag(option, "state=disabled");
  } else if (onceDisabled.has(option)) {
    flag(option, "enabled");
  }
}

/** @param {import("./rows.js").Count} count */
function showing({ shown, total, estimated }) {
  return `showing ${shown} of ${estimated ? "about " : ""}${total >= 0 ? total : "more"} rows`;
}

/**
 * Flags a pane that draws only the rows in view, unless a grid around or in it says so.
 * @param {Element} pane
 */
function flagWindow(pane) {
  const list = windowIn(pane);
  if (list && !list.closest("[aria-rowcount]")) {
    const shown = pane === scrollRoot() ? list : pane;
    include(shown);
    flag(shown, `pane=${showing(countRows(list))}`);
  }
}

/** A line of a stack trace, as V8, Firefox and Java write one. */
const STACK_LINE = /^\s*(at .*:\d+|\S*@\S+:\d+:\d+)/;

/**
 * Flags a long stack trace to be shown by its first lines, as in a development server's error overlay.
 * @param {Element} block
 */
function flagStack(block) {
  const lines = (block.textContent ?? "").trim().split("\n");
  const first = lines.findIndex((line) => STACK_LINE.test(line));
  const rest = lines.slice(first + 1);
  if (first >= 0 && rest.length > 3 && rest.every((line) => STACK_LINE.test(line) || /^\s*at /.test(line))) {
    include(block);
    flag(block, `text=${lines.slice(0, first + 1).join("\n")}\n… and ${rest.length} more lines, which read_page has`);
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
    !text && face.querySelector("canvas") && flag(element, "state=drawn as a picture; take a screenshot");
    for (const part of new Set(
      drawnLines(face).map((line) => [...face.children].find((child) => child.contains(line.element))),
    )) {
      part && flagWhole(part, "hidden");
    }
  } else if (element.matches("input:is([role=combobox], [aria-haspopup=listbox])")) {
    flagChosen(/** @type {HTMLInputElement} */ (element));
  } else if (element.role === "spinbutton" && !element.ariaValueText && /^\D+$/.test(element.textContent ?? "")) {
    flag(element, `value=${tidy(element.textContent)}`);
  } else if (contentEditable === "true") {
    hasGap(element) && flag(element, "state=partly shown");
    element.querySelector(":scope > div > br") && flag(element, `value=${editableText(element)}`);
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
 * Flags what a drop-down draws beside its input as the input's value.
 * @param {HTMLInputElement} input
 */
function flagChosen(input) {
  const texts = isBordered(frameOf(input)) ? chosenIn(input) : [];
  texts.length &&
    flag(
      input,
      `value=${[...new Set([...texts.map((text) => tidy(text.data)), input.value])].filter(Boolean).join(", ")}`,
    );
  for (const text of texts) {
    flag(text, "folded");
  }
  input.role || flag(input, "role=combobox");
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
