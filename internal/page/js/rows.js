// Finds the rows of a table, a grid or a list.
import { isDrawn, lineage } from "./dom.js";

const TABLE = "table, [role=table], [role=grid], [role=treegrid]";
const ROW = "tr, [role=row]";
const HEADING = "h1, h2, h3, h4, h5, h6";
/** A lone one of these before or after a list's rows is not one of them. */
const AROUND = `${HEADING}, legend, header, footer, nav, button`;
/** A list has at least this many rows, if nothing but their likeness shows it. */
export const FEW = 3;

/** @typedef {[Element, ...Element[]]} Run The elements that make one row. */

/** @type {(row: Element) => string | Element} A grid may draw a row in several parts, which have one key. */
export const keyOf = (row) => row.ariaRowIndex ?? row;

/** @type {(rows: Element[]) => number} */
export const distinct = (rows) => new Set(rows.map(keyOf)).size;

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
export function isPlacedPair(list) {
  const isPlaced = (/** @type {Element} */ row) => /** @type {HTMLElement} */ (row).style?.position === "absolute";
  return list.childElementCount === 2 && [...list.children].every(isPlaced);
}

/**
 * Returns those of a list's rows that show it to be one, which a picture or a field alone does not.
 * @param {Element} list
 */
export function tellingRowsOf(list) {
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
export function headersOf(list, rows = rowsOf(list)) {
  const own = list.ariaRowCount ? rows.filter(isHeader) : rows.slice(0, rows.findIndex((row) => !isHeader(row)) >>> 0);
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
  const rows = rowsOf(list);
  const headers = new Set(headersOf(list, rows));
  return rows.filter((row) => !headers.has(row) && (!row.matches(ROW) || hasContent(row)));
}

/** @param {Element} row */
export function isHeader(row) {
  return !!row.querySelector("th, [role=columnheader]") && !row.querySelector("td, [role$=cell]");
}

/** @param {Element} row */
export function hasData(row) {
  return (
    !isHeader(row) && (!!row.textContent?.trim() || (hasContent(row) && getComputedStyle(row).position === "absolute"))
  );
}
