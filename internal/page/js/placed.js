// Tells where a list's rows lie in their pane, and which of the last must wait, since they may only say that more are loading.
import { bodyOf, runsOf, viewOf } from "./rows.js";

/** @typedef {{row: Element, run: Element[]}} Row Its first element, and all of them. */
/** @typedef {Row & {number: number, words: string | null, top: number, bottom: number}} Placed in the pane's content */

/** @param {Element} row */
export const alone = (row) => ({ row, run: [row] });

/**
 * Returns the rows that are drawn, in their order.
 * @param {Element} list
 * @param {Element} pane
 * @param {boolean} windowed A window may start in the middle of a run, so its elements are not joined.
 * @returns {Placed[]}
 */
export function drawnIn(list, pane, windowed) {
  const offset = pane.scrollTop - viewOf(pane).top;
  const rows = windowed ? bodyOf(list).map(alone) : runsOf(bodyOf(list)).map((run) => ({ row: run[0], run }));
  const drawn = rows.map(({ row, run }) => {
    const box = row.getBoundingClientRect();
    const { bottom } = run.slice(1).at(-1)?.getBoundingClientRect() ?? box;
    return {
      row,
      run,
      number: Number(row.ariaRowIndex),
      words: row.textContent,
      top: box.top + offset,
      bottom: bottom + offset,
    };
  });
  return windowed ? drawn.sort((a, b) => a.number - b.number || a.top - b.top) : drawn;
}

/** @type {(row: Placed, pane: Element) => boolean} */
const isNearEnd = (row, pane) => row.bottom > pane.scrollHeight - pane.clientHeight;

/**
 * Reports whether a list that draws all its rows may add more when it is scrolled to its end.
 * @param {Placed[]} drawn
 * @param {Element} pane
 */
export function mayGrow(drawn, pane) {
  const [first, tail] = [drawn[0], drawn.at(-1)];
  const scrolls = pane.scrollHeight > pane.clientHeight;
  return !!first && !!tail && scrolls && (isNearEnd(tail, pane) || tail.bottom - first.top > pane.clientHeight);
}

/**
 * Returns a window's rows without the last, and without those before it that have its words.
 * @param {Placed[]} drawn
 * @param {Element} pane
 * @param {Set<string | null>} real Words that are known to be no placeholder's.
 */
export function beforePlaceholders(drawn, pane, real) {
  const tail = drawn.at(-1);
  if (!tail || (real.has(tail.words) && !isNearEnd(tail, pane))) {
    return drawn;
  }
  const keyOf = (/** @type {Placed} */ placed) => placed.number || placed.row;
  const rows = [...new Map(drawn.map((placed) => [keyOf(placed), placed])).values()];
  const before = rows.findLastIndex((row) => row !== tail && (real.has(tail.words) || row.words !== tail.words));
  const waiting = new Set(rows.slice(before + 1).map(keyOf));
  // While a tall row waits, the next would never come into view.
  const height = tail.bottom - (rows.at(-2)?.bottom ?? tail.top);
  const blocks = waiting.size === 1 && 2 * height >= pane.clientHeight && tail.bottom + height / 2 < pane.scrollHeight;
  return blocks ? drawn : drawn.filter((placed) => !waiting.has(keyOf(placed)));
}
