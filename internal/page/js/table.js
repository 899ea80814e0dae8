// Reads all the rows of a table, a grid or a list. One that draws only those in view, or adds more at its end, is
// scrolled from end to end.
import { Columns } from "./cells.js";
import { pagePlans, twoFrames, until } from "./clock.js";
import { Detour } from "./detour.js";
import { elementOf, lineage, scrollRoot } from "./dom.js";
import { Fading, hideFaded } from "./fading.js";
import { GrowingWalk } from "./growing.js";
import { paneOf, scroll } from "./panes.js";
import { alone, DRAWING_MS } from "./placed.js";
import { isMenuOpen } from "./popup.js";
import { bodyOf, distinct, headersOf, keyOf, listAt, rowsOf } from "./rows.js";
import { countRows } from "./undrawn.js";
import { drawsOnScroll, WindowedWalk } from "./windowed.js";

/** @import { Row } from "./placed.js" */

/** One call reads for about this long, so that it can be called off. */
const BATCH_MS = 250;
/** A grid that is scrolled sideways gets this long to draw more columns. */
const COLUMNS_MS = 300;

/** Knows where the panes were that the present reading has scrolled. */
const detour = new Detour();

/** The reading of one list. */
class Reading {
  #columns = new Columns();
  #started = false;
  /** @type {string[][]} The rows that end the list, unless more come. */
  #spare = [];

  /** @param {GrowingWalk | WindowedWalk} walk */
  constructor(walk) {
    this.walk = walk;
    this.sideways = this.#sidewaysPane();
    this.sideways && detour.leave(this.sideways);
  }

  get list() {
    return this.walk.list;
  }

  /** Returns the pane that scrolls a grid's columns, if it draws only some. */
  #sidewaysPane() {
    const columns = new Set([...this.list.querySelectorAll("[aria-colindex]")].map((cell) => cell.ariaColIndex));
    const rows = columns.size && columns.size < Number(this.list.ariaColCount) ? bodyOf(this.list) : [];
    const scrolls = (/** @type {Element} */ e) =>
      e.scrollWidth > e.clientWidth + 10 && /auto|scroll/.test(getComputedStyle(e).overflowX);
    return [...new Set(rows.flatMap(lineage))].find(scrolls);
  }

  /**
   * Reads some rows, in all their columns.
   * @param {Row[]} rows
   */
  async #read(rows, into = this.#columns) {
    /** @type {Map<string | Element, string[]>} */
    const read = new Map(rows.map(({ row }) => [keyOf(row), []]));
    const gather = (/** @type {Row[]} */ drawn) => {
      for (const { row, run } of drawn) {
        const texts = read.get(keyOf(row));
        texts && into.fill(run, texts);
      }
    };
    gather(rows);
    const { sideways } = this;
    const columns = Number(this.list.ariaColCount);
    /** How many columns all the rows have had, from the first on. */
    const had = () => Math.min(columns, ...[...read.values()].map((texts) => [...texts, undefined].indexOf(undefined)));
    for (let left = 0; sideways && had() < columns && left < sideways.scrollWidth; left += sideways.clientWidth / 2) {
      scroll(sideways, { left });
      const wanted = this.list.querySelector(`[aria-colindex="${had() + 1}"]`);
      const before = had();
      const drawn = () => {
        gather(rowsOf(this.list).map(alone));
        return had() > before;
      };
      await until(drawn, wanted ? DRAWING_MS : COLUMNS_MS);
    }
    this.walk.broken ||= !!sideways && had() < columns;
    return [...read.values()].map((texts) => Array.from(texts, (text) => text ?? ""));
  }

  /**
   * Returns the next rows, of which the first are the headers, or none at the end.
   * @param {number} patience
   */
  async next(patience) {
    const rows = [];
    for (const end = performance.now() + BATCH_MS; performance.now() < end && !this.walk.broken; ) {
      const step = await this.walk.next(patience);
      if (!step) {
        return patience ? rows : rows.concat(this.#spare.splice(0));
      }
      const headers = this.#started ? [] : headersOf(this.list).map(alone);
      this.#started = true;
      for (const texts of await this.#read([...headers, ...step.rows])) {
        rows.push(texts);
      }
      this.#spare = step.spare.length ? await this.#read(step.spare, this.#columns.copy()) : [];
    }
    return rows;
  }
}

/** @type {Reading | undefined} */
let reading;
/** Counts the timers that the page had set before it. */
let timers = 0;

/**
 * Starts to read the list that a node is, holds or is a part of.
 * @param {Node} node
 */
export async function openTable(node) {
  closeTable();
  ({ timers } = pagePlans());
  const [element, fading] = [elementOf(node), new Fading(true)];
  // A list may draw its rows only when it is in view, and load more only when its pane's end is.
  const pageMayScroll = !isMenuOpen();
  if (pageMayScroll && element.getBoundingClientRect().top > 0.7 * innerHeight && detour.visit(element, 0, 0)) {
    await twoFrames();
  }
  await fading.show(element);
  const list = listAt(element);
  if (!list) {
    return null;
  }
  const pane = paneOf(list);
  detour.leave(pane);
  pageMayScroll && pane !== scrollRoot() && detour.visit(pane, 1, 0.5);
  const seeming = countRows(list);
  const doubted = seeming.shown === seeming.total && (pageMayScroll || pane !== scrollRoot());
  const count = doubted && (await drawsOnScroll(list, pane)) ? countRows(list, true) : seeming;
  const windowed = count.shown !== count.total && pane.scrollHeight > pane.clientHeight;
  reading = new Reading(windowed ? new WindowedWalk(list, fading) : new GrowingWalk(list, fading));
  return { ...count, headers: distinct(headersOf(list)) };
}

/** @param {number} patience How long the page gets to add rows at the list's end. With 0, it has had its time. */
export async function nextRows(patience) {
  if (!reading) {
    return { broken: true };
  }
  const rows = await reading.next(patience);
  const { blanks, given, broken, list } = reading.walk;
  return { rows, blanks, given, planned: pagePlans().timers > timers, broken: broken || !list.isConnected };
}

/** Scrolls the list back to where it was. */
export function closeTable() {
  detour.end();
  hideFaded();
  reading = undefined;
}
