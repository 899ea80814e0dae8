// Goes once through a document, and notes how each thing that shows lies among those around it.
import { colourOf, laidOn } from "./colour.js";
import { linesOf, scrollRoot } from "./dom.js";
import { common, hasArea } from "./grid.js";

/** @import {Colour} from "./colour.js" */
/** @import {Box} from "./grid.js" */

/**
 * @typedef {object} Laid An element.
 * @property {Element} element
 * @property {Laid | undefined} parent
 * @property {CSSStyleDeclaration} style
 * @property {Box} box
 * @property {Box} clip What can show of its content.
 * @property {Laid | undefined} cutter What hides the rest for good, unless that looks meant.
 * @property {Laid | undefined} frame The nearest that has a border or a colour of its own.
 * @property {Laid | undefined} layer The nearest that is placed over the flow.
 * @property {Laid | undefined} holder The nearest from which such a one is placed.
 * @property {Colour | undefined} ground What is behind its text, if that is one colour.
 * @property {number} opacity
 * @property {boolean} painted
 * @property {boolean} boxedIn Whether it cannot make the page wider.
 * @property {boolean} off Whether it is disabled, or mere decoration.
 *
 * @typedef {{node: Text, in: Laid, lines: Box[]}} Words A text.
 */

const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
export const PICTURE = "img, video, canvas, svg, iframe, object, embed";

/** @param {Element} element */
function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes({ flatten: true }) : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

/**
 * A class such as disabled:opacity-50 says only how it would look.
 * @param {Element} element
 */
function isOff(element) {
  return (
    element.matches(":disabled, [aria-disabled=true], [inert], [aria-hidden=true][tabindex='-1']") ||
    /(^| )([\w-]+-)?(disabled|placeholder)( |$)/i.test(element.getAttribute("class") ?? "")
  );
}

/** @returns {Colour | undefined} */
function canvas() {
  const schemes = `${getComputedStyle(document.documentElement).colorScheme} ${document.querySelector("meta[name=color-scheme]")?.getAttribute("content")}`;
  const dark = /dark/.test(schemes) && (!/light/.test(schemes) || matchMedia("(prefers-color-scheme: dark)").matches);
  return dark ? [18, 18, 18, 1] : [255, 255, 255, 1];
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Laid | undefined} parent
 * @returns {Laid}
 */
function lay(element, style, parent) {
  const { position, overflowX, overflowY, backgroundImage } = style;
  const [fixed, absolute] = [position === "fixed", position === "absolute"];
  const around = fixed ? undefined : absolute ? parent?.holder : parent; // which can clip it
  const [box, fill] = [element.getBoundingClientRect(), colourOf(style.backgroundColor)];
  const opacity = (parent?.opacity ?? 1) * Number(style.opacity);
  const beneath = parent ? parent.ground : canvas();
  const mixed = backgroundImage !== "none" || style.mixBlendMode !== "normal" || style.filter !== "none";
  const moved = style.transform !== "none" || style.translate !== "none";
  /** @type {Laid} */
  const laid = {
    element,
    parent,
    style,
    box,
    opacity,
    clip: around?.clip ?? EVERYWHERE,
    cutter: moved ? undefined : around?.cutter, // as in a carousel
    frame: fixed || absolute || moved ? undefined : parent?.frame,
    layer: parent?.layer,
    holder: parent?.holder,
    ground: mixed ? undefined : fill[3] * opacity === 1 ? fill : beneath && laidOn(fill, beneath, opacity),
    painted: fill[3] > 0 || backgroundImage !== "none",
    boxedIn: fixed || !!around?.boxedIn,
    off: !!parent?.off || isOff(element),
  };
  laid.layer = fixed || absolute || position === "sticky" ? laid : laid.layer;
  laid.holder = position !== "static" || moved || !parent ? laid : laid.holder;
  if (/^(inline|contents)$/.test(style.display)) {
    return laid;
  }
  const page = element === document.documentElement || element === document.body;
  if (!page && (laid.painted || style.borderRightWidth !== "0px" || style.borderBottomWidth !== "0px")) {
    laid.frame = laid;
  }
  if (overflowX !== "visible" || overflowY !== "visible") {
    confine(laid, page);
  }
  return laid;
}

/**
 * @param {Laid} laid
 * @param {boolean} page The page's own overflow hides nothing but what is beside the viewport.
 */
function confine(laid, page) {
  const { overflowX, overflowY, textOverflow, webkitLineClamp, maskImage } = laid.style;
  const [hidesX, hidesY] = [/hidden|clip/.test(overflowX), !page && /hidden|clip/.test(overflowY)];
  const box = page ? { left: -scrollX, right: scrollRoot().clientWidth - scrollX, top: 0, bottom: 0 } : laid.box;
  const [across, down] = [page ? hidesX : overflowX !== "visible", !page && overflowY !== "visible"];
  const meant = textOverflow !== "clip" || webkitLineClamp !== "none" || maskImage !== "none" || unfolds(laid);
  laid.clip = common(laid.clip, {
    ...EVERYWHERE,
    ...(across && { left: box.left, right: box.right }),
    ...(down && { top: box.top, bottom: box.bottom }),
  });
  laid.cutter = (hidesX || hidesY) && !meant ? laid : undefined;
  laid.frame = undefined;
  laid.boxedIn ||= across;
}

/**
 * Reports whether a box of limited height has a button beside it, as for "Show more".
 * @param {Laid} laid
 */
function unfolds({ element, style }) {
  const beside = [element.previousElementSibling, element.nextElementSibling];
  return style.maxHeight !== "none" && beside.some((other) => other?.matches("button, a, [role=button]"));
}

/** Returns the elements that show, each after the one that holds it, and their texts. */
export function layOut() {
  const [elements, texts] = [/** @type {Laid[]} */ ([]), /** @type {Words[]} */ ([])];
  /** @type {(element: Element, parent?: Laid) => void} */
  const visit = (element, parent) => {
    const style = getComputedStyle(element);
    const drawn = style.display === "contents" || element.checkVisibility({ contentVisibilityAuto: true });
    if (!drawn || style.opacity === "0" || style.clip !== "auto" || /^inset\((50|100)%/.test(style.clipPath)) {
      return;
    }
    const laid = lay(element, style, parent);
    const visible = style.visibility === "visible";
    visible && elements.push(laid);
    if (element.matches(`${PICTURE}, select, textarea`) || !hasArea(laid.clip, 2)) {
      return;
    }
    for (const node of childrenOf(element)) {
      if (node instanceof Element) {
        visit(node, laid);
      } else if (visible && node instanceof Text && /[\p{L}\p{N}]/u.test(node.data) && !isFolded(element)) {
        texts.push({
          node,
          in: laid,
          lines: linesOf(node).filter((line) => hasArea(line, 2) && line.right + scrollX > -1000),
        });
      }
    }
  };
  visit(document.documentElement);
  return { elements, texts };
}

/** @param {Element} element */
function isFolded(element) {
  return element instanceof HTMLDetailsElement && !element.open;
}
