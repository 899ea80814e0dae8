// Passes the person's mouse and keys from a picture to the tab that it shows.

/** @param {MouseEvent | KeyboardEvent} e */
function modifiers(e) {
  return Number(e.altKey) + 2 * Number(e.ctrlKey) + 4 * Number(e.metaKey) + 8 * Number(e.shiftKey);
}

/**
 * @param {HTMLElement} picture
 * @param {(gesture: object) => void} send
 * @param {() => void} leave
 */
export function operate(picture, send, leave) {
  /** @type {(type: string, e: MouseEvent, more?: object) => void} */
  const mouse = (type, e, more) => {
    const box = picture.getBoundingClientRect();
    const pressed = type === "mouseMoved" ? (e.buttons & 1 ? 0 : -1) : e.button;
    const [x, y] = [(e.clientX - box.left) / box.width, (e.clientY - box.top) / box.height];
    const button = ["left", "middle", "right"][pressed];
    send({ type, x, y, button, buttons: e.buttons, clickCount: e.detail, modifiers: modifiers(e), ...more });
  };
  let moved = 0;
  picture.onmousemove = (e) => {
    if (e.timeStamp - moved > 30) {
      moved = e.timeStamp;
      mouse("mouseMoved", e);
    }
  };
  picture.onmousedown = (e) => mouse("mousePressed", e);
  picture.onmouseup = (e) => mouse("mouseReleased", e);
  picture.oncontextmenu = (e) => e.preventDefault();
  picture.onwheel = (e) => {
    e.preventDefault();
    mouse("mouseWheel", e, { button: "none", deltaX: e.deltaX, deltaY: e.deltaY });
  };

  /** @type {(type: string, e: KeyboardEvent) => void} */
  const key = (type, e) => {
    const shortcut = e.metaKey || (e.ctrlKey && !e.altKey);
    if (shortcut && e.code === "KeyV") {
      return; // the paste event has the text
    }
    e.preventDefault();
    if (e.key === "Escape" && e.shiftKey) {
      leave();
      return;
    }
    const typed = e.key === "Enter" ? "\r" : [...e.key].length === 1 ? e.key : "";
    const text = type === "keyDown" && !shortcut ? typed : "";
    send({ type, key: e.key, code: e.code, keyCode: e.keyCode, text, modifiers: modifiers(e) });
  };
  picture.onkeydown = (e) => key("keyDown", e);
  picture.onkeyup = (e) => key("keyUp", e);
  document.addEventListener("paste", (e) => {
    if (document.activeElement === picture) {
      send({ type: "text", text: e.clipboardData?.getData("text/plain") });
    }
  });
}
