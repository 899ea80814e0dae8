// What agents are asking, at the top of the page, in its title and its icon, and as notifications.
import { answer } from "./answer.js";
import { find, nameOf, originOf, reconcile, say, since, wire } from "./dom.js";
import { takeOver } from "./takeover.js";

/** @import {Session} from "./link.js" */

const list = find(document, "#requests");
const permit = find(document, "#notify");
const icon = find(document, "link[rel=icon]");

/**
 * The sessions as they were when each request was last open, by its ID, oldest first.
 * @type {Map<string, Session>}
 */
const shown = new Map();
/** @type {Map<string, Notification | undefined>} */
const notified = new Map();

// A request that has ended keeps its place while the pointer is there, so that no other slides under it.
let aiming = false;
list.onpointerover = list.onpointerleave = ({ type }) => {
  aiming = type === "pointerover";
};

const offerNotifications = () => {
  permit.hidden = globalThis.Notification?.permission !== "default";
};
permit.onclick = () => Notification.requestPermission().then(offerNotifications);
offerNotifications();

/** @param {Session[]} sessions */
export function renderRequests(sessions) {
  const open = new Map(
    sessions
      .flatMap((session) => (session.request ? [{ session, ...session.request }] : []))
      .toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since))
      .map(({ id, session }) => [id, session]),
  );
  for (const id of shown.keys()) {
    if (!open.has(id) && !aiming) {
      shown.delete(id);
    }
  }
  for (const [id, session] of open) {
    shown.set(id, session);
  }
  reconcile(list, "request", shown, (row, session) => renderRequest(row, session, open.has(row.dataset.key ?? "")));
  announce(open);
}

/** @type {(row: HTMLElement, session: Session, isOpen: boolean) => void} */
function renderRequest(row, session, isOpen) {
  const { page, message, since: asked = "" } = session.request ?? {};
  const tab = session.pages.find((tab) => tab.page === page);
  row.inert = !isOpen;
  say(row, "b", `The agent of “${nameOf(session)}” asks:`);
  say(row, "q", message);
  find(row, "small").ariaHidden = "true"; // or it would be read out each second
  say(row, "small", isOpen ? `${originOf(tab?.url ?? "")} · ${since(asked)}` : "No longer waiting");
  wire(row, {
    help: () => takeOver(tab?.target ?? ""),
    done: (click) => answer(session, true, click),
    decline: (click) => answer(session, false, click),
  });
}

/** @param {Map<string, Session>} open */
function announce(open) {
  const [title, picture] = open.size
    ? [`(${open.size}) Needs you · Shared browser`, "asking.svg"]
    : ["Shared browser", "icon.svg"];
  if (document.title !== title) {
    document.title = title;
    icon.setAttribute("href", picture);
  }
  for (const [id, notification] of notified) {
    if (!open.has(id)) {
      notification?.close();
      notified.delete(id);
    }
  }
  for (const [id, session] of open) {
    if (!notified.has(id)) {
      notified.set(id, document.hidden || !document.hasFocus() ? notify(id, session) : undefined);
    }
  }
}

/** @type {(tag: string, session: Session) => Notification | undefined} */
function notify(tag, session) {
  try {
    const options = { tag, body: session.request?.message ?? "", requireInteraction: true };
    return Object.assign(new Notification(`The agent of “${nameOf(session)}” needs you`, options), {
      onclick: () => focus(),
    });
  } catch {
    return undefined; // a phone has them only through a service worker
  }
}
