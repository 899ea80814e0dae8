// Tells whether a document holds a text, without its accessibility tree.
import { isDrawn, numberGaps, tidy, UNSEEN } from "./dom.js";
import { isClear, isConcealed } from "./sight.js";

/** What may differ between a document's text and a snapshot's. */
export const LOOSE = `[\\s|^~${UNSEEN}]`;

/** @param {string} text */
export function squeeze(text) {
  return text.replace(new RegExp(LOOSE, "g"), "").normalize();
}

/**
 * Returns a pattern that matches just a text.
 * @param {string} text
 */
export function literally(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** So many children are all read, since the one beside a text may go on with its number. */
const FEW_CHILDREN = 20;

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
const drawsNoText = (element, style) =>
  style.contentVisibility === "hidden" ||
  isClear(style) ||
  element.matches("textarea, select:not([multiple], [size]), noscript, canvas, video, audio, iframe");

/**
 * Matches a text where it is no part of a longer number. A space that groups digits is given as \x01.
 * @param {string} text
 */
function wholeIn(text) {
  const uncut = String.raw`(?!(?<=\d)[.,'’\x01]?\d|(?<=\d[.,'’\x01]|(?:^|[ (])-|−)\d)`;
  return new RegExp(uncut + literally(text).replaceAll(" ", "[ \x01]") + uncut);
}

/**
 * Reports whether one of the texts is in the document, shown or not.
 * @param {string[]} texts
 * @param {boolean} seen
 */
export function holdsText(texts, seen) {
  const body = document.body ?? document.documentElement;
  const mayHold = (/** @type {Node} */ node) => {
    const there = squeeze(node.textContent ?? "");
    return texts.some((text) => there.includes(squeeze(text)));
  };
  /**
   * Two cells or two blocks are not one word. Styles are slow to ask for, so a quick reading keeps to the likely children.
   * @type {(node: Node, quick: boolean) => string}
   */
  const wordsOf = (node, quick) => {
    if (!(node instanceof Element) || node.matches("script, style")) {
      return node instanceof Text ? node.data : "";
    }
    const style = getComputedStyle(node);
    if (seen && (style.display === "none" || !isDrawn(node) || isConcealed(node, style) || drawsNoText(node, style))) {
      return "";
    }
    const closed = seen && node.matches("details:not([open])");
    const children = [...(closed ? node.querySelectorAll(":scope > summary") : node.childNodes)];
    const likely = quick && children.length > FEW_CHILDREN ? children.filter(mayHold) : [];
    const inner = likely.length
      ? likely.map((child) => wordsOf(child, true)).join("\0")
      : children.map((child) => wordsOf(child, quick && mayHold(child))).join("");
    const inline = /^(inline|contents)$/.test(style.display) && node.localName !== "br";
    const [before, after] = (inline ? numberGaps(node, style) : [true, true]).map((gap) => (gap ? " " : ""));
    return before + inner + after;
  };
  const says = (/** @type {string} */ words) => texts.some((text) => wholeIn(tidy(text)).test(words));
  return (
    mayHold(body) &&
    [true, false].some((quick) => says(tidy(wordsOf(body, quick).replace(/(?<=\d)[\xa0\u202f](?=\d{2})/g, "\x01"))))
  );
}
