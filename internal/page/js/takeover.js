// What a person who has only a picture of the page needs to be told of it, and their answers.
import { elementOf, labelsOf, tidy } from "./dom.js";
import { announce } from "./fields.js";
import { isSecret, notePasswords } from "./secrets.js";

/**
 * The control whose list, picker or file chooser the person is being shown.
 * @type {HTMLInputElement | HTMLSelectElement | undefined}
 */
let asking;

export function describeViewport() {
  const scrolls = [document.documentElement, document.body].every(
    (e) => !e || !/hidden|clip/.test(getComputedStyle(e).overflowX),
  );
  const wide = scrolls && (document.scrollingElement?.scrollWidth ?? 0) > innerWidth + 1;
  return { size: [innerWidth, innerHeight], wide };
}

/** Reports whether this is the browser's page for a login that nobody was there to give. */
export function failedForLogin() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return location.protocol === "chrome-error:" && [401, 407].includes(load?.responseStatus ?? 0);
}

/**
 * @param {Node} node
 * @param {"" | "mouse" | "key"} opener What may just have opened its list, which a tab that is not in front never shows.
 */
export function describeFocus(node, opener) {
  const { host } = /** @type {ShadowRoot} */ (node.getRootNode()); // a date's parts are in the browser's own root
  const control = host instanceof HTMLInputElement ? host : /** @type {HTMLInputElement} */ (elementOf(node));
  notePasswords();
  const aimed = opener === "key" || (opener === "mouse" && control.matches(":hover"));
  const opens = (aimed || control.matches(":open")) && hasPopup(control);
  return {
    origin: self.origin,
    takesText: control.matches(":read-write"),
    secret: isSecret(control) ? control.value : null,
    open: opens ? describePopup(control) : null,
  };
}

/** @param {HTMLInputElement | HTMLSelectElement} control */
function hasPopup(control) {
  return control instanceof HTMLSelectElement
    ? !control.multiple && control.size < 2 && getComputedStyle(control).appearance !== "base-select"
    : /^(date|time|month|week|color)/.test(control.type) && !control.readOnly;
}

/** @param {HTMLInputElement | HTMLSelectElement} control */
function describePopup(control) {
  asking = control;
  const message = tidy(control.ariaLabel ?? labelsOf(control)[0]?.firstChild?.textContent ?? "");
  if (control instanceof HTMLInputElement) {
    return { kind: "picker", message, type: control.type, value: control.value };
  }
  const options = [...control.options]
    .filter((option) => getComputedStyle(option).display !== "none")
    .map((option) => ({
      label: option.label,
      group: option.closest("optgroup")?.label,
      index: option.index,
      disabled: option.matches(":disabled"),
    }));
  return { kind: "list", message, value: String(control.selectedIndex), options };
}

/**
 * @param {null} _ The input may be in no document, which a first argument must be.
 * @param {HTMLInputElement} input
 */
export function describeChooser(_, input) {
  asking = input;
  return { kind: "files", origin: self.origin, type: input.accept, multiple: input.multiple };
}

export function isPopupOpen() {
  return Boolean(asking?.matches(":open:not([type=file])"));
}

/** @param {{accept: boolean, value: string, files: {name: string, type: string, base64: string}[]}} answer */
export function answerControl({ accept, value, files }) {
  const control = asking;
  asking = undefined;
  if (control instanceof HTMLInputElement && control.type === "file") {
    if (!accept) {
      control.dispatchEvent(new Event("cancel", { bubbles: true }));
      return;
    }
    const chosen = new DataTransfer();
    for (const { name, type, base64 } of files) {
      const bytes = /** @type {{fromBase64(text: string): BlobPart}} */ (/** @type {unknown} */ (Uint8Array));
      chosen.items.add(new File([bytes.fromBase64(base64)], name, { type }));
    }
    control.files = chosen.files;
    announce(control);
  } else if (accept && control instanceof HTMLSelectElement && control.selectedIndex !== Number(value)) {
    control.selectedIndex = Number(value);
    announce(control);
  } else if (accept && control instanceof HTMLInputElement && control.value !== value) {
    control.value = value;
    announce(control);
  }
}

/** @param {Node} node */
export function selectedText(node) {
  const { type, value, selectionStart, selectionEnd } = /** @type {HTMLInputElement} */ (node);
  if (type === "password") {
    return "";
  }
  return (selectionEnd && value.slice(selectionStart ?? 0, selectionEnd)) || String(getSelection());
}
