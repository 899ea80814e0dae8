// Finds the text that style sheets add to elements, without asking for the style of each.
import { matchingIn } from "./parts.js";
import { literally, squeeze } from "./text.js";

/** @typedef {{selector: string, content: string}} Addition */

/** @type {WeakMap<CSSStyleSheet, {size: number, additions: Addition[]}>} */
const known = new WeakMap();

/**
 * @param {CSSStyleSheet | CSSRule} source
 * @returns {Addition[]}
 */
function additionsIn(source) {
  const { style, selectorText = "&", styleSheet, cssRules = [] } = /** @type {CSSStyleRule & CSSImportRule} */ (source);
  const inner = [...cssRules, ...(styleSheet ? [styleSheet] : [])].flatMap(additionsIn);
  const selector = selectorText.replace(/::?(before|after)\b/g, ":is(*)");
  return style?.content ? [{ selector, content: squeeze(style.content) }, ...inner] : inner;
}

/**
 * Returns what a sheet may add, or null if it is another site's, whose rules cannot be read.
 * @param {CSSStyleSheet} sheet
 */
function additionsOf(sheet) {
  try {
    const size = sheet.cssRules.length;
    known.get(sheet)?.size === size || known.set(sheet, { size, additions: additionsIn(sheet) });
    return known.get(sheet)?.additions ?? null;
  } catch {
    return null;
  }
}

/** A selector with one of these means nothing outside its sheet. */
const BOUND = /&|::|:host|:scope/;

/**
 * Returns the selectors of the rules whose content fits a pattern, and null for each sheet that does not tell.
 * @param {(Document | ShadowRoot)[]} roots
 * @param {RegExp} telling
 */
function selectorsAdding(roots, telling) {
  const sheets = new Set(roots.flatMap((root) => [...root.styleSheets, ...root.adoptedStyleSheets]));
  return [...sheets]
    .flatMap((sheet) => additionsOf(sheet) ?? [null])
    .filter((addition) => !addition || telling.test(addition.content))
    .map((addition) => (addition && !BOUND.test(addition.selector) ? addition.selector : null));
}

/**
 * Returns the elements to which a style sheet may add one of some texts' words, or null if the sheets do not tell.
 * @param {(Document | ShadowRoot)[]} roots
 * @param {string[]} texts
 */
export function decorated(roots, texts) {
  const words = texts.flatMap((text) => text.split(/\s+/).map(squeeze).filter(Boolean)).map(literally);
  const selectors = selectorsAdding(roots, new RegExp([...words, "attr\\(|var\\(|counter"].join("|"), "iu"));
  return selectors.includes(null) ? null : matchingIn(roots, selectors.join() || ":not(*)");
}

/**
 * Returns the elements to which a style sheet is known to add words.
 * @param {(Document | ShadowRoot)[]} roots
 */
export function worded(roots) {
  const selectors = selectorsAdding(roots, /"[^"]*[\p{L}\p{N}]|attr\(/u).filter(Boolean);
  return selectors.length ? matchingIn(roots, selectors.join()) : [];
}

/** @param {Element} element */
export function generatedText(element) {
  const contents = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo).content);
  return contents
    .filter((content) => content !== "none")
    .join(" ")
    .replaceAll('"', "");
}
