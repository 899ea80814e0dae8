// What the other scripts share.

export const HIDDEN = "is not visible";

/** Waits for the next frame, or for a moment if the frame is not being drawn. */
export function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 50);
  });
}

/**
 * Returns the element that stands for a node: a text's parent, or the node itself.
 * @param {Node} node
 */
export function elementOf(node) {
  const element = node instanceof Document ? node.documentElement : node instanceof Element ? node : parentOf(node);
  return /** @type {HTMLElement} */ (element);
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const { assignedSlot, parentNode } = /** @type {Element} */ (node);
  return assignedSlot ?? (parentNode instanceof ShadowRoot ? parentNode.host : node.parentElement);
}

/** @param {Element} element */
export function describe(element) {
  const text = (element.textContent ?? "").trim().replace(/\s+/g, " ").slice(0, 60);
  return `<${element.localName}${element.id ? `#${element.id}` : ""}> ${text}`;
}

/** @param {Node} node */
export function linesOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
}

/** @param {Node} node */
export function boxesOf(node) {
  const own = node instanceof Element ? [...node.getClientRects()] : [];
  return [...own, ...linesOf(node)].filter((box) => box.width > 1 && box.height > 1);
}

export function viewportSize() {
  return [innerWidth, innerHeight];
}

/**
 * Resolves once the document has not changed for a while, or at the limit.
 * @param {number} pause
 * @param {number} limit
 * @returns {Promise<void>}
 */
export function quiet(pause, limit) {
  return new Promise((resolve) => {
    const finish = () => {
      observer.disconnect();
      resolve();
    };
    let timer = setTimeout(finish, pause);
    const observer = new MutationObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(finish, pause);
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true });
    setTimeout(finish, limit);
  });
}

/**
 * @param {string} locale
 * @param {string} timeZone
 */
export function resolveRegion(locale, timeZone) {
  const known = (/** @type {() => string | undefined} */ resolve) => {
    try {
      return resolve() ?? "";
    } catch {
      return "";
    }
  };
  return {
    locale: known(() => Intl.DateTimeFormat.supportedLocalesOf(locale)[0]),
    timeZone: known(() => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone),
  };
}

/**
 * @param {string} url
 * @param {number} limit in characters
 */
export async function fetchText(url, limit) {
  return (await (await fetch(url)).text()).slice(0, limit);
}

/** Reports whether a service worker answers this document's requests. */
export function hasServiceWorker() {
  return !!navigator.serviceWorker?.controller;
}
