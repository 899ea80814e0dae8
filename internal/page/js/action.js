// The two ends of an action. The trusted input comes between them.
import { newAlerts, noteAlerts } from "./alerts.js";
import { prepareChanges } from "./changes.js";
import { focused } from "./dom.js";
import { readFocused } from "./fields.js";
import { identify } from "./identify.js";
import { endGuard, prepareClick } from "./pointer.js";
import { hasScrolled, notePlans, settle, wasRestless } from "./settle.js";
import { endRound } from "./watcher.js";

/**
 * Starts to watch. Given the action's element, it names that, and for a click brings it into view and aims.
 * @param {number} pause
 * @param {Node | null} node
 * @param {boolean} clicks
 */
export async function begin(pause, node, clicks) {
  noteAlerts(endRound());
  const identity = node?.isConnected ? identify(node) : null;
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
  await settle(bystander && wasRestless() ? 0 : pause, limit);
  const active = focused();
  return {
    ...(bystander ? {} : newAlerts()),
    moved: hasScrolled() || (!!active && !!readFocused(active).kind),
    reading: heard && prepareChanges(heard),
  };
}
