// Tells what kind of control something is, by how it takes a value, and reads and sets the native ones.
import { nextFrame } from "./clock.js";
import { allIn, elementOf, FIELD, focused, HIDDEN, isDrawn, lineage, nameOf, rootOf, shownText, tidy } from "./dom.js";
import { drawnText, editableText, faceOf, isTerminal } from "./editors.js";
import { hintsOf } from "./entries.js";
import { noteStrangers } from "./options.js";
import { givenSecrets, isSecret } from "./secrets.js";
import { isBehindModal, isSeen } from "./sight.js";

const TOGGLE = `input:is([type=checkbox], [type=radio]), [aria-pressed],
  [role=checkbox], [role=radio], [role=switch], [role=menuitemcheckbox], [role=menuitemradio]`;
const DROP_DOWN = "[role=combobox], [aria-haspopup=listbox], [aria-autocomplete=list], [aria-autocomplete=both]";
const LIST = "[role=listbox], [role=radiogroup]";
const RANGE = "[role=slider], [role=spinbutton]";
const EDITABLE = "[contenteditable]:not([contenteditable=false])";
const FILLABLE = [FIELD, TOGGLE, DROP_DOWN, LIST, RANGE, EDITABLE, "[role=textbox]"].join();
const BUTTON = "input:is([type=button], [type=submit], [type=reset], [type=file], [type=image])";

/** @type {Record<string, string>} How to write a value for the inputs that take no typing. */
const FORMATS = {
  date: "2025-01-31",
  time: "09:30",
  "datetime-local": "2025-01-31T09:30",
  month: "2025-01",
  week: "2025-W05",
  color: "#ff8800",
  range: "",
};

/** @param {Node} node */
export function fieldForSecret(node) {
  const control = controlOf(node);
  return {
    origin: self.origin,
    singleLine: control instanceof HTMLInputElement,
    takesText: control.matches("input, textarea") && /text|combobox/.test(kindOf(control)),
  };
}

/**
 * Types a secret in this very document. Keys would go to whichever frame had the focus when they arrived.
 * @param {Node} node
 * @param {string} origin the one for which it was given out
 * @param {string} value
 */
export function enterSecret(node, origin, value) {
  const control = controlOf(node);
  givenSecrets.add(control);
  if (!control.matches("[type=password]")) {
    control.style.setProperty("-webkit-text-security", "disc", "important"); // for screenshots
  }
  return self.origin === origin && takeFocus(node) && document.execCommand("insertText", false, value);
}

/** @param {Element} element */
export function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Returns the control that a node stands for: itself, its label's, or the one that it wraps.
 * @param {Node} node
 * @returns {HTMLElement}
 */
export function controlOf(node) {
  const element = elementOf(node);
  if (element.isContentEditable || (element.matches(FILLABLE) && !element.matches(`:is(${DROP_DOWN}):has(input)`))) {
    return element;
  }
  const sectioned = [element, /** @type {HTMLLabelElement} */ (element).control?.closest("[role=group]")].find(
    (e) => e && sectionsOf(e).length,
  );
  if (sectioned) {
    return /** @type {HTMLElement} */ (sectioned);
  }
  const inner = allIn(element, FILLABLE).filter((e) => isDrawn(e) && e.ariaHidden !== "true");
  const [first, ...others] = inner.filter((e) => !inner.some((outer) => outer !== e && outer.contains(e)));
  const whole = first && others.every((other) => boxesFrom(first).includes(/** @type {HTMLInputElement} */ (other)));
  const editor = () =>
    allIn(lineage(element)[8] ?? document, "textarea, [role=textbox]").find((e) => faceOf(e)?.contains(element));
  return element.closest("label")?.control ?? (whole ? first : null) ?? editor() ?? element;
}

/** @param {Node} node */
export function controlIn(node) {
  return [controlOf(node)];
}

/**
 * Returns a field and those after it, if they are one field in parts, as for a code of six digits.
 * @param {Element} field
 */
export function boxesFrom(field) {
  const fieldsIn = (/** @type {Element} */ outer) => [...outer.querySelectorAll(FIELD)].filter(isDrawn);
  const outer = lineage(field)
    .slice(1, 4)
    .find((e) => e.querySelectorAll(FIELD).length > 1);
  const all = /** @type {HTMLInputElement[]} */ (outer ? fieldsIn(outer) : []);
  const boxes = all.slice(all.indexOf(/** @type {HTMLInputElement} */ (field)));
  const isPart = (/** @type {HTMLInputElement} */ box, /** @type {number} */ i) =>
    /^(text|tel|number|password)$/.test(box.type) &&
    (i === 0 ||
      ![...(box.labels ?? [])].some((label) => label.control === box && label.clientHeight !== 1 && isDrawn(label))) &&
    Math.abs(box.getBoundingClientRect().top - field.getBoundingClientRect().top) < field.clientHeight;
  const end = boxes.findIndex((box, i) => !isPart(box, i));
  return end < 0 ? boxes : boxes.slice(0, end);
}

/**
 * Returns the parts of a field that has one for each number of a date or a time.
 * @param {Node} node
 */
export function sectionsOf(node) {
  const parts = node instanceof Element && node.role === "group" ? [...node.querySelectorAll("[role=spinbutton]")] : [];
  return parts.length > 1 && parts.every((part) => part.matches(EDITABLE)) ? parts : [];
}

/** @param {Node} node */
export function boxesOfField(node) {
  return boxesFrom(controlOf(node));
}

/**
 * @param {HTMLElement} control
 * @returns {"" | "native" | "toggle" | "text" | "editor" | "terminal" | "sections" | "combobox" | "dropDown" | "list" | "range" | "cell"}
 */
function kindOf(control) {
  const input = control instanceof HTMLInputElement ? control : null;
  if (control instanceof HTMLSelectElement || (input && input.type in FORMATS)) {
    return "native";
  }
  if (control.matches(TOGGLE) && !control.matches(DROP_DOWN)) {
    return "toggle";
  }
  if (faceOf(control)) {
    return isTerminal(control) ? "terminal" : "editor";
  }
  if (sectionsOf(control).length) {
    return "sections";
  }
  const typed = (input && !input.matches(BUTTON)) || control instanceof HTMLTextAreaElement;
  // To choose a suggestion in a search box would run the search.
  const searches = control.matches(
    "[type=search]:is([placeholder], :not([role=combobox])), [enterkeyhint=search], [name=q], :is(search, [role=search]) *",
  );
  if (control.matches(DROP_DOWN) || (typed && control.closest("[role=combobox]"))) {
    if (!typed || control.matches("[readonly], [aria-readonly=true]")) {
      return control.isContentEditable ? "editor" : "dropDown";
    }
    return searches || control instanceof HTMLTextAreaElement ? "text" : "combobox";
  }
  if (typed) {
    return "text";
  }
  if (control.matches(`${LIST}, ${RANGE}`) || control.querySelector("input[type=radio]")) {
    return control.matches(RANGE) ? "range" : "list";
  }
  if (control.isContentEditable || ("editContext" in control && control.editContext)) {
    return "editor";
  }
  return control.closest("[role=gridcell]") ? "cell" : "";
}

/**
 * Reads a control. One that takes no value has no kind.
 * @param {Node} node
 */
export function readField(node) {
  const control = controlOf(node);
  const kind = kindOf(control);
  const field = /** @type {HTMLInputElement} */ (control);
  const reading = {
    kind,
    value: "",
    secret: isSecret(control),
    invalid: "",
    selected: false,
    maxLength: field.maxLength ?? -1,
  };
  if (kind === "toggle") {
    const state = control.ariaChecked ?? control.ariaPressed ?? "false";
    return {
      ...reading,
      value: control instanceof HTMLInputElement ? `${field.indeterminate ? "mixed" : field.checked}` : state,
    };
  }
  if (control instanceof HTMLSelectElement) {
    return { ...reading, value: [...control.selectedOptions].map((option) => option.label).join(", ") };
  }
  if (kind === "sections") {
    const [first, ...others] = sectionsOf(control);
    return {
      ...reading,
      value: tidy(
        lineage(first ?? control).find((outer) => others.every((other) => outer.contains(other)))?.textContent,
      ),
    };
  }
  const face = faceOf(control);
  if (face || !control.matches(FIELD)) {
    const own = kind === "range" ? (control.ariaValueText ?? control.ariaValueNow) : null;
    const { text, pictured } = face ? drawnText(face) : { text: own ?? editableText(control), pictured: false };
    return { ...reading, value: text, pictured, selected: !!face || !getSelection()?.isCollapsed };
  }
  const selected = field.selectionStart === null || field.selectionStart !== field.selectionEnd;
  return {
    ...reading,
    value: field.value,
    invalid: field.value && faultOf(field),
    atLimit: isAtLimit(field),
    selected,
  };
}

/** @type {WeakMap<Element, {marked: boolean, number: string | null, value: string}>} How each was before it was filled. */
const unfilled = new WeakMap();

/**
 * Says why the browser or the page does not take a field's value. A mark from before may only await the next check, and
 * a number that the page has taken may be written in other units than its limits.
 * @param {HTMLInputElement} field
 */
function faultOf(field) {
  const { value, ariaValueMin: min, ariaValueMax: max } = field;
  const was = unfilled.get(field);
  const untaken = was?.number === field.ariaValueNow && was.value !== value;
  return (
    field.validationMessage ||
    (untaken && max && Number(value) > Number(max) && `it takes at most ${max}`) ||
    (untaken && min && Number(value) < Number(min) && `it takes at least ${min}`) ||
    (field.ariaInvalid === "true" && !was?.marked ? "the page has marked it so" : "")
  );
}

/**
 * Reports whether a number can be stepped only one way, in a widget that does not state its limits. It may be past one.
 * To leave the field would tell, but many pages save then.
 * @param {HTMLInputElement} field
 */
function isAtLimit(field) {
  const stepped = field.value && /decimal|numeric/.test(field.inputMode) && !field.ariaValueMax && !field.ariaValueMin;
  const steps = [...((stepped && field.parentElement?.querySelectorAll("button")) || [])];
  return steps.length === 2 && steps[0]?.disabled !== steps[1]?.disabled;
}

/**
 * Reads the control that has the focus, if this is it. What only holds controls is none.
 * @param {Node} node
 */
export function readFocused(node) {
  const control = elementOf(node);
  const reading = control.matches(FILLABLE) || control.isContentEditable ? readField(node) : null;
  return reading && /text|editor|terminal|combobox/.test(reading.kind)
    ? {
        ...reading,
        singleLine: control instanceof HTMLInputElement,
        label: nameOf(/** @type {HTMLInputElement} */ (control)),
        hints: hintsOf(control),
        all: boxesFrom(control).reduce((all, box) => all + box.value, ""),
      }
    : { kind: "", nowhere: control === document.body };
}

/**
 * Fills a native control that takes no typing, or else makes a control ready for its kind of input.
 * @param {Node} node
 * @param {string[]} values
 * @param {boolean} exactly Nothing else may stay chosen.
 */
export function prepareFill(node, values, exactly) {
  const control = controlOf(node);
  givenSecrets.has(control) && control.style.removeProperty("-webkit-text-security");
  const before = readField(node);
  unfilled.set(control, { marked: control.ariaInvalid === "true", number: control.ariaValueNow, value: before.value });
  const { kind } = before;
  if (!kind) {
    return { problem: "is not a field; click it, or use upload_file for files", final: true };
  }
  if (control.matches(":disabled") || control.closest("[aria-disabled=true]")) {
    return { problem: "is disabled" };
  }
  if (isBehindModal(faceOf(control) ?? control)) {
    return { problem: "is behind a modal" };
  }
  if (kind !== "dropDown" && kind !== "toggle" && control.matches("[readonly]:not(select), [aria-readonly=true]")) {
    // Some are so only until they have the focus, against autofill.
    control.focus();
    if (control.matches("[readonly], [aria-readonly=true]")) {
      return { problem: "is read-only" };
    }
  }
  if (exactly && !/combobox|dropDown|list/.test(kind) && !(control instanceof HTMLSelectElement)) {
    return { problem: "has no options; give value, not values", final: true };
  }
  const [value = ""] = values;
  if (kind === "native") {
    const done = control instanceof HTMLSelectElement ? select(control, values, exactly) : assign(control, value);
    return { ...before, ...done };
  }
  if (control.matches("[type=number]") && (Number.isNaN(Number(value)) || /^0[box]|Infinity/i.test(value))) {
    return { problem: "takes only a number", final: true };
  }
  const open = /combobox|dropDown|list/.test(kind) && noteStrangers(control); // before the focus opens it
  const mac = /Mac/.test(navigator.userAgent);
  const part = control.isContentEditable && !!control.parentElement?.isContentEditable;
  return /text|editor|terminal|combobox|range/.test(kind) && !takeFocus(node) && kind !== "range"
    ? { problem: isSeen(control) ? "does not keep the focus" : HIDDEN }
    : { ...before, mac, part, open };
}

/**
 * Gives a control the focus with its text selected, and reports whether it took it.
 * @param {Node} node
 */
export function takeFocus(node) {
  const control = controlOf(node);
  if (!faceOf(control) && !isSeen(control)) {
    return false; // such as a trap for robots
  }
  control.focus();
  if (control.isContentEditable) {
    getSelection()?.selectAllChildren(control);
  } else if (!faceOf(control)) {
    /** @type {HTMLInputElement} */ (control).select?.();
  }
  const active = focused(rootOf(control));
  return active === control || (control.isContentEditable && !!active?.contains(control));
}

/**
 * @param {HTMLElement} control
 * @param {string} value
 */
function assign(control, value) {
  const input = /** @type {HTMLInputElement} */ (control);
  // The browser puts right what it cannot take, so a copy is asked first.
  const trial = Object.assign(/** @type {HTMLInputElement} */ (input.cloneNode()), { value });
  if (input.type === "range" && (!value.trim() || trial.valueAsNumber !== Number(value))) {
    const steps = input.step === "any" ? "" : `, in steps of ${input.step || 1}`;
    return { problem: `takes a number from ${input.min || 0} to ${input.max || 100}${steps}`, final: true };
  }
  if (input.type === "color" ? trial.value === "#000000" && !/^(#0+|black)$/i.test(value) : value && !trial.value) {
    return { problem: `is a ${input.type} field; write its value like ${FORMATS[input.type]}`, final: true };
  }
  input.focus();
  input.value = value;
  announce(input);
  return { want: trial.value, slides: input.type === "range" };
}

/**
 * @param {HTMLSelectElement} list
 * @param {string[]} wanted
 * @param {boolean} exactly
 */
function select(list, wanted, exactly) {
  if (wanted.length !== 1 && !list.multiple) {
    return { problem: "takes one option", final: true };
  }
  const options = [...list.options].filter((option) => !option.matches(":disabled"));
  const chosen = wanted.map(
    (label) =>
      options.find((option) => option.label === label) ??
      options.find((option) => option.value === label) ??
      options.find((option) => tidy(option.label).toLowerCase() === tidy(label).toLowerCase()),
  );
  if (chosen.includes(undefined)) {
    const [lacking, only] = [wanted[chosen.indexOf(undefined)], JSON.stringify(options.map((option) => option.label))];
    const disabled = [...list.options].some((option) => option.label === lacking);
    return { problem: disabled ? `has the option "${lacking}" disabled` : `has no option "${lacking}", only ${only}` };
  }
  list.focus();
  for (const option of options) {
    if (chosen.includes(option) || (exactly && list.multiple)) {
      option.selected = chosen.includes(option);
    }
  }
  announce(list);
  const want = options.filter((option) => chosen.includes(option)).map((option) => option.label);
  const picks = chosen.map((option, i) =>
    option?.label !== wanted[i] && option?.value === wanted[i] ? { value: wanted[i] } : { label: option?.label },
  );
  return { want: want.join(", "), picks };
}

/**
 * Reads a slider or a spin button that the page has made itself.
 * @param {Node} node
 */
export async function readRange(node) {
  await nextFrame();
  const control = controlOf(node);
  const number = (/** @type {string | null} */ text) => (text ? Number(text) : null);
  return {
    now: number(control.ariaValueNow),
    min: number(control.ariaValueMin),
    max: number(control.ariaValueMax),
    text: control.ariaValueText ?? "",
    vertical: control.ariaOrientation === "vertical",
  };
}

/**
 * Returns the editor that a grid has opened for a cell.
 * @param {Node} cell
 */
export function editorFor(cell) {
  const active = focused(rootOf(cell));
  return active && !/^(cell)?$/.test(kindOf(active)) && active.matches(FILLABLE) ? [active] : [];
}

/**
 * Says what wait_for can ask of an element.
 * @param {Node} node
 */
export function conditionOf(node) {
  const element = elementOf(node);
  const own = element.matches(FILLABLE) || element.matches("label");
  return {
    visible: isSeen(node),
    disabled: (own ? controlOf(node) : element).matches(
      ":disabled, :disabled:not(fieldset) *, [aria-disabled=true], [aria-disabled=true] *",
    ),
    ...(own ? readField(node) : { value: tidy(node instanceof Text ? node.data : shownText(element)) }),
  };
}
