// Prepares a frame to be read. It runs where helpers.js does.
// biome-ignore-all lint/correctness/noUnusedVariables: Go calls them by name.

/** The elements whose text a snapshot joins to the text around them. */
const JOINED = "span, strong, em, code, time, mark, abbr, ins, del, sub, sup";

/** Makes the browser lay out what it would skip for being out of view. */
function revealSkipped() {
  for (const element of document.querySelectorAll("*")) {
    if (element instanceof HTMLElement && getComputedStyle(element).contentVisibility === "auto") {
      element.animate({ contentVisibility: ["visible", "visible"] }, { fill: "forwards" }); // no attribute changes
    }
  }
}

/**
 * Flags what the accessibility tree does not tell. A listener is the one mark that
 * DevTools lists by node and that the page cannot see.
 */
function flagElements() {
  const world = /** @type {{flags?: AbortController}} */ (globalThis);
  world.flags?.abort();
  world.flags = new AbortController();
  const options = { passive: true, signal: world.flags.signal };
  /** @type {(parent: Element | Document | ShadowRoot, inherited: boolean) => void} */
  const visit = (parent, inherited) => {
    for (let element = parent.firstElementChild; element; element = element.nextElementSibling) {
      const { cursor, display } = getComputedStyle(element);
      const pointer = cursor === "pointer";
      if (pointer && !inherited && !element.matches("a[href], button, input, label, select, summary, html, body")) {
        element.addEventListener("click", () => {}, options); // which also puts it in the tree
        element.addEventListener("flag:pointer", () => {}, options);
      }
      if (!["inline", "contents", "none"].includes(display) && element.matches(JOINED)) {
        isSpaced(element, "previousSibling") && element.addEventListener("flag:space-before", () => {}, options);
        isSpaced(element, "nextSibling") && element.addEventListener("flag:space-after", () => {}, options);
      }
      if (element.ariaCurrent && element.ariaCurrent !== "false") {
        element.addEventListener("flag:current", () => {}, options);
      }
      for (const inner of display === "none" ? [] : [element, element.shadowRoot]) {
        inner && visit(inner, pointer);
      }
    }
  };
  visit(document, false);
}

function prepareTree() {
  revealSkipped();
  flagElements();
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

/** @param {Node} node */
function linesOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
}
