// Reading and setting form controls.
import { elementOf, HIDDEN } from "./dom.js";
import { aim } from "./pointer.js";

/**
 * Reports whether a field holds a password, even while that is being shown.
 * @param {Node} node
 */
export function isSecret(node) {
  return (
    node instanceof HTMLInputElement &&
    (/passw|passcode|pwd/i.test([node.autocomplete, node.name, node.id].join()) ||
      getComputedStyle(node).getPropertyValue("-webkit-text-security") !== "none")
  );
}

/** @param {Element} element */
function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Aims at a node, or chooses it if it is an option of a select, which cannot be clicked.
 * @param {Node} node
 */
export async function prepareClick(node) {
  const select = node instanceof HTMLOptionElement && node.closest("select");
  if (!select) {
    return { ...(await aim(node, "click")), next: "click" };
  }
  if (select.matches(":disabled") || node.matches(":disabled")) {
    return { problem: "is disabled" };
  }
  node.selected = true;
  announce(select);
  return {};
}

/** @param {Node} node */
function controlOf(node) {
  const element = elementOf(node);
  return element.closest("label")?.control && !element.matches("input, select, textarea")
    ? /** @type {HTMLElement} */ (element.closest("label")?.control)
    : element;
}

/** @param {Node} node */
export function isChecked(node) {
  const control = controlOf(node);
  return control instanceof HTMLInputElement ? control.checked : control.ariaChecked === "true";
}

/**
 * Fills a field as far as a script can, and says what is left to do.
 * @param {Node} node
 * @param {string} value
 * @returns {{next?: "type" | "toggle", problem?: string, final?: boolean}}
 */
export function fill(node, value) {
  const control = controlOf(node);
  if (control.matches(":disabled, [aria-disabled=true]")) {
    return { problem: "is disabled" };
  }
  if (control instanceof HTMLSelectElement) {
    return select(control, value);
  }
  const type = control instanceof HTMLInputElement ? control.type : (control.role ?? "");
  if (/checkbox|radio|switch/.test(type)) {
    return { next: "toggle" };
  }
  const field = control instanceof HTMLTextAreaElement || control instanceof HTMLInputElement;
  if (field && control.readOnly) {
    return { problem: "is read-only" };
  }
  if (field && control.maxLength >= 0 && value.length > control.maxLength) {
    return { problem: `takes at most ${control.maxLength} characters`, final: true };
  }
  if (control instanceof HTMLInputElement && /^(date|time|month|week|color|range)/.test(type)) {
    const old = control.value;
    control.value = value;
    if (/color|range/.test(type) ? control.value !== value.toLowerCase() : value && !control.value) {
      control.value = old;
      return {
        problem: `is a ${type} field, and does not take that (write 2025-01-31, 09:30 or 2025-01-31T09:30)`,
        final: true,
      };
    }
    announce(control);
    return {};
  }
  if (field ? /button|submit|reset|file|image/.test(type) : !control.isContentEditable) {
    return { problem: "is not a field; click it, or use upload_file for files", final: true };
  }
  if (type === "number" && Number.isNaN(Number(value))) {
    return { problem: "takes only a number", final: true };
  }
  control.focus();
  if (field) {
    control.select();
  } else {
    getSelection()?.selectAllChildren(control);
  }
  const focused = /** @type {Document} */ (control.getRootNode()).activeElement;
  return focused?.contains(control) && (focused === control || !field) ? { next: "type" } : { problem: HIDDEN };
}

/**
 * @param {HTMLSelectElement} list
 * @param {string} wanted
 */
function select(list, wanted) {
  const options = [...list.options].filter((option) => !option.disabled);
  const chosen =
    options.find((option) => option.label === wanted) ??
    options.find((option) => option.value === wanted) ??
    options.find((option) => option.label.toLowerCase() === wanted.trim().toLowerCase());
  if (!chosen) {
    return { problem: `has no option "${wanted}", only ${JSON.stringify(options.map((option) => option.label))}` };
  }
  list.focus();
  chosen.selected = true;
  announce(list);
  return {};
}

/**
 * @param {Node} node
 * @returns {"one" | "many" | ""} how many files it takes, if it is a file input
 */
export function filesTaken(node) {
  return node instanceof HTMLInputElement && node.type === "file" ? (node.multiple ? "many" : "one") : "";
}
