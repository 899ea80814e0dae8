// Finds elements by a CSS selector.
import { allIn, elementOf, tidy } from "./dom.js";
import { isSeen } from "./sight.js";

/**
 * Returns what matches a selector in some scopes, or in the document if there are none.
 * @param {string} selector
 * @param {boolean} unseenToo
 * @param {Element[]} scopes
 */
export function matching(selector, unseenToo, ...scopes) {
  const own = scopes.filter((scope) => selector === "iframe, frame" && scope.matches?.(selector));
  const inside = (scopes.length ? scopes.map(elementOf) : [document]).flatMap((root) => allIn(root, selector));
  return [...new Set([...own, ...inside])].filter((element) => unseenToo || isSeen(element));
}

/** @param {string} selector */
export function isSelector(selector) {
  try {
    new DocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/** @param {Element} element */
export function glance(element) {
  return tidy(element.ariaLabel || (element.matches("textarea") ? "" : element.textContent) || element.id).slice(0, 60);
}
