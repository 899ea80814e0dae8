// What the other scripts share.

export const HIDDEN = "is not visible";
export const FIELD = "input:not([type=hidden]), textarea, select";
export const CONTROL = `${FIELD}, a[href], button, summary, [role=button], [role=link], [onclick], [tabindex]`;

/**
 * Returns the element that stands for a node: a text's parent, or the node itself.
 * @param {Node} node
 */
export function elementOf(node) {
  const element = node instanceof Document ? node.documentElement : node instanceof Element ? node : parentOf(node);
  return /** @type {HTMLElement} */ (element);
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const { assignedSlot, parentNode } = /** @type {Element} */ (node);
  return assignedSlot ?? (parentNode instanceof ShadowRoot ? parentNode.host : node.parentElement);
}

/**
 * Returns a node's element and those around it, innermost first.
 * @param {Node} node
 */
export function lineage(node) {
  const elements = [];
  for (let at = /** @type {Element | null} */ (elementOf(node)); at; at = parentOf(at)) {
    elements.push(at);
  }
  return elements;
}

/**
 * Returns the elements in a node that match a selector, those in open shadow roots too.
 * @param {Document | Element | ShadowRoot} root
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function allIn(root, selector) {
  const matching = new Set(root.querySelectorAll(selector));
  const shadowed = (/** @type {Node} */ host) =>
    host instanceof Element && host.shadowRoot ? allIn(host.shadowRoot, selector) : [];
  const found = shadowed(root);
  for (const element of root.querySelectorAll("*")) {
    matching.has(element) && found.push(/** @type {HTMLElement} */ (element));
    element.shadowRoot && found.push(...shadowed(element));
  }
  return found;
}

/** Returns the element that has the focus, as far in as open shadow roots go. */
export function focused(/** @type {DocumentOrShadowRoot} */ root = document) {
  let element = root.activeElement;
  while (element?.shadowRoot?.activeElement) {
    element = element.shadowRoot.activeElement;
  }
  return /** @type {HTMLElement | null} */ (element);
}

/** @param {ShadowRoot | null} root */
export function focusIn(root) {
  return [focused(root ?? document) ?? []].flat();
}

/** @param {Node} node */
export function labelsOf(node) {
  const { labels } = /** @type {HTMLInputElement} */ (node);
  return [...(labels ?? [])];
}

/** @param {Node} node */
export function rootOf(node) {
  return /** @type {Document | ShadowRoot} */ (node.getRootNode());
}

/**
 * Returns the elements whose IDs an attribute lists.
 * @param {Element} element
 * @param {string} attribute
 */
export function referred(element, attribute) {
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.flatMap((id) => rootOf(element).getElementById(id) ?? []);
}

/**
 * Reports whether a node is laid out and not made invisible.
 * @param {Node} node
 */
export function isDrawn(node) {
  const own = elementOf(node).closest("select") ?? elementOf(node);
  const boxed = lineage(own).find((element) => getComputedStyle(element).display !== "contents");
  return !!boxed?.checkVisibility() && getComputedStyle(own).visibility === "visible";
}

/**
 * Returns the pieces of text that are drawn in an element.
 * @param {Element} element
 */
export function textsIn(element) {
  const [walker, texts] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), /** @type {Text[]} */ ([])];
  while (walker.nextNode()) {
    const text = /** @type {Text} */ (walker.currentNode);
    tidy(text.data) && isDrawn(text) && texts.push(text);
  }
  return texts;
}

/**
 * Returns an element's text as it is drawn.
 * @param {Element} element
 */
export function shownText(element) {
  // biome-ignore lint/performance/useDomNodeTextContent: what is hidden must be left out
  return /** @type {HTMLElement} */ (element).innerText ?? element.textContent;
}

/** The characters that a reader does not see: soft hyphens, spaces of no width, and marks of direction. */
export const UNSEEN = "\\u00ad\\u200b\\u200e\\u200f\\u202a-\\u202e\\u2060\\u2066-\\u2069\\ufeff";
const unseen = new RegExp(`[${UNSEEN}]`, "g");

/**
 * Returns a text as a person reads it.
 * @param {string | null | undefined} text
 */
export function tidy(text) {
  return (text ?? "").replace(unseen, "").normalize().replace(/\s+/g, " ").trim();
}

/** @param {HTMLInputElement} field */
export function nameOf(field) {
  const [label] = labelsOf(field);
  return tidy(label ? shownText(label) : field.ariaLabel) || field.placeholder || field.name || field.type;
}

/** @param {Element} element */
export function describe(element) {
  return `<${element.localName}${element.id ? `#${element.id}` : ""}> ${tidy(element.textContent).slice(0, 60)}`;
}

/** @param {Node} node */
export function linesOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
}

/**
 * Says whether an inline element's margins and padding keep a number at its start, and at its end, from running
 * into the text beside it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function numberGaps(element, style) {
  /** @type {(near: string | null | undefined, far: string | null | undefined, side: "Start" | "End") => boolean} */
  const parts = (near, far, side) =>
    /\d/.test(`${near?.at(-1)}${far?.at(0)}`) &&
    Number.parseFloat(style[`marginInline${side}`]) + Number.parseFloat(style[`paddingInline${side}`]) > 2;
  /** @type {(node: Node | null) => string} */
  const edges = (node) => (node?.firstChild instanceof Text ? node.firstChild.data : (node?.nodeValue ?? ""));
  return [
    parts(edges(element.previousSibling), edges(element), "Start"),
    parts(edges(element), edges(element.nextSibling), "End"),
  ];
}

/** @param {Node} node */
export function boxesOf(node) {
  const own = node instanceof Element ? [...node.getClientRects()] : [];
  return [...own, ...linesOf(node)].filter((box) => box.width > 1 && box.height > 1);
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
 * Returns the element that is on top in the middle of what the viewport has of a box.
 * @param {DOMRect} box
 */
export function topInMiddle({ left, top, right, bottom }) {
  const [across, down] = [
    Math.max(left, 0) + Math.min(right, innerWidth),
    Math.max(top, 0) + Math.min(bottom, innerHeight),
  ];
  return document.elementFromPoint(across / 2, down / 2);
}

export function scrollRoot() {
  return document.scrollingElement ?? document.documentElement;
}

/** @param {Element} element */
export function isFloating(element) {
  return /absolute|fixed/.test(getComputedStyle(element).position);
}
