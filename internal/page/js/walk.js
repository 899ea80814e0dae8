// What a way through a list must know and tell, whether the list draws all its rows or only some.
import { paneOf } from "./panes.js";

export class Walk {
  /** Counts the gaps between rows that were passed over. They may be blank rows, or rows that did not load. */
  blanks = 0;
  /** Says that the page did not draw something that it has. */
  broken = false;

  /** @param {Element} list */
  constructor(list) {
    this.list = list;
    this.pane = paneOf(list);
  }
}
