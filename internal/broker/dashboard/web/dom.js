// Small helpers for the page. Everything from a tab or an agent goes in as text.

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function find(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/**
 * Sets an element's text, and hides it if there is none.
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {string | undefined} text
 */
export function say(parent, selector, text) {
  const element = find(parent, selector);
  element.hidden = !text;
  if (element.textContent !== (text ?? "")) {
    element.textContent = text ?? "";
  }
}

/**
 * Gives a list one child for each item, keeping the children, and so the focus, that it has.
 * @template T
 * @param {HTMLElement} list
 * @param {string} template
 * @param {Map<string, T>} items
 * @param {(element: HTMLElement, item: T) => void} update
 */
export function reconcile(list, template, items, update) {
  const children = /** @type {HTMLElement[]} */ ([...list.children]);
  for (const child of children.filter((child) => !items.has(child.dataset.key ?? ""))) {
    child.remove();
  }
  [...items].forEach(([key, item], index) => {
    const { content } = /** @type {HTMLTemplateElement} */ (find(document, `template#${template}`));
    const element =
      children.find((child) => child.dataset.key === key) ??
      /** @type {HTMLElement} */ (find(content, "*").cloneNode(true));
    element.dataset.key = key;
    if (list.children[index] !== element) {
      list.insertBefore(element, list.children[index] ?? null);
    }
    update(element, item);
  });
}

/**
 * @param {ParentNode} parent
 * @param {Record<string, (click: MouseEvent) => void>} handlers By the buttons' data-do.
 */
export function wire(parent, handlers) {
  for (const [name, handler] of Object.entries(handlers)) {
    find(parent, `[data-do=${name}]`).onclick = handler;
  }
}

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} time */
export function since(time) {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
}

/**
 * Returns what a person calls a session.
 * @param {import("./link.js").Session} session
 */
export function nameOf({ id, title, client, project }) {
  return title || (client && project ? `${client} in ${project.split("/").at(-1)}` : id);
}

/**
 * Returns the origin of an address, in ASCII and with no user name, or else its scheme.
 * @param {string} address
 */
export function originOf(address) {
  const url = URL.parse(address);
  return url && url.origin !== "null" ? url.origin : url?.protocol === "about:" ? "about:blank" : (url?.protocol ?? "");
}

let toasting = 0;

/** @param {string} text */
export function toast(text, failed = false) {
  const box = find(document, "#toast");
  box.textContent = text;
  box.classList.toggle("failure", failed);
  box.hidePopover();
  box.showPopover(); // above a dialog too
  clearTimeout(toasting);
  toasting = window.setTimeout(() => box.hidePopover(), failed ? 8000 : 4000);
}
