// Tells when a page has answered an action, and is still.
import { delay, idle, nextFrame, pagePlans } from "./clock.js";
import { catchUp, findShadowRoots, seen, stir, watching } from "./watcher.js";

/** How things stood when the action began. In a document that came with it, nothing had happened. */
let before = { timers: 0, frames: 0, stirs: 0, scrolls: 0, restless: false, animating: true };
/** How they stood when the page was last found still. */
let still = { frames: -1, stirs: -1, moves: -1, animating: false };
/** A page that asks for more frames than this in a row, and changes nothing, is drawing something of its own. */
const IDLE_FRAMES = 4;

/** Reports whether anything may be on its way somewhere, since the page was last found still. */
export function mayMove() {
  catchUp();
  return (
    seen.moves !== still.moves ||
    pagePlans().frames !== still.frames ||
    document.getAnimations().some((animation) => animation.playState === "running")
  );
}

/** @param {number} pause */
export function notePlans(pause) {
  const restless = seen.stirs !== still.stirs && performance.now() - seen.stirredAt < pause;
  before = { ...pagePlans(), stirs: seen.stirs, scrolls: seen.scrolls, restless, animating: still.animating };
}

/** Reports whether the document was changing already when the action began, as an advertisement does. */
export function wasRestless() {
  return before.restless;
}

export function hasScrolled() {
  return seen.scrolls > before.scrolls;
}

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
 * Waits until the page is still. That is at once if it has done nothing, and at the next frame if it has left itself
 * nothing to do. One that has set a timer must not change for a pause.
 * @param {number} pause 0 only lets the page run what is due
 * @param {number} limit
 * @returns whether it has stirred since it was last found still, and whether it has set a timer in this action
 */
export async function settle(pause, limit) {
  const started = performance.now();
  let animating = false;
  await watching(async () => {
    const busy = () => seen.stirs > before.stirs || pagePlans().frames > before.frames;
    if (!pause || !busy()) {
      await (pause ? idle(pause) : delay(0));
    }
    for (let stirs = -1; pause && stirs !== seen.stirs && performance.now() < started + limit; catchUp()) {
      stirs = seen.stirs;
      // What opens with an animation takes a few frames to start, in which it only asks for the next.
      for (
        let [asked, left] = [-1, before.animating ? 1 : IDLE_FRAMES];
        busy() && left && asked !== pagePlans().frames;
        left--
      ) {
        asked = pagePlans().frames;
        await nextFrame(self === top || frameElement ? limit / 2 : undefined); // another site's may not be drawn at all
        await idle(pause);
        animating = left === 1 && asked !== pagePlans().frames;
      }
      if (comingsAndGoings().length) {
        await delay(pause);
        stir(); // what has faded out is taken away a moment later
      } else if (pagePlans().timers > before.timers) {
        findShadowRoots();
        await delay(Math.max(started, seen.stirredAt) + pause - performance.now());
      }
    }
  });
  const stirred = seen.stirs !== Math.max(still.stirs, before.stirs);
  // A page that asks for every frame is never taken to be still.
  still = { frames: before.frames, stirs: seen.stirs, moves: seen.moves, animating };
  return { stirred, planned: pagePlans().timers > before.timers };
}

/**
 * Waits until the page stirs again after it has settled, or for a time.
 * @param {number} limit
 */
export async function awaitStir(limit) {
  const deadline = performance.now() + limit;
  do {
    await delay(Math.min(10, deadline - performance.now()));
  } while (seen.stirs === still.stirs && performance.now() < deadline);
}
