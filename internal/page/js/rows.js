// Finds the rows of a table, a grid or a list, and tells when a pane draws only those in view.
import { isDrawn, lineage, scrollRoot, textsIn } from "./dom.js";
import { faceOf } from "./editors.js";

const TABLE = "table, [role=table], [role=grid], [role=treegrid]";
const ROW = "tr, [role=row]";
const HEADING = "h1, h2, h3, h4, h5, h6";
/** A lone one of these before or after a list's rows is not one of them. */
const AROUND = `${HEADING}, legend, header, footer, nav, button`;
/** A list has at least this many rows, if nothing but their likeness shows it. */
const FEW = 3;
/** A pane that holds more elements than this draws all that it has. */
const MAX_WINDOW = 20000;

/** @typedef {{shown: number, total: number, stated?: boolean, estimated?: boolean}} Count A total below 0 is not known. */
/** @typedef {[Element, ...Element[]]} Run The elements that make one row. */

/**
 * Returns the table that an element is or holds, or else the element whose children are the rows with the most to say.
 * @param {Element} element
 */
export function listIn(element) {
  const tables = element.matches(TABLE)
    ? [element]
    : [...element.querySelectorAll(TABLE)].filter((table) => bodyOf(table).length);
  const inner = element.matches("ul, ol, dl, [role=list]") ? [] : [...element.querySelectorAll("*")];
  const lists = tables.length ? tables : [element, ...inner.filter(mayBeList)];
  let [best, most] = [/** @type {Element | null} */ (element.closest(TABLE)), 0];
  for (const list of lists) {
    const rows = likeRowsOf(list);
    const size = rows.reduce((sum, row) => sum + 1 + (row.textContent?.length ?? 0), 0) * Math.min(rows.length, 10);
    [best, most] = size > most ? [list, size] : [best, most];
  }
  return best;
}

/** @param {Element} element */
function mayBeList(element) {
  return (
    element.matches("dl") || isPlacedPair(element) || (element.childElementCount >= FEW && !element.matches("dl > *"))
  );
}

/**
 * A window on tall rows may draw only two.
 * @param {Element} list
 */
function isPlacedPair(list) {
  const isPlaced = (/** @type {Element} */ row) => /** @type {HTMLElement} */ (row).style?.position === "absolute";
  return list.childElementCount === 2 && [...list.children].every(isPlaced);
}

/**
 * Returns those of a list's rows that show it to be one, which a picture or a field alone does not.
 * @param {Element} list
 */
function tellingRowsOf(list) {
  return rowsOf(list).filter((row) => row.matches(ROW) || hasData(row));
}

/**
 * Returns the commonest kind of those.
 * @param {Element} list
 */
export function likeRowsOf(list) {
  return kindsOf(tellingRowsOf(list)).sort((a, b) => b.length - a.length)[0] ?? [];
}

/**
 * Sorts elements by their tags.
 * @param {Element[]} elements
 */
function kindsOf(elements) {
  return [...Map.groupBy(elements, (element) => element.localName).values()];
}

/**
 * Returns the rows that a list draws. There may be several elements for one.
 * @param {Element} list
 */
export function rowsOf(list) {
  if (list.matches(TABLE)) {
    return [...list.querySelectorAll(ROW)].filter((row) => row.parentElement?.closest(TABLE) === list && isDrawn(row));
  }
  const shown = [...list.children].filter((child) => (child.matches("dt, dd") || hasContent(child)) && isDrawn(child));
  const lone = new Set(kindsOf(shown).flatMap((kind) => (kind.length === 1 ? kind : [])));
  const isRow = (/** @type {Element} */ child) => !lone.has(child) || !child.matches(AROUND);
  return lone.size < shown.length ? shown.slice(shown.findIndex(isRow), shown.findLastIndex(isRow) + 1) : shown;
}

/** @param {Element} row */
function hasContent(row) {
  return !!row.textContent?.trim() || !!row.querySelector("input, img, [aria-label]");
}

/**
 * Joins the elements that make one row, as a term and its descriptions do, or each heading and its text. If anything
 * stands before the first heading, the texts may belong above their headings, and nothing is joined.
 * @param {Element[]} elements
 * @returns {Run[]}
 */
export function runsOf(elements) {
  const lead = elements.find((element) => element.matches("dt")) ?? elements[0];
  /** @type {Run[]} */
  const runs = [];
  for (const element of elements) {
    const run = element.localName === lead?.localName ? null : runs.at(-1);
    run ? run.push(element) : runs.push([element]);
  }
  // Many of a kind under one heading are rows themselves.
  const areCells = (/** @type {Run} */ run) => kindsOf(run).length === run.length;
  return lead?.matches("dt") || (lead?.matches(HEADING) && runs.every(areCells))
    ? runs
    : elements.map((element) => [element]);
}

/**
 * Is listIn for an element that a model has named. A table of headers alone stands for the list under it.
 * @param {Element} element
 */
export function listAt(element) {
  const list = listIn(element) ?? element; // whose rows may have no words
  if (bodyOf(list).length || !rowsOf(list).length) {
    return rowsOf(list).length ? list : null;
  }
  const below = lineage(list)
    .slice(1, 4)
    .map((outer) => listIn(outer.nextElementSibling ?? outer));
  return below.find((other) => other && other !== list && headersOf(other)[0] === rowsOf(list)[0]) ?? list;
}

/**
 * Returns the rows at the top that name a list's columns. They may be a table of their own, just above it.
 * @param {Element} list
 */
export function headersOf(list) {
  const leading = (/** @type {Element[]} */ rows) => rows.slice(0, rows.findIndex((row) => !isHeader(row)) >>> 0);
  const own = list.ariaRowCount ? rowsOf(list).filter(isHeader) : leading(rowsOf(list));
  const above = lineage(list)
    .slice(0, 6)
    .find((outer) => outer.previousElementSibling)?.previousElementSibling;
  const table = above?.matches(TABLE) ? above : above?.querySelector(TABLE);
  return own.length || !table || !rowsOf(table).every(isHeader) ? own : rowsOf(table);
}

/**
 * Returns a list's other rows, but for those that are empty.
 * @param {Element} list
 */
export function bodyOf(list) {
  const headers = new Set(headersOf(list));
  return rowsOf(list).filter((row) => !headers.has(row) && (row.matches("dt, dd") || hasContent(row)));
}

/** @param {Element} row */
function isHeader(row) {
  return !!row.querySelector("th, [role=columnheader]") && !row.querySelector("td, [role$=cell]");
}

/** @param {Element} row */
function hasData(row) {
  return (
    !isHeader(row) && (!!row.textContent?.trim() || (hasContent(row) && getComputedStyle(row).position === "absolute"))
  );
}

/**
 * Returns the pane that scrolls a list's rows.
 * @param {Element} list
 */
export function paneOf(list) {
  const row = rowsOf(list).findLast((row) => !isHeader(row)) ?? list;
  const scrolls = (/** @type {Element} */ e) =>
    e.scrollHeight > e.clientHeight + 10 &&
    e.clientHeight > 0 &&
    /auto|scroll|hidden/.test(getComputedStyle(e).overflowY);
  const pane = lineage(row)
    .slice(1)
    .find((outer) => !outer.matches("html, body") && scrolls(outer));
  return pane ?? scrollRoot();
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
  if (
    !clientHeight ||
    scrollHeight < 2 * clientHeight ||
    pane.getElementsByTagName("*").length > MAX_WINDOW ||
    isFull(pane)
  ) {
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
  return (rows.length >= FEW || isPlacedPair(list)) && fills && above + below > clientHeight / 2 ? list : null;
}

/**
 * Reports whether a short pane has room for a row that it does not draw. That is too little for windowIn to be sure of.
 * @param {Element} list
 * @param {Element} pane
 */
export function mayBeWindow(list, pane) {
  if (pane === scrollRoot() || pane.scrollHeight > 3 * pane.clientHeight) {
    return false;
  }
  const { above, below, drawn } = blankAround(list, pane);
  const room = below + (headersOf(list).length ? 0 : above);
  return drawn >= 0.8 * pane.clientHeight && room >= drawn / rowsOf(list).length - 1;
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
 * Counts rows, of which a grid may draw each in several parts.
 * @param {Element[]} rows
 */
export function distinct(rows) {
  return new Set(rows.map((row) => row.ariaRowIndex ?? row)).size;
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
