// The one watcher of a document and its open shadow roots. It serves settling, alerts and the list of changes.
//
// Time is counted in rounds. Each beginning of an action and each reading ends one, and Go says up to which it has
// heard, so a reading that is given up loses nothing.
import { FIELD, parentOf, sizeOf } from "./dom.js";
import { generatedText, worded } from "./generated.js";
import { isSmall, matchingIn, SIZABLE } from "./parts.js";

/** Past this many nodes, a log says only that much has changed. */
const MAX_LOGGED = 8000;
/** The attributes that a snapshot's line is made of. Any other can only change how things look. */
const TELLING = /^(aria-|(role|value|checked|selected|disabled|readonly|required|open|href|alt|title|placeholder)$)/;

let round = 1;

/** The nodes to which one kind of thing has happened. It keeps none of them alive. */
class Log {
  /** @type {WeakMap<Node, number>} */
  #rounds = new WeakMap();
  /** @type {WeakRef<Node>[]} */
  #nodes = [];

  /** @param {Node | null} node */
  add(node) {
    if (node && !this.#rounds.has(node) && this.#nodes.length >= MAX_LOGGED) {
      seen.overflow = round;
    } else if (node) {
      this.#rounds.has(node) || this.#nodes.push(new WeakRef(node));
      this.#rounds.set(node, round);
    }
  }

  /** @param {number} heard the last round that is not wanted */
  after(heard) {
    const nodes = this.#nodes.flatMap((ref) => ref.deref() ?? []);
    return nodes.filter((node) => node.isConnected && (this.#rounds.get(node) ?? 0) > heard);
  }

  /** @param {number} heard */
  forget(heard) {
    const kept = new Map(this.after(heard).map((node) => [node, this.#rounds.get(node) ?? 0]));
    [this.#rounds, this.#nodes] = [new WeakMap(kept), [...kept.keys()].map((node) => new WeakRef(node))];
  }
}

/** What has come, or says something else than it did. */
export const touched = new Log();
/** What may look different, with all that is in it. */
const restyled = new Log();
/** What has lost a child. */
const shrunk = new Log();

export const seen = {
  /** Counts the signs that the page is not still, of which the last was at this time. */
  stirs: 0,
  stirredAt: 0,
  /** These count the changes to its content; its scrolls; and those two with every other change. */
  edits: 0,
  scrolls: 0,
  moves: 0,
  /** The last round in which the document changed; in which one change reached much of it; and in which a log was full. */
  change: 0,
  sweep: 0,
  overflow: 0,
};

/** @type {WeakMap<Element, string> | undefined} How each element was at the last survey. Nothing is logged before the first. */
let ledger;
/** @type {WeakRef<ShadowRoot>[]} */
let roots = [];
const observed = new WeakSet();
const observer = new MutationObserver(hear);
const EVERYTHING = { subtree: true, childList: true, characterData: true, attributes: true };

export function sweep() {
  seen.sweep = round;
}

export function stir() {
  seen.stirs++;
  seen.stirredAt = performance.now();
}

/**
 * Reports whether a change of style is a step in a script's fading or sliding of some text.
 * @param {HTMLElement} element
 */
function showsOrHides(element) {
  const { opacity, overflow, height } = element.style;
  return (/\./.test(opacity) || (overflow === "hidden" && !!height)) && !!element.textContent?.trim();
}

/** @param {MutationRecord[]} records */
function hear(records) {
  for (const { target, attributeName, addedNodes, removedNodes } of records) {
    seen.change = round;
    seen.moves++;
    seen.edits += attributeName ? 0 : 1;
    if (attributeName !== "style" || showsOrHides(/** @type {HTMLElement} */ (target))) {
      stir();
    }
    if (!ledger) {
      continue;
    }
    if (attributeName) {
      const small = isSmall(target);
      (small && TELLING.test(attributeName) ? touched : restyled).add(target);
      !small && /^(aria-hidden|aria-disabled|inert)$/.test(attributeName) && sweep();
    } else if (removedNodes.length) {
      shrunk.add(target instanceof ShadowRoot ? target.host : target);
    } else if (!addedNodes.length) {
      touched.add(target);
    }
    for (const node of addedNodes) {
      touched.add(node);
      node instanceof Element && elementsIn(node);
    }
  }
}

/**
 * Makes a change of our own.
 * @param {() => void} change
 */
export function unwatched(change) {
  catchUp();
  change();
  observer.takeRecords();
}

/** Takes in what has happened and has not been delivered yet. */
export function catchUp() {
  hear(observer.takeRecords());
}

/**
 * Returns an element and all that are in it, and watches the shadow roots that it meets.
 * @param {Element | Document | ShadowRoot} root
 * @param {Element[]} found
 */
function elementsIn(root, found = []) {
  const visit = (/** @type {Element} */ element) => {
    found.push(element);
    const { shadowRoot } = element;
    if (shadowRoot && !observed.has(shadowRoot)) {
      observed.add(shadowRoot);
      roots.push(new WeakRef(shadowRoot));
      observer.observe(shadowRoot, EVERYTHING);
      ledger?.has(element) && touched.add(element);
    }
    shadowRoot && elementsIn(shadowRoot, found);
  };
  root instanceof Element && visit(root);
  root.querySelectorAll("*").forEach(visit);
  return found;
}

/** Watches those that have been attached to elements which were there already. No mutation tells of that. */
export function findShadowRoots() {
  ledger && elementsIn(document);
}

/** Returns the document and its open shadow roots. */
export function allRoots() {
  ledger || elementsIn(document);
  roots = roots.filter((ref) => ref.deref());
  return [document, ...roots.flatMap((ref) => ref.deref() ?? []).filter((root) => root.isConnected)];
}

/** @param {Element} element */
function isShowing(element) {
  return element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}

/**
 * Returns what can change in an element with no mutation. It starts with a minus for one that does not show.
 * @param {Element} element
 */
function stateOf(element) {
  if (!isShowing(element)) {
    return /** @type {HTMLInputElement} */ (element).checked === true ? "-checked" : "-"; // its label may show that
  }
  if (element instanceof HTMLSelectElement) {
    return `:${element.matches(":disabled")} ${[...element.selectedOptions].map((option) => option.index)}`;
  }
  if (element instanceof HTMLButtonElement) {
    return `:${element.matches(":disabled")}`; // as by its fieldset
  }
  const typed = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  const { checked, indeterminate } = /** @type {HTMLInputElement} */ (typed ? element : {});
  return typed
    ? `${checked} ${indeterminate} ${element.matches(":disabled")} ${element.validity.valid} ${element.value}`
    : ":";
}

/** @param {string | undefined} state */
function shows(state) {
  return state?.[0] !== "-";
}

/** Finds what a style has shown or hidden, and what a script has put in a field. It returns the document's elements. */
function survey() {
  const elements = elementsIn(document);
  const flipped = new Set();
  ledger ??= new WeakMap();
  const withWords = new Set(worded(allRoots()));
  for (const element of elements) {
    const [was, now] = [ledger.get(element), stateOf(element) + (withWords.has(element) ? generatedText(element) : "")];
    if (was === now) {
      continue;
    }
    ledger.set(element, now);
    if (was !== undefined && shows(was) === shows(now)) {
      touched.add(element);
    } else if (was !== undefined && !flipped.add(element).has(parentOf(element))) {
      (shows(now) ? touched : restyled).add(element);
      shows(now) || shrunk.add(parentOf(element));
      shows(now) || sizeOf(element, SIZABLE) <= SIZABLE || sweep();
    }
  }
  return elements;
}

/**
 * Watches for stirs while some work runs.
 * @param {() => Promise<void>} work
 */
export async function watching(work) {
  ledger || observer.observe(document, EVERYTHING);
  await work();
  if (!ledger) {
    observer.disconnect(); // a page that is only looked at pays nothing
    for (const root of roots.splice(0)) {
      observed.delete(root.deref() ?? root);
    }
  }
}

/** Watches for as long as the document lasts, and ends the round. It returns that round. */
export function endRound() {
  if (!ledger) {
    observer.observe(document, EVERYTHING);
    for (const type of ["focusin", "focusout", "transitionrun", "transitionend", "animationend"]) {
      addEventListener(type, (event) => restyled.add(/** @type {Node} */ (event.composedPath()[0])), true);
    }
    addEventListener("scroll", () => [seen.scrolls++, seen.moves++], { capture: true, passive: true });
    survey();
  }
  catchUp();
  return round++;
}

/**
 * Returns what has changed since a round, and ends the present one.
 * @param {number} heard
 */
export function changesAfter(heard) {
  const fresh = !ledger || heard >= round;
  const elements = fresh ? elementsIn(document) : survey();
  const ended = endRound();
  const lost = fresh || seen.overflow > heard;
  for (const log of [touched, restyled, shrunk]) {
    log.forget(lost ? ended : heard);
  }
  return {
    round: ended,
    lost,
    sweeping: seen.sweep > heard,
    elements,
    touched: touched.after(0),
    restyled: restyled.after(0),
    shrunk: shrunk.after(0),
  };
}

/** Returns the last round in which the document changed, or in which a style showed or hid a control. */
export function lastChange() {
  catchUp();
  const controls = matchingIn(allRoots(), `${FIELD}, [contenteditable]`);
  return ledger && controls.every((control) => shows(ledger?.get(control)) === isShowing(control))
    ? seen.change
    : round;
}
