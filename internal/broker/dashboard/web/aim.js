// Makes a press do what the person aimed at. A double click is one press, a button that has just come under the
// pointer takes none, and what the pointer is over stays where it is.

/** A second press so soon and so near was meant for the same button, whatever is there by now. */
const ECHO = { ms: 1000, pixels: 12 };
/** How long a button must have been under a pointer that has not moved. */
const ARRIVAL_MS = 700;

/**
 * The last press that changed something.
 * @type {MouseEvent | undefined}
 */
let last;
/** @type {{x: number, y: number, button: Element | null, words: string, since: number} | undefined} */
let aim;
let ignoring = false;

/** @type {(x: number, y: number) => Element | null} */
const buttonAt = (x, y) => document.elementFromPoint(x, y)?.closest("button") ?? null;

/** @param {Element | null} button */
const wordsOf = (button) => button?.ariaLabel ?? button?.textContent ?? "";

/** Is for after anything that may have moved or changed a button. */
export function checkAim() {
  const button = aim && buttonAt(aim.x, aim.y);
  if (aim && button !== undefined && (button !== aim.button || wordsOf(button) !== aim.words)) {
    aim = { ...aim, button, words: wordsOf(button), since: performance.now() };
  }
}

/** @type {(a: MouseEvent, x: number, y: number) => boolean} */
const isNear = (a, x, y) => Math.hypot(a.clientX - x, a.clientY - y) < ECHO.pixels;

addEventListener("pointermove", (event) => {
  if (!aim || !isNear(event, aim.x, aim.y)) {
    const button = buttonAt(event.clientX, event.clientY);
    aim = { x: event.clientX, y: event.clientY, button, words: wordsOf(button), since: -Infinity };
  }
});

/** @param {PointerEvent} press */
function isUnmeant(press) {
  const echoes = last && isNear(press, last.clientX, last.clientY) && press.timeStamp - last.timeStamp < ECHO.ms;
  const surprises = aim?.button && isNear(press, aim.x, aim.y) && performance.now() - aim.since < ARRIVAL_MS;
  return Boolean(echoes || surprises);
}

for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"]) {
  /** @param {Event} given */
  const screen = (given) => {
    const event = /** @type {PointerEvent} */ (given);
    const byKey = type === "click" && event.detail === 0;
    if (type === "pointerdown") {
      ignoring = isUnmeant(event);
    }
    if (ignoring && !byKey) {
      event.preventDefault();
      event.stopPropagation();
    } else if (type === "click" && !byKey && /** @type {Element} */ (event.target).closest("button:not(.repeats)")) {
      last = event;
    }
  };
  addEventListener(type, screen, { capture: true });
}

// A key that is held down is one press too.
addEventListener(
  "keydown",
  (e) => e.repeat && e.key === "Enter" && e.target instanceof HTMLButtonElement && e.preventDefault(),
);

/**
 * Keeps what is above the pointer in a list as tall as it is, and the list's columns as wide.
 * @param {HTMLElement} list
 * @param {() => void} redraw Is called when the pointer has left.
 */
export function holdStill(list, redraw) {
  const children = () => /** @type {HTMLElement[]} */ ([...list.children]);
  const letGo = () => {
    list.removeAttribute("data-still");
    list.style.gridTemplateColumns = "";
    for (const child of children()) {
      child.style.height = "";
    }
  };
  list.onpointerover = ({ pointerType, clientY }) => {
    if (pointerType === "touch") {
      return;
    }
    list.dataset.still = "";
    list.style.gridTemplateColumns = getComputedStyle(list).gridTemplateColumns.replaceAll(/ 0px/g, "");
    const boxes = children().map((child) => child.getBoundingClientRect());
    children().forEach((child, i) => {
      const { bottom = 0, height = 0 } = boxes[i] ?? {};
      child.style.height = bottom < clientY ? `${height}px` : "";
    });
  };
  list.onpointerleave = () => {
    letGo();
    redraw();
  };
  let width = 0;
  new ResizeObserver(() => {
    if (width !== list.clientWidth) {
      width = list.clientWidth;
      letGo();
    }
  }).observe(list);
}
