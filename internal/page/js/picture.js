// Measuring what a screenshot is to show, and scaling it.
import { delay, nextFrame } from "./clock.js";
import { boxesOf, elementOf, labelsOf, lineage, parentOf, rootOf, scrollRoot } from "./dom.js";
import { faceOf } from "./editors.js";
import { inParent } from "./pointer.js";

/**
 * Scales an image to fit a square.
 * @param {string} base64
 * @param {string} type
 * @param {number} side
 */
export async function shrink(base64, type, side) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
  const scale = Math.min(1, side / image.width, side / image.height);
  const canvas = new OffscreenCanvas(
    Math.max(1, Math.round(image.width * scale)),
    Math.max(1, Math.round(image.height * scale)),
  );
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob({ type, quality: 0.85 }));
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return String(reader.result).split(",")[1];
}

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

/** Returns how many pixels of a picture stand for a CSS pixel, and how far the page reaches left of where it starts. */
export function pageMeasures() {
  const { direction, writingMode } = getComputedStyle(document.body ?? document.documentElement);
  const { scrollWidth, clientWidth } = scrollRoot();
  const leftwards = writingMode === "horizontal-tb" ? direction === "rtl" : writingMode.endsWith("-rl");
  return { ratio: devicePixelRatio, overhang: leftwards ? scrollWidth - clientWidth : 0 };
}

/** How many pixels of a picture of the viewport stand for a CSS pixel. */
export function pictureScale() {
  return devicePixelRatio * (visualViewport?.scale ?? 1);
}

/**
 * Scrolls to a node, and returns its size and what the panes around it leave of its box.
 * @param {Node} node
 */
export async function exposedBox(node) {
  const element = elementOf(node);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  // A frame from another site starts to be drawn only once the page around it has scrolled, and its picture follows a frame later.
  for (const patience of parent === window ? [50] : [1000, 250, 250]) {
    await nextFrame(patience);
  }
  const whole = element.getBoundingClientRect();
  /** @type {Box} */
  const { left, top, right, bottom } = await new Promise((resolve) => {
    // The page itself can be pictured beyond its viewport; a frame cannot.
    const options = { root: document, rootMargin: parent === window ? "1000000px" : "0px" };
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(entry?.intersectionRect ?? whole);
    }, options);
    observer.observe(element);
    delay(2000).then(() => resolve(whole)); // a frame that is not being drawn
  });
  return { box: { left, top, right, bottom }, width: whole.width, height: whole.height, pane: paneIn(element) };
}

/**
 * Turns a box in a frame into one in the document around it.
 * @param {HTMLElement} frame
 * @param {Box} box
 */
export function boxInParent(frame, box) {
  const [from, to] = [inParent(frame, box.left, box.top), inParent(frame, box.right, box.bottom)];
  return { left: from.x, top: from.y, right: to.x, bottom: to.y };
}

export function viewportCorner() {
  return { x: visualViewport?.offsetLeft ?? 0, y: visualViewport?.offsetTop ?? 0 };
}

/**
 * Returns a control's first box, unless something else is drawn there. It scrolls nothing.
 * @param {Node} node
 * @returns {Box | null}
 */
export function uncoveredBox(node) {
  /** @type {Element[]} */
  const faces = [elementOf(node), ...labelsOf(node)];
  for (const { left, top, right, bottom } of [node, ...faces].flatMap(boxesOf)) {
    const hit = rootOf(node).elementFromPoint((left + right) / 2, (top + bottom) / 2);
    if (hit ? lineage(hit).some((e) => faces.includes(e)) : !inPane(elementOf(node))) {
      return { left, top, right, bottom };
    }
  }
  return null;
}

/**
 * Reports whether something around an element cuts it off.
 * @param {Element} element
 */
function inPane(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return lineage(element).some((e) => {
    const pane = e.getBoundingClientRect();
    return !e.matches("html, body") && clips(e) && (top >= pane.bottom || bottom <= pane.top);
  });
}

/**
 * Is boxInParent for a box that the frame shows.
 * @param {HTMLElement} frame
 * @param {Box} box
 */
export function boxIfInFrame(frame, box) {
  const shows = box.bottom > 0 && box.right > 0 && box.top < frame.clientHeight && box.left < frame.clientWidth;
  return shows ? boxInParent(frame, box) : null;
}

/**
 * Returns the heights of a large pane, in an element or the page, that scrolls by itself.
 * @param {Element} [outer]
 */
export function paneIn(outer = document.documentElement) {
  const { left, top, width, height } = outer.getBoundingClientRect();
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  const [across, down] = [Math.min(width, innerWidth - x), Math.min(height || innerHeight, innerHeight - y)];
  for (const share of [0.5, 0.25, 0.75]) {
    const hit = document.elementFromPoint(x + share * across, y + down / 2);
    for (let e = outer.contains(hit) ? hit : null; e && e !== parentOf(outer); e = parentOf(e)) {
      const ofThePage = e === document.scrollingElement || (e === document.body && !clips(document.documentElement));
      if (
        !ofThePage &&
        /auto|scroll/.test(getComputedStyle(e).overflowY) &&
        e.scrollHeight > e.clientHeight + 1 &&
        e.clientHeight > down / 3
      ) {
        return { shown: e.clientHeight, whole: e.scrollHeight };
      }
    }
  }
  return null;
}

/** @param {Element} element */
function clips(element) {
  return getComputedStyle(element).overflowY !== "visible";
}

/** Is paneIn for a frame's own viewport. */
export function paneOfFrame() {
  const { clientHeight, scrollHeight } = scrollRoot();
  return scrollHeight > clientHeight + 1 ? { shown: clientHeight, whole: scrollHeight } : paneIn();
}

/**
 * Returns a node's box, wherever it is scrolled to and whatever covers it.
 * @param {Node} node
 * @returns {Box | null}
 */
export function boxOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  const own = faceOf(elementOf(node)) ?? node;
  const boxes = [own, ...labelsOf(node)].map((part) =>
    (part instanceof Element ? part : range).getBoundingClientRect(),
  );
  const box = boxes.find(({ width, height }) => width > 1 || height > 1);
  return box ? { left: box.left, top: box.top, right: box.right, bottom: box.bottom } : null;
}
