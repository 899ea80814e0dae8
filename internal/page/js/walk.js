// What a way through a list must know and tell, whether the list draws all its rows or only some.
import { until } from "./clock.js";
import { paneOf } from "./panes.js";

export class Walk {
  /** Counts the gaps between rows that were passed over. They may be blank rows, or rows that did not load. */
  blanks = 0;
  /** Says that the page did not draw something that it has. */
  broken = false;
  /** How long the page was last given to add rows. It is 0 for a list that nothing would make longer. */
  given = 0;

  #list;
  #pane;
  #atItsPlace;

  /**
   * @param {Element} list
   * @param {import("./fading.js").Fading} fading
   */
  constructor(list, fading) {
    this.fading = fading;
    this.#list = list;
    this.#pane = paneOf(list);
    this.#atItsPlace = placeOf(list);
  }

  /** A page may draw a list anew, with another element for it. */
  get list() {
    const now = this.#atItsPlace();
    return now instanceof Element && now.localName === this.#list.localName && now.id === this.#list.id
      ? now
      : this.#list;
  }

  get pane() {
    return this.#pane.isConnected ? this.#pane : paneOf(this.list);
  }

  /**
   * Waits for rows, and reports whether they came.
   * @param {() => boolean} come
   * @param {number} limit
   */
  awaitRows(come, limit) {
    this.given = limit;
    return until(come, limit);
  }
}

/**
 * Returns a function that gives a node while it is in the document, and then whatever has taken its place.
 * @param {ParentNode & Node} node
 * @returns {() => ParentNode | undefined}
 */
function placeOf(node) {
  const { parentNode } = node;
  const [outer, index] = parentNode
    ? [placeOf(parentNode), [...parentNode.children].indexOf(/** @type {Element} */ (node))]
    : [];
  return () => (node.isConnected ? node : outer?.()?.children[index ?? 0]);
}
