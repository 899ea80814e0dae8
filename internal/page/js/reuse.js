// Tells when a list has given one of its elements to another item, so that a uid never comes to mean something else.
//
// An element's era counts up each time that happens. Go keeps the era with the uid.
import { lineage, sizeOf, tidy } from "./dom.js";
import { isSecret } from "./secrets.js";

/** An item has at most so many elements, and is compared with so many others on each side. */
const [MAX_ITEM, NEIGHBOURS] = [150, 6];

const ID = /^[#A-Z-]*\d{4,}$/;
const ORDINAL = /^(?:#|No\. ?)?(\d{1,3})(?:\.|st|nd|rd|th)?$/;
const TYPED = "\u200b";
const PICTURE = "\u200c";
/** A time or a picture may change by itself. It names an item only if nothing else does. */
const UNSTEADY = /\bago\b|^\d+:\d\d(:\d\d)?$|^\d+ ?(ms|s|min|h)$|^\u200c/;
/** These would not last until a click. */
const SECONDS = /^\d+ ?(ms|s|seconds? ago)$/;
/** Such a word is no amount, no time and no count, as "Total: 5" is. */
const LABEL = /^\p{L}(?!.*(\bago\b|\d ?\p{L}|\d[.,]\d))[^%:]*$/u;

/** @typedef {{words: string[], place: string, others: number}} Note How an item was when it was last looked at. */

/** @type {WeakMap<Element, Note>} */
const notes = new WeakMap();
/** @type {WeakMap<Node, number>} */
const eras = new WeakMap();
let latestEra = 1;
/** @type {WeakRef<Node> | undefined} */
let actedOn;

/**
 * Notes the element of an action, whose own item may well change its name.
 * @param {Node | null} node
 */
export function noteActedOn(node) {
  actedOn = node ? new WeakRef(node) : actedOn;
}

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
 * Returns the pieces of text in a node, but for those of its drop-downs and editors. What is typed in a field is
 * marked, as is a picture.
 * @param {Node} node
 * @param {string[]} words
 */
function wordsIn(node, words = []) {
  const said = node instanceof Element ? node.ariaLabel : node instanceof Text && node.data.trim();
  said && words.push(said);
  if (node instanceof HTMLImageElement && !said) {
    words.push(PICTURE + (node.alt || node.src.slice(-200)));
  }
  if (
    node instanceof HTMLInputElement &&
    node.value &&
    /^(text|email|url|tel)$/.test(node.type) &&
    !node.role &&
    !isSecret(node)
  ) {
    words.push(TYPED + node.value);
  }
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
 * An item is known by its names. It is another if it has lost one, and its neighbours have too, or it has moved, or it is
 * a row that no action has touched. Where most items change at once, any label of its own counts.
 * A control that alone changes its label, as a counter does, is the same.
 * @param {Element} item
 */
function review(item) {
  const [was, now] = [notes.get(item), noteOf(item)];
  if (was && was.words.join() !== now.words.join()) {
    const group = groupOf(item).filter((member) => notes.has(member));
    const renamed = group.filter((member) => hasLostName(member, group));
    const reworded = [...new Set([...renamed, ...relabelled(group)])];
    const written = was.words.filter((word) => !word.startsWith(PICTURE));
    const drawn = written.filter((word) => !word.startsWith(TYPED));
    // Two buttons may well change their labels together.
    const few = isRow(item) || written.length > 1 ? 1 : 2;
    const turned = inCompany.has(item) || reworded.length > Math.max(few, group.length / 2);
    const untouched = group.length === 1 || !item.contains(actedOn?.deref() ?? null);
    const replaced = isRow(item) && drawn.length > 1 && untouched && drawn.some((word) => !now.words.includes(word));
    for (const member of [...(renamed.length > few ? renamed : []), ...(turned ? reworded : [])]) {
      inCompany.set(member, true);
    }
    if (
      inCompany.has(item) ||
      (renamed[0] === item && (replaced || was.place !== now.place || was.others !== now.others))
    ) {
      eras.set(item, ++latestEra);
    }
  }
  inCompany.delete(item);
  notes.set(item, now);
}

/**
 * Returns the words that an item's neighbours had.
 * @param {Element} item
 * @param {Element[]} group
 */
function wordsBeside(item, group) {
  return new Set(group.flatMap((other) => (other !== item && notes.get(other)?.words) || []));
}

/**
 * Returns those of some items that have lost a label which no other had or has. One that passes to another is a state.
 * @param {Element[]} group
 */
function relabelled(group) {
  const present = new Set(group.flatMap((item) => wordsIn(item)));
  return group.filter((item) =>
    notes
      .get(item)
      ?.words.some((word) => !present.has(word) && LABEL.test(word) && !wordsBeside(item, group).has(word)),
  );
}

/**
 * Returns the word that may only number an item's place, since its neighbour's counts on from it.
 * @param {Element} item
 */
function placeNumberOf(item) {
  const wordOf = (/** @type {Element | null} */ e) => e && notes.get(e)?.words.find((word) => ORDINAL.test(word));
  const [before, own, after] = [item.previousElementSibling, item, item.nextElementSibling].map((e) =>
    Number(wordOf(e)?.replace(ORDINAL, "$1")),
  );
  return Number(own) - 1 === before || Number(own) + 1 === after ? wordOf(item) : null;
}

/**
 * An item's names are its place's number and, of the other words that its neighbours lack, the first, the first with a
 * letter, and the first that is an ID.
 * @param {Element} item
 * @param {Element[]} group
 */
function hasLostName(item, group) {
  const others = group.filter((other) => other !== item);
  const [common, place] = [wordsBeside(item, group), placeNumberOf(item)];
  const words = notes.get(item)?.words ?? [];
  const steady = words.filter((word) => !UNSTEADY.test(word));
  const unique = (/** @type {string} */ word) => !common.has(word) && word !== place;
  const own = (steady.some((word) => unique(word) && !ORDINAL.test(word)) || !others.length ? steady : words).filter(
    unique,
  );
  const drawn = own.filter((word) => !word.startsWith(TYPED));
  const names = [
    place,
    drawn[0] ?? own[0] ?? steady[0],
    drawn.find((word) => /\p{L}/u.test(word)),
    drawn.find((word) => ID.test(word)),
  ].flatMap((name) => (!name || SECONDS.test(name) ? [] : name));
  const now = wordsIn(item);
  // Where its letters alone tell it from the others, as in "Total: 5", its number may change.
  const letters = (/** @type {string} */ word) => word.replace(/[\d.,]+/g, "");
  const patterns = new Set([...common].map(letters));
  const stays = (/** @type {string} */ name) =>
    now.includes(name) ||
    (others.length > 0 && !patterns.has(letters(name)) && now.some((word) => letters(word) === letters(name)));
  const lost = own.filter((word) => !now.includes(word));
  // Where the name only numbers the place, it stays while the rest moves on.
  const isNeighbours = (/** @type {string} */ word) =>
    others.filter((other) => notes.get(other)?.words.includes(word)).length === 1;
  const resized = notes.get(item)?.others !== countIn(item.parentNode);
  const shifted = now.some((word) => !words.includes(word) && (resized || isNeighbours(word)));
  return !names.every(stays) || (shifted && lost.length * 2 >= Math.max(own.length, 1));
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
  const words = item ? wordsIn(item).filter((word) => !word.startsWith(PICTURE)) : [];
  return { era, words: tidy(words.join(" ")) };
}
