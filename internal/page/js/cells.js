// Puts the texts of a row's cells in their columns.
import { FIELD, isDrawn, tidy } from "./dom.js";
import { readField } from "./fields.js";
import { isConcealed } from "./sight.js";

const CELL = "td, th, [role$=cell], [role=columnheader], [role=rowheader]";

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
  const text = inner.trim() ? marked(inner, style) : (node.getAttribute("alt") ?? node.ariaLabel ?? "");
  return style.display === "inline" && node.localName !== "br" ? text : ` ${text} `;
}

/**
 * Marks a text that is struck out, or a raised number, which would pass for more digits of the one before.
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
function marked(text, style) {
  if (style.textDecorationLine.includes("line-through")) {
    return text.replaceAll("~~", "").replace(/\S(.*\S)?/s, "~~$&~~");
  }
  return style.verticalAlign === "super" && /^[-−]?\d/.test(text) ? `^${text}` : text;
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
  const parts = row.matches("dt, dd") ? [] : [...row.children].filter(isDrawn);
  const prose = [...row.childNodes].some((child) => child instanceof Text && child.data.trim());
  return prose || !parts.length ? [row] : parts[0] && parts.length === 1 ? cellsOf(parts[0]) : parts;
}

/** Takes one table's rows in their order. */
export class Columns {
  /** @type {Map<number, {text: string, rows: number}>} For each column, a cell that reaches down into the next rows. */
  #spans = new Map();

  copy() {
    const copy = new Columns();
    copy.#spans = structuredClone(this.#spans);
    return copy;
  }

  /**
   * @param {Element[]} run The elements that make a row.
   * @param {string[]} texts It has a hole for each column that the row has not drawn.
   */
  fill(run, texts = []) {
    for (const [column, span] of this.#spans) {
      texts[column] = span.text;
      --span.rows || this.#spans.delete(column);
    }
    let column = 0;
    for (const cell of run.flatMap(cellsOf)) {
      const { colSpan = 1, rowSpan = 1 } = /** @type {HTMLTableCellElement} */ (cell);
      column = cell.ariaColIndex ? Number(cell.ariaColIndex) - 1 : column;
      while (!cell.ariaColIndex && column in texts) {
        column++;
      }
      for (let i = 0; i < Math.max(colSpan, Number(cell.ariaColSpan)); i++, column++) {
        texts[column] = i ? "" : tidy(textOf(cell));
        rowSpan > 1 && this.#spans.set(column, { text: texts[column] ?? "", rows: rowSpan - 1 });
      }
    }
    return texts;
  }
}
