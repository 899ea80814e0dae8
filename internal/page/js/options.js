// Finds the options of the lists and drop-downs that pages make themselves.
import { allIn, FIELD, lineage, referred, shownText, textsIn, tidy } from "./dom.js";
import { controlOf } from "./fields.js";
import { isSeen } from "./sight.js";

const OPTION = "[role=option], [role=radio], [role=treeitem], [role^=menuitem], input[type=radio]";
const PLACEHOLDER = "[class*=placeholder i], .default.text";

/** @type {WeakSet<Element>} Those that were showing before a drop-down was opened, and so are not its own. */
let strangers = new WeakSet();

/** @param {Element} option */
function isOffered(option) {
  const shown = /** @type {HTMLInputElement} */ (option).labels?.[0] ?? option;
  return isSeen(shown);
}

/** @param {Node} node */
export function noteStrangers(node) {
  const open = controlOf(node).closest("[aria-expanded]")?.ariaExpanded === "true";
  strangers = new WeakSet(open ? [] : allIn(document, OPTION).filter(isOffered));
}

/** @param {Node} node */
function optionsOf(node) {
  const control = controlOf(node);
  const box = control.closest("[role=combobox]") ?? control;
  const named = [
    ...referred(control, "aria-controls"),
    ...referred(box, "aria-owns"),
    ...referred(box, "aria-controls"),
  ];
  const within = (/** @type {Element[]} */ lists) => [...new Set(lists.flatMap((list) => allIn(list, OPTION)))];
  const own = within([box, ...named]);
  const options = own.length ? own : within([document.documentElement]).filter((option) => !strangers.has(option));
  return options.filter((option) => isOffered(option) && !option.parentElement?.closest("[role=option], [role=radio]"));
}

/** @param {HTMLElement} option */
function labelOf(option) {
  const label = /** @type {HTMLInputElement} */ (option).labels?.[0];
  return tidy(shownText(label ?? option)) || tidy(option.ariaLabel ?? label?.textContent ?? option.title);
}

/**
 * Returns what a control shows as chosen, in pieces: its own text, or that beside a bare input.
 * @param {HTMLElement} control
 */
function chosenIn(control) {
  const bordered = (/** @type {Element} */ e) => Number.parseFloat(getComputedStyle(e).borderTopWidth) > 0;
  const alone = (/** @type {Element} */ outer) =>
    outer.querySelectorAll("input:not([type=hidden], [aria-hidden=true])").length < 2;
  const around = control.matches(FIELD) ? lineage(control).slice(0, 3).filter(alone) : [];
  const frame = around.find(bordered) ?? around.at(-1) ?? control;
  /** @type {Element[]} */
  const hints = referred(control, "aria-describedby");
  const aside = (/** @type {Element} */ e) =>
    hints.includes(e) || e.matches(`label, legend, [aria-live], [role=listbox], ${OPTION}, ${PLACEHOLDER}`);
  return textsIn(frame)
    .filter((text) => !lineage(text).some((e) => e !== frame && frame.contains(e) && aside(e)))
    .map((text) => tidy(text.data))
    .filter((piece) => /[\p{L}\p{N}]/u.test(piece)); // not a cross or an arrow
}

/** @param {Node} node */
export function readList(node) {
  const [control, options] = [controlOf(node), optionsOf(node)];
  return {
    options: options.map((option) => ({
      label: labelOf(option),
      value: option.dataset.value ?? option.getAttribute("value") ?? "",
      selected: option.matches(":checked, [aria-selected=true], [aria-checked=true]"),
      disabled: option.matches(":disabled, [aria-disabled=true]"),
    })),
    multiple: !!(options[0] ?? control).closest("[aria-multiselectable=true]"),
    busy: [control, ...referred(control, "aria-controls")].some((e) => e.ariaBusy === "true"),
    tells: options.some((option) => option.matches("input, [aria-selected], [aria-checked]")),
    open: options.length > 0 && (control.closest("[role=combobox]") ?? control).ariaExpanded !== "false",
    text: control.matches(FIELD) ? /** @type {HTMLInputElement} */ (control).value : "",
    chosen: chosenIn(control),
  };
}

/**
 * @param {Node} node
 * @param {string} label
 */
export function optionNamed(node, label) {
  return optionsOf(node)
    .filter((option) => labelOf(option) === label && !option.matches(":disabled, [aria-disabled=true]"))
    .slice(0, 1);
}

/**
 * Scrolls a list that draws only some of its options, and reports whether it moved.
 * @param {Node} node
 * @param {boolean} restart
 */
export function turnList(node, restart) {
  const [option] = optionsOf(node);
  const scrolls = (/** @type {Element} */ e) =>
    e.scrollHeight > e.clientHeight && /auto|scroll/.test(getComputedStyle(e).overflowY);
  const pane =
    option && lineage(option).find((outer) => scrolls(outer) && !outer.contains(controlOf(node).parentElement));
  const before = pane?.scrollTop;
  pane?.scrollTo({ top: restart ? 0 : pane.scrollTop + pane.clientHeight, behavior: "instant" });
  return pane?.scrollTop !== before;
}

/**
 * Returns what to click to open a drop-down: it, or the box around an input that nobody sees.
 * @param {Node} node
 */
export function openerOf(node) {
  const large = (/** @type {Element} */ e) =>
    e.getBoundingClientRect().width > 8 && e.getBoundingClientRect().height > 8;
  const opener = lineage(controlOf(node)).find(large);
  return opener && opener !== document.body ? [opener] : [];
}

/** @param {Node} node */
export function dropFocus(node) {
  controlOf(node).blur();
}

/** @param {Node} node */
export function regainFocus(node) {
  controlOf(node).focus();
}
