// Editors keep their text themselves, and draw only some of it. All take a paste and answer a copy.
import { nextFrame } from "./clock.js";
import { focused, lineage, rootOf, shownText, textsIn } from "./dom.js";
import { clipboardEvent } from "./events.js";
import { isSecret } from "./secrets.js";

/** A box with a side under this many pixels is not there to be read. */
const SLIVER = 5;

/**
 * Returns what a person sees of an editor that takes its keys through an unseen element, or null.
 * @param {Element} element
 */
export function faceOf(element) {
  const slim = (/** @type {Element} */ e) => Math.min(e.clientWidth, e.clientHeight) < SLIVER;
  if (element instanceof HTMLTextAreaElement) {
    const [style, parent] = [getComputedStyle(element), element.parentElement];
    const clipped = parent && slim(parent) && getComputedStyle(parent).overflow === "hidden";
    if (
      !(clipped || slim(element) || style.opacity === "0" || Number(style.zIndex) < 0) ||
      !element.checkVisibility()
    ) {
      return null;
    }
  } else if (!("editContext" in element && element.editContext) || element.textContent?.trim()) {
    return null;
  }
  const face = lineage(element).find((outer, i) => i > 0 && !slim(outer));
  return face && face !== document.body && face !== document.documentElement ? face : null;
}

/**
 * Reports whether an editor's input is a terminal's, which sends each key away and cannot take one back.
 * @param {Element} input
 */
export function isTerminal(input) {
  return input.ariaMultiLine === "false" || /terminal/i.test(input.ariaLabel ?? "");
}

/**
 * Returns the lines that an editor draws, top first. They are wide, which its line numbers are not.
 * @param {Element} face
 */
export function drawnLines(face) {
  const wide = (/** @type {Element} */ e) => e.clientWidth > face.clientWidth / 2;
  const blocks = [...new Set(textsIn(face).flatMap((text) => lineage(text).find(wide) ?? []))];
  const isLine = (/** @type {Element} */ block) => block !== face && ![...block.children].some(wide);
  return blocks
    .filter((block) => isLine(block) && !block.closest("textarea, [role=listbox], [role=dialog], [role=tooltip]"))
    .map((element) => ({ element, box: element.getBoundingClientRect() }))
    .sort((a, b) => a.box.top - b.box.top);
}

/**
 * Returns the text that an editor draws, whether it may have more, and whether it has only a picture.
 * @param {Element} face
 */
export function drawnText(face) {
  const lines = drawnLines(face);
  const height = Math.min(...lines.map(({ box }) => box.height));
  const text = lines.map(({ element, box }, i) => {
    const blanks = Math.round((box.top - (lines[i - 1]?.box.bottom ?? box.top)) / height);
    return "\n".repeat(blanks > 0 ? Math.min(blanks, 100) : 0) + element.textContent;
  });
  // One that draws only what is in view leaves room for the rest, or fills its face.
  const [first, last] = [lines[0], lines.at(-1)];
  const { top, bottom } = face.getBoundingClientRect();
  const partial = !!first && !!last && (first.box.top < top - 1 || last.box.bottom > bottom + 1);
  const whole = plainSpaces(text.join("\n"));
  return { text: whole, partial, pictured: !whole && !!face.querySelector("canvas") };
}

/**
 * Reports whether an editable element has a blank in place of the lines that are out of view.
 * @param {Element} host
 */
export function hasGap(host) {
  return [...host.querySelectorAll(":scope > :empty:not(img, br, hr, iframe, video, canvas)")].some(
    (child) => child.clientHeight > 100,
  );
}

/**
 * Returns an element's text. The browser would count an empty line twice where each line is a block of its own.
 * @param {Element} host
 */
export function editableText(host) {
  const lined = host.firstChild && [...host.childNodes].every((child) => child instanceof HTMLDivElement);
  const lines = lined ? [...host.children].map((line) => shownText(line).replace(/\n$/, "")) : [shownText(host)];
  return plainSpaces(lines.join("\n")).trimEnd();
}

/** @param {string} text */
export function plainSpaces(text) {
  return text
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/[\u200b\ufeff]/g, "");
}

/**
 * Returns what is selected in an editor, as a copy would have it.
 * @param {Node} node
 * @returns {Promise<{value: string, rich: boolean}>} rich text has paragraphs, not lines
 */
export async function copyOut(node) {
  await nextFrame(); // it learns of a selection by an event
  const editor = /** @type {HTMLElement} */ (focused(rootOf(node)));
  const copied = clipboardEvent(editor, "copy", {});
  const rich = editor.isContentEditable && (!copied || copied.types.includes("text/html"));
  const own = editor instanceof HTMLTextAreaElement ? editor.value : shownText(editor); // where some put what is to be copied
  const value = copied?.getData("text/plain") ?? own;
  return { value: rich ? plainSpaces(value) : value.replace(/\r\n?/g, "\n"), rich };
}

/**
 * Copies or cuts what is selected, as the browser would, and returns that.
 * @param {Node} node
 * @param {"copy" | "cut"} edit
 */
export function copySelection(node, edit) {
  const from = focused(rootOf(node)) ?? document.body;
  if (isSecret(from)) {
    return {};
  }
  const given = clipboardEvent(from, edit, {});
  if (given) {
    return Object.fromEntries(given.types.map((type) => [type, given.getData(type)]));
  }
  const [selection, holder] = [getSelection(), document.createElement("div")];
  if (selection?.rangeCount && !from.matches("input, textarea")) {
    holder.append(selection.getRangeAt(0).cloneContents());
  }
  const text = String(selection);
  edit === "cut" && text && document.execCommand("delete");
  return { "text/plain": text, "text/html": holder.childElementCount ? holder.innerHTML : "" };
}

/** @param {Node} node */
export function blurIfScriptless(node) {
  matchMedia("(scripting: none)").matches && focused(rootOf(node))?.blur();
}

/**
 * Pastes into what has the focus, and reports whether the page took that upon itself.
 * @param {Node} node
 * @param {Record<string, string>} content by media type
 * @returns {{taken: boolean, text: string}} text is left to insert if it did not
 */
export function pasteIn(node, content) {
  const { "text/plain": text, "text/html": html = "" } = content;
  const into = focused(rootOf(node)) ?? document.body;
  const plain = text || (new DOMParser().parseFromString(html, "text/html").body.textContent ?? "");
  const taken = !!clipboardEvent(into, "paste", { ...content, "text/plain": plain });
  if (!taken && into instanceof HTMLTextAreaElement && faceOf(into)) {
    // It may have read the paste and let it go on. Typed text it would take a second time.
    into.setRangeText(plain, into.selectionStart, into.selectionEnd, "end");
    into.dispatchEvent(
      new InputEvent("input", { inputType: "insertFromPaste", data: plain, bubbles: true, composed: true }),
    );
    return { taken: true, text: plain };
  }
  if (taken || !html || !into.isContentEditable) {
    return { taken, text: plain };
  }
  // As in a real paste, no script comes along.
  const holder = /** @type {Element & {setHTML(html: string): void}} */ (
    /** @type {Element} */ (document.createElement("div"))
  );
  holder.setHTML(html);
  return { taken: document.execCommand("insertHTML", false, holder.innerHTML), text: plain };
}

/** What is said of an editor or a terminal whose text is only on a canvas. */
export const DRAWN_AS_PICTURE = "drawn as a picture; take a screenshot";
