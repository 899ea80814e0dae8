// Lets the person point at elements and write a note. All of it is in a frame over the page, which so gets no event of it.
import { lineage } from "./dom.js";
import { tagWords } from "./outline.js";

const MAX_PICKS = 20;
const [BLUE, DARK] = ["#3b6ef5", "#1c2230"];

/** @typedef {{host: HTMLElement, note: HTMLTextAreaElement, picked: Set<Element>, answer: string}} Picker */

/** @type {Picker | undefined} */
let picker;

/** @type {(tag: string, parent: Node, text: string, css: string) => HTMLElement} */
function add(tag, parent, text, css) {
  const element = parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
  element.style.cssText = css;
  return element;
}

/**
 * Returns the page's element at a point: a control as a whole, and a drawing as a whole.
 * @param {MouseEvent} at
 * @param {Element} host
 * @param {Document | ShadowRoot} root
 * @returns {Element | undefined}
 */
function elementAt(at, host, root = document) {
  const found = root.elementsFromPoint(at.clientX, at.clientY).find((e) => e !== host && e.getRootNode() === root);
  const inner = found?.shadowRoot ? elementAt(at, host, found.shadowRoot) : undefined;
  return inner ?? found?.closest("button") ?? found?.closest("svg") ?? found;
}

/**
 * @param {string} message
 * @returns {Picker}
 */
function open(message) {
  // Outside a modal it would be inert, or lose the focus.
  const parent = [...document.querySelectorAll(":modal, [aria-modal=true]")].findLast((modal) =>
    modal.checkVisibility(),
  );
  const whole = "position:fixed;inset:0;width:100%;height:100%;border:0";
  const host = add("div", parent ?? document.documentElement, "", `all:initial;${whole}`);
  host.popover = "manual";
  host.showPopover();
  const frame = /** @type {HTMLIFrameElement} */ (
    add("iframe", host.attachShadow({ mode: "closed" }), "", `${whole};color-scheme:light`)
  );
  const { body } = /** @type {Document} */ (frame.contentDocument);
  const glass = add("div", body, "", `${whole};cursor:crosshair`);
  const panel = add(
    "div",
    body,
    "",
    `position:fixed;right:16px;bottom:16px;width:min(320px,100vw - 64px);padding:14px 16px;border-radius:10px;font:14px/1.4 system-ui;color:#fff;background:${DARK};box-shadow:0 6px 24px #0006`,
  );
  add("b", panel, message ? "An agent asks you" : "Point at something for the agent", "display:block");
  add("p", panel, message, "margin:4px 0;overflow-wrap:anywhere");
  const count = add("p", panel, "", "margin:4px 0;color:#c5cbe0");
  const note = /** @type {HTMLTextAreaElement} */ (
    add("textarea", panel, "", "display:block;box-sizing:border-box;width:100%;margin:8px 0;font:16px system-ui")
  );
  note.placeholder = note.ariaLabel = "Your note";
  note.maxLength = 2000;
  /** @type {Picker} */
  const made = { host, note, picked: new Set(), answer: "" };
  const button = (/** @type {string} */ label, /** @type {string} */ colour, /** @type {() => void} */ press) => {
    const css = `font:inherit;color:#fff;background:${colour};border:0;border-radius:6px;padding:6px 16px;margin-right:8px;cursor:pointer`;
    add("button", panel, label, css).onclick = press;
  };
  button("Send", BLUE, () => Object.assign(made, { answer: "sent" }));
  button("Cancel", "#3a4256", () => Object.assign(made, { answer: "declined" }));
  button("Move", "#3a4256", () => {
    const low = panel.style.bottom === "16px";
    Object.assign(panel.style, { bottom: low ? "auto" : "16px", top: low ? "16px" : "auto" });
  });
  follow(made, glass, count);
  return made;
}

/**
 * Frames what is under the mouse and what has been picked, and scrolls the page for the person.
 * @param {Picker} made
 * @param {HTMLElement} glass
 * @param {HTMLElement} count
 */
function follow({ host, picked }, glass, count) {
  /** @type {Element | undefined} */
  let under;
  const draw = () => {
    glass.replaceChildren();
    for (const element of new Set([...picked, ...(under ? [under] : [])])) {
      const { left, top, width, height } = element.getBoundingClientRect();
      const look = picked.has(element) ? `solid ${BLUE};background:${BLUE}33` : `dashed ${BLUE}`;
      add(
        "div",
        glass,
        "",
        `position:fixed;pointer-events:none;left:${left}px;top:${top}px;width:${width}px;height:${height}px;outline:2px ${look}`,
      );
    }
    count.textContent = picked.size
      ? `${picked.size} picked. Click one again to drop it.`
      : "Click the things that you mean.";
  };
  glass.onmousemove = (event) => {
    under = elementAt(event, host);
    draw();
  };
  glass.onmousedown = (event) => event.preventDefault(); // a menu of the page's stays open
  glass.onclick = (event) => {
    under = elementAt(event, host);
    under && !picked.delete(under) && picked.size < MAX_PICKS && picked.add(under);
    draw();
  };
  glass.onwheel = (event) => {
    const scrolls = (/** @type {Element} */ e) =>
      e.scrollHeight > e.clientHeight && /auto|scroll/.test(getComputedStyle(e).overflowY);
    const pane = lineage(elementAt(event, host) ?? document).find((e) => !e.matches("html, body") && scrolls(e));
    (pane ?? window).scrollBy({ left: event.deltaX, top: event.deltaY, behavior: "instant" });
    event.preventDefault();
    draw();
  };
  draw();
}

export function closePicker() {
  picker?.host.remove();
  picker = undefined;
}

/**
 * Shows the picker if it is not showing, and returns what the person has answered, or null while they have not.
 * @param {string} message "" if no agent has asked
 * @param {boolean} now Take what they have so far for their answer.
 */
export function takePicks(message, now) {
  if (!picker?.host.isConnected) {
    picker = open(message);
  }
  const { answer, note, picked } = picker;
  if (!answer && !now) {
    return null;
  }
  const elements = [...picked].map((node) => ({ node, words: tagWords(node) }));
  return { declined: answer === "declined", note: note.value.trim(), elements };
}
