// Passes the mouse, or a finger, from a picture to the tab that it shows. The tab always gets a mouse, since
// its page takes it for a desktop's.

/** A finger that stays within `pixels` taps, and one that has stayed there for `ms` drags. */
const STILL = { pixels: 8, ms: 350 };
const DOUBLE_CLICK_MS = 500;

/** @param {MouseEvent | KeyboardEvent} e */
export function modifiersOf(e) {
  return Number(e.altKey) + 2 * Number(e.ctrlKey) + 4 * Number(e.metaKey) + 8 * Number(e.shiftKey);
}

/**
 * A finger's has no mode until it is known what that is for.
 * @typedef {{down: PointerEvent, last: PointerEvent, clicks: number, mode: "" | "drag" | "swipe" | "over"}} Press
 */

/** @type {(a: MouseEvent, b: MouseEvent) => boolean} */
const near = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) < STILL.pixels;

/**
 * @param {HTMLElement} picture
 * @param {(gesture: object) => void} send
 * @param {{onPress: (e: PointerEvent) => void, scrollsSideways: () => boolean}} view
 */
export function relayPointer(picture, send, view) {
  /** @type {Press | undefined} */
  let press;

  /** @type {(type: string, at: MouseEvent, more?: object) => void} */
  function mouse(type, at, more) {
    const box = picture.getBoundingClientRect();
    const [x, y] = [(at.clientX - box.left) / box.width, (at.clientY - box.top) / box.height];
    const button = press?.mode === "drag" ? ["left", "middle", "right"][press.down.button] : "none";
    const buttons = type === "mouseReleased" || button === "none" ? 0 : press?.down.buttons;
    const clickCount = type === "mouseMoved" ? 0 : press?.clicks;
    send({ type, x, y, button, buttons, clickCount, modifiers: modifiersOf(at), ...more });
  }

  /** @type {(at: MouseEvent, x: number, y: number) => void} */
  const scroll = (at, x, y) =>
    mouse("mouseWheel", at, { deltaX: x / picture.clientWidth, deltaY: y / picture.clientHeight });

  /** @param {Press} press */
  function startDrag(press) {
    mouse("mouseMoved", press.down);
    press.mode = "drag";
    view.onPress(press.down);
    mouse("mousePressed", press.down);
  }

  picture.onpointerdown = (e) => {
    if (e.isPrimary) {
      const again = press && near(e, press.down) && e.timeStamp - press.down.timeStamp < DOUBLE_CLICK_MS;
      press = { down: e, last: e, clicks: again ? ((press?.clicks ?? 0) % 3) + 1 : 1, mode: "" };
      picture.setPointerCapture(e.pointerId);
      if (e.pointerType !== "touch") {
        startDrag(press);
      }
    }
  };
  picture.onpointermove = (e) => {
    if (!e.isPrimary || (press?.mode === "" && near(e, press.down))) {
      return;
    }
    if (press?.mode === "") {
      const sideways = Math.abs(e.clientX - press.down.clientX) > Math.abs(e.clientY - press.down.clientY);
      if (e.timeStamp - press.down.timeStamp > STILL.ms || (sideways && !view.scrollsSideways())) {
        startDrag(press);
      } else {
        press.mode = "swipe";
      }
    }
    if (press?.mode === "swipe") {
      scroll(press.down, press.last.clientX - e.clientX, press.last.clientY - e.clientY);
    } else {
      mouse("mouseMoved", e);
    }
    if (press) {
      press.last = e;
    }
  };
  picture.onpointerup = picture.onpointercancel = (e) => {
    if (e.isPrimary && press) {
      if (press.mode === "" && e.type === "pointerup") {
        startDrag(press);
      }
      if (press.mode === "drag") {
        mouse("mouseReleased", press.last);
      }
      press.mode = "over";
    }
  };
  picture.onwheel = (e) => {
    if (!e.ctrlKey) {
      e.preventDefault();
      scroll(e, e.deltaX, e.deltaY);
    }
  };
  picture.onmousedown = picture.oncontextmenu = (/** @type {Event} */ e) => e.preventDefault(); // the text field keeps the focus
}
