// Shows, for the time of a reading, the texts that would fade in if a person scrolled to them. Only trying tells them
// from those that are meant to stay hidden.
import { twoFrames, until } from "./clock.js";
import { Detour } from "./detour.js";
import { allIn } from "./dom.js";
import { isMenuOpen } from "./popup.js";
import { isClear, isConcealed } from "./sight.js";

/** A text is kept in view for so long. Once some have faded in, the others get a while longer to follow. */
const [DWELL_MS, LAG_MS] = [120, 1000];
/** Texts are tried for at most this long at a time. */
const TRYING_MS = 5000;
/** If so many of a kind stay hidden, and none shows, the rest are not tried. Each row of a table may have one. */
const MAX_MISSES = 5;

/** @type {WeakMap<Element, boolean>} Whether each that was tried has faded in. */
const verdicts = new WeakMap();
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
    !/absolute|fixed/.test(style.position) &&
    element.checkVisibility() &&
    !!element.textContent?.trim() &&
    !element.closest("[aria-hidden=true]")
  );
}

export class Fading {
  /** @type {Set<string>} The kinds of which one has faded in. */
  #proven = new Set();
  /** @type {Map<string, number>} */
  #misses = new Map();
  /** @type {Map<HTMLElement, string>} Those that have been in view and have yet to show, with their kinds. */
  #late = new Map();
  #undo = undo.signal;
  #alike;

  /** @param {boolean} alike One element stands for all of its kind, as a list's rows do. */
  constructor(alike) {
    this.#alike = alike;
  }

  /**
   * Shows those that fade in, until hideFaded. It counts them, and those that there was no chance to try.
   * @param {Document | Element} root
   */
  async show(root) {
    const waiting = () => allIn(root, "*").filter(isWaiting);
    const [before, detour] = [waiting(), new Detour()];
    const unknown = before.filter((element) => this.#fadesIn(element) === undefined);
    const barred = !unknown.length || (root === document && isMenuOpen()); // a scroll would close it
    const untried = barred ? unknown.length : await this.#try(unknown, detour);
    const scrolled = detour.end();
    scrolled && (await twoFrames());
    const fading = (barred ? before : waiting()).filter((element) => this.#fadesIn(element));
    for (const element of this.#undo.aborted ? [] : fading) {
      const override = element.animate({ opacity: [1, 1], visibility: ["visible", "visible"] }, { fill: "forwards" });
      this.#undo.addEventListener("abort", () => override.cancel());
    }
    return { shown: new Set([...fading, ...unknown.filter((element) => !isWaiting(element))]).size, untried, scrolled };
  }

  /**
   * It returns undefined if that is not known.
   * @param {HTMLElement} element
   */
  #fadesIn(element, kind = kindOf(element)) {
    if (this.#proven.has(kind)) {
      return this.#alike || verdicts.get(element);
    }
    return verdicts.get(element) ?? ((this.#misses.get(kind) ?? 0) < MAX_MISSES ? undefined : false);
  }

  /**
   * Goes past some elements as a reader would, and returns how many it had no time for.
   * @param {HTMLElement[]} elements
   * @param {Detour} detour
   */
  async #try(elements, detour) {
    const [deadline, late] = [performance.now() + TRYING_MS, this.#late];
    const kinds = new Map(elements.map((element) => [element, kindOf(element)])); // a class may change as one shows
    const isOpen = (/** @type {[HTMLElement, string]} */ [element, kind]) => this.#fadesIn(element, kind) === undefined;
    for (const [element, kind] of kinds) {
      if (isOpen([element, kind]) && performance.now() < deadline) {
        await this.#visit(element, kind, detour);
      }
    }
    while (this.#proven.size && [...late].some(isOpen) && (await until(() => this.#anyShows(), LAG_MS))) {
      if (performance.now() > deadline) {
        late.clear(); // they are still coming
      }
    }
    for (const [element, kind] of kinds) {
      (late.delete(element) || this.#fadesIn(element, kind) === false) && verdicts.set(element, false);
    }
    return [...kinds].filter(isOpen).filter(([element]) => isWaiting(element)).length;
  }

  /**
   * Has an element in view for a moment, unless it has just been there with another.
   * @param {HTMLElement} element
   * @param {string} kind
   * @param {Detour} detour
   */
  async #visit(element, kind, detour) {
    const late = this.#late.set(element, kind);
    this.#anyShows();
    if (late.has(element) && (detour.visit(element, 0.5, 0.2) || late.size === 1)) {
      await until(() => this.#anyShows() && !late.has(element), DWELL_MS);
    }
    late.has(element) && this.#misses.set(kind, (this.#misses.get(kind) ?? 0) + 1);
  }

  /** Takes note of the late ones that have started to show, and reports whether there are some. */
  #anyShows() {
    const showing = [...this.#late].filter(([element]) => !isWaiting(element));
    for (const [element, kind] of showing) {
      this.#late.delete(element);
      this.#proven.add(kind);
      verdicts.set(element, true);
    }
    return showing.length > 0;
  }
}

export function showFaded() {
  return new Fading(false).show(document);
}

export function hideFaded() {
  undo.abort();
  undo = new AbortController();
}
