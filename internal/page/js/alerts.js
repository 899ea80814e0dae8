// Finds what a page has said in answer to an action.
import { FIELD, isDrawn, nameOf, shownText, tidy } from "./dom.js";
import { matchingIn } from "./parts.js";
import { isSeen } from "./sight.js";
import { allRoots, touched } from "./watcher.js";

const ALERT = "[role=alert], [aria-live=assertive]";
/** What pages that use no ARIA call the same thing. */
const COMPLAINT = "[class*=error i], [id*=error i], [class*=invalid-feedback], .alert-danger, .is-danger";
const MAX_COMPLAINT = 300;

/** @type {Map<Element, string> | undefined} What the document said before the action; undefined if it came with it. */
let saidBefore;
/** The last round before the action. */
let roundBefore = 0;
/** @type {HTMLInputElement[]} */
let refused = [];
addEventListener("invalid", (event) => refused.push(/** @type {HTMLInputElement} */ (event.target)), true);

/** @param {boolean} complaints */
function saidNow(complaints) {
  const selector = complaints ? `${ALERT}, ${COMPLAINT}` : ALERT;
  const found = matchingIn(allRoots(), selector);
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

/** @param {number} round the one that has just ended */
export function noteAlerts(round) {
  [saidBefore, roundBefore, refused] = [saidNow(true), round, []];
}

/** Returns the alerts that have come since noteAlerts, and why a form was not sent. */
export function newAlerts() {
  // A new page has many uses for the word error, unless it is a form that has come back.
  const said = [...saidNow(!!saidBefore || !!document.querySelector("form[method=post i]"))];
  const [before, texts] = [saidBefore ?? new Map(), [...(saidBefore?.values() ?? [])]];
  const rewritten = touched.after(roundBefore);
  // A live region that is written again speaks again, as at a second wrong password.
  const again = (/** @type {Element} */ element) =>
    element.matches(ALERT) &&
    (!before.has(element) || rewritten.some((node) => node !== element && element.contains(node)));
  const alerts = said
    .filter(([element, text]) => text && (!texts.includes(text) || again(element)))
    .map(([, text]) => text);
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
