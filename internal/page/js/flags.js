// Says of elements what Chromium's accessibility tree does not. read/axtree.go applies each flag to its node.
import { isDrawn, linesOf, numberGaps, scrollRoot, shownText, tidy } from "./dom.js";
import { DRAWN_AS_PICTURE, drawnLines, drawnText, editableText, faceOf, hasGap } from "./editors.js";
import { pictureOf, THUMB, thumbsWith } from "./hints.js";
import { chosenIn } from "./options.js";
import { frameOf, isBordered } from "./popup.js";
import { isConcealed } from "./sight.js";
import { countRows, windowIn } from "./undrawn.js";

/** The elements whose text a snapshot joins to the text around them. */
const JOINED = "span, strong, em, code, time, mark, abbr, ins, del, sub, sup";

/** The elements that need no cursor to be known for what they are. */
const NATIVE = "a[href], button, input, label, select, summary, html, body";

/** @type {{node: Node, word: string}[]} */
const flags = [];

/** Returns the flags so far, and forgets them. */
export function takeFlags() {
  return flags.splice(0);
}

/**
 * @param {Node} node
 * @param {string} word perhaps with "=" and a value
 */
export function flag(node, word) {
  flags.push({ node, word });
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

/** @param {Node} node */
export function exclude(node) {
  included.delete(node) && node.removeEventListener("mouseup", ignore);
}

/**
 * Flags a node with all that is in it.
 * @param {Node} node
 * @param {string} word
 */
export function flagWhole(node, word, putInTree = include) {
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
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {string} inherited
 */
export function flagOwn(element, style, inherited) {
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

/** @param {import("./undrawn.js").Count} count */
function showing({ shown, total, estimated }) {
  return total < 0 ? `showing ${shown} of its rows` : `showing ${shown} of ${estimated ? "about " : ""}${total} rows`;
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
    const { text, partial, pictured } = drawnText(face);
    flag(element, `value=${text}`);
    partial && flag(element, "state=partly shown");
    pictured && flag(element, `state=${DRAWN_AS_PICTURE}`);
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
