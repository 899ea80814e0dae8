// Sees what a page makes of a field as it is left, which is when many clamp, round or clear a value.
import { delay } from "./clock.js";
import { focused, nameOf } from "./dom.js";
import { readFocused } from "./fields.js";
import { isSecret } from "./secrets.js";

let finish = () => {};

/**
 * Waits until the field that has the focus is left, or until endCommit.
 * @returns {Promise<{left: boolean, changed?: string}>}
 */
export function awaitCommit() {
  finish();
  const field = /** @type {HTMLInputElement} */ (focused());
  if (!field || readFocused(field).kind !== "text") {
    return Promise.resolve({ left: true });
  }
  return new Promise((resolve) => {
    const watching = new AbortController();
    const on = (/** @type {string[]} */ types, /** @type {() => void} */ hear) => {
      for (const type of types) {
        addEventListener(type, hear, { capture: true, signal: watching.signal });
      }
    };
    /** @type {string | undefined} */
    let typed;
    const end = () => {
      watching.abort();
      const same = typed === undefined || field.value === typed || !field.isConnected;
      const changed = same ? "" : `${nameOf(field)}: ${isSecret(field) ? "another value" : field.value || "nothing"}`;
      resolve({ left: typed !== undefined, changed });
    };
    finish = end;
    on(["change", "blur"], () => {
      if (typed === undefined) {
        typed = field.value;
        delay(0).then(end);
        // Before what the click or the key does next, such as clearing a form that it has sent.
        on(["pointerup", "click", "keydown", "keyup", "submit", "beforeinput"], end);
      }
    });
  });
}

export function endCommit() {
  finish();
}
