// What a field is for, by all that a person would read around it, so that the journal can leave out what is private.
import { isDrawn, lineage, nameOf, referred, tidy } from "./dom.js";
import { matchingIn } from "./parts.js";
import { isDotted, isSecret } from "./secrets.js";
import { allRoots } from "./watcher.js";

/** Words that are farther from a field than this are about something else. */
const MAX_WORDS = 100;
/** A box of a split code or number is no wider than this. */
const BOX_PIXELS = 90;

/** @param {Element} element */
function groupNameOf(element) {
  const group = element.closest("fieldset, [role=group]");
  const [title] = group ? [...referred(group, "aria-labelledby"), group.querySelector(":scope > legend")] : [];
  return tidy(group?.ariaLabel ?? title?.textContent).slice(0, MAX_WORDS);
}

/** @param {HTMLInputElement} field */
function wordsBefore(field) {
  const before = lineage(field)
    .slice(0, 3)
    .flatMap((outer) => [outer.previousSibling, outer.previousElementSibling]);
  const labelled = field.labels?.length || field.ariaLabel || field.hasAttribute("aria-labelledby");
  return labelled ? "" : (before.map((node) => tidy(node?.textContent?.slice(-MAX_WORDS))).find(Boolean) ?? "");
}

/**
 * Reports whether a field is one of a row of small boxes that take one code or number together.
 * @param {HTMLInputElement} field
 */
function isBox(field) {
  if (field.maxLength === 1) {
    return true;
  }
  const outer = lineage(field)
    .slice(1, 4)
    .find((e) => e.getElementsByTagName("input")[1]);
  const inputs = outer?.getElementsByTagName("input");
  const isSmall = (/** @type {HTMLInputElement} */ box) => box.type === field.type && box.offsetWidth <= BOX_PIXELS;
  return Boolean(inputs?.[3] && !inputs[8] && !outer?.matches("table, tbody, tr") && [...inputs].every(isSmall));
}

/**
 * Returns the words in and around an element's markup that say what it is for.
 * @param {Element} element
 */
export function hintsOf(element) {
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) {
    return element.textContent?.trim().length === 1 ? groupNameOf(element) : ""; // as a key of a PIN's pad is
  }
  const field = /** @type {HTMLInputElement} */ (element);
  const hints = ["autocomplete", "name", "id", "placeholder"].map((name) => field.getAttribute(name) ?? "");
  const short = field.inputMode === "numeric" || (field.maxLength > 0 && field.maxLength <= 8);
  return [...hints, wordsBefore(field), short ? groupNameOf(field) : "", isBox(field) ? "digit" : ""].join(" ");
}

/**
 * Returns the texts that a picture could show in fields, in this document and the frames that it can reach.
 * @returns {{called: string, value: string, secret: boolean}[]}
 */
export function shownEntries() {
  /** @type {(roots: ParentNode[]) => Element[]} */
  const fieldsIn = (roots) =>
    matchingIn(roots, "input, iframe").flatMap((e) => {
      const inner = /** @type {HTMLIFrameElement} */ (e).contentDocument;
      return inner ? fieldsIn([inner]) : e;
    });
  return /** @type {HTMLInputElement[]} */ (fieldsIn(allRoots()))
    .filter((field) => field.value && /^(text|tel|number)$/.test(field.type) && isDrawn(field) && !isDotted(field))
    .map((field) => ({
      called: `${nameOf(field)} ${field.autocomplete} ${hintsOf(field)}`,
      value: field.value.slice(0, MAX_WORDS),
      secret: isSecret(field),
    }));
}
