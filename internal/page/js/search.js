// Finds the parts of a document that a query can be about, so that only their
// accessibility is asked for. It may find too much: Go decides what matches.

import { isLarge, prepareDocument } from "./changes.js";
import { elementOf, isDrawn, parentOf } from "./dom.js";
import { decorated, generatedText } from "./generated.js";
import { dependants, framesIn, isSmall, matchingIn, outweighs, widened } from "./parts.js";
import { LOOSE, literally, squeeze } from "./text.js";
import { prepareParts } from "./tree.js";

/** A word that is in at most this many places is cheap to follow up. */
const RARE = 30;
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
   * @param {number} most
   */
  find(needle, most) {
    const found = new Set();
    const eitherForm = (/** @type {string} */ letter) =>
      `(?:${[...new Set([letter, letter.normalize("NFD")])].map(literally).join("|")})`;
    const letters = [...squeeze(needle)].map(eitherForm);
    let i = 0;
    for (const { index: at, 0: match } of this.text.matchAll(new RegExp(letters.join(`${LOOSE}*`), "giu"))) {
      if (found.size > most) {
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
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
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
            ["class", "id", "src", "data-icon", "data-testid", name === "use" ? "href" : "name"]
              .map((a) => element.getAttribute(a))
              .join(" "),
          ); // for its hint
        }
        content.add(element, element.firstChild && !(element instanceof SVGElement) ? "" : element.ariaLabel); // an icon
        for (const attribute of NAMING) {
          labels.add(element, element.getAttribute(attribute));
        }
      }
      element.shadowRoot && roots.push(element.shadowRoot) && visit(element.shadowRoot);
      visit(element);
    }
  };
  visit(document);
  return { content, labels, elements, roots };
}

/**
 * Returns the nodes that hold a text. Its words may come from several sources, or have
 * hidden content between them, so it adds those that hold the rarest.
 * @param {Words[]} sources
 * @param {string} text
 * @param {number} most
 */
function holders(sources, text, most) {
  const find = (/** @type {string} */ needle) => sources.flatMap((words) => words.find(needle, most));
  const whole = find(text);
  const words = text.split(/\s+/).filter(squeeze);
  const [rarest = []] = words.length > 1 ? words.map(find).sort((a, b) => a.length - b.length) : [];
  return whole.length && rarest.length > whole.length + RARE ? whole : [...new Set([...whole, ...rarest])];
}

/**
 * Returns the text that style sheets add to some elements.
 * @param {Element[]} elements
 */
function generated(elements) {
  const words = new Words();
  for (const element of elements) {
    words.add(element, generatedText(element));
  }
  return words;
}

/**
 * Returns what must be read for a snapshot to show a hit as it would in the whole page.
 * @param {Node} hit
 * @param {boolean} inArticle Its article is wanted, and is named by all its text.
 * @returns {Node[]}
 */
function partsAround(hit, inArticle) {
  const element = elementOf(hit);
  const part = widened(
    element.closest(`${ROW}, li, [role=listitem]`) ??
      (inArticle ? element.closest("article, [role=article]") : null) ??
      element.closest(NAMED_BY_CONTENT) ??
      hit,
  );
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
 * Returns the parts of the document that may hold one of the texts or, with no text, an element of the role.
 * It returns null if the whole is the cheaper to read.
 * @param {Search} search
 * @param {Node[]} scopes
 */
function findParts({ texts, role }, scopes) {
  const inScopes = scopes.flatMap((scope) => [
    scope,
    ...(elementOf(scope).role?.match(/^(none|presentation)$/) ? scope.childNodes : []),
  ]);
  if (scopes.length && !outweighs(inScopes, document.getElementsByTagName("*").length)) {
    return inScopes;
  }
  if (texts.length ? !texts.every(squeeze) : role && !Object.hasOwn(IMPLICIT, role)) {
    return null;
  }
  const { content, labels, elements, roots } = scan();
  if (outweighs([], elements.length)) {
    return null;
  }
  const most = elements.length / 10;
  const sources = [content, labels, generated(texts.length ? (decorated(roots, texts) ?? elements) : [])];
  const unseen = texts.length ? NAMED_BY_BROWSER : role ? `${IMPLICIT[role]}, [role~=${role} i]` : ":not(*)";
  const hits = texts.flatMap((text) => holders(sources, text, most)).concat(matchingIn(roots, unseen));
  if (hits.length > most) {
    return null;
  }
  const drawn = [...hits, ...dependants(hits, roots)].filter(isDrawn);
  const parts = [...drawn.flatMap((hit) => partsAround(hit, role === "article")), ...framesIn(roots)].filter(isDrawn);
  if (hits.some((hit) => document.head?.contains(hit))) {
    parts.push(document.head); // for the title, which is the name of the tree's root
  }
  return outweighs(parts, elements.length) ? null : parts;
}

/**
 * @typedef {object} Search With no text, role or scope, only the frames are looked for.
 * @property {string[]} texts
 * @property {string} role
 * @property {boolean} frugal It gives up sooner than read all of a large document.
 */

/**
 * Prepares as much of the document as a search needs.
 * @param {import("./changes.js").Heard} heard
 * @param {Search} search
 * @param {Node[]} scopes Nothing outside these is wanted, if there are any.
 */
export function prepareSearch(heard, search, ...scopes) {
  const parts = findParts(search, scopes);
  if (parts) {
    return prepareParts(parts, scopes);
  }
  return search.frugal && isLarge() ? { ...prepareParts([], []), tooMuch: true } : prepareDocument(heard, ...scopes);
}
