// Finds the element that scrolls a list, tells what it has in view, and scrolls it.
import { lineage, parentOf, scrollRoot } from "./dom.js";
import { isHeader, rowsOf } from "./rows.js";

/**
 * Returns the pane that scrolls a list's rows.
 * @param {Element} list
 */
export function paneOf(list) {
  const row = rowsOf(list).findLast((row) => !isHeader(row)) ?? list;
  return lineage(row).slice(1).find(isPane) ?? scrollRoot();
}

/**
 * Reports whether an element other than the page itself scrolls its content.
 * @param {Element} element
 */
export function isPane(element) {
  const { scrollHeight, clientHeight } = element;
  const scrolls = (/** @type {Element} */ e) => /auto|scroll|hidden/.test(getComputedStyle(e).overflowY);
  if (!clientHeight || scrollHeight <= clientHeight + 10 || !scrolls(element) || element === document.documentElement) {
    return false;
  }
  // A body's overflow is the page's, unless that has its own.
  return (element !== document.body || scrolls(document.documentElement)) && !growsWithContent(element);
}

/**
 * Reports whether nothing limits an element's height. It then overflows only by the little that its content is shifted.
 * @param {Element} element
 */
function growsWithContent(element) {
  const [sizes, parent] = [element.computedStyleMap(), parentOf(element)];
  return (
    element.scrollHeight < 1.25 * element.clientHeight &&
    `${sizes.get("height")} ${sizes.get("max-height")}` === "auto none" &&
    /static|relative/.test(`${sizes.get("position")}`) &&
    !!parent &&
    getComputedStyle(parent).display === "block"
  );
}

/**
 * Returns where a pane's view starts and ends in the viewport.
 * @param {Element} pane
 */
export function viewOf(pane) {
  const top = pane === scrollRoot() ? 0 : pane.getBoundingClientRect().top + pane.clientTop;
  return { top, bottom: top + pane.clientHeight };
}

/**
 * @param {Element} pane
 * @param {ScrollToOptions} to
 */
export function scroll(pane, to) {
  pane.scrollTo({ ...to, behavior: "instant" });
  const root = pane === scrollRoot();
  (root ? document : pane).dispatchEvent(new Event("scroll", { bubbles: root })); // a frame sooner than the browser's
}
