// Passes on whatever is typed in a text field. The field does the work of layouts, dead keys, input methods and
// on-screen keyboards, and what it gains or loses is sent. Keys that type nothing are sent as keys.
import { modifiersOf } from "./pointer.js";

const SHIFT = 8;
const BACKSPACE = { type: "key", key: "Backspace", code: "Backspace", keyCode: 8 };
/** These mean nothing by themselves, or are for the person's own browser. */
const NOT_SENT =
  /^(Shift|Control|Alt|AltGraph|Meta|OS|\w+Lock|Dead|Compose|Process|Unidentified|(Non)?Convert|\w+Mode|F5|F11|F12)$/;
const OWN_SHORTCUT = /^[rltwn+=0-]$/i;

/**
 * Splits a text into what one Backspace takes: a whole emoji, and otherwise a code point.
 * @param {string} text
 */
const characters = (text) =>
  [...new Intl.Segmenter().segment(text)].flatMap(({ segment }) =>
    /\p{Extended_Pictographic}|\p{Regional_Indicator}|\p{Variation_Selector}/u.test(segment) ? [segment] : [...segment],
  );

/**
 * @param {HTMLTextAreaElement} field
 * @param {HTMLElement} draft Shows what is being composed.
 * @param {(gesture: object) => void} send
 * @param {{copy: () => void, leave: () => void, escape: () => void}} commands
 * @returns {() => void} Sends what is pending and starts afresh, for when the tab's caret may move.
 */
export function relayKeys(field, draft, send, commands) {
  /** @type {string[]} */
  let sent = [];
  let composing = false;
  /**
   * The key that is about to type.
   * @type {KeyboardEvent | undefined}
   */
  let typing;

  /** @type {(e: KeyboardEvent, more?: object) => void} */
  const strike = (e, more) =>
    send({ type: "key", key: e.key, code: e.code, keyCode: e.keyCode, modifiers: modifiersOf(e), ...more });

  // The field keeps its text, because an accent menu or a correction replaces some of that.
  function sendChange() {
    const now = characters(field.value);
    const differs = sent.findIndex((character, i) => character !== now[i]);
    const kept = differs < 0 ? sent.length : differs;
    for (let n = sent.length; n > kept; n--) {
      send(BACKSPACE);
    }
    const text = now.slice(kept).join("");
    if (typing?.key === text) {
      strike(typing, { text, modifiers: modifiersOf(typing) & SHIFT });
    } else if (text) {
      send({ type: "text", text });
    }
    [sent, typing] = [now, undefined];
  }

  function settle() {
    sendChange();
    [sent, composing, field.value, draft.hidden] = [[], false, "", true];
  }

  field.addEventListener("compositionupdate", ({ data }) => {
    [composing, draft.textContent, draft.hidden] = [true, data, !data];
  });
  field.addEventListener("compositionend", () => {
    [composing, draft.hidden] = [false, true];
    sendChange();
  });
  field.oninput = () => composing || sendChange();
  field.onblur = settle;
  field.onbeforeinput = ({ inputType }) => {
    if (inputType === "deleteContentBackward" && !field.value) {
      send(BACKSPACE);
    }
  };
  field.onpaste = (e) => {
    e.preventDefault();
    settle();
    const text = e.clipboardData?.getData("text/plain");
    if (text) {
      send({ type: "paste", text });
    }
  };
  field.onkeydown = (e) => {
    const shortcut = e.metaKey || (e.ctrlKey && !e.altKey); // Control with Alt is AltGr
    const letter = shortcut ? String.fromCharCode(e.keyCode) : ""; // whatever the layout's alphabet
    const pastes = letter === "V" || (e.key === "Insert" && e.shiftKey);
    if (
      e.isComposing ||
      e.keyCode === 229 ||
      NOT_SENT.test(e.key) ||
      pastes ||
      (shortcut && OWN_SHORTCUT.test(e.key))
    ) {
      return;
    }
    if (!shortcut && !/^[A-Z]\w+$/.test(e.key)) {
      typing = e;
      return;
    }
    e.preventDefault();
    settle();
    if (e.key === "Escape" && e.shiftKey) {
      commands.leave();
    } else if (e.key === "F6") {
      commands.escape();
    } else if (letter === "C" || (e.key === "Insert" && e.ctrlKey)) {
      commands.copy();
    } else {
      strike(e, { text: e.key === "Enter" && !shortcut ? "\r" : "" });
      if (letter === "X") {
        commands.copy();
      }
    }
  };
  return settle;
}
