// Tells when a page has stopped changing.

/** Returns the animations that are bringing some text in or taking it away. */
function comingsAndGoings() {
  return document.getAnimations().filter((animation) => {
    const { target } = /** @type {KeyframeEffect} */ (animation.effect);
    const property = animation instanceof CSSTransition ? animation.transitionProperty : "opacity";
    return (
      animation.playState === "running" &&
      Number(animation.effect?.getComputedTiming().endTime) <= 500 &&
      /^(opacity|transform|translate|(max-)?height|visibility)$/.test(property) &&
      !!target?.textContent?.trim() &&
      !target.matches("label, a, button")
    );
  });
}

/**
 * Reports whether a change is to the content, or is a step in a script's fading or sliding of some text.
 * @param {MutationRecord} record
 */
function showsOrHides({ type, target }) {
  const { style, textContent } = /** @type {HTMLElement} */ (target);
  return (
    type !== "attributes" ||
    ((/\./.test(style.opacity) || (style.overflow === "hidden" && !!style.height)) && !!textContent?.trim())
  );
}

/**
 * Resolves once the document has not changed for a while, or at the limit.
 * @param {number} pause
 * @param {number} limit
 * @returns {Promise<void>}
 */
export function quiet(pause, limit) {
  return new Promise((resolve) => {
    const finish = () => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const finishIfStill = () => {
      if (pause && comingsAndGoings().length) {
        timer = setTimeout(awaitEnd, pause);
      } else {
        finish();
      }
    };
    // What has faded out is taken away a moment later.
    const awaitEnd = () => {
      timer = setTimeout(comingsAndGoings().length ? awaitEnd : finishIfStill, pause);
    };
    let timer = setTimeout(finishIfStill, pause);
    const observer = new MutationObserver((records) => {
      if (records.some(showsOrHides)) {
        clearTimeout(timer);
        timer = setTimeout(finishIfStill, pause);
      }
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["style"] });
    setTimeout(finish, limit);
  });
}

/** A page with no content is drawn this long after its first frame, at the latest. */
const PAINT_HOLD_MS = 600;

/** @type {Promise<unknown> | undefined} */
let painted;

export async function firstPaint() {
  painted ??= new Promise((resolve) => {
    const observer = new PerformanceObserver((list) => {
      list.getEntriesByName("first-contentful-paint").length && resolve(undefined);
    });
    observer.observe({ type: "paint", buffered: true });
    requestAnimationFrame(() => setTimeout(resolve, PAINT_HOLD_MS));
    setTimeout(resolve, 4 * PAINT_HOLD_MS); // it may never be drawn
  });
  await painted;
}
