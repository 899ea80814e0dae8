// Reads all the rows of a table, a grid or a list. One that draws only those in view, or adds more at its end, is
// scrolled from end to end.
import { Columns } from "./cells.js";
import { delay, nextFrame, pagePlans } from "./clock.js";
import { elementOf, lineage, scrollRoot } from "./dom.js";
import { alone, beforePlaceholders, drawnIn, mayGrow } from "./placed.js";
import { bodyOf, countRows, distinct, headersOf, listAt, paneOf, rowsOf } from "./rows.js";

/** One call reads for about this long, so that it can be called off. */
const BATCH_MS = 250;
/** A page gets this long to draw the rows that have come into view, and this long to add more at the end. */
const [DRAWING_MS, ADDING_MS] = [5000, 300];
/** Rows that are further apart than the closest by this, in pixels, have others between them that are not drawn. */
const MAX_GAP = 60;
/** So many times a pane is moved to find the last row that was read. */
const MAX_TRIES = 20;
/** So many of the last rows of a list that draws them all may be a footer, above which more are added. */
const MAX_FOOTER = 8;
/** Cells get at most so many frames to be filled in. */
const MAX_FRAMES = 10;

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

async function twoFrames() {
  await nextFrame();
  await nextFrame();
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

/** @import { Placed, Row } from "./placed.js" */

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
  /** Counts the frames that the page had asked for at the last look. */
  #frames = pagePlans().frames;
  /** Says that no more rows will come. */
  #complete = false;

  /** @param {Element} list */
  constructor(list) {
    this.list = list;
    this.count = countRows(list);
    this.pane = paneOf(list);
    this.windowed = this.count.shown !== this.count.total && this.pane.scrollHeight > this.pane.clientHeight;
    this.sideways = this.#sidewaysPane();
    this.home = { top: this.pane.scrollTop, left: this.sideways?.scrollLeft ?? 0 };
    this.footer = Math.min(MAX_FOOTER, Math.ceil(this.count.shown / 2));
    const placed = this.windowed ? this.#drawn().slice(0, 100) : [];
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

  #drawn() {
    return drawnIn(this.list, this.pane, this.windowed);
  }

  /** Returns the rows that can be read. */
  #placed() {
    const drawn = this.#drawn();
    if (this.windowed && !this.#complete) {
      return beforePlaceholders(drawn, this.pane, this.#repeated);
    }
    return !this.#complete && mayGrow(drawn, this.pane) ? drawn.slice(0, -this.footer) : drawn;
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

  /** Reports whether the rows that come next are drawn. */
  #ready() {
    const [next] = this.#unread() ?? [];
    return !!next && (!!this.#last || !this.windowed || next.top < this.pane.scrollTop + this.pane.clientHeight);
  }

  /** Scrolls to the next rows, and waits for them. */
  async #turn() {
    const [{ pane }, last] = [this, this.#last];
    const ready = () => this.#ready();
    if (!this.windowed) {
      await twoFrames(); // an observer must see the end out of view, before it comes in again
      // With some rows in view above the end, new ones push that out of view.
      const top = this.#drawn().at(-1)?.top ?? 0;
      scroll(pane, { top: top > pane.scrollHeight - pane.clientHeight ? top : top - pane.clientHeight / 4 });
    } else if (last) {
      scroll(pane, { top: last.bottom - Math.min(last.bottom - last.top, pane.clientHeight / 2) });
    } else {
      scroll(pane, { top: pane === scrollRoot() ? this.list.getBoundingClientRect().top + pane.scrollTop : 0 });
      await twoFrames();
    }
    // Rows that have been measured meanwhile have moved it, up or down.
    for (let tries = 0; !(await until(ready, 0)); tries++) {
      const [placed, unread] = [this.#placed(), this.#unread()];
      const promised = !!last?.number && last.number + 1 < Number(this.list.ariaRowCount);
      const behind =
        (placed.at(-1)?.bottom ?? 0) > pane.scrollTop + pane.clientHeight &&
        this.#words.has(placed.at(-1)?.words ?? null);
      if (tries > MAX_TRIES) {
        this.broken = !unread;
        return;
      }
      if (unread && !behind) {
        const ending = !this.windowed || (this.#isAtEnd() && !promised);
        const arrived = await until(ready, ending ? ADDING_MS : DRAWING_MS);
        arrived || ending || this.#repeated.add(this.#drawn().at(-1)?.words ?? null);
        if (!arrived && this.#showsGap() && !(await until(ready, DRAWING_MS))) {
          [this.#beforeBlank, this.blanks] = [last, this.blanks + 1];
        }
        return;
      }
      scroll(pane, { top: pane.scrollTop + (behind ? 0.5 : -0.3) * pane.clientHeight });
    }
  }

  /** Gives the page the frames that it asks for while its rows change. A grid may fill in its cells after it has drawn them. */
  async #awaitCells() {
    for (let frames = 0, was; frames < MAX_FRAMES; frames++) {
      const asked = this.#frames;
      this.#frames = pagePlans().frames;
      if (this.#frames === asked || this.list.textContent === was) {
        return;
      }
      was = this.list.textContent;
      await nextFrame();
    }
  }

  /** Reports whether more rows are in view, beyond a gap after the last one that was read. */
  #showsGap() {
    const [last, end] = [this.#last, this.pane.scrollTop + this.pane.clientHeight];
    return !!last && !this.#unread()?.length && this.#placed().some(({ top }) => top > last.bottom && top < end);
  }

  /**
   * Reads some rows, in all their columns.
   * @param {Row[]} rows
   */
  async #read(rows) {
    /** @type {Map<string | Element, string[]>} */
    const read = new Map(rows.map(({ row }) => [row.ariaRowIndex ?? row, []]));
    const gather = (/** @type {Row[]} */ drawn) => {
      for (const { row, run } of drawn) {
        const texts = read.get(row.ariaRowIndex ?? row);
        texts && this.#columns.fill(run, texts);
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
      await until(drawn, wanted ? DRAWING_MS : ADDING_MS);
    }
    this.broken ||= !!sideways && had() < columns;
    return [...read.values()].map((texts) => Array.from(texts, (text) => text ?? ""));
  }

  /** Reports whether the pane's end is in view, or its very last row is. */
  #isAtEnd() {
    const [{ scrollTop, clientHeight, scrollHeight }, tail] = [this.pane, this.#drawn().at(-1)];
    const seen = scrollTop + clientHeight;
    return Math.max(seen, tail && tail.top < seen ? tail.bottom : 0) >= scrollHeight - 1;
  }

  #mustTurn() {
    if (!this.windowed) {
      return !this.#complete && mayGrow(this.#drawn(), this.pane) && !this.#ready();
    }
    return !this.#last || (!this.#ready() && !(this.#complete && this.#isAtEnd()));
  }

  /**
   * Returns the next rows, of which the first are the headers, or none at the end.
   * @param {boolean} complete
   */
  async next(complete) {
    this.#complete = complete;
    const rows = [];
    for (const end = performance.now() + BATCH_MS; performance.now() < end && !this.broken; ) {
      if (this.#mustTurn()) {
        await this.#turn();
      }
      await this.#awaitCells();
      const unread = this.#unread() ?? [];
      if (!unread.length) {
        break;
      }
      const all = [...(this.#last ? [] : headersOf(this.list).map(alone)), ...unread];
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
  return reading && { ...reading.count, headers: distinct(headersOf(reading.list)) };
}

/** @param {boolean} complete The page has had its time to add more. */
export async function nextRows(complete) {
  const rows = reading?.list.isConnected ? await reading.next(complete) : [];
  return { rows, blanks: reading?.blanks, broken: !reading?.list.isConnected || reading.broken };
}

/** Scrolls the list back to where it was. */
export function closeTable() {
  reading?.sideways?.scrollTo({ left: reading.home.left, behavior: "instant" });
  reading?.pane.scrollTo({ top: reading.home.top, behavior: "instant" });
  reading = undefined;
}
