// What inspect says of an element itself.
import { elementOf, tidy } from "./dom.js";

/**
 * Names an element as someone who has its source would.
 * @param {Element} element
 */
export function tagWords(element) {
  const id = element.getAttribute("id"); // a form's property may be a field of that name
  const mark = id ? `#${id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  const text = element.matches("textarea, html, body") ? "" : tidy(element.textContent?.slice(0, 400));
  const words = text || element.ariaLabel || element.getAttribute("alt") || "";
  return `<${element.localName}${mark.slice(0, 40)}>${words && ` ${JSON.stringify(words.slice(0, 40))}`}`;
}

/** @param {Node} from */
export function outlineOf(from) {
  const node = elementOf(from);
  const { left, top, width, height } = node.getBoundingClientRect();
  return { node, words: tagWords(node), box: [left, top, width, height] };
}

/** @param {Node} node */
export function markupOf(node) {
  const element = elementOf(node);
  const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value.slice(0, 2000)]));
  return { tag: element.localName, attributes, text: tidy(element.textContent).slice(0, 2000) };
}

/**
 * Returns the file from which Vite has made a style element.
 * @param {Element} style
 */
export function devIdOf(style) {
  return style.getAttribute("data-vite-dev-id") ?? "";
}
