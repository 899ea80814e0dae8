// Learns which of the texts that are faded out would fade in, if a person scrolled to them. Only trying tells them
// from those that are meant to stay hidden.
import { pagePlans, twoFrames, until } from "./clock.js";
import { allIn, isDrawn, lineage, scrollRoot } from "./dom.js";
import { viewOf } from "./panes.js";
import { scroll } from "./placed.js";
import { fadingIn, isConcealed } from "./sight.js";

/** A text gets this long to start showing, and this long in a page whose scripts are at work. */
const [SHOWING_MS, SCRIPTED_MS] = [100, 1000];
/** One call tries texts for at most this long. */
const TRYING_MS = 5000;

/** @type {Map<string, boolean>} Whether each kind of element has faded in. One stands for all of its kind. */
const verdicts = new Map();
const tried = new WeakSet();

/** @param {HTMLElement} element */
function kindOf(element) {
  return `${element.localName} ${element.getAttribute("class")} ${[...element.style]}`;
}

/**
 * Reports whether a text has its room among the others, and does not show.
 * @param {HTMLElement} element
 */
function isWaiting(element) {
  const style = getComputedStyle(element);
  const withheld = element.style?.visibility === "hidden";
  return (
    (withheld || (style.opacity === "0" && isConcealed(element, style))) &&
    !/absolute|fixed/.test(style.position) &&
    element.checkVisibility() &&
    !!element.textContent?.trim() &&
    !element.closest("[aria-hidden=true]")
  );
}

/**
 * Brings an element to the middle of the view.
 * @param {Element} element
 * @param {Map<Element, number>} homes It is told where each pane was before it first moved.
 */
function scrollToMiddle(element, homes) {
  const scrolls = (/** @type {Element} */ e) => /auto|scroll/.test(getComputedStyle(e).overflowY);
  for (const pane of new Set([...lineage(element).slice(1).filter(scrolls), scrollRoot()])) {
    const [box, view] = [element.getBoundingClientRect(), viewOf(pane)];
    homes.set(pane, homes.get(pane) ?? pane.scrollTop);
    scroll(pane, { top: pane.scrollTop + (box.top + box.bottom - view.top - view.bottom) / 2 });
  }
}

/** @param {HTMLElement} element */
async function startsToShow(element) {
  const [before, shows] = [pagePlans(), () => !isWaiting(element)];
  if (await until(shows, SHOWING_MS)) {
    return true;
  }
  const { timers, frames } = pagePlans();
  return timers + frames > before.timers + before.frames && until(shows, SCRIPTED_MS);
}

/**
 * Has the texts that fade in count as seen. It may scroll there and back to find out, and reports whether the page is
 * worth another look.
 * @param {Document | Element} root
 */
export async function tryFaded(root = document) {
  const waiting = () => allIn(root, "*").filter(isWaiting);
  const [faded, homes, deadline] = [waiting(), new Map(), performance.now() + TRYING_MS];
  for (const [kind, alike] of Map.groupBy(faded, kindOf)) {
    // What is not drawn cannot be read, so the page itself has to show each of those.
    for (const element of alike) {
      const known = verdicts.get(kind);
      const due = known === undefined || (known && !isDrawn(element) && !tried.has(element));
      if (due && performance.now() < deadline) {
        tried.add(element);
        scrollToMiddle(element, homes);
        verdicts.set(kind, (await startsToShow(element)) || !!known);
      }
    }
  }
  for (const [pane, top] of homes) {
    scroll(pane, { top });
  }
  homes.size && (await twoFrames());
  const fading = (homes.size ? waiting() : faded).filter((element) => verdicts.get(kindOf(element)));
  for (const element of fading) {
    fadingIn.add(element);
  }
  return homes.size + fading.length > 0;
}
