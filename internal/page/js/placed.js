// What the two ways through a list share: where its rows lie in their pane.
import { viewOf } from "./panes.js";
import { keyOf } from "./rows.js";

/** @import { Run } from "./rows.js" */
/** @typedef {{row: Element, run: Run}} Row Its first element, and all of them. */
/** @typedef {Row & {key: string | Element, number: number, words: string | null, top: number, bottom: number}} Placed in the pane's content */
/** @typedef {{rows: Row[], spare: Row[]}} Step The spare rows count only if no other step follows. */

/** A page gets this long to draw the rows that have come into view. */
export const DRAWING_MS = 5000;

/** @type {(row: Element) => Row} */
export const alone = (row) => ({ row, run: [row] });

/** @type {(placed: Placed, pane: Element) => boolean} */
export const isNearEnd = (placed, pane) => placed.bottom > pane.scrollHeight - pane.clientHeight;

/**
 * @param {Row[]} rows
 * @param {Element} pane
 * @returns {Placed[]}
 */
export function place(rows, pane) {
  const offset = pane.scrollTop - viewOf(pane).top;
  return rows.map(({ row, run }) => {
    const box = row.getBoundingClientRect();
    const { bottom } = run.slice(1).at(-1)?.getBoundingClientRect() ?? box;
    return {
      row,
      run,
      key: keyOf(row),
      number: Number(row.ariaRowIndex),
      words: row.textContent,
      top: box.top + offset,
      bottom: bottom + offset,
    };
  });
}

/**
 * Finds a row again, though it may have moved or been drawn anew.
 * @param {Placed[]} drawn
 * @param {Placed} sought
 */
export function findAgain(drawn, sought) {
  const distance = (/** @type {Placed} */ other) => Math.abs(other.top - sought.top);
  const isIt = (/** @type {Placed} */ other) =>
    sought.number
      ? other.number === sought.number
      : other.words === sought.words || (other.row === sought.row && distance(other) < 2);
  return drawn
    .filter(isIt)
    .reverse()
    .sort((a, b) => distance(a) - distance(b))[0];
}
