// A page's own widget for a number may round it, or keep it to its limits, only when its field is left.
import { focused, isDrawn, rootOf } from "./dom.js";
import { frameOf } from "./popup.js";

/** @type {WeakSet<Element>} The controls that have shown without the focus. One that comes with it may close when it is left. */
const standing = new WeakSet();

/**
 * Is for the control of each action, before that takes the focus.
 * @param {Element} control
 */
export function noteStanding(control) {
  focused(rootOf(control)) !== control && isDrawn(control) && standing.add(control);
}

/**
 * Reports whether a field is such a widget, with steps up and down, and can be left.
 * @param {HTMLElement} control
 */
export function isStepper(control) {
  const beside = (/** @type {string} */ selector) => control.parentElement?.querySelectorAll(selector).length;
  const buttoned = /decimal|numeric/.test(control.inputMode) && beside("input") === 1 && beside("button") === 2;
  return standing.has(control) && (control.role === "spinbutton" || buttoned);
}

/**
 * Tells the field that has the focus that it is left for what is just around its widget. The focus stays, or a row or
 * a popover would save itself half filled.
 * @param {Node} node
 */
export function feignLeaving(node) {
  const field = focused(rootOf(node));
  const relatedTarget = field && frameOf(field).parentElement;
  field?.dispatchEvent(new FocusEvent("focusout", { bubbles: true, composed: true, relatedTarget }));
}
