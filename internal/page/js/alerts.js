// Finds what a page has said in answer to an action.
import { allIn, FIELD, isDrawn, nameOf, shownText, tidy } from "./dom.js";
import { isSeen } from "./sight.js";

const ALERT = "[role=alert], [aria-live=assertive]";
/** What pages that use no ARIA call the same thing. */
const COMPLAINT = "[class*=error i], [id*=error i], [class*=invalid-feedback], .alert-danger, .is-danger";
/** Past this many elements, shadow roots take too long to look for. */
const SHADOWED = 4000;
const MAX_COMPLAINT = 300;

/** @type {Map<Element, string> | undefined} What the document said before the action; undefined if it came with it. */
let saidBefore;
/** @type {MutationRecord[]} */
let rewritten = [];
const rewriting = new MutationObserver((records) => rewritten.push(...records.slice(0, 100)));
/** @type {HTMLInputElement[]} */
let refused = [];
addEventListener("invalid", (event) => refused.push(/** @type {HTMLInputElement} */ (event.target)), true);

/** @param {boolean} complaints */
function saidNow(complaints) {
  const selector = complaints ? `${ALERT}, ${COMPLAINT}` : ALERT;
  const small = !document.getElementsByTagName("*")[SHADOWED];
  const found = small
    ? allIn(document, selector)
    : [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];
  const shown = found.slice(0, 200).filter((element) => {
    const { width, height } = element.getBoundingClientRect();
    const mere = !element.matches(ALERT);
    return (
      width > 2 &&
      height > 2 &&
      isSeen(element) &&
      !(
        mere &&
        (element.querySelector(FIELD) || element.closest("a, button, label, pre, code, td, [contenteditable]"))
      ) &&
      !(mere && shownText(element).length > MAX_COMPLAINT)
    );
  });
  const outermost = shown.filter((element) => !shown.some((outer) => outer !== element && outer.contains(element)));
  return new Map(outermost.map((element) => [element, tidy(shownText(element))]));
}

export function noteAlerts() {
  saidBefore = saidNow(true);
  [refused, rewritten] = [[], []];
  rewriting.disconnect();
  for (const element of saidBefore.keys()) {
    rewriting.observe(element, { subtree: true, childList: true, characterData: true });
  }
}

/** Returns the alerts that have come since noteAlerts, and why a form was not sent. */
export function newAlerts() {
  // A new page has many uses for the word error, unless it is a form that has come back.
  const said = [...saidNow(!!saidBefore || !!document.querySelector("form[method=post i]"))];
  const [before, texts] = [saidBefore ?? new Map(), [...(saidBefore?.values() ?? [])]];
  // A live region that is written again speaks again, as at a second wrong password.
  const again = (/** @type {Element} */ element) =>
    element.matches(ALERT) && (!before.has(element) || rewritten.some(({ target }) => element.contains(target)));
  const alerts = said
    .filter(([element, text]) => text && (!texts.includes(text) || again(element)))
    .map(([, text]) => text);
  rewriting.disconnect();
  // The browser gives the focus to the field that stops a form. A script that only asks does not.
  const field =
    refused.find((field) => field === document.activeElement && field.validationMessage) ??
    refused.find((field) => !isDrawn(field));
  const reason =
    field?.type === "password" && !field.validity.valueMissing
      ? "It does not fit the field's rules."
      : field?.validationMessage;
  return { alerts: [...new Set(alerts)], refusal: field ? `${nameOf(field)}: ${reason}` : "" };
}
