// Scrolling a page and its panes.
import { nextFrame, twoFrames, untilSteady } from "./clock.js";
import { allIn, elementOf, lineage, scrollRoot, topInMiddle } from "./dom.js";
import { faceOf } from "./editors.js";

/**
 * Returns the innermost pane around a node that the browser can scroll, or else the page.
 * @param {Node} node
 * @param {boolean} sideways
 */
function paneAround(node, sideways) {
  /** @param {Element} e */
  const overflows = (e) => (sideways ? e.scrollWidth > e.clientWidth : e.scrollHeight > e.clientHeight);
  const pane = lineage(node).find(
    (e) => overflows(e) && /auto|scroll/.test(getComputedStyle(e)[sideways ? "overflowX" : "overflowY"]),
  );
  return !pane || (pane === document.body && overflows(scrollRoot())) ? scrollRoot() : pane;
}

/** @param {Element} pane */
function positionOf(pane) {
  const [x, y] = [Math.round(pane.scrollLeft), Math.round(pane.scrollTop)];
  return { x, y, maxX: pane.scrollWidth - pane.clientWidth, maxY: pane.scrollHeight - pane.clientHeight };
}

/**
 * Notes how the panes around a node are scrolled. What it returns tells of the innermost that has moved since.
 * @param {Node} node
 * @param {Element} pane The one to tell of if none has.
 */
function notePanes(node, pane) {
  const before = new Map([...lineage(node), pane].map((e) => [e, [e.scrollLeft, e.scrollTop].join()]));
  return () => {
    const moved = [...before].find(([e, was]) => [e.scrollLeft, e.scrollTop].join() !== was)?.[0];
    return { ...positionOf(moved ?? pane), moved: !!moved };
  };
}

/** @param {Element} element */
function middleOf(element) {
  const hit = topInMiddle(element.getBoundingClientRect());
  return hit && element.contains(hit) ? hit : element;
}

/**
 * Scrolls what holds the node, or brings the node into view if there is no direction.
 * @param {Node} node
 * @param {string} direction
 * @param {number} amount in pixels; 0 for most of a screen
 */
export async function scrollFrom(node, direction, amount) {
  const sideways = direction === "left" || direction === "right";
  const face = faceOf(elementOf(node));
  (!direction || face) &&
    (face ?? elementOf(node)).scrollIntoView({
      block: direction ? "nearest" : "center",
      inline: "center",
      behavior: "instant",
    });
  if (!direction) {
    await nextFrame();
    return { ...positionOf(paneAround(node, false)), moved: true };
  }
  // A grid or an editor has its pane inside it.
  const given = face ?? elementOf(node);
  const inner = given === scrollRoot() ? given : middleOf(given);
  const start = given.contains(paneAround(inner, sideways)) || face ? inner : given;
  const pane = paneAround(start, sideways);
  const tell = notePanes(start, pane);
  const far = direction === "top" || direction === "bottom";
  const size = (/** @type {Element} */ e) => (sideways ? e.clientWidth : e.clientHeight);
  const distance = (/up|left|top/.test(direction) ? -1 : 1) * (far ? 1e7 : amount || 0.8 * size(face ?? pane));
  // Some panes are not the browser's, and move only for the wheel.
  const foreign = face ? !face.contains(pane) : !positionOf(pane)[sideways ? "maxX" : "maxY"];
  const drawn = foreign && whatIsAt(given);
  const wheel = new WheelEvent("wheel", {
    [sideways ? "deltaX" : "deltaY"]: distance,
    bubbles: true,
    cancelable: true,
    composed: true,
  });
  if (foreign && !inner.dispatchEvent(wheel)) {
    await twoFrames();
    return { own: true, moved: whatIsAt(given) !== drawn };
  }
  pane.scrollBy({ [sideways ? "left" : "top"]: distance, behavior: "instant" });
  await nextFrame();
  return tell();
}

/** @param {Element} element */
function whatIsAt(element) {
  const middle = middleOf(element);
  return JSON.stringify([middle.getBoundingClientRect(), middle.textContent]);
}

/**
 * Scrolls the page. If that does not scroll, it is the pane in the middle of it, or else the largest in view.
 * @param {string} direction
 * @param {number} amount
 */
export function scrollPage(direction, amount) {
  const root = scrollRoot();
  const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  // Under a modal the page is held still.
  const held = [root, document.body].some((e) => e && getComputedStyle(e).overflowY === "hidden");
  const sideways = direction === "left" || direction === "right";
  const still = held || (sideways ? root.scrollWidth <= root.clientWidth : root.scrollHeight <= root.clientHeight);
  const central = !!middle && paneAround(middle, sideways) !== root;
  return scrollFrom((still && ((!central && largestPane(sideways)) || middle)) || root, direction, amount);
}

/** @param {boolean} sideways */
function largestPane(sideways) {
  const area = (/** @type {Element} */ e) => e.clientWidth * e.clientHeight;
  const overflows = (/** @type {Element} */ e) =>
    sideways ? e.scrollWidth > e.clientWidth : e.scrollHeight > e.clientHeight;
  const uncovered = (/** @type {Element} */ e) =>
    lineage(e).some((outer) => outer === topInMiddle(e.getBoundingClientRect()) && outer.shadowRoot) ||
    e.contains(topInMiddle(e.getBoundingClientRect()));
  return allIn(document, ":not(html, body, textarea)")
    .filter((e) => overflows(e) && paneAround(e, sideways) === e && uncovered(e))
    .sort((a, b) => area(b) - area(a))[0];
}

/** @type {(() => {moved: boolean}) | undefined} */
let tellWheel;

export function watchWheel() {
  tellWheel = undefined;
  const note = (/** @type {Event} */ event) => {
    const under = /** @type {Node} */ (event.composedPath()[0]);
    tellWheel = notePanes(under, paneAround(under, false));
  };
  // Not passive, or the pane would have moved before this is heard.
  addEventListener("wheel", note, { capture: true, once: true, passive: false });
  return nextFrame().then(() => nextFrame());
}

/** Waits until the pane under the wheel is still, and returns where it is. */
export async function afterWheel() {
  await untilSteady(() => JSON.stringify(tellWheel?.()), 60);
  return tellWheel?.() ?? { own: true };
}
