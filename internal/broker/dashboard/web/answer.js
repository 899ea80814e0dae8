// Answering an agent's request, once.
import { nameOf } from "./dom.js";
import { send } from "./link.js";

/** A second click so soon and so near was meant for the same button, whatever has moved under the pointer since. */
const ECHO = { ms: 2000, pixels: 12 };

/** @type {MouseEvent | undefined} */
let last;

addEventListener(
  "click",
  (event) => {
    const near = last && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < ECHO.pixels;
    if (near && event.detail > 0 && event.timeStamp - (last?.timeStamp ?? 0) < ECHO.ms) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

/**
 * @param {import("./link.js").Session} session
 * @param {boolean} done
 * @param {MouseEvent} click
 */
export function answer(session, done, click) {
  last = click.detail > 0 ? click : undefined; // else it was a key
  const success = `Told “${nameOf(session)}” that ${done ? "it is done" : "you decline"}.`;
  send({ do: "answer", session: session.id, request: session.request?.id, on: done, success });
}
