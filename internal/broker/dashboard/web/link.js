// The connection to the broker, and the shapes of what comes over it.

/**
 * @typedef {{target: string, page: string, url: string, title: string, selected: boolean, lent?: boolean,
 *   dialog?: string, scripted?: boolean}} Tab
 * @typedef {{time: string, by: string, text: string, place?: string, failed?: boolean, writes?: boolean, picture?: string,
 *   image?: string, lines?: {text: string, failed?: boolean, write?: boolean}[]}} Row
 * @typedef {{id: string, title?: string, project?: string, client?: string}} Named
 * @typedef {Named & {last: string, steps: number, writes: number, errors: number}} Summary
 * @typedef {{id: string, method: string, url: string, body?: string, host: string, since: string, choices: string[] | null}} Write
 * @typedef {{id: string, page: string, message: string, since: string}} Request
 * @typedef {Named & {paused?: boolean, takenOver?: boolean, pages: Tab[], held?: Write[], request?: Request,
 *   running?: {action: string, since: string, held?: boolean}}} Session
 * @typedef {{status: {browser: {headless: boolean, attached?: string} | null, sessions: Session[]}, own: Tab[],
 *   recent: Record<string, Row[]>}} State
 * @typedef {{id: string, kind: string, message: string, origin: string, value: string, type: string, multiple: boolean,
 *   refused: boolean, options: {label: string, group: string, index: number, disabled: boolean}[] | null}} Question
 * @typedef {object} Messages
 * @property {undefined} connected
 * @property {State | undefined} state Undefined once the connection has ended.
 * @property {{target: string, jpeg: string}} picture
 * @property {{session: string, target: string, url: string, downloads: {name: string, state: string, url?: string}[]} | false} control
 * @property {{session: string, fresh: boolean, rows: Row[]}} steps
 * @property {Summary[]} ended
 * @property {string} files What starts the address of a screenshot.
 * @property {{question?: Question, origin: string, takesText: boolean, secret: boolean, wide: boolean, trouble: string}} sight
 * @property {string} copied
 * @property {string} success
 * @property {string} error
 */

const RETRY_MS = 1000;

// The token leaves the address bar, and stays with this tab alone.
const token = location.hash.slice(1) || sessionStorage.getItem("token") || "none";
sessionStorage.setItem("token", token);
history.replaceState(null, "", "/");
window.onhashchange = () => location.reload();

const messages = new EventTarget();
/** @type {WebSocket} */
let socket;

/**
 * @template {keyof Messages} K
 * @param {K} kind
 * @param {(content: Messages[K]) => void} hear
 */
export function on(kind, hear) {
  messages.addEventListener(kind, (event) => hear(/** @type {CustomEvent} */ (event).detail ?? undefined));
}

/** @type {(kind: string, detail?: unknown) => void} */
const emit = (kind, detail) => messages.dispatchEvent(new CustomEvent(kind, { detail }));

/** @param {object} command */
export function send(command) {
  if (socket.readyState === WebSocket.OPEN) {
    socket.send(JSON.stringify(command));
  } else if ("success" in command || "gesture" in command) {
    emit("error", "Not connected, so that was not sent.");
  }
}

addEventListener("pagehide", () => socket.close()); // or a page that is kept for Back would keep the browser running

export function connect() {
  socket = new WebSocket(`ws://${location.host}/live`, token);
  socket.onopen = () => emit("connected");
  socket.onmessage = ({ data }) => {
    for (const [kind, content] of Object.entries(JSON.parse(data))) {
      emit(kind, content);
    }
  };
  socket.onclose = () => {
    emit("state");
    setTimeout(connect, RETRY_MS);
  };
}
