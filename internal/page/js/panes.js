// Tells when a pane draws only those of a list's rows that are in view, and how many there are in all.
import { allIn, isDrawn, lineage, scrollRoot, textsIn } from "./dom.js";
import { faceOf } from "./editors.js";
import {
  bodyOf,
  distinct,
  FEW,
  hasData,
  headersOf,
  isHeader,
  isPlacedPair,
  listIn,
  rowsOf,
  runsOf,
  tellingRowsOf,
} from "./rows.js";

/** A pane that holds more elements than this draws all that it has. */
const MAX_WINDOW = 20000;
/** No row is lower than this, in pixels. */
const MIN_ROW = 12;
const SIZED = "[style*=height], [style*=padding-bottom]";

/** @typedef {{shown: number, total: number, stated?: boolean, estimated?: boolean}} Count A total below 0 is not known. */

/**
 * Returns the pane that scrolls a list's rows.
 * @param {Element} list
 */
export function paneOf(list) {
  const row = rowsOf(list).findLast((row) => !isHeader(row)) ?? list;
  return lineage(row).slice(1).find(isPane) ?? scrollRoot();
}

/** @param {Element} element */
function isPane(element) {
  const { scrollHeight, clientHeight } = element;
  return (
    clientHeight > 0 &&
    scrollHeight > clientHeight + 10 &&
    !element.matches("html, body") &&
    /auto|scroll|hidden/.test(getComputedStyle(element).overflowY)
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
 * Returns the top and the bottom of all of some elements.
 * @param {Element[]} elements
 */
function extentOf(elements) {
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
function blankAround(list, pane) {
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
  const { scrollHeight, clientHeight } = pane;
  const mayBeShort = scrollHeight <= 3 * clientHeight && isPane(pane) && !!pane.querySelector(SIZED);
  const mayBeLong = clientHeight > 0 && scrollHeight >= 2 * clientHeight;
  if (!(mayBeShort || mayBeLong) || pane.getElementsByTagName("*").length > MAX_WINDOW) {
    return null;
  }
  if (isFull(pane, mayBeShort ? MIN_ROW : clientHeight / 2)) {
    return null;
  }
  const list = listIn(pane);
  if (
    !list ||
    paneOf(list) !== pane ||
    list.closest("[contenteditable]") ||
    [...pane.querySelectorAll("textarea")].some(faceOf)
  ) {
    return null;
  }
  const { above, below, drawn } = blankAround(list, pane);
  const rows = tellingRowsOf(list);
  const { top, bottom } = extentOf(rows);
  const fills =
    drawn >= 0.8 * clientHeight ||
    (top <= viewOf(pane).top && bottom >= viewOf(pane).bottom) ||
    (bottom >= viewOf(pane).bottom && drawn > 100);
  const roomy = mayBeLong && above + below > clientHeight / 2;
  const kept = () => mayBeShort && keepsRoom(list, pane, Math.max(below, headersOf(list).length ? 0 : above), drawn);
  return (rows.length >= FEW || isPlacedPair(list)) && fills && (roomy || kept()) ? list : null;
}

/**
 * Reports whether a little room is for a row that is not drawn. A script keeps that, where a style sheet gives margins.
 * @param {Element} list
 * @param {Element} pane
 * @param {number} room
 * @param {number} drawn The height of the rows that are drawn.
 */
function keepsRoom(list, pane, room, drawn) {
  const keeps = (/** @type {HTMLElement} */ sized) =>
    /[1-9]\d*(\.\d+)?px/.test(sized.style.height + sized.style.paddingBottom) &&
    (sized.contains(list) || (!sized.textContent?.trim() && sized.clientHeight >= room - 1));
  return room >= drawn / rowsOf(list).length - 1 && allIn(pane, SIZED).some(keeps);
}

/**
 * Reports, at little cost, whether a pane plainly has text from its start to its end.
 * @param {Element} pane
 * @param {number} slack
 */
function isFull(pane, slack) {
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
  return pane !== scrollRoot() ? bottom - top > pane.scrollHeight - slack : !hasGapInMiddle(pane);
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
 * @returns {Count}
 */
export function countRows(list) {
  const rows = bodyOf(list);
  const shown = distinct(rows);
  const stated = list.ariaRowCount ?? (rows[0]?.ariaSetSize || rows[0]?.firstElementChild?.ariaSetSize);
  if (stated) {
    const headers = headersOf(list).filter((row, _, all) => row.ariaRowIndex || shown + all.length === Number(stated));
    return { shown, total: Number(stated) - distinct(headers), stated: true };
  }
  const pane = paneOf(list);
  if (windowIn(pane) !== list) {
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
