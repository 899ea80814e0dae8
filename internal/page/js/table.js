// Reads all the rows of a table, a grid or a list. One that draws only those in view is scrolled from end to end.
import { delay, nextFrame } from "./clock.js";
import { elementOf, FIELD, isDrawn, lineage, scrollRoot, tidy } from "./dom.js";
import { readField } from "./fields.js";
import { countRows, extentOf, isHeader, listIn, paneOf, rowsOf, viewOf } from "./rows.js";
import { isConcealed } from "./sight.js";

const CELL = "td, th, [role$=cell], [role=columnheader], [role=rowheader]";
/** One call reads for about this long, so that it can be called off. */
const BATCH_MS = 250;
/** A page gets this long to draw the rows that have come into view, and this long to add more at the end. */
const [DRAWING_MS, ADDING_MS] = [5000, 300];

/**
 * @param {Node} node
 * @returns {string}
 */
function textOf(node) {
  if (!(node instanceof Element)) {
    return node instanceof Text ? node.data : "";
  }
  const style = getComputedStyle(node);
  if (node.matches(FIELD) && isDrawn(node)) {
    const { value, secret } = readField(node);
    return ` ${secret && value ? "•••" : value} `;
  }
  if (style.display === "none" || style.visibility !== "visible" || isConcealed(node, style)) {
    return "";
  }
  const inner =
    [...(node.shadowRoot ?? node).childNodes].map(textOf).join("") ||
    (node instanceof HTMLSlotElement ? node.assignedNodes().map(textOf).join("") : "");
  const text = inner || (node.getAttribute("alt") ?? "");
  return style.display === "inline" && node.localName !== "br" ? text : ` ${text} `;
}

/**
 * Returns a row's cells. In a list they are the parts that lie side by side in its innermost wrapper.
 * @param {Element} row
 * @returns {Element[]}
 */
function cellsOf(row) {
  if (row.matches("tr, [role=row]")) {
    return [...row.querySelectorAll(CELL)].filter(
      (cell) => cell.parentElement?.closest("tr, [role=row]") === row && isDrawn(cell),
    );
  }
  const parts = [...row.children].filter(isDrawn);
  const prose = [...row.childNodes].some((child) => child instanceof Text && child.data.trim());
  return prose || !parts.length ? [row] : parts[0] && parts.length === 1 ? cellsOf(parts[0]) : parts;
}

/** The reading of one list. */
class Reading {
  /** @type {Map<number, {text: string, rows: number}>} For each column, a cell that reaches down into the next rows. */
  #spans = new Map();
  /** The place of the last row that was read: its number if it has one, and else its bottom in the pane. */
  #last = -Infinity;
  /** @type {Set<string>} The words that some rows have shared for good, and so are not those of rows that are still loading. */
  #repeated = new Set();

  /** @param {Element} list */
  constructor(list) {
    this.list = list;
    this.count = countRows(list);
    this.pane = paneOf(list);
    this.windowed = this.count.shown !== this.count.total && this.pane.scrollHeight > this.pane.clientHeight;
    this.sideways = this.#sidewaysPane();
    this.home = { top: this.pane.scrollTop, left: this.sideways?.scrollLeft ?? 0 };
    this.numbered = this.#body().every((row) => row.ariaRowIndex);
    this.begun = false;
  }

  #body() {
    return rowsOf(this.list).filter(
      (row) => !isHeader(row) && (row.textContent?.trim() || row.querySelector("input, img")),
    );
  }

  /** Returns the pane that scrolls a grid's columns, if it draws only some. */
  #sidewaysPane() {
    const columns = new Set([...this.list.querySelectorAll("[aria-colindex]")].map((cell) => cell.ariaColIndex));
    const rows = columns.size && columns.size < Number(this.list.ariaColCount) ? this.#body() : [];
    return [...new Set(rows.flatMap(lineage))].find(
      (e) => e.scrollWidth > e.clientWidth + 10 && /auto|scroll/.test(getComputedStyle(e).overflowX),
    );
  }

  /** @param {Element} row */
  #placeOf(row) {
    const { top, height } = row.getBoundingClientRect();
    const offset = this.pane.scrollTop - viewOf(this.pane).top;
    const number = Number(row.ariaRowIndex);
    return this.numbered
      ? { middle: number, end: number }
      : { middle: top + height / 2 + offset, end: top + height + offset };
  }

  /**
   * Puts a row's cells in their columns.
   * @param {Element} row
   * @param {string[]} texts
   */
  #fill(row, texts) {
    for (const [column, span] of this.#spans) {
      texts[column] = span.text;
      --span.rows || this.#spans.delete(column);
    }
    let column = 0;
    for (const cell of cellsOf(row)) {
      const { colSpan = 1, rowSpan = 1 } = /** @type {HTMLTableCellElement} */ (cell);
      for (
        column = cell.ariaColIndex ? Number(cell.ariaColIndex) - 1 : column;
        !cell.ariaColIndex && column in texts;
      ) {
        column++;
      }
      for (let i = 0; i < colSpan; i++, column++) {
        texts[column] = i ? "" : tidy(textOf(cell));
        rowSpan > 1 && this.#spans.set(column, { text: texts[column] ?? "", rows: rowSpan - 1 });
      }
    }
  }

  /**
   * Reads some rows, in all their columns.
   * @param {() => Element[]} rows
   */
  async #read(rows) {
    /** @type {Map<string | Element, string[]>} */
    const read = new Map();
    for (let [left, more] = [0, true]; more; left += 0.8 * (this.sideways?.clientWidth ?? 0)) {
      if (this.sideways) {
        this.sideways.scrollTo({ left, behavior: "instant" });
        await nextFrame();
        await nextFrame();
      }
      for (const row of rows().filter((row) => !left || read.has(row.ariaRowIndex ?? row))) {
        const key = row.ariaRowIndex ?? row;
        this.#fill(row, read.get(key) ?? read.set(key, []).get(key) ?? []);
      }
      more = !!this.sideways && left + this.sideways.clientWidth < this.sideways.scrollWidth;
    }
    return [...read.values()].map((texts) => Array.from(texts, (text) => text ?? ""));
  }

  /** Returns the rows that are drawn and have not been read, in their order. */
  #unread() {
    const placed = this.#body().map((row) => ({ row, ...this.#placeOf(row) }));
    return placed.filter(({ middle }) => middle > this.#last).sort((a, b) => a.middle - b.middle);
  }

  /** Reports whether the rows that come next are drawn, and are no placeholders. */
  #ready() {
    const [next, ...others] = this.#unread();
    const { top, bottom } = extentOf(next ? [next.row] : []);
    const view = viewOf(this.pane);
    const follows =
      this.#last < 0
        ? top < view.bottom && bottom > view.top - 1e3
        : next && next.middle - this.#last <= (this.numbered ? 1 : 1.5 * (bottom - top));
    const words = [next, ...others].slice(-3).map((place) => place?.row.textContent);
    const waiting = words.length === 3 && new Set(words).size === 1 && !this.#repeated.has(words[0] ?? "");
    return !!follows && !waiting;
  }

  /**
   * Scrolls, and waits until there are rows to read. It reports whether there are.
   * @param {number} top
   */
  async #turnTo(top) {
    const before = this.pane.scrollTop;
    this.pane.scrollTo({ top, behavior: "instant" });
    (this.pane === scrollRoot() ? document : this.pane).dispatchEvent(
      new Event("scroll", { bubbles: this.pane === scrollRoot() }),
    ); // a frame sooner than the browser's
    const stuck = this.begun && this.pane.scrollTop === before;
    const deadline = performance.now() + (stuck || this.#showsEnd() ? ADDING_MS : DRAWING_MS);
    for (let looks = 0; !this.#ready() && performance.now() < deadline; looks++) {
      await (looks < 2 ? delay(0) : nextFrame());
    }
    const rows = this.#unread();
    this.#ready() || this.#repeated.add(rows.at(-1)?.row.textContent ?? "");
    return rows.length > 0;
  }

  /** Reports whether the pane shows its end. */
  #showsEnd() {
    return this.pane.scrollTop + this.pane.clientHeight >= this.pane.scrollHeight - 1;
  }

  /** Returns the next rows, of which the first are the headers, or none at the end. */
  async next() {
    if (!this.windowed) {
      const rows = this.begun ? [] : await this.#read(() => rowsOf(this.list));
      this.begun = true;
      return rows;
    }
    const rows = [];
    for (const until = performance.now() + BATCH_MS; performance.now() < until; this.begun = true) {
      const view = viewOf(this.pane);
      // The last row that was read goes to the top, so that the next is drawn whatever its height.
      const onward = this.begun
        ? extentOf(this.#body()).bottom - view.top - 1
        : Math.min(0, this.list.getBoundingClientRect().top - view.top);
      if (!(await this.#turnTo(this.begun || this.pane === scrollRoot() ? this.pane.scrollTop + onward : 0))) {
        break;
      }
      this.begun || rows.push(...(await this.#read(() => rowsOf(this.list).filter(isHeader))));
      const last = this.#unread().at(-1)?.end ?? this.#last;
      rows.push(...(await this.#read(() => this.#unread().map(({ row }) => row))));
      this.#last = last;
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
  const list = listIn(elementOf(node));
  reading = list && rowsOf(list).length ? new Reading(list) : undefined;
  const headers = list
    ? new Set(
        rowsOf(list)
          .filter(isHeader)
          .map((row) => row.ariaRowIndex ?? row),
      ).size
    : 0;
  return reading && { ...reading.count, headers };
}

export function nextRows() {
  return reading?.list.isConnected ? reading.next() : null;
}

/** Scrolls the list back to where it was. */
export function closeTable() {
  reading?.sideways?.scrollTo({ left: reading.home.left, behavior: "instant" });
  reading?.windowed && reading.pane.scrollTo({ top: reading.home.top, behavior: "instant" });
  reading = undefined;
}
