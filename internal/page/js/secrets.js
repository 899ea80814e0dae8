// Knows the fields that hold a password, even once a page has been made to show it.
import { nameOf } from "./dom.js";
import { matchingIn } from "./parts.js";
import { allRoots } from "./watcher.js";

/** @type {WeakSet<Node>} The fields in which one of the user's secrets has been entered. */
export const givenSecrets = new WeakSet();
/** @type {WeakSet<Node>} Those that have been seen to hide their text. */
const hiding = new WeakSet();
/** @type {Set<string>} What they have held. A page may show that in a new field. */
const passwords = new Set();

/** @param {Element} field */
export function isDotted(field) {
  return getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none";
}

/** @param {Node} node */
export function isSecret(node) {
  if (!(node instanceof HTMLInputElement)) {
    return givenSecrets.has(node) || (node instanceof HTMLTextAreaElement && isDotted(node));
  }
  if (node.type === "password" || (!givenSecrets.has(node) && isDotted(node))) {
    hiding.add(node);
    node.value.length > 3 && passwords.add(node.value);
  }
  return (
    givenSecrets.has(node) ||
    hiding.has(node) ||
    passwords.has(node.value) ||
    /passw|passcode|pwd/i.test([node.autocomplete, node.name, node.id].join()) ||
    (node.type === "text" && /pass(word|code|phrase)/i.test(nameOf(node)))
  );
}

/** Is for before anything that may make a page show its passwords. */
export function notePasswords() {
  matchingIn(allRoots(), "input[type=password]").forEach(isSecret);
}
