// Finding where the mouse must go.
import { nextFrame, twoFrames } from "./clock.js";
import {
  boxesOf,
  describe,
  elementOf,
  FIELD,
  focused,
  HIDDEN,
  labelsOf,
  lineage,
  linesOf,
  parentOf,
  rootOf,
  textsIn,
} from "./dom.js";
import { faceOf } from "./editors.js";
import { listen, watch } from "./events.js";
import { announce } from "./fields.js";
import { isSmall } from "./parts.js";
import { frameOf } from "./popup.js";
import { eraOf } from "./reuse.js";
import { mayMove } from "./settle.js";

/** What can hold more of its kind, each of which takes its own clicks. */
const NESTING = "li, details, [role=treeitem], [role^=menuitem], [role=option], [role=tab]";
const TAKES_CLICKS = `a[href], button, [role=button], [role=link], input:is([type=checkbox], [type=radio])`;

/**
 * Returns the middle of what is in view of a box, and then points near its edges.
 * @param {DOMRect} box
 */
function spotsIn(box) {
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  const along = (/** @type {number} */ size) => [size / 2, size / 10, size * 0.9, size / 4, size * 0.75, 1, size - 1];
  return along(height).flatMap((down) => along(width).map((across) => ({ x: left + across, y: top + down })));
}

/**
 * Reports whether a click on an element goes to one of the parts.
 * @param {Element} top
 * @param {Node[]} parts
 * @param {boolean} alone Another control on the way would take it instead.
 */
function reaches(top, parts, alone) {
  const targets = /** @type {Element[]} */ (
    parts.flatMap((part) => [elementOf(part), ...(part instanceof Text ? [part.parentNode] : [])])
  );
  // A cell or a heading that only wraps a control stands for it.
  const only = (/** @type {Element} */ control) => control.textContent?.trim() === parts[0]?.textContent?.trim();
  for (let hit = /** @type {Element | null} */ (top); hit; hit = parentOf(hit)) {
    if (targets.includes(hit)) {
      return true;
    }
    const rival = hit.matches(TAKES_CLICKS) || (hit.matches(NESTING) && targets[0]?.matches(NESTING));
    if (alone && rival && !only(hit) && !targets.includes(labelsOf(hit)[0] ?? hit)) {
      return false;
    }
  }
  return false;
}

/**
 * Turns a point in a frame into one in the document around it. However the frame is turned or scaled, its middle is
 * the middle of its box.
 * @param {HTMLElement} frame
 * @param {number} x
 * @param {number} y
 */
export function inParent(frame, x, y) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const distortion = lineage(frame).reduce((inner, outer) => distortionOf(outer).multiply(inner), new DOMMatrix());
  const fromMiddle = distortion.transformPoint({
    x: x + frame.clientLeft + Number.parseFloat(style.paddingLeft) - frame.offsetWidth / 2,
    y: y + frame.clientTop + Number.parseFloat(style.paddingTop) - frame.offsetHeight / 2,
    w: 0, // a direction, which no translation changes
  });
  return { x: box.left + box.width / 2 + fromMiddle.x, y: box.top + box.height / 2 + fromMiddle.y };
}

/** @param {Element} element */
function distortionOf(element) {
  const { transform, rotate, scale, zoom } = getComputedStyle(element);
  const [across = 1, down = across] = scale === "none" ? [] : scale.split(" ").map(Number);
  return new DOMMatrix()
    .rotate(Number.parseFloat(rotate) || 0)
    .scale(across, down)
    .scale(Number(zoom))
    .multiply(new DOMMatrix(transform));
}
/**
 * Is inParent for a point that the mouse must reach.
 * @param {HTMLElement} frame
 * @param {number} x
 * @param {number} y
 * @param {number} tries How many looks have found it covered.
 * @returns {Promise<{x?: number, y?: number, problem?: string}>}
 */
export async function throughFrame(frame, x, y, tries) {
  // The browser routes the mouse by what was last drawn.
  await twoFrames();
  const at = inParent(frame, x, y);
  const top = rootOf(frame).elementFromPoint(at.x, at.y);
  if (top === frame) {
    return { x: at.x - (visualViewport?.offsetLeft ?? 0), y: at.y - (visualViewport?.offsetTop ?? 0) };
  }
  if (!tries) {
    scrollBy({ top: at.y - innerHeight / 2, behavior: "instant" });
    return throughFrame(frame, x, y, 1);
  }
  return { problem: top ? `is covered by ${describe(top)}` : HIDDEN };
}

/**
 * Returns the nodes through which one is clicked. A styled checkbox hides its input, an editor the element that takes
 * its keys, and a drop-down draws its value over its input. In a drawing, a shape and its label are one thing.
 * @param {Node} node
 * @returns {Node[]}
 */
function partsOf(node) {
  const element = elementOf(node);
  const frame = element.matches("input[role=combobox]") ? [frameOf(element)] : [];
  const group = lineage(element).find((outer) => outer.matches("g:has(> :is(rect, circle, ellipse, polygon, path))"));
  const labelled =
    !!element.closest("text, foreignObject") || element.nextElementSibling?.matches("text, foreignObject");
  const figure =
    labelled &&
    group &&
    isSmall(group) &&
    [...group.querySelectorAll("text")].filter((text) => text.textContent?.trim()).length < 4
      ? [group]
      : [];
  return [faceOf(element) ?? node, ...labelsOf(element), ...frame, ...figure];
}
/**
 * Returns the boxes of a node, the best to click first. An open branch of a tree is mostly its children.
 * @param {Node} node
 */
function clickBoxes(node) {
  const [own] = node instanceof Element && node.matches(NESTING) && node.querySelector(NESTING) ? textsIn(node) : [];
  return [...(own ? linesOf(own) : []), ...boxesOf(node).slice(0, 30), ...dotsAlong(node)];
}

/**
 * Returns some small boxes on a shape's outline. A line's own box has no room for its stroke, and a curve's is mostly empty.
 * @param {Node} node
 */
function dotsAlong(node) {
  const drawn = node instanceof Element ? [node, ...(node.matches("g, a") ? node.children : [])] : [];
  return drawn
    .filter((shape) => shape instanceof SVGGeometryElement)
    .filter((shape) => shape.checkVisibility())
    .slice(0, 4)
    .flatMap((shape) =>
      [0.5, 0.3, 0.7, 0.1, 0.9].map((share) => {
        const along = shape.getPointAtLength(share * shape.getTotalLength());
        const { x, y } = new DOMPoint(along.x, along.y).matrixTransform(shape.getScreenCTM() ?? undefined);
        return new DOMRect(x - 1, y - 1, 2, 2);
      }),
    );
}

/** @param {Node} node */
function placeOf(node) {
  return JSON.stringify(elementOf(node).getBoundingClientRect());
}

/** @type {WeakMap<Node, number>} How many looks in a row have found each moving. */
const restless = new WeakMap();
/** After this many, it is not on its way anywhere: it bobs, or shrinks from the mouse. */
const RESTLESS = 15;

/**
 * Returns a node's click boxes once it is still, or the part that stays put of one that never is.
 * @param {Node} node
 * @param {boolean} scrolled It has just been scrolled to, which the page hears of at the next frame.
 */
async function steadyBoxes(node, scrolled) {
  const [was] = clickBoxes(node);
  if (scrolled || mayMove()) {
    await nextFrame();
  }
  const boxes = clickBoxes(node);
  const [now] = boxes;
  const looks = JSON.stringify(now) === JSON.stringify(was) ? 0 : (restless.get(node) ?? 0) + 1;
  restless.set(node, looks);
  if (!looks || !was || !now || looks < RESTLESS) {
    return looks ? null : boxes;
  }
  const [left, top] = [Math.max(was.left, now.left), Math.max(was.top, now.top)];
  const [width, height] = [Math.min(was.right, now.right) - left, Math.min(was.bottom, now.bottom) - top];
  return width > 0 && height > 0 ? [new DOMRect(left, top, width, height)] : null;
}

/**
 * Finds a point in the frame's viewport at which a click would reach the node.
 * @param {Node} node
 * @param {"click" | "hover" | "drop"} purpose a drop may be covered, by what is being dragged
 * @param {number} misses How many presses have missed it; each is followed by another point.
 * @returns {Promise<{x?: number, y?: number, problem?: string}>}
 */
export async function aim(node, purpose, misses = 0) {
  const element = elementOf(node);
  if (purpose === "click" && (element.closest(":disabled:not(fieldset)") || element.closest("[aria-disabled=true]"))) {
    return { problem: "is disabled" };
  }
  const parts = partsOf(node);
  let problem = HIDDEN;
  for (const part of parts) {
    for (const block of /** @type {const} */ (["nearest", "center", "start", "end"])) {
      const from = placeOf(part);
      elementOf(part).scrollIntoView({ block, inline: block, behavior: "instant" });
      const boxes = await steadyBoxes(part, placeOf(part) !== from);
      if (!boxes) {
        return { problem: "keeps moving" };
      }
      const spots = boxes.flatMap(spotsIn);
      for (const { x, y } of [...spots.slice(misses * 8), ...spots.slice(0, misses * 8)]) {
        const top = rootOf(part).elementFromPoint(x, y);
        if (top && (purpose === "drop" || reaches(top, parts, purpose === "click"))) {
          // A phone shows only a part of a page that is wider than it.
          return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
        }
        problem = top && problem === HIDDEN && !top.matches("html, body") ? `is covered by ${describe(top)}` : problem;
      }
    }
  }
  return { problem };
}

/**
 * Aims at a node and guards the press, or chooses it if it is an option of a select, which cannot be clicked.
 * @param {Node} node
 * @param {number} misses
 */
export async function prepareClick(node, misses) {
  const select = node instanceof HTMLOptionElement && node.closest("select");
  if (!select) {
    const era = eraOf(node); // to scroll to it may give it to another item
    const aimed = await aim(node, "click", misses);
    aimed.problem || guardPress(node, era);
    return { ...aimed, next: "click" };
  }
  if (select.matches(":disabled") || node.matches(":disabled")) {
    return { problem: "is disabled" };
  }
  node.selected = true;
  announce(select);
  return {};
}

/** @typedef {{landed: "hit" | "missed" | "shifted" | "slipped" | "unseen", on?: string}} Landing */

/** @type {Promise<Landing>} */
let landing = Promise.resolve({ landed: "unseen" });
/** Settles landing with what is known so far. */
let land = () => {};

/**
 * Sees where the next click lands. If the page has moved under the mouse, it keeps that click from the page.
 * @param {Node} node
 * @param {number} era
 */
function guardPress(node, era) {
  watch([]);
  /** @type {Landing} */
  let known = { landed: "unseen" };
  landing = new Promise((resolve) => {
    land = () => resolve(known);
  });
  const closed = lineage(node)
    .map(rootOf)
    .findLast((root) => root instanceof ShadowRoot && root.mode === "closed");
  const parts = closed instanceof ShadowRoot ? [closed.host] : partsOf(node);
  let [pressedAt, leftField, released] = ["", false, false];

  const pressed = (/** @type {Element} */ top) => {
    const missed = node.isConnected && (!reaches(top, parts, !closed) || eraOf(node) !== era); // else it has been drawn anew
    const active = focused();
    known = { landed: missed ? "missed" : "hit", on: describe(top) };
    pressedAt = placeOf(node);
    leftField = !!active && (active.matches(FIELD) || active.isContentEditable) && !reaches(active, parts, false);
  };
  // What opens something over itself, or goes, has acted on the press. What moves or is drawn anew waits for a click.
  const slipped = (/** @type {Element} */ top) =>
    !reaches(top, parts, false) && (node.isConnected ? placeOf(node) !== pressedAt : describe(top) === known.on);
  const judge = (/** @type {Event} */ event) => {
    const top = /** @type {Element} */ (event.composedPath()[0]);
    if (!event.isTrusted) {
      return;
    }
    if (known.landed === "unseen" && event.type.endsWith("down")) {
      pressed(top);
    } else if (known.landed !== "unseen" && !released && event.type.endsWith("up")) {
      if (known.landed === "hit" && slipped(top)) {
        known.landed = leftField && node.isConnected ? "shifted" : "slipped";
      }
      released = true;
      land();
    }
    if (known.landed === "missed" || (known.landed === "shifted" && event.type.endsWith("click"))) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ")) {
    listen(type, judge);
  }
  if (elementOf(node).matches("iframe, frame, embed, object")) {
    known = { landed: "hit" }; // its own document gets the press
    land();
  }
}

export function awaitLanding() {
  return landing;
}

export function endGuard() {
  land();
  watch([]);
}

let menuOffered = false;
let menuGuard = new AbortController();

/** Keeps the browser's own menu from opening over the person's work. */
export function guardMenu() {
  menuWasOffered();
  menuGuard = new AbortController();
  const keepShut = (/** @type {Event} */ event) => {
    menuOffered = !event.defaultPrevented;
    event.preventDefault();
  };
  addEventListener("contextmenu", keepShut, { signal: menuGuard.signal });
}

/** Ends guardMenu, and reports whether the page left the menu to the browser. */
export function menuWasOffered() {
  const offered = menuOffered;
  menuGuard.abort();
  menuOffered = false;
  return offered;
}
