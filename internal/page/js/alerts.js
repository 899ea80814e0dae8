// Finds what a page has said in answer to an action.
import { allIn, FIELD, isDrawn, shownText, tidy } from "./dom.js";
import { isSeen } from "./sight.js";

const ALERT = "[role=alert], [aria-live=assertive]";
/** What pages that use no ARIA call the same thing. */
const COMPLAINT = "[class*=error i], [id*=error i], [class*=invalid-feedback], .alert-danger, .is-danger";
/** Past this many elements, shadow roots take too long to look for. */
const SHADOWED = 4000;
const MAX_COMPLAINT = 300;

/** @type {Set<string> | undefined} What the document said before the action; undefined if it came with it. */
let saidBefore;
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
  return new Set(outermost.map((element) => tidy(shownText(element))).filter(Boolean));
}

export function noteAlerts() {
  saidBefore = saidNow(true);
  refused = [];
}

/** Returns the alerts that have come since noteAlerts, and why a form was not sent. */
export function newAlerts() {
  // A new page has many uses for the word error, unless it is a form that has come back.
  const alerts = [...saidNow(!!saidBefore || !!document.querySelector("form[method=post i]"))];
  // The browser gives the focus to the field that stops a form. A script that only asks does not.
  const field =
    refused.find((field) => field === document.activeElement && field.validationMessage) ??
    refused.find((field) => !isDrawn(field));
  const name =
    field &&
    (tidy(field.labels?.[0] ? shownText(field.labels[0]) : field.ariaLabel) ||
      field.placeholder ||
      field.name ||
      field.type);
  const reason =
    field?.type === "password" && !field.validity.valueMissing
      ? "It does not fit the field's rules."
      : field?.validationMessage;
  return { alerts: alerts.filter((text) => !saidBefore?.has(text)), refusal: field ? `${name}: ${reason}` : "" };
}
