// OpenCode judges a call by its tool's name, but many actions can save a file or run a script.
// So each call tells the adapter which of the two OpenCode's rules keep from its agent.

import { DISPATCH, isObject, SERVER, wildcard } from "./tools.js";

/** @typedef {{action: string, resource: string, effect: string}} Rule */

export const DENIED_ARGUMENT = "_denied";

const EVALUATE = `${SERVER}_evaluate_script`;

/**
 * Returns a call's arguments, if ours can be added to them.
 * @param {unknown} args
 */
export function needObject(args) {
  if (!isObject(args)) {
    throw new Error("INVALID_ARGUMENTS: the arguments must be a JSON object\nSend them again as one.");
  }
  return args;
}

/**
 * Adds what is denied to a call's arguments, in place of whatever the model put there.
 * @param {Record<string, unknown>} args
 * @param {string} tool
 * @param {Rule[]} rules The agent's, and then its conversation's.
 */
export function markDenied(args, tool, rules) {
  const scripts = strictest(rules, EVALUATE);
  // The dispatcher is evaluate_script's own tool too, where the person is asked about both alike.
  const judged = tool === EVALUATE || (tool === DISPATCH && scripts === "ask" && strictest(rules, DISPATCH) === "ask");
  args[DENIED_ARGUMENT] = [
    ...(strictest(rules, "edit") === "allow" ? [] : ["edits"]),
    ...(scripts === "allow" || judged ? [] : ["scripts"]),
  ];
}

/**
 * Returns the strictest effect that the rules have on an action, for any resource. The browser cannot ask the person,
 * nor tell one path's rule from another's. The last rule that matches wins, and with none the action is denied.
 * @param {Rule[]} rules
 * @param {string} action
 */
function strictest(rules, action) {
  const matching = rules.filter((rule) => wildcard(rule.action).test(action));
  const general = matching.findLastIndex((rule) => /^\*+$/.test(rule.resource));
  const effects = general < 0 ? ["deny"] : matching.slice(general).map((rule) => rule.effect);
  return ["deny", "ask"].find((effect) => effects.includes(effect)) ?? "allow";
}
