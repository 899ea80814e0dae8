// Scrolling a page and its panes.
import { elementOf, nextFrame, parentOf } from "./dom.js";

/**
 * Scrolls what holds the node, or brings the node into view if there is no direction.
 * @param {Node} node
 * @param {string} direction
 * @param {number} amount in pixels; 0 for most of a screen
 */
export async function scrollFrom(node, direction, amount) {
  const sideways = direction === "left" || direction === "right";
  const root = document.scrollingElement ?? document.documentElement;
  /** @param {Element} e */
  const overflows = (e) => (sideways ? e.scrollWidth > e.clientWidth : e.scrollHeight > e.clientHeight);
  /** @type {Element | null} */
  let box = elementOf(node);
  if (!direction) {
    box.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  }
  while (box && !(overflows(box) && /auto|scroll/.test(getComputedStyle(box)[sideways ? "overflowX" : "overflowY"]))) {
    box = parentOf(box);
  }
  box = !box || (box === document.body && overflows(root)) ? root : box;
  const far = direction === "top" || direction === "bottom";
  const distance = far ? box.scrollHeight : amount || 0.8 * (sideways ? box.clientWidth : box.clientHeight);
  if (direction) {
    box.scrollBy({
      [sideways ? "left" : "top"]: /up|left|top/.test(direction) ? -distance : distance,
      behavior: "instant",
    });
  }
  await nextFrame();
  return [box.scrollLeft, box.scrollWidth - box.clientWidth, box.scrollTop, box.scrollHeight - box.clientHeight].map(
    Math.round,
  );
}

/**
 * Scrolls the page, or if that does not scroll, the pane in the middle of it.
 * @param {string} direction
 * @param {number} amount
 */
export function scrollPage(direction, amount) {
  const root = document.scrollingElement ?? document.documentElement;
  const middle = root.scrollHeight <= root.clientHeight && document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  return scrollFrom(middle || root, direction, amount);
}
