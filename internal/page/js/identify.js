// What a test could know an element by, beside its role and name.
import { allIn, elementOf, isDrawn, rootOf } from "./dom.js";
import { readField } from "./fields.js";
import { exceeds } from "./tree.js";

/** An ID that a framework has made up is another at the next build. */
const MADE_UP = /\d{2}|[^\w-]|^_|_$/;

/** A name that a test can hang on comes from fewer elements than this. */
const MAX_NAMING = 50;

/**
 * @param {Node} node
 * @param {number} small Up to this many elements, the document's fields are compared.
 */
export function identify(node, small) {
  const element = elementOf(node);
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  const { kind, secret } = readField(node);
  const own = control.matches("select") ? "select" : control.matches("input[type=file]") ? "file" : kind;
  const testId = element.getAttribute("data-testid") ?? "";
  const sameFields = !exceeds(small) && hasSameFields();
  return { testId, selector: selectorOf(element), kind: own, secret, recased: isRecased(element), sameFields };
}

let fields = { count: 0, all: new WeakSet() };

/** Reports whether the document shows the same fields as when this was last called. */
function hasSameFields() {
  const now = allIn(document, "input, textarea, select, iframe, [role], [contenteditable]").filter(isDrawn);
  const same = now.length === fields.count && now.every((field) => fields.all.has(field));
  fields = { count: now.length, all: new WeakSet(now) };
  return same;
}

/**
 * Reports whether a style changes the case of a text that may name an element or its row.
 * @param {Element} element
 */
function isRecased(element) {
  const row = element.closest("tr, li, article, [role=row], [role=listitem], [role=article]");
  const labels = /** @type {HTMLInputElement} */ (element).labels ?? [];
  return [element, ...labels, ...(row ? [row] : [])]
    .flatMap((outer) => [outer, ...Array.prototype.slice.call(outer.querySelectorAll("*"), 0, MAX_NAMING)])
    .some((part) => getComputedStyle(part).textTransform !== "none");
}

/**
 * Returns the shortest path that is one element's alone in its document or shadow root.
 * @param {Element} element
 */
export function selectorOf(element) {
  const root = rootOf(element);
  let path = "";
  for (let e = /** @type {Element | null} */ (element); e; e = e.parentElement) {
    const tag = CSS.escape(e.localName);
    const name = e.getAttribute("name");
    const place =
      [...(e.parentNode?.children ?? [])].filter((other) => other.localName === e?.localName).indexOf(e) + 1;
    const steps = [
      e.id && !MADE_UP.test(e.id) && `#${CSS.escape(e.id)}`,
      name && `${tag}[name="${CSS.escape(name)}"]`,
      tag,
    ];
    const placed = `${tag}:nth-of-type(${place})`;
    const enough = [...steps, placed].find((step) => step && root.querySelectorAll(step + path).length === 1);
    if (enough || !e.parentElement) {
      return (enough || placed) + path;
    }
    path = ` > ${placed}${path}`;
  }
  return path;
}
