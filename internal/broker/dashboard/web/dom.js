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

/** @param {string} template */
export function instantiate(template) {
  const { content } = /** @type {HTMLTemplateElement} */ (find(document, `template#${template}`));
  return /** @type {HTMLElement} */ (find(content, "*").cloneNode(true));
}

/**
 * Gives a list one child for each item, keeping the children, and so the focus, that it has. While the list is held
 * still, those keep their places too: one that has gone only fades, and a new one comes last.
 * @template T
 * @param {HTMLElement} list
 * @param {string} template
 * @param {Map<string, T>} items
 * @param {(element: HTMLElement, item: T) => void} update
 */
export function reconcile(list, template, items, update) {
  const children = /** @type {HTMLElement[]} */ ([...list.children]);
  const still = Boolean(list.closest("[data-still]")) && !list.matches(".recent");
  for (const child of children) {
    child.inert = !items.has(child.dataset.key ?? "");
    if (child.inert && !still) {
      child.remove();
    }
  }
  [...items].forEach(([key, item], index) => {
    const element = children.find((child) => child.dataset.key === key) ?? instantiate(template);
    element.dataset.key = key;
    if (still ? !element.parentNode : list.children[index] !== element) {
      list.insertBefore(element, still ? null : (list.children[index] ?? null));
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

/** @param {import("./link.js").Named} session */
function plainNameOf({ id, title, client, project }) {
  return title || (client && project ? `${client} in ${project.split("/").at(-1)}` : id);
}

/**
 * Returns what a person calls a session. Namesakes are told apart by how their IDs end.
 * @param {import("./link.js").Named} session
 * @param {import("./link.js").Named[]} all
 */
export function nameOf(session, all) {
  const name = plainNameOf(session);
  const namesakes = all.filter((other) => other.id !== session.id && plainNameOf(other) === name);
  const end = session.id.slice(-4);
  return namesakes.length ? `${name} (${namesakes.some(({ id }) => id.endsWith(end)) ? session.id : end})` : name;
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
