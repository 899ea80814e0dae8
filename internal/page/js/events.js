// Watches what a page makes of the input that it is given.

let watching = new AbortController();
/** @type {Map<string, Event>} */
const witnessed = new Map();

/**
 * Starts to watch for some types of event, in place of the last.
 * @param {string[]} types
 */
export function watch(types) {
  watching.abort();
  watching = new AbortController();
  witnessed.clear();
  for (const type of types) {
    listen(type, (event) => witnessed.set(type, event));
  }
}

/**
 * Hears a type of event until the next watch, before the page's elements do unless it is late.
 * @param {string} type
 * @param {(event: Event) => void} hear
 */
export function listen(type, hear, late = false) {
  addEventListener(type, hear, { capture: !late, signal: watching.signal });
}

/** Keeps any form from being sent, until the next watch. */
export function holdBackForms() {
  watch([]);
  const stop = (/** @type {Event} */ event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  listen("submit", stop);
  listen("click", (event) => /** @type {HTMLButtonElement} */ (event.target).type === "submit" && stop(event));
}

/**
 * Says what became of the last event of a type: "taken" if the page prevented its default.
 * @param {string} type
 * @returns {"" | "seen" | "taken"}
 */
export function fateOf(type) {
  const event = witnessed.get(type);
  return event ? (event.defaultPrevented ? "taken" : "seen") : "";
}

/**
 * Gives an element a clipboard event whose data is not the person's clipboard.
 * @param {Element} element
 * @param {"copy" | "cut" | "paste"} type
 * @param {Record<string, string>} contents by media type; a picture is in base64
 * @returns the data, if the page took the event
 */
export function clipboardEvent(element, type, contents) {
  const clipboardData = new DataTransfer();
  for (const [format, content] of Object.entries(contents)) {
    if (/^image\/(png|jpeg|gif|webp)$/.test(format)) {
      const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
      clipboardData.items.add(new File([bytes], format.replace("/", "."), { type: format }));
    } else if (content) {
      clipboardData.setData(format, content);
    }
  }
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return element.dispatchEvent(event) ? null : clipboardData;
}
