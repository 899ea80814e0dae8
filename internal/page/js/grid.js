// Finds the boxes near a box, in a time that does not grow with the page.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

const CELL = 128;
/** A heap of more than this in one place is not looked through. */
const MAX_IN_CELL = 200;
/** Nor is a box entered in more cells than a very long page has. */
const MAX_CELLS = 20000;

/** @type {(a: Box, b: Box) => Box} */
export const common = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(box: Box, least?: number) => boolean} */
export const hasArea = (box, least = 0) => box.right - box.left > least && box.bottom - box.top > least;

/** @type {(box: Box, by: number) => Box} */
export const grown = ({ left, top, right, bottom }, by) => ({
  left: left - by,
  top: top - by,
  right: right + by,
  bottom: bottom + by,
});

/** @template {{box: Box}} T */
export class Grid {
  /** @type {Map<number, T[]>} */
  #cells = new Map();

  /** @param {Box} box */
  *#under(box) {
    const [left, right] = [Math.floor(box.left / CELL), Math.floor(box.right / CELL)];
    let count = 0;
    for (let row = Math.floor(box.top / CELL); row * CELL <= box.bottom && count < MAX_CELLS; row++) {
      for (let column = left; column <= right && count++ < MAX_CELLS; column++) {
        yield row * 4096 + column;
      }
    }
  }

  /** @param {T} item */
  add(item) {
    for (const key of this.#under(item.box)) {
      const cell = this.#cells.get(key) ?? [];
      cell.length < MAX_IN_CELL && cell.push(item);
      this.#cells.set(key, cell);
    }
  }

  /**
   * @param {Box} box
   * @param {(item: T) => boolean} test
   */
  find(box, test) {
    for (const key of this.#under(box)) {
      const found = this.#cells.get(key)?.find((item) => hasArea(common(item.box, box)) && test(item));
      if (found) {
        return found;
      }
    }
    return undefined;
  }
}
