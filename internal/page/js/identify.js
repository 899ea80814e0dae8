// What a test could know an element by, beside its role and name.
import { elementOf, rootOf } from "./dom.js";
import { hintsOf } from "./entries.js";
import { controlOf, readField } from "./fields.js";
import { lastChange } from "./watcher.js";

/** An ID that a framework has made up is another at the next build. */
const MADE_UP = /\d{2}|[^\w-]|^_|_$/;

/** A name that a test can hang on comes from fewer elements than this. */
const MAX_NAMING = 50;

/** @param {Node} node */
export function identify(node) {
  const element = elementOf(node);
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  const { kind, secret } = readField(node);
  const own = control.matches("select") ? "select" : control.matches("input[type=file]") ? "file" : kind;
  const testId = element.getAttribute("data-testid") ?? "";
  return {
    testId,
    selector: selectorOf(element),
    kind: own,
    secret,
    hints: hintsOf(controlOf(node)),
    recased: isRecased(element),
    changed: lastChange(),
  };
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
    let place = 0;
    for (let other = /** @type {Element | null} */ (e); other; other = other.previousElementSibling) {
      place += other.localName === e.localName ? 1 : 0;
    }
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
