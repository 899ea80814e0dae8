// Goes through a list that draws only the rows in view, by scrolling it from end to end.
import { nextFrame, pagePlans, twoFrames, until } from "./clock.js";
import { scrollRoot } from "./dom.js";
import { scroll, viewOf } from "./panes.js";
import { alone, DRAWING_MS, findAgain, isNearEnd, place } from "./placed.js";
import { bodyOf } from "./rows.js";
import { blankAround, extentOf, MAX_WINDOW } from "./undrawn.js";
import { Walk } from "./walk.js";

/** @import { Placed, Step } from "./placed.js" */

/** Rows that are further apart than the closest by this, in pixels, have others between them that are not drawn. */
const MAX_GAP = 60;
/** So many times a pane is moved to find the last row that was read. */
const MAX_TRIES = 20;
/** Cells get at most so many frames to be filled in. */
const MAX_FRAMES = 10;
/** A list that may be no window at all gets this long to draw other rows. */
const MOVING_MS = 150;

export class WindowedWalk extends Walk {
  /** @type {Placed | undefined} The last row that was read. Rows move as they are measured, so the next is the one after it. */
  #last;
  /** @type {Set<string | null>} The words that some rows share for good, and so are not those of rows that are loading. */
  #repeated = new Set();
  /** @type {Set<string | null>} Those of the rows that have been read. */
  #words = new Set();
  /** @type {Placed | undefined} The last row after which there is a gap that has been waited for in vain. */
  #beforeBlank;
  /** Counts the frames that the page had asked for at the last look. */
  #frames = pagePlans().frames;
  /** How long the page gets to add rows at the end. With 0, no more will come. */
  #patience = 0;

  /**
   * @param {Element} list
   * @param {import("./fading.js").Fading} fading
   */
  constructor(list, fading) {
    super(list, fading);
    const drawn = this.#drawn().slice(0, 100);
    const gaps = drawn.slice(1).map(({ top }, i) => top - (drawn[i]?.bottom ?? top));
    this.maxGap = MAX_GAP + (gaps.length ? Math.max(0, Math.min(...gaps)) : 0);
  }

  /** A window may start anywhere, so no elements are joined into one row. */
  #drawn() {
    return place(bodyOf(this.list).map(alone), this.pane).sort((a, b) => a.number - b.number || a.top - b.top);
  }

  /**
   * Returns the rows that can be read. The last may only say that more are loading, as may those with its words.
   * @param {Placed[]} drawn
   */
  #readable(drawn) {
    const [{ pane }, tail] = [this, drawn.at(-1)];
    const real = !!tail && this.#repeated.has(tail.words);
    if (!tail || !this.#patience || (real && !isNearEnd(tail, pane))) {
      return drawn;
    }
    const rows = [...new Map(drawn.map((placed) => [placed.key, placed])).values()];
    const before = rows.findLastIndex((row) => row !== tail && (real || row.words !== tail.words));
    const waiting = new Set(rows.slice(before + 1).map(({ key }) => key));
    // While a tall row waits, the next would never come into view.
    const height = tail.bottom - (rows.at(-2)?.bottom ?? tail.top);
    const blocks =
      waiting.size === 1 && 2 * height >= pane.clientHeight && tail.bottom + height / 2 < pane.scrollHeight;
    return blocks ? drawn : drawn.filter(({ key }) => !waiting.has(key));
  }

  /** Returns the unbroken run of rows after the last one that was read, or null if that one is not drawn. */
  #unread() {
    const [drawn, last] = [this.#drawn(), this.#last];
    const [placed, anchor] = [this.#readable(drawn), last && findAgain(drawn, last)];
    if (last && !anchor && !last.number) {
      return null;
    }
    const rest = last?.number
      ? placed.filter(({ number }) => number > last.number)
      : placed.slice(anchor ? drawn.indexOf(anchor) + 1 : 0);
    const end = rest.findIndex((next, i) => {
      const before = rest[i - 1] ?? anchor ?? last;
      const follows = !before || (i === 0 && last === this.#beforeBlank);
      return !follows && (next.number ? next.number > before.number + 1 : next.top > before.bottom + this.maxGap);
    });
    return end < 0 ? rest : rest.slice(0, end);
  }

  /** Reports whether the rows that come next are drawn. */
  #ready() {
    const [next] = this.#unread() ?? [];
    return !!next && (!!this.#last || next.top < this.pane.scrollTop + this.pane.clientHeight);
  }

  /** Scrolls to the next rows, and waits for them. */
  async #turn() {
    const { pane } = this;
    if (this.#last) {
      this.#scrollPast(this.#last);
    } else {
      const start = this.list.getBoundingClientRect().top + pane.scrollTop - pane.clientHeight / 2;
      scroll(pane, { top: pane === scrollRoot() ? start : 0 });
      await twoFrames();
    }
    // Rows that have been measured meanwhile have moved the last one, up or down.
    for (let tries = 0; !(await until(() => this.#ready(), 0)); tries++) {
      const [drawn, last] = [this.#drawn(), this.#last];
      const found = last && findAgain(drawn, last);
      const lost = !!last && !found && !last.number;
      if (tries > MAX_TRIES) {
        this.broken = lost;
        return;
      }
      if (lost) {
        const behind = this.#words.has(drawn.at(-1)?.words ?? null);
        scroll(pane, { top: pane.scrollTop + (behind ? 0.5 : -0.3) * pane.clientHeight });
      } else if (found && Math.abs(found.bottom - last.bottom) > 1) {
        this.#last = found;
        this.#scrollPast(found);
      } else {
        return this.#awaitNext();
      }
    }
  }

  /**
   * Keeps only the row, or its lower part, in view above the next ones.
   * @param {Placed} row
   */
  #scrollPast(row) {
    scroll(this.pane, { top: row.bottom - Math.min(row.bottom - row.top, this.pane.clientHeight / 2) });
  }

  async #awaitNext() {
    const [last, ready] = [this.#last, () => this.#ready()];
    const promised = !!last?.number && last.number + 1 < Number(this.list.ariaRowCount);
    const ending = this.#isAtEnd() && !promised;
    const arrived = await this.awaitRows(ready, ending ? this.#patience : DRAWING_MS);
    arrived || ending || this.#repeated.add(this.#drawn().at(-1)?.words ?? null);
    if (!arrived && this.#showsGap() && !(await until(ready, DRAWING_MS))) {
      [this.#beforeBlank, this.blanks] = [last, this.blanks + 1];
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
    return (
      !!last &&
      !this.#unread()?.length &&
      this.#readable(this.#drawn()).some(({ top }) => top > last.bottom && top < end)
    );
  }

  /** Reports whether the pane's end is in view, or its very last row is. */
  #isAtEnd() {
    const [{ scrollTop, clientHeight, scrollHeight }, tail] = [this.pane, this.#drawn().at(-1)];
    const seen = scrollTop + clientHeight;
    return Math.max(seen, tail && tail.top < seen ? tail.bottom : 0) >= scrollHeight - 1;
  }

  /**
   * @param {number} patience
   * @returns {Promise<Step | null>}
   */
  async next(patience) {
    this.#patience = patience;
    if (!this.#last || (!this.#ready() && (patience || !this.#isAtEnd()))) {
      await this.#turn();
    }
    await this.#awaitCells();
    while ((await this.fading.show(this.list)).scrolled && !this.#ready()) {
      await this.#turn();
    }
    const rows = this.#unread() ?? [];
    this.#last = rows.at(-1) ?? this.#last;
    for (const { words } of rows) {
      this.#words.add(words);
    }
    return rows.length ? { rows, spare: [] } : null;
  }
}

/**
 * Tries whether a list that looks whole draws other rows in the room beside it, once that is in view.
 * @param {Element} list
 * @param {Element} pane
 */
export async function drawsOnScroll(list, pane) {
  if (pane.scrollHeight <= pane.clientHeight || list.getElementsByTagName("*").length > MAX_WINDOW) {
    return false;
  }
  const [{ above, below, drawn }, home] = [blankAround(list, pane), pane.scrollTop];
  const [downwards, row] = [below >= above || !home, drawn / bodyOf(list).length];
  if ((downwards ? below : above) < (drawn < 0.8 * pane.clientHeight ? pane.clientHeight / 2 : row - 1)) {
    return false;
  }
  const start = () => extentOf(bodyOf(list)).top - viewOf(pane).top + pane.scrollTop;
  const first = start();
  const hasMoved = () => Math.abs(start() - first) >= row / 2;
  scroll(pane, { top: downwards ? first + drawn + below - pane.clientHeight : first - above });
  const moved = (await until(hasMoved, MOVING_MS)) && list.isConnected;
  scroll(pane, { top: home });
  moved && (await until(() => !hasMoved(), MOVING_MS));
  return moved;
}
