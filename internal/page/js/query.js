// Finds the parts of a large document that a query can be about, so that only their
// accessibility is asked for. It may find too much: Go decides what matches.
import { allIn, elementOf, isDrawn, labelsOf, numberGaps, parentOf, tidy } from "./dom.js";
import { faceOf } from "./editors.js";
import { isConcealed, isSeen } from "./sight.js";
import { prepareParts, sizeOf } from "./tree.js";

/** Past this many elements, the whole tree is the cheaper to read. */
const MAX_ELEMENTS = 3000;
const MAX_HITS = 300;
/** A word that is in at most this many places is cheap to follow up. */
const RARE = 30;
/** Up to this many elements, it is cheap to ask each what its style sheets add. */
const STYLED = 5000;
/** What has at most this many elements is read whole: a card, a toolbar, a paragraph. */
const SMALL = 40;
/** How many nodes after a hit are read for the controls that `find` shows with it. */
const FOLLOWING = 6;

const ROW = "tr, [role=row]";
const NAMED_BY_CONTENT = `${ROW}, li, [role=listitem], a[href], button, label, summary, select, h1, h2, h3, h4, h5, h6,
  [role=button], [role=link], [role=option], [role=heading], [contenteditable]`;
const NAMED_BY_BROWSER = `input:is([type=submit], [type=reset]):not([value]), input:is([type=file], [type=image]),
  details:not(:has(> summary)), audio, video`;
const NAMING = ["aria-label", "aria-description", "aria-valuetext", "aria-valuenow", "aria-placeholder"].concat([
  "title",
  "placeholder",
  "label",
]);

/** @type {Record<string, string>} The elements that can have a role without saying so. */
const IMPLICIT = {
  alert: "output",
  alertdialog: "dialog",
  button: "button, input, summary",
  checkbox: "input[type=checkbox]",
  combobox: "select, input[list]",
  dialog: "dialog",
  heading: "h1, h2, h3, h4, h5, h6",
  link: "a[href], area",
  radio: "input[type=radio]",
  searchbox: "input[type=search]",
  slider: "input[type=range]",
  spinbutton: "input[type=number]",
  status: "output",
  switch: "input[type=checkbox]",
  textbox: "input:not([type=checkbox], [type=radio]), textarea, [contenteditable]",
};

/** What may differ between a document's text and a snapshot's. */
const LOOSE = "[\\s|^~\\u00ad]";

/** @param {string} text */
function squeeze(text) {
  return text.replace(new RegExp(LOOSE, "g"), "");
}

/** A document's words as one string, which knows the node of each. */
class Words {
  text = "";
  /** @type {Node[]} */
  nodes = [];
  /** @type {number[]} */
  ends = [];

  /**
   * @param {Node} node
   * @param {string | null | undefined} text
   */
  add(node, text) {
    if (text) {
      this.text += text;
      this.nodes.push(node);
      this.ends.push(this.text.length);
    }
  }

  /**
   * Returns the nodes that have a part in a needle, until there are too many.
   * @param {string} needle
   */
  find(needle) {
    const found = new Set();
    const letters = [...squeeze(needle)].map((letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`);
    let i = 0;
    for (const { index: at, 0: match } of this.text.matchAll(new RegExp(letters.join(`${LOOSE}*`), "giu"))) {
      if (found.size > MAX_HITS) {
        break;
      }
      while ((this.ends[i] ?? Infinity) <= at) {
        i++;
      }
      for (let j = i; j === i || (this.ends[j - 1] ?? Infinity) < at + match.length; j++) {
        found.add(this.nodes[j]);
      }
    }
    return /** @type {Node[]} */ ([...found]);
  }
}

/** Reads the document once. */
function scan() {
  const [content, labels] = [new Words(), new Words()];
  /** @type {Element[]} */
  const elements = [];
  /** @param {Node} parent */
  const visit = (parent) => {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === Node.TEXT_NODE) {
        content.add(node, node.nodeValue);
      }
      const element = /** @type {HTMLInputElement} */ (node);
      const name = element.localName;
      if (!name || name === "script" || name === "style") {
        continue;
      }
      elements.push(element);
      if (name === "input" || name === "textarea") {
        labels.add(element, element.value);
      }
      if (element.hasAttributes()) {
        content.add(element, element.getAttribute("alt"));
        if (!element.firstChild || name === "svg" || (name === "button" && !element.textContent?.trim())) {
          labels.add(
            element,
            ["class", "id", "src", "data-icon", "data-testid"].map((a) => element.getAttribute(a)).join(" "),
          ); // for its hint
        }
        content.add(element, element.firstChild && !(element instanceof SVGElement) ? "" : element.ariaLabel); // an icon
        for (const attribute of NAMING) {
          labels.add(element, element.getAttribute(attribute));
        }
      }
      element.shadowRoot && visit(element.shadowRoot);
      visit(element);
    }
  };
  visit(document);
  return { content, labels, elements };
}

/**
 * Returns the nodes that hold a text. Its words may come from several sources, or have
 * hidden content between them, so it adds those that hold the rarest.
 * @param {Words[]} sources
 * @param {string} text
 */
function holders(sources, text) {
  const find = (/** @type {string} */ needle) => sources.flatMap((words) => words.find(needle));
  const whole = find(text);
  const words = text.split(/\s+/).filter(squeeze);
  const [rarest = []] = words.length > 1 ? words.map(find).sort((a, b) => a.length - b.length) : [];
  return whole.length && rarest.length > whole.length + RARE ? whole : [...new Set([...whole, ...rarest])];
}

/**
 * Returns the text that style sheets add to the document.
 * @param {Element[]} elements
 */
function generated(elements) {
  const words = new Words();
  for (const element of elements) {
    for (const pseudo of ["::before", "::after"]) {
      const { content } = getComputedStyle(element, pseudo);
      content !== "none" && words.add(element, content.replaceAll('"', ""));
    }
  }
  return words;
}

/**
 * Returns the elements that take their name or description from one of the hits.
 * @param {Node[]} hits
 * @param {Element[]} elements
 */
function namedBy(hits, elements) {
  const around = new Set();
  for (const hit of hits) {
    for (let e = /** @type {Element | null} */ (elementOf(hit)); e && !around.has(e); e = parentOf(e)) {
      around.add(e);
    }
  }
  const named = elements.filter(
    (e) =>
      e.hasAttributes() &&
      [...(e.ariaLabelledByElements ?? []), ...(e.ariaDescribedByElements ?? [])].some((source) => around.has(source)),
  );
  for (const e of around) {
    named.push(e.control ?? (e.matches("legend, caption, figcaption, title") ? e.parentElement : null));
  }
  return named.filter(Boolean);
}

/** @param {Node} node */
function isSmall(node) {
  return sizeOf(node, SMALL) <= SMALL;
}

/**
 * Returns what must be read for a snapshot to show a hit as it would in the whole page.
 * @param {Node} hit
 * @param {boolean} inArticle Its article is wanted, and is named by all its text.
 * @returns {Node[]}
 */
function partsAround(hit, inArticle) {
  const element = elementOf(hit);
  let part =
    element.closest(`${ROW}, li, [role=listitem]`) ??
    (inArticle ? element.closest("article, [role=article]") : null) ??
    element.closest(NAMED_BY_CONTENT) ??
    hit;
  for (let parent = parentOf(part); parent && isSmall(parent); parent = parentOf(part)) {
    part = parent;
  }
  const table = element.closest(ROW)?.closest("table, [role=table], [role=grid], [role=treegrid]");
  const parts = [part, table?.querySelector(ROW)];
  if (!(part instanceof Element && part.matches(ROW))) {
    const before = part.previousSibling;
    parts.push(before && isSmall(before) ? before : null, ...following(part));
  }
  return parts.filter((node) => !!node);
}

/**
 * Returns the small things that come next.
 * @param {Node} start
 */
function following(start) {
  const nodes = [];
  for (let node = /** @type {Node | null} */ (start), left = FOLLOWING; node && left; ) {
    if (!node.nextSibling) {
      node = parentOf(node);
      continue;
    }
    for (node = node.nextSibling; !isSmall(node) && node.firstChild; ) {
      node = node.firstChild;
    }
    if (node instanceof Element || node instanceof Text) {
      nodes.push(node);
      left -= node instanceof Element || node.data.trim() ? 1 : 0;
    }
  }
  return nodes;
}

/**
 * Prepares and returns the parts of the document that may hold one of the texts or, with
 * no text, an element of the role. It returns null if the whole must be read.
 * @param {string[]} texts
 * @param {string} role
 * @param {boolean} thorough Before it finds nothing, it also looks where that is slow.
 * @param {Node[]} scopes Nothing outside these is wanted, if there are any.
 */
export function findParts(texts, role, thorough, ...scopes) {
  if (scopes.length && scopes.reduce((sum, scope) => sum + sizeOf(scope, MAX_ELEMENTS), 0) <= MAX_ELEMENTS) {
    const parts = [
      ...new Set(
        scopes.flatMap((scope) => [
          scope,
          ...(elementOf(scope).role?.match(/^(none|presentation)$/) ? scope.childNodes : []),
        ]),
      ),
    ];
    prepareParts(parts, scopes);
    return parts;
  }
  if (texts.length ? !texts.every(squeeze) : !Object.hasOwn(IMPLICIT, role)) {
    return null;
  }
  const { content, labels, elements } = scan();
  const search = (/** @type {Words[]} */ ...sources) => texts.flatMap((text) => holders(sources, text));
  let hits = elements.length > STYLED ? search(content, labels) : [];
  if (texts.length && (elements.length <= STYLED || (thorough && !hits.some(isDrawn)))) {
    hits = search(content, labels, generated(elements));
  }
  const unseen = texts.length ? NAMED_BY_BROWSER : `${IMPLICIT[role]}, [role~=${role} i]`;
  hits = hits.concat(elements.filter((e) => e.matches(unseen)));
  if (hits.length > MAX_HITS) {
    return null;
  }
  const frames = elements.filter((e) => e.localName === "iframe" || e.localName === "frame");
  // An editor's text is its input's value, and a hidden input is seen as its label.
  const editors = elements.filter(
    (e) => (e.localName === "textarea" || e.role === "textbox") && hits.some((hit) => faceOf(e)?.contains(hit)),
  );
  const labelled = hits.flatMap((hit) => (isDrawn(hit) ? [] : labelsOf(hit)));
  const drawn = hits.concat(hits.length ? namedBy(hits, elements) : [], editors, labelled).filter(isDrawn);
  const parts = [...new Set([...drawn.flatMap((hit) => partsAround(hit, role === "article")), ...frames])].filter(
    isDrawn,
  );
  if (hits.some((hit) => document.head?.contains(hit))) {
    parts.push(document.head); // for the title, which is the name of the tree's root
  }
  if (parts.reduce((sum, part) => sum + sizeOf(part, MAX_ELEMENTS), 0) > MAX_ELEMENTS) {
    return null;
  }
  prepareParts(parts, scopes);
  return parts;
}

/** So many children are all read, since the one beside a text may go on with its number. */
const FEW_CHILDREN = 20;

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
const drawsNoText = (element, style) =>
  style.contentVisibility === "hidden" ||
  style.opacity === "0" ||
  element.matches("textarea, select:not([multiple], [size]), noscript, canvas, video, audio, iframe");

/**
 * Matches a text where it is no part of a longer number. A space that groups digits is given as \x01.
 * @param {string} text
 */
function wholeIn(text) {
  const uncut = String.raw`(?!(?<=\d)[.,'’\x01]?\d|(?<=\d[.,'’\x01]|(?:^|[ (])-|−)\d)`;
  return new RegExp(uncut + text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "[ \x01]") + uncut);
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

/**
 * Returns what matches a selector in some scopes, or in the document if there are none.
 * @param {string} selector
 * @param {boolean} unseenToo
 * @param {Element[]} scopes
 */
export function matching(selector, unseenToo, ...scopes) {
  const own = scopes.filter((scope) => selector === "iframe, frame" && scope.matches?.(selector));
  const inside = (scopes.length ? scopes.map(elementOf) : [document]).flatMap((root) => allIn(root, selector));
  return [...new Set([...own, ...inside])].filter((element) => unseenToo || isSeen(element));
}

/** @param {string} selector */
export function isSelector(selector) {
  try {
    new DocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/** @param {Element} element */
export function glance(element) {
  return tidy(element.ariaLabel || (element.matches("textarea") ? "" : element.textContent) || element.id).slice(0, 60);
}
