// Finding where the mouse must go.
import { boxesOf, describe, elementOf, HIDDEN, nextFrame, parentOf } from "./dom.js";

/**
 * Returns the middle of what is in view of a box, and then points near its edges.
 * @param {DOMRect} box
 */
function spotsIn(box) {
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  const shares = [0.5, 0.1, 0.9];
  return shares.flatMap((down) => shares.map((across) => ({ x: left + across * width, y: top + down * height })));
}

/**
 * Reports whether a click on an element goes to one of the parts.
 * @param {Element} top
 * @param {Node[]} parts
 * @param {boolean} alone Another control on the way would take it instead.
 */
function reaches(top, parts, alone) {
  const targets = parts.flatMap((part) => [elementOf(part), part instanceof Text ? part.parentNode : null]);
  // A cell or a heading that only wraps a control stands for it.
  const only = (/** @type {Element} */ control) => control.textContent?.trim() === parts[0]?.textContent?.trim();
  for (let hit = /** @type {Element | null} */ (top); hit; hit = parentOf(hit)) {
    if (targets.includes(hit)) {
      return true;
    }
    if (alone && hit.matches("a[href], button, [role=button], [role=link]") && !only(hit)) {
      return false;
    }
  }
  return false;
}

/**
 * Turns a point in a frame into one in the document around it.
 * @param {HTMLElement} frame
 * @param {number} x
 * @param {number} y
 */
export function inParent(frame, x, y) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  return {
    x: box.left + ((x + frame.clientLeft + Number.parseFloat(style.paddingLeft)) * box.width) / frame.offsetWidth,
    y: box.top + ((y + frame.clientTop + Number.parseFloat(style.paddingTop)) * box.height) / frame.offsetHeight,
  };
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
  await nextFrame();
  await nextFrame();
  const at = inParent(frame, x, y);
  const top = /** @type {Document} */ (frame.getRootNode()).elementFromPoint(at.x, at.y);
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
 * Finds a point in the frame's viewport at which a click would reach the node.
 * @param {Node} node
 * @param {"click" | "hover" | "drop"} purpose a drop may be covered, by what is being dragged
 * @returns {Promise<{x?: number, y?: number, problem?: string}>}
 */
export async function aim(node, purpose) {
  const element = elementOf(node);
  if (purpose === "click" && (element.closest(":disabled:not(fieldset)") || element.closest("[aria-disabled=true]"))) {
    return { problem: "is disabled" };
  }
  // A styled checkbox hides its input, and is clicked through its label.
  const { labels } = /** @type {HTMLInputElement} */ (element);
  const parts = [node, ...(labels ?? [])];
  let problem = HIDDEN;
  for (const part of parts) {
    for (const block of /** @type {const} */ (["nearest", "center", "start"])) {
      elementOf(part).scrollIntoView({ block, inline: block, behavior: "instant" });
      const before = JSON.stringify(boxesOf(part)[0]);
      await nextFrame();
      if (JSON.stringify(boxesOf(part)[0]) !== before) {
        return { problem: "keeps moving" };
      }
      for (const { x, y } of boxesOf(part).flatMap(spotsIn)) {
        const top = /** @type {Document} */ (part.getRootNode()).elementFromPoint(x, y);
        if (top && (purpose === "drop" || reaches(top, parts, purpose === "click"))) {
          // A phone shows only a part of a page that is wider than it.
          return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
        }
        problem = top && problem === HIDDEN ? `is covered by ${describe(top)}` : problem;
      }
    }
  }
  return { problem };
}

export function watchForDrag() {
  const world = /** @type {{dragStart?: Event}} */ (globalThis);
  world.dragStart = undefined;
  addEventListener("dragstart", (event) => Object.assign(world, { dragStart: event }), { capture: true, once: true });
}

export function dragBegan() {
  return /** @type {{dragStart?: Event}} */ (globalThis).dragStart?.defaultPrevented === false;
}
