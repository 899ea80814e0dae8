// Our own waits, and what tells them from the page's.
//
// A document numbers its timers in one sequence, whichever world sets them, and its requests for frames in another.
// So a gap between two of our numbers shows that the page has left itself something to do.

const ours = { timers: 0, frames: 0 };

/**
 * Waits by the page's own clock, so that its earlier timers have run however busy the machine is.
 * @param {number} time
 * @returns {Promise<void>}
 */
export function delay(time) {
  ours.timers++;
  return new Promise((resolve) => setTimeout(resolve, time));
}

/** Waits for the next frame, or for a moment if the frame is not being drawn. */
export async function nextFrame(patience = 50) {
  ours.frames++;
  await Promise.race([new Promise(requestAnimationFrame), delay(patience)]);
}

/** Waits until what has been changed is drawn, and the page's observers have been told. */
export async function twoFrames() {
  await nextFrame();
  await nextFrame();
}

/**
 * Waits until a condition holds, and reports whether it did in time.
 * @param {() => unknown} condition
 * @param {number} limit
 */
export async function until(condition, limit) {
  const deadline = performance.now() + limit;
  for (let looks = 0; !condition(); looks++) {
    if (performance.now() > deadline && looks > 8) {
      return false;
    }
    await (looks < 2 ? delay(0) : nextFrame());
  }
  return true;
}

/**
 * Waits until a measure has stayed the same for three frames, or for so many frames in all.
 * @param {() => unknown} measure
 * @param {number} frames
 */
export async function untilSteady(measure, frames) {
  for (let [last, same] = [/** @type {unknown} */ (""), 0]; same < 3 && frames > 0; frames--) {
    await nextFrame();
    const now = measure();
    [last, same] = [now, now === last ? same + 1 : 0];
  }
}

/**
 * Waits until the page has run all that it had queued, or for a time.
 * @param {number} limit
 */
export async function idle(limit) {
  await Promise.race([scheduler.postTask(() => {}, { priority: "background" }), delay(limit)]);
}

/** Counts the timers that the page has set, and the frames that it has asked for. */
export function pagePlans() {
  const [timer, frame] = [Number(setTimeout(() => {})), requestAnimationFrame(() => {})];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  return { timers: timer - ++ours.timers, frames: frame - ++ours.frames };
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
    ours.frames++;
    requestAnimationFrame(() => delay(PAINT_HOLD_MS).then(resolve));
    delay(4 * PAINT_HOLD_MS).then(resolve); // it may never be drawn
  });
  await painted;
}
