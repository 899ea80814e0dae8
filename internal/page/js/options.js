// Finds the options of the lists and drop-downs that pages make themselves.
import { allIn, CONTROL, FIELD, lineage, referred, shownText, textsIn, tidy } from "./dom.js";
import { controlOf } from "./fields.js";
import { frameOf, layersBeside } from "./popup.js";
import { likeRowsOf, listIn } from "./rows.js";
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

/**
 * Notes them, unless the drop-down is open already, which it reports.
 * @param {Element} control
 */
export function noteStrangers(control) {
  const open = control.closest("[aria-expanded]")?.ariaExpanded === "true";
  strangers = new WeakSet(open ? [] : [...allIn(document, OPTION).filter(isOffered), ...layersBeside(control)]);
  return open;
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
  const options = own.length
    ? own
    : within([document.documentElement]).filter((option) => !strangers.has(option) && !option.matches("input"));
  const offered = options.filter(
    (option) => isOffered(option) && !option.parentElement?.closest("[role=option], [role=radio]"),
  );
  const shut = box.ariaExpanded === "false" || box.matches("[role=listbox], [role=radiogroup]");
  return offered.length || shut
    ? offered
    : itemsIn([...named.filter(isSeen), ...layersBeside(control).filter((layer) => !strangers.has(layer))]);
}

/**
 * Returns the items of a drop-down's list that have no roles. They may be all that shows of one that has some for screen readers.
 * @param {Element[]} layers
 */
function itemsIn(layers) {
  const invites = (/** @type {Element} */ e) =>
    e.matches("li, [aria-disabled]") || /pointer|not-allowed/.test(getComputedStyle(e).cursor);
  const outermost = (/** @type {Element} */ e) =>
    e.matches("li")
      ? !e.querySelector("li")
      : !e.parentElement?.closest("li") && !(e.parentElement && invites(e.parentElement));
  for (const layer of layers) {
    const inviting = allIn(layer, "*").filter((e) => invites(e) && outermost(e));
    const list = inviting.length ? null : listIn(layer);
    const items = (list ? likeRowsOf(list) : inviting).filter((item) => item.textContent?.trim() && isSeen(item));
    if (items.length) {
      return /** @type {HTMLElement[]} */ (items);
    }
  }
  return [];
}

/** @param {HTMLElement} option */
function labelOf(option) {
  const label = /** @type {HTMLInputElement} */ (option).labels?.[0];
  const own = option.querySelector("[role=group]") ? textsIn(option)[0]?.data : shownText(label ?? option); // a branch holds its leaves
  return tidy(own) || tidy(option.ariaLabel ?? label?.textContent ?? option.title);
}

/**
 * Returns the texts that a control shows as chosen: its own, or those beside a bare input.
 * @param {Element} control
 */
export function chosenIn(control) {
  const frame = frameOf(control);
  /** @type {Element[]} */
  const hints = referred(control, "aria-describedby");
  const aside = (/** @type {Element} */ e) =>
    hints.includes(e) || e.matches(`label, legend, [aria-live], [role=listbox], ${OPTION}, ${PLACEHOLDER}`);
  return textsIn(frame)
    .filter((text) => !lineage(text).some((e) => e !== frame && frame.contains(e) && aside(e)))
    .filter((text) => /[\p{L}\p{N}]/u.test(text.data) && isSeen(text)); // not a cross or an arrow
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
      branch:
        option.matches("[aria-expanded], [aria-haspopup]") ||
        !!option.querySelector(":scope > :last-child:not(:first-child) svg"),
    })),
    multiple: !!(options[0] ?? control).closest("[aria-multiselectable=true]"),
    busy: [control, ...referred(control, "aria-controls")].some((e) => e.ariaBusy === "true"),
    tells: options.some((option) => option.matches("input, [aria-selected], [aria-checked]")),
    open: options.length > 0 && (control.closest("[role=combobox]") ?? control).ariaExpanded !== "false",
    text: control.matches(FIELD) ? /** @type {HTMLInputElement} */ (control).value : "",
    chosen: chosenIn(control).map((text) => tidy(text.data)),
  };
}

/**
 * Returns the option at the end of a path of labels. Each comes after the branch that it is in.
 * @param {Node} node
 * @param {string[]} path
 */
export function optionAt(node, path) {
  const options = optionsOf(node).filter((option) => !option.matches(":disabled, [aria-disabled=true]"));
  let at = -1;
  for (const label of path) {
    const next = options.findIndex((option, i) => i > at && labelOf(option) === label);
    at = next >= 0 || label === path.at(-1) ? next : at; // a branch may have scrolled out of view
  }
  return options.slice(at, at < 0 ? 0 : at + 1);
}

/**
 * Returns what to click to see inside a branch: nothing if it is open, else its arrow, else itself.
 * @param {Node} node
 * @param {string[]} path
 */
export function expanderAt(node, path) {
  const [branch] = optionAt(node, path);
  if (!branch || branch.ariaExpanded === "true") {
    return [];
  }
  const [words] = textsIn(branch);
  const leads = (/** @type {Element} */ e) =>
    !!words && !!(e.compareDocumentPosition(words) & Node.DOCUMENT_POSITION_FOLLOWING) && !e.contains(words);
  const arrows = [...branch.querySelectorAll("*")].filter(
    (e) =>
      leads(e) &&
      e.getBoundingClientRect().width > 4 &&
      !e.closest("[role=checkbox], input") &&
      (e.matches(`${CONTROL}, svg, i`) || e.querySelector("svg")),
  );
  return [(branch.ariaExpanded && arrows[0]) || branch];
}

/**
 * Returns the button in a control that empties it. It may show only under the mouse.
 * @param {Node} node
 */
export function clearerOf(node) {
  const called = (/** @type {Element} */ e) => [e.ariaLabel, e.getAttribute("title"), e.getAttribute("class")].join();
  const around = frameOf(controlOf(node));
  return allIn(around.matches(FIELD) ? (around.parentElement ?? around) : around, ":not(input)")
    .filter((e) => /clear(?!able|fix)/i.test(called(e)) && !e.querySelector("input"))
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
    e.scrollHeight > e.clientHeight + 10 && /auto|scroll|hidden/.test(getComputedStyle(e).overflowY);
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
  const control = controlOf(node);
  const opener = lineage(control).find((e) => large(e) && getComputedStyle(e).pointerEvents !== "none");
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
