// What a search and a list of changes share, in choosing the parts of a document to read.
import { elementOf, isDrawn, labelsOf, parentOf, sizeOf } from "./dom.js";
import { faceOf } from "./editors.js";

/** What has at most this many elements is read whole: a card, a toolbar, a paragraph. */
const SMALL = 40;
/** What has more elements than this is no part of a page, but much of it. */
export const SIZABLE = 400;
/** An element costs this many times more in a part than in the whole, and parts cost this many elements to begin with. */
const [PART_COST, START_COST] = [3, 150];

/** @param {Node} node */
export function isSmall(node) {
  return sizeOf(node, SMALL) <= SMALL;
}

/**
 * Returns the largest small thing that a node is in, or the node.
 * @param {Node} node
 * @returns {Node}
 */
export function widened(node) {
  const parent = parentOf(node);
  return parent && isSmall(parent) ? widened(parent) : node;
}

/**
 * Reports whether some parts take longer to read than their whole document.
 * @param {Node[]} parts
 * @param {number} total its elements
 */
export function outweighs(parts, total) {
  let left = (total - START_COST) / PART_COST;
  for (const part of new Set(parts)) {
    left -= left >= 0 ? sizeOf(part, left) : 0;
  }
  return left < 0;
}

/**
 * @param {ParentNode[]} roots the document and its open shadow roots
 * @param {string} selector
 */
export function matchingIn(roots, selector) {
  return roots.flatMap((root) => [...root.querySelectorAll(selector)]);
}

/** @param {ParentNode[]} roots */
export function framesIn(roots) {
  return matchingIn(roots, "iframe, frame").filter(isDrawn);
}

/**
 * Returns the elements whose lines in a snapshot take something from one of some nodes.
 * @param {Node[]} nodes
 * @param {ParentNode[]} roots
 */
export function dependants(nodes, roots) {
  if (!nodes.length) {
    return [];
  }
  const around = new Set();
  for (const node of nodes) {
    for (let e = /** @type {Element | null} */ (elementOf(node)); e && !around.has(e); e = parentOf(e)) {
      around.add(e);
    }
  }
  const refers = (/** @type {Element} */ e) =>
    [...(e.ariaLabelledByElements ?? []), ...(e.ariaDescribedByElements ?? [])].some((source) => around.has(source));
  // An editor's text is its input's value.
  const edits = (/** @type {Element} */ e) => around.has(faceOf(e));
  const named = [...around].map(
    (e) => e.control ?? (e.matches("legend, caption, figcaption, title") ? e.parentElement : null),
  );
  return [
    ...matchingIn(roots, "[aria-labelledby], [aria-describedby]").filter(refers),
    ...matchingIn(roots, "textarea, [role=textbox]").filter(edits),
    ...named.filter(Boolean),
    ...nodes.flatMap((node) => (elementOf(node) && isDrawn(node) ? [] : labelsOf(node))), // a hidden input is seen as its label
  ];
}
