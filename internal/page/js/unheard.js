// Finds what a person sees and a page keeps from screen readers, and so from Chromium's accessibility tree.
import { CONTROL, lineage, shownText, topInMiddle } from "./dom.js";
import { faceOf } from "./editors.js";
import { matchingIn } from "./parts.js";
import { isSeen } from "./sight.js";
import { squeeze } from "./text.js";
import { allRoots, unwatched } from "./watcher.js";

/** Inside these, it is a part of something that has its own name or value. */
const SPOKEN_FOR = `a[href], button, label, legend, pre, code, [contenteditable], [role=button], [role=link], [role=img], [role=option],
  [role=combobox], [role=textbox], [role=slider], [role=progressbar], [role=tab], [role^=menuitem]`;
const DIALOG = "dialog, [role=dialog], [role=alertdialog]";
/** So many are looked at in one document. */
const MAX_LOOKED_AT = 300;

/**
 * Takes aria-hidden from the elements that show words or controls of their own, and returns what puts it back.
 * @returns {(() => void) | null}
 */
export function liftAriaHidden() {
  const unheard = matchingIn(allRoots(), "[aria-hidden=true]");
  const worded = unheard.filter(
    (element) =>
      element.firstChild && (/[\p{L}\p{N}]{2}/u.test(element.textContent ?? "") || element.querySelector("input")),
  );
  const icons = unheard.filter((element) => element.matches("svg, i") && !element.closest("a[href], button"));
  const lifted = [
    ...worded.slice(0, MAX_LOOKED_AT).filter(showsItsOwn),
    ...icons.slice(0, MAX_LOOKED_AT).filter(mayTakeClicks),
  ];
  const replace = (/** @type {string} */ from, /** @type {string} */ to) =>
    unwatched(() => {
      for (const element of lifted.filter((element) => element.ariaHidden === from)) {
        element.ariaHidden = to;
      }
    });
  replace("true", "undefined");
  return lifted.length ? () => replace("undefined", "true") : null;
}

/** @param {Element} element */
function showsItsOwn(element) {
  const parent = element.parentElement;
  if (!parent || parent.closest(SPOKEN_FOR) || element.matches("svg, i, textarea, select") || !isSeen(element)) {
    return false;
  }
  const front = element.querySelector(DIALOG) ?? element;
  const text = squeeze(shownText(element));
  const iconic = /icon|symbol|awesome/i.test(getComputedStyle(element).fontFamily);
  return (
    (!!text || !!element.querySelector(CONTROL)) &&
    !iconic &&
    !isRepeated(element, text) &&
    isInReach(front) &&
    !isOfEditor(element)
  );
}

/**
 * Reports whether an icon alone shows the mouse as a hand, or ends a chip or a tab. The tree then says whether it listens.
 * @param {Element} icon
 */
function mayTakeClicks(icon) {
  const parent = icon.parentElement;
  const showsHand = (/** @type {Element} */ element) => getComputedStyle(element).cursor === "pointer";
  const endsChip =
    !!parent?.matches("[role=button], [role=tab]") && !icon.nextElementSibling && !!parent.textContent?.trim();
  return !!parent && !icon.textContent?.trim() && showsHand(icon) && (endsChip || !showsHand(parent));
}

/**
 * Reports whether a screen reader is told the same beside or around it.
 * @param {Element} element
 * @param {string} text
 */
function isRepeated(element, text) {
  const letters = (/** @type {string | null | undefined} */ s) =>
    (s ?? "").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const beside = [element.previousElementSibling, element.nextElementSibling].filter(
    (other) => other && other.ariaHidden !== "true" && (isSeen(other) || !!other.querySelector("math")),
  );
  const told = [element.parentElement?.ariaLabel, ...beside.map((other) => other?.ariaLabel ?? other?.textContent)];
  return (
    beside.some((other) => other?.querySelector("math")) ||
    (!!text &&
      told.some((words) =>
        text.length > 4 ? letters(words).includes(letters(text)) : letters(words) === letters(text),
      ))
  );
}

/**
 * Reports whether it is neither behind another layer nor outside what a pane shows, as a carousel's other slides are.
 * @param {Element} element
 */
function isInReach(element) {
  const [box, around] = [element.getBoundingClientRect(), lineage(element)];
  const cutOff = around.slice(1).some((outer) => {
    const { left, right } = outer.getBoundingClientRect();
    return getComputedStyle(outer).overflowX !== "visible" && (box.left >= right - 1 || box.right <= left + 1);
  });
  const inView = box.bottom > 0 && box.top < innerHeight;
  const hit = topInMiddle(inView ? box : new DOMRect(0, 0, innerWidth, innerHeight));
  const isVeil = (/** @type {Element} */ e) =>
    !around.includes(e) &&
    !element.contains(e) &&
    getComputedStyle(e).position === "fixed" &&
    e.clientHeight >= innerHeight * 0.9;
  const frozen = [element, document.body].every((e) => getComputedStyle(e).pointerEvents === "none");
  return !cutOff && !frozen && box.right > 0 && !(hit && lineage(hit).some(isVeil));
}

/**
 * Reports whether it is an editor's drawing of its text, or the numbers beside that.
 * @param {Element} element
 */
function isOfEditor(element) {
  const inputs = lineage(element)[4]?.querySelectorAll("textarea, [role=textbox]") ?? [];
  const gutter = !!element.nextElementSibling?.matches("[contenteditable], pre, code");
  return gutter || [...inputs].some((input) => faceOf(input)?.contains(element));
}
