// Finds words for the controls that have no name.
import { CONTROL, elementOf, FIELD, isDrawn, lineage, rootOf, shownText, textsIn, tidy } from "./dom.js";
import { frameOf, isBordered } from "./popup.js";
import { isSeen } from "./sight.js";

const MAX_HINT = 40;
/** A framework numbers the IDs and names that it makes up. */
const MADE_UP = /[-_]\d+$|^[_:«]|\d.*\d|^(mantine|radix|react|headlessui|mui)-/;
export const THUMB = "[role=slider], input[type=range]";
/** How icon sets begin and end their classes. */
const ICON =
  /^(?:(?:ui|ag|el|mat)-)?(?:icons?|ico|fa|bi|mdi|octicon|glyphicon|lucide|feather|ti|ri|ph|pi|codicon)[-_]+(.+)|^(.+?)(?:[-_]+icon|Icon)$/;
/** Words that say how something looks or is built, and not what it is. */
const LOOKS =
  /^(btn|button|icons?|svg|img|link|ui|ui-.*|js|el|fa[srlb]?|fw|xs|sm|md|lg|xl|\dx|solid|regular|light|outlined?|small|large|primary|secondary|default|root|base|content|inner|wrapper|container|active|flex|inline|block|relative|absolute|rounded|border|shadow|hidden|group|transition|(cursor|text|bg|items|justify|rounded|border|shadow|[mp][xytblr]?|[wh]|gap)-.*)$/i;

/** @param {string} address */
function fileName(address) {
  const name = /^(?!data:|blob:).*?([^/#?]+?)(?:\.\w+)?(?:\?.*)?$/.exec(address)?.[1] ?? "";
  return name.replace(/[.-][0-9a-f]{8,}$/, "");
}

/** @param {CSSStyleDeclaration} style */
export function pictureOf(style) {
  return /url\("(.*?)"\)/.exec(`${style.backgroundImage} ${style.maskImage} ${style.content}`)?.[1] ?? "";
}

/** @param {Element} element */
function colourOf(element) {
  const [red, green, blue, alpha = 1] =
    getComputedStyle(element)
      .backgroundColor.match(/[\d.]+/g)
      ?.map(Number) ?? [];
  const hex = [red, green, blue].map((part) =>
    Math.round(part ?? 0)
      .toString(16)
      .padStart(2, "0"),
  );
  const written = /** @type {HTMLElement} */ (element).style.backgroundColor;
  return alpha ? (/^[a-z]+$/.test(written) ? written : `#${hex.join("")}`) : "";
}

/**
 * Guesses what an icon is for, from what its author called it.
 * @param {Element} element
 */
function iconHint(element) {
  const parts = [element, ...[...element.querySelectorAll("*")].slice(0, 6)];
  const meant = (/** @type {string} */ word) =>
    !!word && !LOOKS.test(word) && !/[:[/]|\d.*\d|^(css|sc|jsx|Mui)|-[A-Z]/.test(word);
  const each = (/** @type {(part: Element) => (string | null | undefined)[]} */ words) =>
    parts.flatMap(words).map(tidy);
  const { cursor } = getComputedStyle(element);
  const labels = parts.flatMap((part) => [
    part.getAttribute("title"),
    part.getAttribute("alt"),
    part.ariaLabel,
    part.matches("title") && part.textContent,
  ]);
  const classes = each((part) => [...part.classList]);
  return (
    labels.find((label) => label && tidy(label)) ||
    (/resize/.test(cursor) ? cursor : "") ||
    [
      ...each((part) => [
        part.getAttribute("data-icon"),
        part.matches("use") ? part.getAttribute("href")?.split("#")[1] : "",
      ]),
      ...[...classes, ...each((part) => [part.getAttribute("data-testid")])].map(
        (word) => ICON.exec(word)?.slice(1).join("") ?? "",
      ),
      ...each((part) => [fileName(part.getAttribute("src") ?? pictureOf(getComputedStyle(part)))]),
    ].find(meant) ||
    (parts.length === 1 && /** @type {HTMLElement} */ (element).style.backgroundColor ? colourOf(element) : "") ||
    [element.id, element.getAttribute("data-testid") ?? "", element.getAttribute("name") ?? ""]
      .filter((word) => !MADE_UP.test(word))
      .find(meant) ||
    [...element.classList].findLast(meant) ||
    classes.findLast(meant) ||
    (/grab|move/.test(cursor) ? cursor : "") ||
    (parts.length === 1 && !element.matches(CONTROL) ? colourOf(element) : "")
  );
}

/**
 * Returns the text of a label that shares a box with one field, and was never tied to it.
 * @param {Element} field
 */
function labelAround(field) {
  for (const outer of lineage(field).slice(1, 4)) {
    const fields = [...outer.querySelectorAll(`${FIELD}, [role=combobox]`)].filter(isDrawn);
    if (fields.some((other) => !other.contains(field) && !field.contains(other))) {
      break;
    }
    const labels = [...outer.querySelectorAll("label")].filter((label) => !label.control?.checkVisibility());
    if (labels[0] && labels.length === 1) {
      return tidy(shownText(labels[0]));
    }
  }
  return "";
}

/**
 * Returns the text that a reader would take for a field's label.
 * @param {Element} field
 */
function textBeside(field) {
  // A label may name what the browser does not let it label, such as a span that stands for a select.
  const naming = field.id && rootOf(field).querySelector(`label[for="${CSS.escape(field.id)}"]`);
  const label = naming ? tidy(shownText(naming)) : labelAround(field);
  if (label) {
    return label;
  }
  const frame = field.role === "combobox" && isBordered(frameOf(field)) ? frameOf(field) : field;
  const box = frame.getBoundingClientRect();
  const tick = field.matches("[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]");
  for (const outer of lineage(frame).slice(1, 6)) {
    if (outer.getElementsByTagName("*").length > 500) {
      break;
    }
    let [best, least] = ["", 200];
    // What is above a dividing line belongs to another section.
    const lines = [...outer.children]
      .map((child) => child.getBoundingClientRect())
      .filter((line) => line.height > 0 && line.height <= 2 && line.width >= box.width && line.bottom <= box.top);
    for (const text of textsIn(outer).filter(
      (text) =>
        !frame.contains(text) && !text.parentElement?.closest(`${FIELD}, button, [role=option], [role=combobox]`),
    )) {
      const range = new Range();
      range.selectNode(text);
      const { left, right, top, bottom } = range.getBoundingClientRect();
      const level = top < box.bottom && bottom > box.top;
      const [before, after] = [box.left - right, left - box.right];
      const over = right > box.left - 10 && left < box.right && bottom <= box.top + 2;
      const above = over && !lines.some((line) => line.top >= bottom) ? box.top - bottom + 60 : least;
      // A label is before its field, or after its checkbox, however wide its column is.
      const beside = before >= -2 ? Math.min(before, 50) + (tick ? 60 : 0) + before / 1e3 : after + (tick ? 0 : 120);
      const distance = level ? beside : above;
      if (distance < least && /[\p{L}\p{N}]/u.test(text.data) && isSeen(text)) {
        [best, least] = [tidy(text.data), distance];
      }
    }
    if (best) {
      return best;
    }
    if (lines.length) {
      break;
    }
  }
  return [field.getAttribute("name"), field.id].find((word) => word && !MADE_UP.test(word)) ?? "";
}

/**
 * Returns the heading of a field's column, if its row has other fields to tell it from.
 * @param {Element} field
 */
function columnOf(field) {
  const cell = field.closest("td");
  const [row, heads] = [cell?.closest("tr"), cell?.closest("table")?.rows[0]];
  const head = cell && heads?.cells.length === row?.cells.length ? heads?.cells[cell.cellIndex] : null;
  return head?.matches("th") && row?.querySelectorAll(FIELD)[1] ? tidy(shownText(head)) : "";
}

/**
 * Returns the thumbs that share a track with one, itself included.
 * @param {Element} thumb
 */
export function thumbsWith(thumb) {
  const track = lineage(thumb)
    .slice(1, 4)
    .find((outer) => outer.querySelectorAll(THUMB).length > 1);
  const thumbs = [...(track?.querySelectorAll(THUMB) ?? [])];
  const [first, last] = [thumbs[0], thumbs.at(-1)].map((e) => e?.getBoundingClientRect());
  const slim =
    !!first && !!last && !!track && Math.max(first.width, last.width) < track.getBoundingClientRect().width / 4;
  return slim && first.top === last.top && !track.querySelector("label") ? thumbs : [];
}

/**
 * Says what the accessibility tree does not of something that can be operated.
 * @param {Node} node
 */
export function explain(node) {
  const element = elementOf(node);
  const { left, top, width, height } = element.getBoundingClientRect();
  const [first, ...others] = [...element.children];
  const text = tidy(shownText(element)).replace(/\p{Co}/gu, "");
  const field =
    element.matches(`${FIELD}, [role=textbox], [role=combobox], [role=slider], [role=spinbutton], [role=checkbox],
    [role=radio], [role=switch], [role=listbox], [contenteditable]`) &&
    !element.matches(":is([type=button], [type=submit], [type=image]):not([role])");

  // An icon is kept from screen readers and is there for all that. A larger part is behind a modal.
  const unheard = lineage(element).findLast((outer) => outer.ariaHidden === "true" || outer.hasAttribute("inert"));
  const covering = unheard && rootOf(element).elementFromPoint(left + width / 2, top + height / 2);
  const icon =
    unheard &&
    !unheard.hasAttribute("inert") &&
    !unheard.textContent
      ?.replace(/\p{Co}/gu, "")
      .trim()
      .slice(2);
  const outOfReach =
    !!unheard &&
    (!icon || !!(covering && !element.contains(covering)) || element.matches(CONTROL.replace(", [onclick]", "")));
  return {
    hidden:
      outOfReach ||
      !!(/** @type {HTMLLabelElement} */ (element).control) ||
      !isDrawn(element) ||
      (!field && !text && !(width && height) && !first),
    hint: (field
      ? [...new Set([textBeside(element), columnOf(element)])].filter(Boolean).join(", ")
      : text || iconHint(element)
    ).slice(0, MAX_HINT),
    // It listens on behalf of its items.
    delegates:
      !!first &&
      element !== document.body &&
      others.length > (first.classList[0] ? 0 : 1) &&
      others.every((other) => other.localName === first.localName && other.classList[0] === first.classList[0]),
  };
}
