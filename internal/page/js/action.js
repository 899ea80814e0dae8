// The two ends of an action. The trusted input comes between them.
import { newAlerts, noteAlerts } from "./alerts.js";
import { prepareChanges } from "./changes.js";
import { focused } from "./dom.js";
import { controlOf, readFocused } from "./fields.js";
import { identify } from "./identify.js";
import { endGuard, prepareClick } from "./pointer.js";
import { eraOf, noteActedOn } from "./reuse.js";
import { notePasswords } from "./secrets.js";
import { hasScrolled, notePlans, settle, wasRestless } from "./settle.js";
import { endRound } from "./watcher.js";

/** @type {unknown[]} */
let caretBefore = [];

/** Returns all that says where typing would go. */
function caret() {
  const field = /** @type {HTMLInputElement | null} */ (focused());
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection() ?? {};
  const place = field?.getBoundingClientRect(); // an editor moves its input to its own caret
  return [
    field,
    field?.selectionStart,
    field?.selectionEnd,
    anchorNode,
    anchorOffset,
    focusNode,
    focusOffset,
    place?.x,
    place?.y,
  ];
}

/** @type {(a: unknown[], b: unknown[]) => boolean} */
const isSameCaret = (a, b) => b.every((part, i) => part === a[i]);

/**
 * Starts to watch. Given the action's element, it names that, and for a click brings it into view and aims.
 * @param {number} pause
 * @param {Node | null} node
 * @param {number} era in which Go has known the node, or 0
 * @param {boolean} clicks
 */
export async function begin(pause, node, era, clicks) {
  noteAlerts(endRound());
  notePasswords();
  caretBefore = node && controlOf(node) === focused() ? [] : caret(); // a click in a field is never in vain
  const identity = node?.isConnected && (!era || eraOf(node) === era) ? identify(node) : null;
  noteActedOn(node);
  const spot = node && identity && clicks && !(node instanceof HTMLOptionElement) ? await prepareClick(node, 0) : null;
  notePlans(pause);
  return { identity, spot };
}

/**
 * Waits until the page is still, and says what came of the action.
 * @param {number} pause
 * @param {number} limit
 * @param {boolean} bystander The action used none of this frame's elements.
 * @param {import("./changes.js").Heard | null} heard if the changes are to be read
 */
export async function finish(pause, limit, bystander, heard) {
  endGuard();
  const ignored = bystander && wasRestless();
  const { stirred, planned } = await settle(ignored ? 0 : pause, limit);
  const active = focused();
  return {
    ...(bystander ? {} : newAlerts()),
    ...(ignored ? {} : { stirred, planned }),
    moved: hasScrolled() || (!!active && !!readFocused(active).kind && !isSameCaret(caretBefore, caret())),
    reading: heard && prepareChanges(heard),
  };
}
