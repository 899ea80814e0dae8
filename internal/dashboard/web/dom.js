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
 * @param {Record<string, () => void>} handlers By the buttons' data-do.
 */
export function wire(parent, handlers) {
  for (const [name, handler] of Object.entries(handlers)) {
    find(parent, `[data-do=${name}]`).onclick = handler;
  }
}
