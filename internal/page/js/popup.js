// Finds the layer that a control has opened beside itself, by where it is drawn.
import { allIn, elementOf, FIELD, focused, isFloating, lineage, rootOf, textsIn } from "./dom.js";
import { settle } from "./settle.js";
import { isSeen } from "./sight.js";

/** A popup starts within so many pixels of its control. */
const REACH = [8, 20, 36];
/** A calendar or a clock shows at least so many bare numbers. */
const MIN_NUMBERS = 12;

/** @param {Element} element */
export function isBordered(element) {
  return Number.parseFloat(getComputedStyle(element).borderTopWidth) > 0;
}

/**
 * Returns what a person takes for a control: the box that is drawn around a bare input.
 * @param {Element} control
 */
export function frameOf(control) {
  const alone = (/** @type {Element} */ outer) =>
    outer.querySelectorAll("input:not([type=hidden], [aria-hidden=true])").length < 2;
  const around = control.matches(FIELD) ? lineage(control).slice(0, 6).filter(alone) : [];
  const tight = (/** @type {Element} */ e, /** @type {number} */ i) =>
    i < 3 || (e.clientHeight < 150 && !e.querySelector("label"));
  return around.filter(tight).find(isBordered) ?? around.slice(0, 3).at(-1) ?? control;
}

/**
 * Returns the layers that float just below and just above a control.
 * @param {Element} control
 */
export function layersBeside(control) {
  const { left, top, bottom, width } = frameOf(control).getBoundingClientRect();
  const floats = (/** @type {Element} */ e) => !e.contains(control) && isFloating(e);
  const hits = REACH.flatMap((gap) => [bottom + gap, top - gap]).map((y) =>
    rootOf(control).elementFromPoint(left + Math.min(width / 2, 40), y),
  );
  return [...new Set(hits.flatMap((hit) => (hit && lineage(hit).findLast(floats)) || []))];
}

/** Reports whether a menu seems to be open: one that says it is one, or a layer beside the focus or the mouse. */
export function isMenuOpen() {
  const menus = allIn(document, "[role=menu], [role=listbox], :popover-open").filter(isSeen);
  const controls = [focused() ?? [], allIn(document, ":hover").slice(-1)]
    .flat()
    .filter((e) => !e.matches("html, body"));
  // A page's header goes from side to side, and its side bar from top to bottom.
  const isLayer = (/** @type {Element | undefined} */ e) =>
    !!e && e.clientWidth < 0.9 * innerWidth && e.clientHeight < 0.9 * innerHeight && !!e.textContent?.trim();
  const popsUp = (/** @type {Element} */ menu) =>
    menu.previousElementSibling === focused() || isLayer(lineage(menu).slice(0, 4).find(isFloating));
  const hasOpened = (/** @type {Element} */ control) =>
    control.matches("[aria-expanded=true]:is([aria-haspopup], [role=combobox])") || layersBeside(control).some(isLayer);
  return controls.some((control) => hasOpened(control) || menus.some(popsUp));
}

/**
 * Reports whether a calendar or a clock is open beside a field, once the page is still.
 * @param {Node} field
 * @param {number} pause
 * @param {number} limit
 */
export async function showsPicker(field, pause, limit) {
  await settle(pause, limit);
  const numbers = (/** @type {Element} */ layer) => textsIn(layer).filter((text) => /^\s*\d{1,4}\s*$/.test(text.data));
  return field instanceof Element && layersBeside(field).some((layer) => numbers(layer).length >= MIN_NUMBERS);
}

/**
 * Says which end of a range a field is, if it shares one drawn box with one other.
 * @param {Node} field
 * @returns {"" | "start" | "end"}
 */
export function endOfRange(field) {
  const box = lineage(field).slice(1, 4).find(isBordered);
  const fields = [...(box?.matches("td, tr, fieldset, form") ? [] : (box?.querySelectorAll(FIELD) ?? []))];
  return fields.length === 2 && !isBordered(elementOf(field)) ? (fields[0] === field ? "start" : "end") : "";
}
