// Goes through a list that draws all its rows, and may add more when it is scrolled to its end.
import { twoFrames } from "./clock.js";
import { scroll } from "./panes.js";
import { findAgain, isNearEnd, place } from "./placed.js";
import { bodyOf, runsOf } from "./rows.js";
import { Walk } from "./walk.js";

/** @import { Placed, Step } from "./placed.js" */
/**
 * @typedef {object} Look
 * @property {number} count How many elements its rows had.
 * @property {number} height That of its pane's content.
 * @property {Placed} [first]
 * @property {Placed} [tail]
 * @property {number} alike How many rows at its end had the same words.
 */

/** So many of the last rows may be a footer, or say that more are loading. New rows would come above them. */
const MAX_FOOTER = 8;

export class GrowingWalk extends Walk {
  /** @type {Placed | undefined} The last row that was read for good. */
  #last;
  /** @type {Look | undefined} The list at the last step. */
  #was;

  #mayGrow() {
    const [{ pane }, { first, tail } = {}] = [this, this.#was];
    const scrolls = pane.scrollHeight > pane.clientHeight;
    return !!first && !!tail && scrolls && (isNearEnd(tail, pane) || tail.bottom - first.top > pane.clientHeight);
  }

  /**
   * New words are no growth, but for a placeholder's, nor is a list that is drawn anew. Some drop their first rows as
   * they add others.
   */
  #hasGrown() {
    const [body, was] = [bodyOf(this.list), this.#was];
    if (!was || body.length > was.count || this.pane.scrollHeight > was.height + this.pane.clientHeight / 2) {
      return true;
    }
    const { first, tail, alike } = was;
    const filled = !tail?.row.isConnected || (alike > 1 && tail.row.textContent !== tail.words);
    const kept = !!(this.#last ?? first)?.row.isConnected;
    return kept && (body[0] === first?.row ? filled || body.length < was.count : !first?.row.isConnected);
  }

  /**
   * Scrolls to the end, and reports whether that brought more.
   * @param {number} patience
   */
  async #ask(patience) {
    const [{ pane }, top] = [this, this.#was?.tail?.top ?? 0];
    await twoFrames(); // an observer must see the end out of view, before it comes in again
    // With some rows in view above the end, new ones push that out of view.
    scroll(pane, { top: top > pane.scrollHeight - pane.clientHeight ? top : top - pane.clientHeight / 4 });
    return this.awaitRows(() => this.#hasGrown(), patience);
  }

  /**
   * @param {number} patience
   * @returns {Promise<Step | null>}
   */
  async next(patience) {
    const more = !this.#was || (patience && (this.#hasGrown() || (this.#mayGrow() && (await this.#ask(patience)))));
    if (!more) {
      return null;
    }
    if ((this.#was?.alike ?? 0) > 1) {
      scroll(this.pane, { top: this.pane.scrollTop - this.pane.clientHeight }); // the page was busy when it last saw its end
    }
    await this.fading.show(this.list);
    const [body, last] = [bodyOf(this.list), this.#last];
    const runs = runsOf(body).map((run) => ({ row: run[0], run }));
    const drawn = place(runs, this.pane).sort((a, b) => a.number - b.number);
    // Here no element is reused for another row, so it tells one from others with the same words.
    const same = drawn.find(({ row, words }) => row === last?.row && words === last.words && !last.number);
    const anchor = last && (same ?? findAgain(drawn, last));
    if (last && !anchor) {
      this.broken = true;
      return null;
    }
    const [first, tail] = [drawn[0], drawn.at(-1)];
    const alike = drawn.length - 1 - drawn.findLastIndex(({ words }) => words !== tail?.words);
    this.#was = { count: body.length, height: this.pane.scrollHeight, first, tail, alike };
    const unread = drawn.slice(anchor ? drawn.indexOf(anchor) + 1 : 0);
    const footer = new Set([...new Set(unread.map(({ key }) => key))].slice(-Math.max(MAX_FOOTER, alike)));
    const rows = unread.filter(({ key }) => !footer.has(key));
    this.#last = rows.at(-1) ?? last;
    return { rows, spare: unread.slice(rows.length) };
  }
}
