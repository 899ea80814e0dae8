// The list from which the person picks a tab to lend.
import { find, reconcile, say, wire } from "./dom.js";

/** @import {Tab} from "./link.js" */

const dialog = /** @type {HTMLDialogElement} */ (find(document, "#lend"));
const filter = /** @type {HTMLInputElement} */ (find(dialog, "input"));

/** @type {Tab[]} */
let tabs = [];
/** @type {(target: string) => void} */
let lend = () => {};

/** @param {Tab[]} own The person's tabs, as they are now. */
export function renderLendable(own) {
  tabs = own;
  const fits = (/** @type {Tab} */ { title, url }) =>
    `${title} ${url}`.toLowerCase().includes(filter.value.toLowerCase());
  const found = new Map(tabs.filter((tab) => dialog.open && fits(tab)).map((tab) => [`lend ${tab.target}`, tab]));
  reconcile(find(dialog, "ul"), "lendable", found, (row, tab) => {
    say(row, "b", tab.title || "Untitled");
    say(row, ".address", tab.url);
    wire(row, {
      pick: () => {
        lend(tab.target);
        dialog.close();
      },
    });
  });
}

/**
 * @param {string} borrower
 * @param {(target: string) => void} onChoice
 */
export function chooseTab(borrower, onChoice) {
  say(dialog, "h2", `Lend a tab to ${borrower}`);
  [filter.value, lend] = ["", onChoice];
  dialog.showModal();
  filter.dispatchEvent(new Event("input"));
}

filter.oninput = () => {
  find(dialog, "ul").removeAttribute("data-still"); // it is the person who changes it
  renderLendable(tabs);
};
