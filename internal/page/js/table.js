// Reads all the rows of a table, a grid or a list. One that draws only those in view, or adds more at its end, is
// scrolled from end to end.
import { Columns } from "./cells.js";
import { delay, nextFrame } from "./clock.js";
import { elementOf, lineage, scrollRoot } from "./dom.js";
import { bodyOf, countRows, headersOf, listAt, paneOf, rowsOf, viewOf } from "./rows.js";

/** One call reads for about this long, so that it can be called off. */
const BATCH_MS = 250;
/** A page gets this long to draw the rows that have come into view, and this long to add more at the end. */
const [DRAWING_MS, ADDING_MS] = [5000, 300];
/** Rows that are further apart than the closest by this, in pixels, have others between them that are not drawn. */
const MAX_GAP = 60;
/** So many times a pane is moved to find the last row that was read. */
const MAX_TRIES = 20;

/**
 * Waits until a condition holds, and reports whether it did in time.
 * @param {() => unknown} condition
 * @param {number} limit
 */
async function until(condition, limit) {
  const deadline = performance.now() + limit;
  for (let looks = 0; !condition(); looks++) {
    if (performance.now() > deadline && looks > 8) {
      return false;
    }
    await (looks < 2 ? delay(0) : nextFrame());
  }
  return true;
}

/**
 * @param {Element} pane
 * @param {ScrollToOptions} to
 */
function scroll(pane, to) {
  pane.scrollTo({ ...to, behavior: "instant" });
  const root = pane === scrollRoot();
  (root ? document : pane).dispatchEvent(new Event("scroll", { bubbles: root })); // a frame sooner than the browser's
}

/** @typedef {{row: Element, number: number, words: string | null, top: number, bottom: number}} Placed in the pane's content */

/** The reading of one list. */
class Reading {
  #columns = new Columns();
  /** @type {Placed | undefined} The last row that was read. Rows move as they are measured, so the next is the one after it. */
  #last;
  /** @type {Set<string | null>} The words that some rows share for good, and so are not those of rows that are loading. */
  #repeated = new Set();
  /** @type {Set<string | null>} Those of the rows that have been read. */
  #words = new Set();
  /** @type {Placed | undefined} The last row after which there is a gap that has been waited for in vain. */
  #beforeBlank;
  /** Counts those gaps. They may be blank rows, or rows that did not load. */
  blanks = 0;
  /** Says that the page did not draw something that it has. */
  broken = false;

  /** @param {Element} list */
  constructor(list) {
    this.list = list;
    this.count = countRows(list);
    this.pane = paneOf(list);
    this.windowed = this.count.shown !== this.count.total && this.pane.scrollHeight > this.pane.clientHeight;
    this.sideways = this.#sidewaysPane();
    this.home = { top: this.pane.scrollTop, left: this.sideways?.scrollLeft ?? 0 };
    const placed = this.windowed ? this.#placed().slice(0, 100) : [];
    const gaps = placed.slice(1).map(({ top }, i) => top - (placed[i]?.bottom ?? top));
    this.maxGap = MAX_GAP + (gaps.length ? Math.max(0, Math.min(...gaps)) : 0);
  }

  /** Returns the pane that scrolls a grid's columns, if it draws only some. */
  #sidewaysPane() {
    const columns = new Set([...this.list.querySelectorAll("[aria-colindex]")].map((cell) => cell.ariaColIndex));
    const rows = columns.size && columns.size < Number(this.list.ariaColCount) ? bodyOf(this.list) : [];
    const scrolls = (/** @type {Element} */ e) =>
      e.scrollWidth > e.clientWidth + 10 && /auto|scroll/.test(getComputedStyle(e).overflowX);
    return [...new Set(rows.flatMap(lineage))].find(scrolls);
  }

  /** Returns the rows that are drawn, in their order. */
  #placed() {
    const offset = this.pane.scrollTop - viewOf(this.pane).top;
    const placed = bodyOf(this.list).map((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return {
        row,
        number: Number(row.ariaRowIndex),
        words: row.textContent,
        top: top + offset,
        bottom: bottom + offset,
      };
    });
    return this.windowed ? placed.sort((a, b) => a.number - b.number || a.top - b.top) : placed;
  }

  /** Returns the unbroken run of rows after the last one that was read, or null if that one is not drawn. */
  #unread() {
    const [placed, last] = [this.#placed(), this.#last];
    const distance = (/** @type {Placed} */ other) => Math.abs(other.top - (last?.top ?? 0));
    const isLast = (/** @type {Placed} */ other) =>
      last?.number
        ? other.number === last.number
        : other.words === last?.words || (other.row === last?.row && Math.abs(other.top - last.top) < 2);
    const [anchor] = placed
      .filter(isLast)
      .reverse()
      .sort((a, b) => distance(a) - distance(b));
    if (last && !anchor && !last.number) {
      return null;
    }
    const rest = last?.number
      ? placed.filter(({ number }) => number > last.number)
      : placed.slice(anchor ? placed.indexOf(anchor) + 1 : 0);
    const end = rest.findIndex((next, i) => {
      const before = rest[i - 1] ?? anchor ?? last;
      const follows = !this.windowed || !before || (i === 0 && last === this.#beforeBlank);
      return !follows && (next.number ? next.number > before.number + 1 : next.top > before.bottom + this.maxGap);
    });
    return end < 0 ? rest : rest.slice(0, end);
  }

  /** Reports whether the rows that come next are drawn, and are no placeholders. */
  #ready() {
    const rows = this.#unread() ?? [];
    const words = [...new Map(rows.map((placed) => [placed.number || placed.row, placed.words])).values()].slice(-3);
    const loading = words.length === 3 && new Set(words).size === 1 && !this.#repeated.has(words[0] ?? null);
    const atStart = !!this.#last || (rows[0]?.top ?? 0) < this.pane.scrollTop + this.pane.clientHeight;
    return rows.length > 0 && atStart && !loading;
  }

  /** Scrolls to the next rows, and waits for them. */
  async #turn() {
    const [{ pane }, last] = [this, this.#last];
    const ready = () => this.#ready();
    const ended = () => pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
    if (!last) {
      scroll(pane, { top: pane === scrollRoot() ? this.list.getBoundingClientRect().top + pane.scrollTop : 0 });
      await nextFrame();
      await nextFrame();
    } else {
      scroll(pane, { top: last.bottom - Math.min(last.bottom - last.top, pane.clientHeight / 2) });
    }
    // Rows that have been measured meanwhile have moved it, up or down.
    for (let tries = 0; !(await until(ready, 0)); tries++) {
      const [placed, unread] = [this.#placed(), this.#unread()];
      const promised = !!last?.number && last.number < Number(this.list.ariaRowCount);
      const behind =
        (placed.at(-1)?.bottom ?? 0) > pane.scrollTop + pane.clientHeight &&
        this.#words.has(placed.at(-1)?.words ?? null);
      if (tries > MAX_TRIES) {
        this.broken = !unread;
        return;
      }
      if (unread && !behind) {
        const arrived = await until(ready, !this.windowed || (ended() && !promised) ? ADDING_MS : DRAWING_MS);
        arrived || this.#repeated.add(this.#unread()?.at(-1)?.words ?? null);
        if (!arrived && this.#showsGap() && !(await until(ready, DRAWING_MS))) {
          [this.#beforeBlank, this.blanks] = [last, this.blanks + 1];
        }
        return;
      }
      scroll(pane, { top: pane.scrollTop + (behind ? 0.5 : -0.3) * pane.clientHeight });
    }
  }

  /** Reports whether more rows are in view, beyond a gap after the last one that was read. */
  #showsGap() {
    const [last, end] = [this.#last, this.pane.scrollTop + this.pane.clientHeight];
    return !!last && !this.#unread()?.length && this.#placed().some(({ top }) => top > last.bottom && top < end);
  }

  /**
   * Reads some rows, in all their columns.
   * @param {Element[]} rows
   */
  async #read(rows) {
    /** @type {Map<string | Element, string[]>} */
    const read = new Map(rows.map((row) => [row.ariaRowIndex ?? row, []]));
    const gather = (/** @type {Element[]} */ drawn) => {
      for (const row of drawn) {
        const texts = read.get(row.ariaRowIndex ?? row);
        texts && this.#columns.fill(row, texts);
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
        gather(rowsOf(this.list));
        return had() > before;
      };
      await until(drawn, wanted ? DRAWING_MS : ADDING_MS);
    }
    this.broken ||= !!sideways && had() < columns;
    return [...read.values()].map((texts) => Array.from(texts, (text) => text ?? ""));
  }

  /** Reports whether a list that draws all its rows may add more when it is scrolled to its end. */
  #mayGrow() {
    const { scrollHeight, clientHeight } = this.pane;
    return scrollHeight > clientHeight && (this.#last?.bottom ?? 0) > scrollHeight - clientHeight;
  }

  /** Returns the next rows, of which the first are the headers, or none at the end. */
  async next() {
    const rows = [];
    for (const end = performance.now() + BATCH_MS; performance.now() < end && !this.broken; ) {
      if (this.windowed ? !this.#last || !this.#ready() : this.#last && this.#mayGrow()) {
        await this.#turn();
      }
      const unread = this.#unread() ?? [];
      if (!unread.length) {
        break;
      }
      const all = [...(this.#last ? [] : headersOf(this.list)), ...unread.map(({ row }) => row)];
      this.#last = unread.at(-1);
      for (const { words } of unread) {
        this.#words.add(words);
      }
      for (const texts of await this.#read(all)) {
        rows.push(texts);
      }
    }
    return rows;
  }
}

/** @type {Reading | undefined} */
let reading;

/**
 * Starts to read the list that a node is, holds or is a part of.
 * @param {Node} node
 */
export function openTable(node) {
  closeTable();
  const list = listAt(elementOf(node));
  reading = list ? new Reading(list) : undefined;
  const headers = list ? new Set(headersOf(list).map((row) => row.ariaRowIndex ?? row)).size : 0;
  return reading && { ...reading.count, headers };
}

export async function nextRows() {
  const rows = reading?.list.isConnected ? await reading.next() : [];
  return { rows, blanks: reading?.blanks, broken: !reading?.list.isConnected || reading.broken };
}

/** Scrolls the list back to where it was. */
export function closeTable() {
  reading?.sideways?.scrollTo({ left: reading.home.left, behavior: "instant" });
  reading?.pane.scrollTo({ top: reading.home.top, behavior: "instant" });
  reading = undefined;
}
