// Tells when a pane draws only those of a list's rows that are in view, and how many there are in all.
import { allIn, isDrawn, lineage, scrollRoot, textsIn } from "./dom.js";
import { faceOf } from "./editors.js";
import { isPane, paneOf, viewOf } from "./panes.js";
import { bodyOf, distinct, FEW, hasData, headersOf, isPlacedPair, listIn, runsOf, tellingRowsOf } from "./rows.js";

/** A pane that holds more elements than this draws all that it has. */
export const MAX_WINDOW = 20000;

/** @typedef {{shown: number, total: number, stated?: boolean, estimated?: boolean}} Count A total below 0 is not known. */

/**
 * Returns the top and the bottom of all of some elements.
 * @param {Element[]} elements
 */
export function extentOf(elements) {
  let [top, bottom] = [Infinity, -Infinity];
  for (const box of elements.map((element) => element.getBoundingClientRect())) {
    [top, bottom] = [Math.min(top, box.top), Math.max(bottom, box.bottom)];
  }
  return { top, bottom };
}

/**
 * Returns how much room a pane keeps above and below a list's rows with nothing in it.
 * @param {Element} list
 * @param {Element} pane
 */
export function blankAround(list, pane) {
  const rows = new Set(tellingRowsOf(list));
  const drawn = extentOf([...rows].filter(hasData));
  const start = viewOf(pane).top - pane.scrollTop;
  let [above, below] = [start, start + pane.scrollHeight];
  const others = [
    ...textsIn(pane).flatMap((text) => text.parentElement ?? []),
    ...pane.querySelectorAll("img, canvas, svg, iframe, video"),
  ];
  const beside = (/** @type {Element} */ other) => !other.contains(list) && !lineage(other).some((e) => rows.has(e));
  for (const other of others.filter(beside)) {
    const { top, bottom } = other.getBoundingClientRect();
    if (lineage(other).every((e) => e.contains(list) || !/fixed|sticky/.test(getComputedStyle(e).position))) {
      above = top < drawn.top ? Math.max(above, bottom) : above;
      below = bottom > drawn.bottom ? Math.min(below, top) : below;
    }
  }
  return {
    above: Math.max(0, drawn.top - above),
    below: Math.max(0, below - drawn.bottom),
    drawn: drawn.bottom - drawn.top,
  };
}

/**
 * Returns the list in a pane, if that keeps room for rows which it does not draw.
 * @param {Element} pane
 */
export function windowIn(pane) {
  if (!(pane === scrollRoot() ? isLong(pane) : isPane(pane)) || pane.getElementsByTagName("*").length > MAX_WINDOW) {
    return null;
  }
  // A footer after the room makes a pane look full. A page has too many sized elements for them to be a sign.
  if ((!isLong(pane) || isFull(pane)) && (pane === scrollRoot() || !sizedIn(pane).length)) {
    return null;
  }
  const list = listIn(pane);
  const isEditor = () => list?.closest("[contenteditable]") || [...pane.querySelectorAll("textarea")].some(faceOf);
  return list && paneOf(list) === pane && !isEditor() && keepsRoom(list, pane) ? list : null;
}

/** @type {(pane: Element) => boolean} */
const isLong = (pane) => pane.scrollHeight >= 2 * pane.clientHeight;

/**
 * Reports whether a list's rows fill the view, and have room for more beside them.
 * @param {Element} list
 * @param {Element} pane
 */
function keepsRoom(list, pane) {
  const { clientHeight } = pane;
  const { above, below, drawn } = blankAround(list, pane);
  const rows = tellingRowsOf(list);
  const { top, bottom } = extentOf(rows);
  const fills =
    drawn >= 0.8 * clientHeight ||
    (top <= viewOf(pane).top && bottom >= viewOf(pane).bottom) ||
    (bottom >= viewOf(pane).bottom && drawn > 100);
  if (!fills || (rows.length < FEW && !isPlacedPair(list))) {
    return false;
  }
  // The less a script has had to do with the room, the more of it there must be.
  const sized = sizedIn(pane).filter((e) => pane !== scrollRoot() || e.contains(list) || list.contains(e));
  const forRow = Math.max(below, headersOf(list).length ? 0 : above) >= drawn / rows.length - 1;
  const much = isLong(pane) && above + below > (sized.length ? 0.5 : 3) * clientHeight;
  const placed = [list, rows[0]].some((element) => element && getComputedStyle(element).position === "absolute");
  return much || (forRow && placed && sized.some((element) => element.style.height && element.contains(list)));
}

/**
 * Returns the elements with which a script may keep room in a pane: a tall one around rows, or an empty one beside them.
 * @param {Element} pane
 */
function sizedIn(pane) {
  return allIn(pane, "[style*=height], [style*=padding-]").filter((element) => {
    const { height, minHeight, padding, paddingTop, paddingBottom } = element.style;
    const given = /[1-9][\d.]*px/.test(height + minHeight + (padding ? "" : paddingTop + paddingBottom));
    const isBlank = () =>
      !element.textContent?.trim() && getComputedStyle(element).backgroundColor === "rgba(0, 0, 0, 0)";
    const views = given ? element.offsetHeight / pane.clientHeight : 0;
    return views > 1 || (views > 0.5 && isBlank());
  });
}

/**
 * Reports, at little cost, whether a pane plainly has text from its start to its end.
 * @param {Element} pane
 */
function isFull(pane) {
  const walker = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT, (text) =>
    text.nodeValue?.trim() && text.parentElement?.checkVisibility() ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP,
  );
  const first = walker.firstChild()?.parentElement;
  walker.currentNode = pane;
  const last = walker.lastChild()?.parentElement;
  if (!first || !last) {
    return true;
  }
  const { top, bottom } = extentOf([first, last]);
  return pane !== scrollRoot() ? bottom - top > pane.scrollHeight - pane.clientHeight / 2 : !hasGapInMiddle(pane);
}

/**
 * A page has its banner and footer whatever its list draws. So its elements must be too few for its height, and leave
 * a stretch of it empty.
 * @param {Element} root
 */
function hasGapInMiddle(root) {
  const all = root.getElementsByTagName("*");
  if (root.scrollHeight <= 5 * root.clientHeight || root.scrollHeight / all.length <= 15) {
    return false;
  }
  const boxes = [...all].map((e) => e.getBoundingClientRect());
  const tops = [
    -root.scrollTop,
    ...boxes.filter((box) => box.height).map((box) => box.top),
    root.scrollHeight - root.scrollTop,
  ];
  return tops.sort((a, b) => a - b).some((top, i) => top - (tops[i - 1] ?? top) > root.clientHeight / 2);
}

/**
 * Counts a list's rows, headers aside: those that it draws, and all that it has.
 * @param {Element} list
 * @param {boolean} isWindow It is known to draw only some.
 * @returns {Count}
 */
export function countRows(list, isWindow = false) {
  const rows = bodyOf(list);
  const shown = distinct(rows);
  const stated = list.ariaRowCount ?? (rows[0]?.ariaSetSize || rows[0]?.firstElementChild?.ariaSetSize);
  if (stated) {
    const headers = headersOf(list).filter((row, _, all) => row.ariaRowIndex || shown + all.length === Number(stated));
    return { shown, total: Number(stated) - distinct(headers), stated: true };
  }
  const pane = paneOf(list);
  if (!isWindow && windowIn(pane) !== list) {
    const whole = distinct(runsOf(rows).map(([row]) => row));
    return { shown: whole, total: whole };
  }
  const { above, below, drawn } = blankAround(list, pane);
  return { shown, total: Math.round((shown * (above + drawn + below)) / drawn), estimated: true };
}

/** Returns the lists of the document that have more rows than they draw. */
export function partialLists() {
  const windows = [...document.querySelectorAll("*")].flatMap(
    (pane) => (pane.childElementCount && windowIn(pane)) || [],
  );
  const lists = new Set([
    ...document.querySelectorAll("[aria-rowcount]"),
    ...windows.map((list) => list.closest("[aria-rowcount]") ?? list),
  ]);
  return [...lists]
    .filter(isDrawn)
    .map((list) => ({
      node: list.ariaRowCount || paneOf(list) === scrollRoot() ? list : paneOf(list),
      ...countRows(list),
    }))
    .filter(({ shown, total }) => shown !== total);
}
