// Tells text that is drawn so that nobody can read it. In doubt a text counts as legible.
import { isFloating, lineage, linesOf, parentOf, scrollRoot, textsIn } from "./dom.js";

/** Text of fewer pixels than this is a smudge. */
const SPECK = 4;
/** Text that is this far outside the page has been put away. */
const FAR = 1000;
/** Two colours whose parts differ by less than this look the same. */
const SHADE = 10;
/** What describes an icon is no longer than this. */
const MAX_CAPTION = 40;

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isIllegible(element, style) {
  if (!element.firstChild || !(element instanceof HTMLElement)) {
    return false;
  }
  const lost = isClippedAway(element, style) || (hasOwnText(element) && isLost(element, style));
  return lost && !describesIcon(element) && !element.closest("[contenteditable], select");
}

/** @param {Element} element */
function hasOwnText(element) {
  for (let child = element.firstChild; child; child = child.nextSibling) {
    if (child instanceof Text && child.data.trim()) {
      return true;
    }
  }
  return false;
}

/**
 * @param {HTMLElement} element
 * @param {CSSStyleDeclaration} style
 */
function isClippedAway(element, { overflowY, display, clip, clipPath, position }) {
  if (overflowY !== "visible" && !/^(inline|contents)$/.test(display)) {
    const side = Math.min(element.clientWidth, element.clientHeight);
    if (side > 0 && side < SPECK && ![...element.querySelectorAll("*")].some(isFloating)) {
      return true;
    }
  }
  const [top = 0, right = SPECK, bottom = SPECK, left = 0] = clip.match(/[\d.]+|auto/g)?.map(Number) ?? [];
  return (
    (position !== "static" && (right - left < SPECK || bottom - top < SPECK)) ||
    /^(inset\((50|100)%\)|circle\(0(px|%)?[ )]|polygon\((0px 0px,? ?)+\))/.test(clipPath)
  );
}

/**
 * Reports whether all of an element's text is too small, drawn as dots, too far away, or in the colour of what is behind it.
 * @param {HTMLElement} element
 * @param {CSSStyleDeclaration} style
 */
function isLost(element, style) {
  const all = (/** @type {"fontSize" | "color"} */ property) =>
    !element.querySelector("img, svg, input") &&
    textsIn(element).every((text) => getComputedStyle(text.parentElement ?? element)[property] === style[property]);
  return (
    (Number.parseFloat(style.fontSize) < SPECK &&
      all("fontSize") &&
      linesOf(element).every((line) => line.height < 1.5 * SPECK)) ||
    style.getPropertyValue("-webkit-text-security") !== "none" ||
    isFarOff(element, style) ||
    (blendsIn(element, style) && all("color"))
  );
}

/**
 * @param {HTMLElement} element
 * @param {CSSStyleDeclaration} style
 */
function isFarOff(element, { textIndent, direction }) {
  const { left, right, bottom } = element.getBoundingClientRect();
  const indent = Math.min(0, Number.parseFloat(textIndent));
  const far = bottom < -FAR || right < -FAR || left > innerWidth + FAR || indent < -FAR;
  if (!far) {
    return false;
  }
  // A pane may start at either end, as a chat's does.
  const reach = (/** @type {Element} */ e) =>
    e.matches("html, body")
      ? Math.abs(e.scrollLeft) + e.scrollTop
      : /auto|scroll/.test(getComputedStyle(e).overflow)
        ? e.scrollHeight + e.scrollWidth
        : Math.abs(e.scrollLeft) + Math.abs(e.scrollTop);
  const scrolled = lineage(element).reduce((sum, outer) => sum + reach(outer), 0);
  // A canvas that the page pans itself can be dragged back. What a pane holds on its far side can be scrolled to.
  const panned = lineage(element).some((outer) => outer !== element && getComputedStyle(outer).transform !== "none");
  const before = direction === "ltr" ? -right : left - innerWidth;
  const stranded =
    getComputedStyle(element).position === "absolute" &&
    element.offsetParent === document.body &&
    left > 5 * FAR &&
    left + element.offsetWidth + scrollX >= scrollRoot().scrollWidth - 1;
  return indent < -FAR || (!panned && (stranded || Math.max(before, -bottom) > FAR + scrolled));
}

/** @param {string} colour as it is computed. One that is not in sRGB gives no parts. */
function partsOf(colour) {
  return colour.startsWith("rgb") ? (colour.match(/[\d.]+/g)?.map(Number) ?? []) : [];
}

/**
 * @param {HTMLElement} element
 * @param {CSSStyleDeclaration} style
 */
function blendsIn(element, style) {
  const [red = 0, green = 0, blue = 0, alpha = 1] = partsOf(style.webkitTextFillColor);
  let ground = /** @type {Element | null} */ (element);
  let paint = style.backgroundColor;
  while (paint === "rgba(0, 0, 0, 0)" && ground) {
    ground = parentOf(ground);
    paint = ground ? getComputedStyle(ground).backgroundColor : canvasColour();
  }
  const behind = partsOf(paint);
  const same =
    behind.length === 3 && [red, green, blue].every((part, i) => Math.abs(part - (behind[i] ?? 0)) * alpha < SHADE);
  return (
    same &&
    style.webkitTextFillColor.startsWith("rgb") &&
    style.textShadow === "none" &&
    style.webkitTextStrokeWidth === "0px" &&
    !isPaintedBehind(element, ground ?? document.documentElement)
  );
}

/** Returns the colour of a page that sets none, if that is known. */
function canvasColour() {
  const dark =
    /dark/.test(getComputedStyle(document.documentElement).colorScheme) ||
    !!document.head?.querySelector("meta[name=color-scheme][content*=dark]");
  return dark || parent !== window ? "" : "rgb(255, 255, 255)";
}

/**
 * Reports whether anything but an outer element's colour may lie behind or over an element's text.
 * @param {Element} element
 * @param {Element} ground
 */
function isPaintedBehind(element, ground) {
  const around = lineage(element);
  const paints = (/** @type {CSSStyleDeclaration} */ s) =>
    s.backgroundImage !== "none" || s.backgroundColor !== "rgba(0, 0, 0, 0)";
  const isPainted = (/** @type {Element} */ e) =>
    e.matches("img, video, canvas, svg, iframe") ||
    !!e.shadowRoot ||
    [null, "::before", "::after"].some((pseudo) => paints(getComputedStyle(e, pseudo)));
  const decorated = around.slice(0, around.indexOf(ground) + 1).some((outer) => {
    const { backgroundImage, mixBlendMode, filter, boxShadow, borderWidth } = getComputedStyle(outer);
    const pseudos = ["::before", "::after"].map((pseudo) => getComputedStyle(outer, pseudo));
    return (
      `${backgroundImage} ${mixBlendMode} ${filter}` !== "none normal none" ||
      /inset/.test(boxShadow) ||
      /\d\d/.test(borderWidth.replace(/\.\d+/g, "")) ||
      pseudos.some((s) => s.content !== "none" && paints(s))
    );
  });
  const [line] = linesOf(element);
  if (decorated || !line) {
    return true;
  }
  const [x, y] = [line.left + line.width / 2, line.top + line.height / 2];
  // What is placed out of the flow may come to lie anywhere.
  const floats = around
    .slice(0, around.indexOf(ground))
    .some((outer) => /fixed|sticky/.test(getComputedStyle(outer).position));
  return (
    floats ||
    [...ground.querySelectorAll("*")].some((other) => {
      const { left, top, right, bottom } = other.getBoundingClientRect();
      const away = Math.max(left - x, x - right, top - y, y - bottom);
      const apart = away > 100 || around.includes(other) || element.contains(other);
      return !apart && (getComputedStyle(other).boxShadow !== "none" || (away <= 0 && isPainted(other)));
    })
  );
}

/**
 * Reports whether a text says to a screen reader what a person sees as an icon.
 * @param {Element} element
 */
function describesIcon(element) {
  const isIcon = (/** @type {Element | null} */ e) =>
    !!e?.matches("svg, i, img[alt=''], [aria-hidden=true]") && !/\p{L} \p{L}|\d/u.test(e.textContent ?? "");
  return (
    (element.textContent?.trim().length ?? 0) <= MAX_CAPTION &&
    (isIcon(element.previousElementSibling) ||
      isIcon(element.nextElementSibling) ||
      getComputedStyle(element).backgroundImage !== "none")
  );
}
