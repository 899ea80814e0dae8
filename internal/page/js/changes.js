// Chooses what to read of a document: all of it, or the parts that the watcher has seen change.
import { elementOf, isDrawn, parentOf, sizeOf } from "./dom.js";
import { dependants, framesIn, isSmall, outweighs, SIZABLE, widened } from "./parts.js";
import { inFront } from "./sight.js";
import { prepareParts, prepareWhole } from "./tree.js";
import { allRoots, changesAfter, sweep } from "./watcher.js";

/**
 * What Go has of the document: its tree as it was at the end of a round, whole or in parts.
 * @typedef {{round: number, whole: boolean}} Heard
 */

/** The most elements that are read unasked. It is a size and not a time, so that a reply is the same on any machine. */
const AFFORDABLE = 4000;

/** Whether the document was behind a modal at the last reading. */
let covered = false;

export function isLarge() {
  return sizeOf(document, AFFORDABLE) > AFFORDABLE;
}

/**
 * Returns a flag for each node that is in some.
 * @param {Node[]} nodes
 * @param {string} word
 */
function flagAll(nodes, word) {
  const all = new Set();
  const visit = (/** @type {Node} */ node) => {
    if (!all.has(node) && (node instanceof Element || node.nodeValue?.trim())) {
      all.add(node);
      node.childNodes.forEach(visit);
      /** @type {Element} */ (node).shadowRoot?.childNodes.forEach(visit);
    }
  };
  nodes.forEach(visit);
  return [...all].map((node) => ({ node, word }));
}

/**
 * Prepares the whole document.
 * @param {Heard} heard
 * @param {Node[]} scopes what a search is to look within
 */
export function prepareDocument(heard, ...scopes) {
  const { round } = changesAfter(heard.round);
  const reading = prepareWhole(scopes);
  ({ covered } = reading);
  return { ...reading, round };
}

/**
 * Prepares the parts that have changed, and every frame, which has a watcher of its own.
 * @param {Heard} heard
 * @param {boolean} blind The document has closed shadow roots, in which no watcher sees.
 */
export function prepareChanges(heard, blind = false) {
  const modal = !!inFront().length || !!document.querySelector("dialog:modal");
  modal === covered || sweep();
  covered = modal;
  const { round, lost, sweeping, elements, ...nodes } = changesAfter(heard.round);
  const [large, roots] = [elements.length > AFFORDABLE, allRoots()];

  const fits = (/** @type {Node} */ node) => !large || sizeOf(node, SIZABLE) <= SIZABLE;
  // Of a large element that is only restyled, the watcher's survey has found the effects.
  const changed = [...nodes.touched, ...nodes.restyled.filter(fits), ...nodes.shrunk.filter(isSmall)];
  const parts = [...changed, ...dependants([...changed, ...nodes.shrunk].filter(isSmall), roots)]
    .filter((node) => node !== document && elementOf(node) && !document.head?.contains(node))
    .map(widened)
    .filter(isDrawn);
  const containers = [...nodes.shrunk, ...nodes.restyled, ...changed.map(parentOf)]
    .filter((node) => node instanceof Element)
    .filter(isDrawn);

  const whole = !large && (lost || blind || sweeping || outweighs(parts, elements.length));
  const tooMuch =
    large && (lost || [...new Set(parts)].reduce((sum, part) => sum + sizeOf(part, AFFORDABLE), 0) > AFFORDABLE);
  const reading = whole
    ? prepareWhole([])
    : prepareParts(tooMuch ? [] : [...parts, ...framesIn(roots)], [], tooMuch ? [] : containers);
  const outdated = large && (tooMuch || sweeping);
  if (!tooMuch && (outdated || !heard.whole)) {
    // By these Go tells what has come from what it has never read.
    const come = lost ? [document.documentElement ?? []].flat() : nodes.touched;
    reading.flags = reading.flags.concat(flagAll(come, "touched"));
  }
  if (!tooMuch && !whole) {
    // Chromium keeps some of what is hidden in its tree, where Go would take it to be as it was.
    const hidden = nodes.restyled.filter((node) => !isDrawn(node) && fits(node));
    reading.flags = reading.flags.concat(flagAll(hidden, "gone").filter(({ node }) => !isDrawn(node)));
  }
  return { ...reading, round, large, tooMuch, outdated, shrank: nodes.shrunk.length > 0 };
}
