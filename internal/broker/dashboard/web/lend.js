// The list from which the person picks a tab to lend.
import { find, reconcile, say, wire } from "./dom.js";

const dialog = /** @type {HTMLDialogElement} */ (find(document, "#lend"));

/**
 * @param {string} borrower
 * @param {{target: string, title: string, url: string}[]} tabs
 * @param {(target: string) => void} lend
 */
export function chooseTab(borrower, tabs, lend) {
  const filter = /** @type {HTMLInputElement} */ (find(dialog, "input"));
  const list = () => {
    const found = tabs.filter(({ title, url }) => `${title} ${url}`.toLowerCase().includes(filter.value.toLowerCase()));
    reconcile(find(dialog, "ul"), "lendable", new Map(found.map((tab) => [`lend ${tab.target}`, tab])), (row, tab) => {
      say(row, "b", tab.title || "Untitled");
      say(row, ".address", tab.url);
      wire(row, {
        pick: () => {
          lend(tab.target);
          dialog.close();
        },
      });
    });
  };
  say(dialog, "h2", `Lend a tab to ${borrower}`);
  filter.value = "";
  filter.oninput = list;
  list();
  dialog.showModal();
}
