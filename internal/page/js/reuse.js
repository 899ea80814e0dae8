// Tells when a list has given one of its elements to another item, so that a uid never comes to mean something else.
//
// An element's era counts up each time that happens. Go keeps the era with the uid.
import { lineage, sizeOf, tidy } from "./dom.js";

/** An item has at most so many elements, and is compared with so many others on each side. */
const [MAX_ITEM, NEIGHBOURS] = [150, 6];

/** @typedef {{words: string[], place: string, others: number}} Note How an item was when it was last looked at. */

/** @type {WeakMap<Element, Note>} */
const notes = new WeakMap();
/** @type {WeakMap<Node, number>} */
const eras = new WeakMap();
let latestEra = 1;

/**
 * @param {Element} a
 * @param {Element | null} b
 */
function alike(a, b) {
  return (
    a.localName === b?.localName &&
    a.childElementCount === b.childElementCount &&
    a.firstElementChild?.localName === b.firstElementChild?.localName
  );
}

/** @param {Element} element */
function isRow(element) {
  return element.localName === "tr" || element.localName === "li" || /^(row|listitem|option)$/.test(element.role ?? "");
}

/** @param {Element} element */
function isItem(element) {
  const repeats = alike(element, element.nextElementSibling) || alike(element, element.previousElementSibling);
  return (
    (isRow(element) ||
      (repeats && !/^(td|th|script|style|option)$/.test(element.localName) && !/cell/.test(element.role ?? ""))) &&
    sizeOf(element, MAX_ITEM) <= MAX_ITEM
  );
}

/**
 * Returns the pieces of text in a node, but for the values of its fields.
 * @param {Node} node
 * @param {string[]} words
 */
function wordsIn(node, words = []) {
  const said = node instanceof Element ? node.ariaLabel : node instanceof Text && node.data.trim();
  said && words.push(said);
  if (node instanceof Element && !node.matches("select, textarea, style, [role=combobox], [contenteditable]")) {
    for (const parent of [node.shadowRoot, node]) {
      for (let child = parent?.firstChild; child; child = child.nextSibling) {
        wordsIn(child, words);
      }
    }
  }
  return words;
}

/**
 * @param {Element} item
 * @returns {Note}
 */
function noteOf(item) {
  const { top, transform } = /** @type {HTMLElement} */ (item).style ?? {};
  return { words: wordsIn(item), place: `${top} ${transform}`, others: countIn(item.parentNode) };
}

/** @type {Map<ParentNode | null, number>} A browser counts children afresh at each asking. These last for one task. */
const counts = new Map();

/** @param {ParentNode | null} parent */
function countIn(parent) {
  counts.size || queueMicrotask(() => counts.clear());
  counts.has(parent) || counts.set(parent, parent?.childElementCount ?? 0);
  return counts.get(parent) ?? 0;
}

/**
 * Returns an item and those near it.
 * @param {Element} item
 */
function groupOf(item) {
  const group = [item];
  for (const side of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    for (let [other, left] = [item[side], NEIGHBOURS]; other && left; [other, left] = [other[side], left - 1]) {
      other.localName === item.localName && (notes.has(other) || isItem(other)) && group.push(other);
    }
  }
  return group;
}

/** @type {WeakMap<Element, boolean>} For an item that has changed, whether one beside it had lost its name too. */
const inCompany = new WeakMap();

/**
 * Notes an item, and starts a new era for it if it has become another.
 *
 * An item is known by its name: the first of its words that its neighbours lack. One that alone changes that in its
 * place is the same item, as a counter is. It is another if its neighbours lose their names too, or it has moved.
 * @param {Element} item
 */
function review(item) {
  const [was, now] = [notes.get(item), noteOf(item)];
  if (was && was.words.join() !== now.words.join()) {
    const group = groupOf(item).filter((member) => notes.has(member));
    const renamed = group.filter((member) => hasLostName(member, group));
    const accompanied = renamed.length > 1 || inCompany.has(item);
    const lone = group.length === 1 && isRow(item) && was.words.length > 1;
    for (const member of accompanied ? renamed : []) {
      inCompany.set(member, true);
    }
    if (
      inCompany.has(item) ||
      (renamed[0] === item && (lone || was.place !== now.place || was.others !== now.others))
    ) {
      eras.set(item, ++latestEra);
    }
  }
  inCompany.delete(item);
  notes.set(item, now);
}

/**
 * @param {Element} item
 * @param {Element[]} group
 */
function hasLostName(item, group) {
  const others = group.filter((other) => other !== item);
  const common = new Set(others.flatMap((other) => notes.get(other)?.words ?? []));
  const words = notes.get(item)?.words ?? [];
  const own = words.filter((word) => !common.has(word));
  const name = own.find((word) => /\p{L}/u.test(word)) ?? own[0] ?? words[0];
  const [now, elsewhere] = [wordsIn(item), new Set(others.flatMap((other) => wordsIn(other)))];
  const lost = own.filter((word) => !now.includes(word));
  // Where the name only numbers the place, it stays while the rest moves on.
  const shifted =
    lost.some((word) => elsewhere.has(word)) || now.some((word) => common.has(word) && !words.includes(word));
  return !!name && (!now.includes(name) || (shifted && lost.length * 2 >= Math.max(own.length, 1)));
}

/**
 * Is for each element that is read.
 * @param {Element} element
 */
export function noteItem(element) {
  (notes.has(element) || isItem(element)) && review(element);
}

/**
 * Returns a node's era as it is now. The items around it are noted, with their neighbours.
 * @param {Node} node
 */
export function eraOf(node) {
  const around = lineage(node);
  for (const item of around.filter((outer) => notes.has(outer) || isItem(outer))) {
    groupOf(item).forEach(review);
  }
  return Math.max(1, ...around.map((outer) => eras.get(outer) ?? 1));
}

/**
 * Returns those of a node and all that is in it whose era is not the first.
 * @param {Node} root
 */
export function reusedIn(root) {
  /** @type {{node: Node, era: number}[]} */
  const found = [];
  /** @type {(node: Node, inherited: number) => void} */
  const visit = (node, inherited) => {
    const era = Math.max(inherited, eras.get(node) ?? 1);
    era > 1 && found.push({ node, era });
    const { shadowRoot } = /** @type {Element} */ (node);
    for (const child of [...(shadowRoot?.childNodes ?? []), ...node.childNodes]) {
      visit(child, era);
    }
  };
  const era = eraOf(root);
  latestEra > 1 && visit(root, era);
  return found;
}

/**
 * Says what a node is a part of now.
 * @param {Node} node
 */
export function itemNow(node) {
  const era = eraOf(node);
  const item = lineage(node).findLast((outer) => eras.get(outer) === era);
  return { era, words: item ? tidy(wordsIn(item).join(" ")) : "" };
}
