// Tells what a person cannot see, though the accessibility tree has it.
import { CONTROL, isDrawn, isFloating, lineage, parentOf, topInMiddle } from "./dom.js";
import { isIllegible } from "./legibility.js";

/** @type {(style: CSSStyleDeclaration) => boolean} Some pages hide a text with an opacity just above 0. */
export const isClear = (style) => Number.parseFloat(style.opacity) < 0.02;

/** @param {Node} node */
export function isSeen(node) {
  return isDrawn(node) && !lineage(node).some((outer) => isConcealed(outer, getComputedStyle(outer)));
}

/**
 * Reports whether an element's text is out of sight: faded out, shut, moved away or not to be made out. What has no
 * text stays, since a styled control hides its input in just these ways.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isConcealed(element, style) {
  const { position } = style;
  const placed = position === "fixed" || position === "absolute";
  const suspect =
    (isClear(style) && isFaded(element, style, placed)) ||
    (style.overflowY !== "visible" && isShut(element, style)) ||
    style.transform.startsWith("matrix(0, 0, 0, 0,") ||
    (placed && isAway(element, style)) ||
    isIllegible(element, style);
  return (
    suspect &&
    !element.matches("html, body, select, textarea") &&
    !!element.textContent?.trim() &&
    !element.getAnimations().some((animation) => animation.playState === "running") // it may be on its way in
  );
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {boolean} placed
 */
function isFaded(element, style, placed) {
  // Text fades in when it is scrolled to, and a row's buttons when the mouse comes.
  if (!placed && style.transitionDuration !== "0s") {
    return false;
  }
  return style.pointerEvents === "none" || !(element.closest(CONTROL) === element || element.querySelector(CONTROL));
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isShut(element, style) {
  const escapes = (/** @type {Element} */ inner) =>
    [style.position === "static" && "absolute", "fixed"].includes(getComputedStyle(inner).position);
  return (
    !(element.clientHeight && element.clientWidth) &&
    !/^(inline|contents)$/.test(style.display) &&
    ![...element.querySelectorAll("*")].some((inner) => inner.textContent?.trim() && escapes(inner))
  );
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isAway(element, style) {
  const { left, top, right, bottom, width, height } = element.getBoundingClientRect();
  if (!width || !height) {
    return false; // its content may be anywhere
  }
  if (style.position === "fixed" && !(/** @type {HTMLElement} */ (element).offsetParent)) {
    return right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight;
  }
  const scrolled = () => lineage(element).some((outer) => outer.scrollLeft || outer.scrollTop);
  return ((right <= 0 && style.direction === "ltr") || bottom <= 0) && (right < -5000 || !scrolled());
}

/** @param {Element} element */
function isVeil(element) {
  const { width, height } = element.getBoundingClientRect();
  if (width < innerWidth * 0.95 || height < innerHeight * 0.95 || element.matches("html, body")) {
    return false;
  }
  const styles = lineage(element).map((outer) => getComputedStyle(outer));
  const { backgroundColor, opacity, backdropFilter } = getComputedStyle(element);
  const tinted =
    /(, |\/ )0\.\d+\)$/.test(backgroundColor) || (opacity !== "1" && opacity !== "0") || backdropFilter !== "none";
  return (
    styles.some((style) => style.position === "fixed") &&
    !styles.some((style) => Number(style.zIndex) < 0) &&
    (tinted || element.ariaModal === "true" || !!element.querySelector("[aria-modal=true]"))
  );
}

/**
 * Returns a modal's backdrop and all that is in front of it, or nothing if the page has none.
 * @returns {Element[]}
 */
export function inFront() {
  const veil = document.elementsFromPoint(innerWidth / 2, innerHeight / 2).find(isVeil);
  if (!veil) {
    return [];
  }
  const around = lineage(veil);
  const besides = around.flatMap((outer) => [...(parentOf(outer)?.children ?? [])].filter((other) => other !== outer));
  const front = new Set([veil]);
  let covers = false;
  for (const element of besides.flatMap((other) => [other, ...[...other.querySelectorAll("*")].filter(isFloating)])) {
    const box = element.getBoundingClientRect();
    const hit = box.width > 2 && box.height > 2 && box.right > 0 && box.bottom > 0 ? topInMiddle(box) : null;
    if (hit && veil.contains(hit)) {
      covers = true;
    } else if (hit && !around.includes(hit)) {
      const root = lineage(hit).findLast(
        (outer) => !around.includes(outer) && getComputedStyle(outer).position === "fixed",
      );
      const layer = root ?? lineage(hit).findLast((outer) => !around.includes(outer) && isFloating(outer));
      const dialog = hit.closest("[role=dialog], [role=alertdialog]");
      if (!layer && !dialog) {
        return []; // the page's own content is over it, so it is a background
      }
      front.add(/** @type {Element} */ (layer ?? dialog));
      covers = true;
    }
  }
  return covers ? [...front] : [];
}

/** @param {Element} element */
export function isBehindModal(element) {
  const front = inFront();
  if (!front.length || lineage(element).some((outer) => front.includes(outer))) {
    return false;
  }
  const { left, top, width, height } = element.getBoundingClientRect();
  const hit = document.elementFromPoint(left + width / 2, top + height / 2);
  return !hit || lineage(hit).some((outer) => front.includes(outer));
}

/** @param {Node} node */
export function isTransparent(node) {
  return lineage(node).some((outer) => getComputedStyle(outer).opacity === "0");
}
