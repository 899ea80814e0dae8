import { find, reconcile, say, wire } from "./dom.js";
import { chooseTab } from "./lend.js";
import { operate } from "./remote.js";

/**
 * @typedef {{target: string, page: string, url: string, title: string, selected: boolean, lent?: boolean,
 *   dialog?: string}} Tab
 * @typedef {{time: string, action: string, host: string, outcome: string, request: string, error?: string}} Action
 * @typedef {{id: string, title?: string, project?: string, paused?: boolean, pages: Tab[], recent?: Action[],
 *   request?: {page: string, message: string}}} Session
 * @typedef {{status: {browser: {headless: boolean, attached?: string} | null, sessions: Session[]}, own: Tab[]}} State
 */

const SHOWN_ACTIONS = 7;
const RETRY_MS = 2000;

// The token leaves the address bar, and stays with this tab alone.
const token = location.hash.slice(1) || sessionStorage.getItem("token") || "none";
sessionStorage.setItem("token", token);
history.replaceState(null, "", "/");
window.onhashchange = () => location.reload();

const control = /** @type {HTMLDialogElement} */ (find(document, "#control"));
const screen = find(control, "img");
/** @type {WebSocket} */
let socket;
/** @type {State | undefined} */
let state;
/** The target of the tab that has been taken over, or "". */
let controlled = "";

/** @param {object} command */
function send(command) {
  if (socket.readyState === WebSocket.OPEN) {
    socket.send(JSON.stringify(command));
  }
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/live`, token);
  socket.onopen = document.onvisibilitychange = () => send({ do: "watch", on: !document.hidden });
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.picture) {
      const thumbnail = document.querySelector(`[data-key="${CSS.escape(message.target)}"] img`);
      for (const image of [thumbnail, message.target === controlled ? screen : null]) {
        image?.setAttribute("src", `data:image/jpeg;base64,${message.picture}`);
      }
    } else if (message.error) {
      say(document, "#error", message.error);
      setTimeout(() => say(document, "#error", ""), 8000);
    } else {
      state = message;
      render();
    }
  };
  socket.onclose = () => {
    state = undefined;
    render();
    setTimeout(connect, RETRY_MS);
  };
}

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function render() {
  const agents = (state?.status.sessions ?? []).toSorted((a, b) => Number(!a.request) - Number(!b.request));
  const browser = state?.status.browser;
  const own = (browser?.headless && !browser.attached && state?.own) || [];
  const sessions = [...agents, ...(own.length ? [{ id: "", title: "Your tabs", pages: own }] : [])];
  const tabs = agents.flatMap((session) => session.pages).length;
  const summary = browser
    ? `${count(agents.length, "session")} · ${count(tabs, "tab")}${browser.headless ? " · headless" : ""}`
    : "The browser has not started";
  say(document, "#summary", state ? summary : "Disconnected");
  document.title = agents.some((session) => session.request) ? "Needs you · Shared browser" : "Shared browser";
  find(document, "#offline").hidden = Boolean(state);
  find(document, "#open").hidden = !state;
  find(document, "#empty").hidden = !state || sessions.length > 0;
  reconcile(
    find(document, "#sessions"),
    "session",
    new Map(sessions.map((s) => [`session ${s.id}`, s])),
    renderSession,
  );
  renderControl(sessions);
}

/** @type {(element: HTMLElement, session: Session) => void} */
function renderSession(element, { id, title, project, paused, pages, recent = [], request }) {
  say(element, "h2", title || id);
  say(element, ".project", [project, title && id].filter(Boolean).join(" · "));
  say(element, "[data-do=pause]", id && (paused ? "Resume" : "Pause"));
  say(element, ".request span", request?.message);
  find(element, ".badge").hidden = !paused;
  find(element, ".request").hidden = !request;
  find(element, "[data-do=release]").hidden = !id;
  find(element, "[data-do=lend]").hidden = !id || !state?.own.length;
  wire(element, {
    lend: () => chooseTab(title || id, state?.own ?? [], (target) => send({ do: "lend", session: id, target })),
    pause: () => send({ do: "pause", session: id, on: !paused }),
    release: () => confirm("End this session's calls and close its tabs?") && send({ do: "release", session: id }),
    help: () => takeOver(pages.find((tab) => tab.page === request?.page)?.target ?? ""),
    done: () => send({ do: "answer", session: id, on: true }),
    decline: () => send({ do: "answer", session: id, on: false }),
  });
  reconcile(find(element, ".tabs"), "tab", new Map(pages.map((tab) => [tab.target, tab])), renderTab);
  const latest = recent.slice(-SHOWN_ACTIONS).reverse();
  reconcile(find(element, ".recent"), "action", new Map(latest.map((a) => [a.time + a.action, a])), (row, action) => {
    say(row, "time", new Date(action.time).toLocaleTimeString([], { hourCycle: "h23" }));
    say(row, "b", action.action);
    say(row, ".host", action.host);
    say(row, ".failure", action.error && `${action.outcome}: ${action.error}`);
  });
}

/** @type {(element: HTMLElement, tab: Tab) => void} */
function renderTab(element, { target, url, title, selected, lent, dialog }) {
  const name = title || "Untitled";
  say(element, "h3", name);
  say(element, ".address", url);
  say(element, ".dialog span", dialog);
  element.classList.toggle("selected", selected);
  find(element, ".dialog").hidden = !dialog;
  find(element, ".picture").ariaLabel = `Take over ${name}`;
  say(element, "[data-do=close]", lent ? "Reclaim" : "Close");
  find(element, "[data-do=close]").ariaLabel = `${lent ? "Reclaim" : "Close"} ${name}`;
  find(element, "[data-do=raise]").hidden = Boolean(state?.status.browser?.headless);
  wire(element, {
    control: () => takeOver(target),
    raise: () => send({ do: "gesture", target, gesture: { type: "raise" } }),
    close: () => send({ do: "close", target }),
    accept: () => send({ do: "dialog", target, on: true }),
    dismiss: () => send({ do: "dialog", target, on: false }),
  });
}

/** @param {string} target "" hands back. */
function takeOver(target) {
  controlled = target;
  screen.removeAttribute("src");
  send({ do: "control", target });
  render();
}

/** @param {Session[]} sessions */
function renderControl(sessions) {
  const session = sessions.find(({ pages }) => pages.some(({ target }) => target === controlled));
  const tab = session?.pages.find(({ target }) => target === controlled);
  if (!session || !tab) {
    control.close();
    return;
  }
  say(control, "h2", tab.title || "Untitled");
  say(control, ".address", tab.url);
  say(control, ".ask", tab.dialog ? `Hand back to answer this ${tab.dialog}` : session.request?.message);
  find(control, "[data-do=done]").hidden = !session.request;
  wire(control, {
    back: () => control.close(),
    done: () => {
      send({ do: "answer", session: session.id, on: true });
      control.close();
    },
  });
  if (!control.open) {
    control.showModal();
    screen.focus();
  }
}

control.onclose = () => takeOver("");
operate(
  screen,
  (gesture) => send({ do: "gesture", target: controlled, gesture }),
  () => control.close(),
);
find(document, "#open").onsubmit = (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  event.preventDefault();
  send({ do: "open", text: new FormData(form).get("address") });
  form.reset();
};
connect();
