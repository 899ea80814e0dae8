// Shows, for the time of a reading, the texts that would fade in if a person scrolled to them. Only trying tells them
// from those that are meant to stay hidden.
import { pagePlans, twoFrames, until } from "./clock.js";
import { Detour } from "./detour.js";
import { allIn, isFloating, lineage, parentOf } from "./dom.js";
import { isMenuOpen } from "./popup.js";
import { isClear, isConcealed } from "./sight.js";
import { windowIn } from "./undrawn.js";

/** A text is kept in view for so long. In a page whose scripts are at work, the late ones get a while longer. */
const [DWELL_MS, LAG_MS] = [120, 1000];
/** One reading tries texts for at most this long. */
const TRYING_MS = 5000;
/** A document that is younger than this may have yet to set up its animations. */
const YOUNG_MS = 10000;
/** If so many of a kind stay hidden, and none shows, the rest are not tried. Each row of a table may have one. */
const MAX_MISSES = 5;

/** Those that stayed hidden, which later readings need not try. One that showed may be hidden on purpose by then. */
const hiddenForGood = new WeakSet();
let undo = new AbortController();

/** @param {HTMLElement} element */
function kindOf(element) {
  const name = (/** @type {Element | null} */ e) => `${e?.localName}.${e?.getAttribute("class")}`;
  return `${name(element.parentElement)} ${name(element)} ${[...element.style]}`;
}

/**
 * Reports whether a text has its room among the others, and does not show.
 * @param {HTMLElement} element
 */
function isWaiting(element) {
  const style = getComputedStyle(element);
  const withheld = element.style?.visibility === "hidden" && style.visibility === "hidden";
  return (
    (withheld || (isClear(style) && isConcealed(element, style))) &&
    getComputedStyle(withheld ? (parentOf(element) ?? element) : element).visibility === "visible" &&
    !isFloating(element) &&
    element.checkVisibility() &&
    !!element.textContent?.trim() &&
    !element.closest("[aria-hidden=true]")
  );
}

/**
 * Returns those of some elements that can be scrolled to with no harm. A scroll may close an open menu, and a list
 * that draws only the rows in view would drop them, with what is typed in them.
 * @param {HTMLElement[]} elements
 */
function safeToVisit(elements) {
  if (isMenuOpen()) {
    return [];
  }
  const windows = [...new Set(elements.flatMap(lineage))].filter(windowIn);
  return elements.filter((element) => !windows.some((pane) => pane.contains(element)));
}

export class Fading {
  /** @type {Set<string>} The kinds of which one has faded in. */
  #proven = new Set();
  /** @type {Map<string, number>} */
  #misses = new Map();
  /** @type {Map<HTMLElement, string>} Those that have been in view and have yet to show, with their kinds. */
  #late = new Map();
  /** @type {WeakMap<Element, boolean>} Whether each that was tried has faded in. */
  #verdicts = new WeakMap();
  #timeLeft = TRYING_MS;
  #undo = undo.signal;
  #alike;

  /** @param {boolean} alike One element stands for all of its kind, as a list's rows do. */
  constructor(alike) {
    this.#alike = alike;
  }

  /**
   * Shows those that fade in, until hideFaded. It says whether there are any, and counts those that it could not try.
   * @param {Document | Element} root
   */
  async show(root) {
    const waiting = () => allIn(root, "*").filter(isWaiting);
    const [before, detour] = [waiting(), new Detour()];
    const unknown = before.filter((element) => this.#fadesIn(element) === undefined);
    const safe = root === document && unknown.length ? safeToVisit(unknown) : unknown;
    await this.#try(safe, detour);
    const scrolled = detour.end();
    scrolled && (await twoFrames());
    const after = safe.length ? waiting() : before;
    const fading = after.filter((element) => this.#fadesIn(element));
    for (const element of this.#undo.aborted ? [] : fading) {
      const override = element.animate({ opacity: [1, 1], visibility: ["visible", "visible"] }, { fill: "forwards" });
      this.#undo.addEventListener("abort", () => override.cancel());
    }
    const untried = after.filter((element) => this.#fadesIn(element) === undefined).length;
    return { shown: this.#proven.size > 0, untried, scrolled };
  }

  /**
   * It returns undefined if that is not known.
   * @param {HTMLElement} element
   */
  #fadesIn(element, kind = kindOf(element)) {
    const proven = this.#proven.has(kind);
    if (proven && this.#alike) {
      return true;
    }
    const hopeless = hiddenForGood.has(element) || (!proven && (this.#misses.get(kind) ?? 0) >= MAX_MISSES);
    return this.#verdicts.get(element) ?? (hopeless ? false : undefined);
  }

  /**
   * Goes past some elements as a reader would.
   * @param {HTMLElement[]} elements
   * @param {Detour} detour
   */
  async #try(elements, detour) {
    if (!elements.length) {
      return;
    }
    const [deadline, plans] = [performance.now() + this.#timeLeft, pagePlans()];
    const kinds = new Map(elements.map((element) => [element, kindOf(element)])); // a class may change as one shows
    const isDue = (/** @type {HTMLElement} */ element, /** @type {string} */ kind) =>
      this.#fadesIn(element, kind) === undefined && element.isConnected && performance.now() < deadline;
    for (const [element, kind] of kinds) {
      if (isDue(element, kind) && !(await this.#visit(element, kind, detour, DWELL_MS))) {
        this.#misses.set(kind, (this.#misses.get(kind) ?? 0) + 1);
      }
    }
    const { frames, timers } = pagePlans();
    if (this.#proven.size || frames + timers > plans.frames + plans.timers) {
      await this.#awaitLate(detour);
    }
    // Where some of a kind have faded in, the others may only need to stay in view for longer.
    for (const [element, kind] of kinds) {
      const hidden = this.#proven.has(kind)
        ? isDue(element, kind) && !(await this.#visit(element, kind, detour, LAG_MS))
        : this.#late.has(element) || this.#fadesIn(element, kind) === false;
      hidden && this.#verdicts.set(element, false);
      hidden && performance.now() > YOUNG_MS && hiddenForGood.add(element);
    }
    this.#late.clear();
    this.#timeLeft = deadline - performance.now();
  }

  /**
   * Has an element in view for a time, and reports whether it has started to show.
   * @param {HTMLElement} element
   * @param {string} kind
   * @param {Detour} detour
   * @param {number} time
   */
  async #visit(element, kind, detour, time) {
    const late = this.#late.set(element, kind);
    const shows = () => this.#allShow() || !late.has(element);
    if (shows()) {
      return true;
    }
    const hasHadItsTime = !detour.visit(element, 0.5, 0.2) && late.size > 1 && time === DWELL_MS; // beside the last one
    return !hasHadItsTime && until(shows, time);
  }

  /**
   * Waits beside one of the commonest kind, since some show only while they are in view.
   * @param {Detour} detour
   */
  async #awaitLate(detour) {
    const kinds = Map.groupBy(this.#late.keys(), (element) => this.#late.get(element));
    const commonest = [...kinds.values()].sort((a, b) => b.length - a.length)[0]?.at(-1);
    if (!this.#allShow() && commonest) {
      detour.visit(commonest, 0.5, 0.2);
      await until(() => this.#allShow(), LAG_MS);
    }
  }

  /** Takes note of the late ones that have started to show, and reports whether that settles them all. */
  #allShow() {
    for (const [element, kind] of this.#late) {
      if (element.checkVisibility() && !isWaiting(element)) {
        this.#late.delete(element);
        this.#proven.add(kind);
        this.#verdicts.set(element, true);
      }
    }
    return [...this.#late].every(([element, kind]) => this.#fadesIn(element, kind));
  }
}

export function showFaded() {
  return new Fading(false).show(document);
}

export function hideFaded() {
  undo.abort();
  undo = new AbortController();
}
