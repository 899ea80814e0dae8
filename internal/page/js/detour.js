// Scrolls a page in order to read it, and then back to where it was.
import { lineage, scrollRoot } from "./dom.js";
import { isPane, scroll, viewOf } from "./panes.js";

export class Detour {
  /** @type {Map<Element, ScrollToOptions>} */
  #homes = new Map();

  /**
   * Notes where a pane is, before it is first scrolled.
   * @param {Element} pane
   */
  leave(pane) {
    this.#homes.has(pane) || this.#homes.set(pane, { top: pane.scrollTop, left: pane.scrollLeft });
  }

  /**
   * Brings a part of an element to the middle of each pane around it, and reports whether any has moved.
   * @param {Element} element
   * @param {number} part from 0 for its top to 1 for its bottom
   * @param {number} slack How far from the middle is near enough, in heights of the pane.
   */
  visit(element, part, slack) {
    let moved = false;
    for (const pane of [...lineage(element).slice(1).filter(isPane), scrollRoot()]) {
      const [box, view, was] = [element.getBoundingClientRect(), viewOf(pane), pane.scrollTop];
      const distance = box.top + part * box.height - (view.top + view.bottom) / 2;
      if (Math.abs(distance) > slack * pane.clientHeight) {
        this.leave(pane);
        scroll(pane, { top: was + distance });
        moved ||= pane.scrollTop !== was;
      }
    }
    return moved;
  }

  /** Scrolls each pane back, and reports whether any had to move. */
  end() {
    const moved = [...this.#homes].filter(
      ([pane, { top, left }]) => pane.scrollTop !== top || pane.scrollLeft !== left,
    );
    for (const [pane, home] of moved) {
      scroll(pane, home);
    }
    this.#homes.clear();
    return moved.length > 0;
  }
}
