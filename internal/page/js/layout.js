// Finds what is wrong with a document's layout at its present width. In doubt it says nothing.
import { delay, untilSteady } from "./clock.js";
import { colourOf, contrast, laidOn } from "./colour.js";
import { labelsOf, scrollRoot } from "./dom.js";
import { common, Grid, grown, hasArea } from "./grid.js";
import { layOut, PICTURE } from "./laidout.js";
import { tagWords } from "./outline.js";

/** @import {Box} from "./grid.js" */
/** @import {Laid, Words} from "./laidout.js" */
/** @typedef {{kind: string, node: Element, amount: number, other?: Element, size?: number[]}} Fault The greater amount is the worse. */

/** A target with less area than a TARGET square, or narrower than NARROW, needs room around it. One under TINY is hard to hit even so. */
const [TARGET, NARROW, TINY] = [24, 20, 14];
/** Wider screens are taken to have a mouse. */
const MAX_TOUCH_WIDTH = 820;
/** This is what WCAG asks of large text. Widely used libraries fall short of its 4.5 for the rest. */
const LEAST_CONTRAST = 3;
/** Pages that lay themselves out by script wait less than this after a change of size. */
const DEBOUNCE = 250;
/** So many of each kind are returned. */
const MAX_OF_A_KIND = 10;
const TAPPED =
  "a[href], button, summary, select, input:not([type=hidden]), [role=button], [role=link], [role=tab], [role=checkbox], [role=switch]";

/** @type {(box: Box) => Box} The part of a line that its letters fill. */
const inked = ({ left, top, right, bottom }) => ({
  left,
  right,
  top: top + (bottom - top) / 4,
  bottom: bottom - (bottom - top) / 4,
});

/** @type {(box: Box, within: Box) => number} */
const excess = (box, within) =>
  Math.max(within.left - box.left, box.right - within.right, within.top - box.top, box.bottom - within.bottom);

/**
 * Yields the outermost of what makes the page scroll sideways.
 * @param {Laid[]} elements
 * @param {Words[]} texts
 * @returns {Generator<Fault>}
 */
function* overflows(elements, texts) {
  const { scrollWidth, clientWidth } = scrollRoot();
  const rtl = getComputedStyle(document.body ?? scrollRoot()).direction === "rtl";
  const past = (/** @type {Box} */ box) => (rtl ? -box.left - scrollX : box.right + scrollX - clientWidth);
  if (scrollWidth <= clientWidth + 1) {
    return;
  }
  const free = (/** @type {Laid} */ laid) => laid.style.position !== "fixed" && !laid.parent?.boxedIn;
  for (const laid of elements) {
    if (past(laid.box) > 1 && hasArea(laid.box) && free(laid) && !(laid.parent && past(laid.parent.box) > 1)) {
      yield { kind: "overflow", node: laid.element, amount: past(laid.box) };
    }
  }
  for (const { in: laid, lines } of texts) {
    const amount = lines.reduce((most, line) => Math.max(most, past(line)), 0);
    if (amount > 1 && !laid.boxedIn && past(laid.box) <= 1) {
      yield { kind: "overflow", node: laid.element, amount };
    }
  }
}

/**
 * Returns the bounds past which a text can never be seen.
 * @param {Laid} laid
 * @returns {Box}
 */
function boundsOf({ cutter, layer, clip }) {
  const { clientWidth } = scrollRoot();
  const bounds = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
  if (cutter && !cutter.element.getAnimations({ subtree: true }).length) {
    const { left, right, top, bottom } = cutter.element.matches("html, body") ? cutter.clip : cutter.box;
    Object.assign(bounds, /hidden|clip/.test(cutter.style.overflowX) && { left, right });
    Object.assign(bounds, /hidden|clip/.test(cutter.style.overflowY) && { top, bottom });
  }
  // No scrolling reaches the sides of what is fixed, or before the page's start. A drawer is mostly outside.
  const fixed = layer?.style.position === "fixed" ? layer.box : undefined;
  if (
    fixed &&
    clip.right >= fixed.right - 1 &&
    Math.min(fixed.right, clientWidth) - Math.max(fixed.left, 0) > 0.6 * clientWidth
  ) {
    return common(bounds, { ...bounds, left: 0, right: clientWidth });
  }
  const starts =
    !layer && clip.left === -Infinity && getComputedStyle(scrollRoot()).direction === "ltr" && !document.body?.dir;
  return starts ? { ...bounds, left: -scrollX } : bounds;
}

/**
 * Reports whether a text that cannot be seen at all was meant to be: it has been pushed out of the side of the page.
 * @param {Laid} laid
 * @param {Box} line
 */
function isPushedOut({ cutter, layer }, line) {
  const { clientWidth } = scrollRoot();
  const whole = (/** @type {Box} */ box) =>
    box.right - box.left > 0.9 * clientWidth && box.bottom - box.top > 0.8 * (document.body?.offsetHeight ?? 0);
  const inFlow = layer
    ? layer.style.position === "fixed" && layer.box.left < clientWidth / 2
    : !!cutter && whole(cutter.box);
  return inFlow && line.left >= clientWidth - 2;
}

/**
 * Yields the texts of which a part is hidden, or is outside the box that is drawn around them.
 * @param {Words[]} texts
 * @returns {Generator<Fault>}
 */
function* misfits(texts) {
  for (const { in: laid, lines } of texts) {
    const beyond = (/** @type {Box} */ box) =>
      lines.reduce((most, line) => Math.max(most, excess(inked(line), box)), 0);
    const meets = (/** @type {Box} */ box) => lines.some((line) => hasArea(common(inked(line), box), 2));
    // Spaces that are kept may hang past the end of a line.
    const slack = laid.style.whiteSpace === "pre-wrap" ? Number.parseFloat(laid.style.fontSize) : 2;
    const [{ frame, clip, layer }, { clientWidth }] = [laid, scrollRoot()];
    const suspect =
      beyond(clip) > slack || lines.some((line) => line.left < -slack || (layer && line.right > clientWidth));
    const bounds = suspect ? boundsOf(laid) : undefined;
    if (bounds && beyond(bounds) > slack) {
      if (meets(common(bounds, clip)) || lines.some((line) => isPushedOut(laid, line))) {
        yield { kind: "cut", node: laid.element, amount: beyond(bounds) };
      }
    } else if (frame && beyond(frame.box) > slack && meets(common(frame.box, clip))) {
      yield { kind: "spill", node: laid.element, amount: beyond(frame.box) };
    }
  }
}

/** @type {(outer: Laid, inner: Laid | undefined) => boolean} */
const holds = (outer, inner) => !!inner && (inner === outer || holds(outer, inner.parent));

/**
 * Reports whether one lies on something of its own that may cover the other, as a menu or a bar does.
 * @param {Laid} one
 * @param {Laid} other
 * @param {boolean} later Whether it comes after the other, and so is painted over it even in the flow.
 */
function mayCover(one, other, later) {
  let backed = false;
  for (let at = /** @type {Laid | undefined} */ (one); at && !holds(at, other); at = at.parent) {
    backed ||= at.painted || /fixed|sticky/.test(at.style.position);
    const opaque = later && colourOf(at.style.backgroundColor)[3] === 1 && at.style.display !== "inline";
    if ((backed && at.layer === at) || opaque || at.style.backfaceVisibility === "hidden") {
      return true;
    }
  }
  return false;
}

/**
 * @param {Words[]} texts
 * @returns {Generator<Fault>}
 */
function* overlaps(texts) {
  /** @type {Grid<{box: Box, text: Words}>} */
  const grid = new Grid();
  for (const text of texts) {
    const turned = text.lines.some((line) => line.bottom - line.top > 2 * Number.parseFloat(text.in.style.fontSize));
    for (const line of turned || text.in.opacity < 0.3 ? [] : text.lines) {
      const box = common(inked(line), text.in.clip);
      const hit = grid.find(
        grown(box, -2),
        ({ text: other }) =>
          other.node.data !== text.node.data &&
          !mayCover(text.in, other.in, true) &&
          !mayCover(other.in, text.in, false),
      );
      if (hit) {
        const { left, right } = common(box, hit.box);
        yield { kind: "overlap", node: text.in.element, other: hit.text.in.element, amount: right - left };
      }
      hasArea(box) && grid.add({ box, text });
    }
  }
}

/** @type {(element: Element, test: (style: CSSStyleDeclaration) => boolean) => boolean} */
const hasPseudo = (element, test) =>
  ["::before", "::after"].some((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    return style.content !== "none" && style.position === "absolute" && test(style);
  });

/**
 * Reports whether a control is easy to hit, or need not be: it has a label, is in a sentence, or is the browser's own.
 * @param {Laid} laid
 */
function isExcused({ element, style }) {
  const inSentence = [element.previousSibling, element.nextSibling].some(
    (node) => node instanceof Text && /\p{L}/u.test(node.data),
  );
  return (
    (style.display === "inline" && inSentence) ||
    (element.matches("input, select") && style.appearance !== "none") ||
    labelsOf(element).length > 0 ||
    hasPseudo(element, () => true)
  );
}

/**
 * @param {Laid[]} elements
 * @returns {Generator<Fault>}
 */
function* smallTargets(elements) {
  /** @type {Grid<{box: Box, laid: Laid}>} */
  const grid = new Grid();
  const usable = (/** @type {Laid} */ laid) => !laid.off && laid.style.pointerEvents !== "none" && laid.box.right > 0;
  const targets = elements
    .filter((laid) => laid.element.matches(TAPPED) && usable(laid) && hasArea(common(laid.box, laid.clip), 2))
    .map((laid) => ({ laid, box: reachOf(laid) }));
  for (const target of targets) {
    grid.add(target);
  }
  for (const { laid, box } of targets) {
    const [width, height] = [box.right - box.left, box.bottom - box.top];
    if ((width * height >= TARGET ** 2 && Math.min(width, height) >= NARROW) || isExcused(laid)) {
      continue;
    }
    const [x, y] = [box.left + width / 2, box.top + height / 2];
    const near = (/** @type {{laid: Laid}} */ { laid: other }) =>
      other.layer === laid.layer && !holds(other, laid) && !holds(laid, other);
    if (
      Math.max(width, height) < TINY ||
      grid.find(grown({ left: x, right: x, top: y, bottom: y }, TARGET / 2 - 1), near)
    ) {
      yield { kind: "target", node: laid.element, amount: TARGET - Math.min(width, height), size: [width, height] };
    }
  }
}

/**
 * Returns all that takes a tap for a control. A link's own box leaves out a picture in it.
 * @param {Laid} laid
 * @returns {Box}
 */
function reachOf({ element, box, style }) {
  const inner = style.display === "inline" ? element.firstElementChild?.getBoundingClientRect() : undefined;
  return inner && inner.height > box.bottom - box.top ? inner : box;
}

/**
 * @param {Laid[]} elements
 * @param {Words[]} texts
 * @returns {Generator<Fault>}
 */
function* faintTexts(elements, texts) {
  /** @type {Grid<Laid> | undefined} */
  let paints;
  for (const { in: laid, lines } of texts) {
    const { ground, style, opacity } = laid;
    const [ink, line] = [
      colourOf(style.webkitTextFillColor),
      lines.find((line) => hasArea(common(line, laid.clip), 2)),
    ];
    if (
      !ground ||
      !line ||
      !ink[3] ||
      laid.off ||
      style.textShadow !== "none" ||
      style.webkitTextStrokeWidth !== "0px"
    ) {
      continue;
    }
    const ratio = contrast(laidOn(ink, ground, opacity), ground);
    if (ratio >= LEAST_CONTRAST) {
      continue;
    }
    paints ??= paintsOf(elements);
    if (!paints.find(inked(line), (other) => !holds(other, laid)) && !isDecorated(laid)) {
      yield { kind: "contrast", node: laid.element, amount: -ratio };
    }
  }
}

/** @param {Laid[]} elements */
function paintsOf(elements) {
  /** @type {Grid<Laid>} */
  const grid = new Grid();
  for (const laid of elements) {
    (laid.painted || laid.element.matches(PICTURE)) && grid.add(laid);
  }
  return grid;
}

/**
 * Reports whether something that is no element may be painted behind a text, or it may be fading in.
 * @param {Laid} laid
 */
function isDecorated(laid) {
  const paints = (/** @type {CSSStyleDeclaration} */ s) =>
    s.backgroundImage !== "none" || colourOf(s.backgroundColor)[3] > 0;
  for (let at = /** @type {Laid | undefined} */ (laid); at; at = at.parent) {
    const fades = at.style.opacity !== "1" && at.element.getAnimations().length > 0;
    if (fades || /inset/.test(at.style.boxShadow) || hasPseudo(at.element, paints)) {
      return true;
    } else if (colourOf(at.style.backgroundColor)[3] === 1) {
      break;
    }
  }
  return false;
}

/** Returns the worst faults of each kind. Those of elements that look alike count as one. */
export function faultsNow() {
  const { elements, texts } = layOut();
  const touch = scrollRoot().clientWidth <= MAX_TOUCH_WIDTH ? smallTargets(elements) : [];
  const blamed = new Set();
  return [overflows(elements, texts), misfits(texts), overlaps(texts), touch, faintTexts(elements, texts)].flatMap(
    (found) => {
      /** @type {Map<string, Fault & {like: number}>} */
      const kinds = new Map();
      for (const fault of [...found].sort((a, b) => b.amount - a.amount)) {
        const key = [
          fault.kind,
          fault.node.localName,
          fault.node.getAttribute("class"),
          fault.node.parentElement?.className,
        ].join();
        const first = kinds.get(key);
        if (!blamed.has(fault.node)) {
          first ? first.like++ : kinds.set(key, { ...fault, like: 0 });
          blamed.add(fault.node);
        }
      }
      return [...kinds.values()]
        .slice(0, MAX_OF_A_KIND)
        .map((fault) => ({ ...fault, words: tagWords(fault.node), otherWords: fault.other && tagWords(fault.other) }));
    },
  );
}

/**
 * Waits for a change of size to take effect. What a page puts right a moment later is no fault.
 * @param {number} width the screen's, which an emulated phone may not lay the page out at
 */
export async function layoutFaults(width) {
  await Promise.race([document.fonts.ready, delay(1000)]);
  await untilSteady(() => [scrollRoot().scrollWidth, scrollRoot().scrollHeight].join(), 30);
  const { clientWidth } = scrollRoot();
  if (clientWidth > width + 1) {
    return [{ kind: "viewport", node: document.documentElement, amount: clientWidth, words: "<html>" }];
  } else if (!faultsNow().length) {
    return [];
  }
  await delay(DEBOUNCE);
  const moving = document.getAnimations().filter((animation) => animation instanceof CSSTransition);
  await Promise.race([Promise.allSettled(moving.map((animation) => animation.finished)), delay(1000)]);
  return faultsNow();
}

/** @param {{x: number, y: number}} to */
export async function scrollBack({ x, y }) {
  await untilSteady(() => scrollRoot().scrollHeight, 10);
  scrollTo({ left: x, top: y, behavior: "instant" });
}
