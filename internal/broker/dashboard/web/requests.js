// What agents are asking: in the tray, in the page's title and its icon, and as notifications.
import { find, nameOf, originOf, reconcile, say, since, wire } from "./dom.js";
import { answer, takeOver } from "./takeover.js";

/** @import {Session} from "./link.js" */

const permit = find(document, "#notify");
const icon = find(document, "link[rel=icon]");

/** @type {Map<string, Notification | undefined>} */
const notified = new Map();

const offerNotifications = () => {
  permit.hidden = globalThis.Notification?.permission !== "default";
};
permit.onclick = () => Notification.requestPermission().then(offerNotifications);
offerNotifications();

/** @param {Session[]} sessions */
export function renderRequests(sessions) {
  const open = sessions
    .flatMap((session) => (session.request ? [{ session, name: nameOf(session, sessions), ...session.request }] : []))
    .toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since));
  reconcile(find(document, "#requests"), "request", new Map(open.map((one) => [one.id, one])), (row, request) => {
    const { session, name, page, message } = request;
    const tab = session.pages.find((tab) => tab.page === page);
    say(row, "b", `The agent of “${name}” asks:`);
    say(row, "q", message);
    find(row, "small").ariaHidden = String(Boolean(tab)); // or it would be read out each second
    say(row, "small", tab ? `${originOf(tab.url)} · ${since(request.since)}` : "Its tab has closed.");
    find(row, "[data-do=help]").toggleAttribute("disabled", !tab);
    wire(row, {
      help: () => tab && takeOver(tab.target),
      done: () => answer(session, name, true),
      decline: () => answer(session, name, false),
    });
  });
  const held = sessions.flatMap((session) =>
    (session.held ?? []).map(({ id, method, url }) => ({
      id,
      name: nameOf(session, sessions),
      message: `${method} ${url}`,
    })),
  );
  announce([...open, ...held]);
}

/** @param {{id: string, name: string, message: string}[]} open */
function announce(open) {
  const [title, picture] = open.length
    ? [`(${open.length}) Needs you · Shared browser`, "asking.svg"]
    : ["Shared browser", "icon.svg"];
  if (document.title !== title) {
    document.title = title;
    icon.setAttribute("href", picture);
  }
  for (const [id, notification] of notified) {
    if (!open.some((one) => one.id === id)) {
      notification?.close();
      notified.delete(id);
    }
  }
  for (const { id, name, message } of open) {
    if (!notified.has(id)) {
      notified.set(id, document.hidden || !document.hasFocus() ? notify(id, name, message) : undefined);
    }
  }
}

/** @type {(tag: string, name: string, body: string) => Notification | undefined} */
function notify(tag, name, body) {
  try {
    const options = { tag, body, requireInteraction: true };
    return Object.assign(new Notification(`The agent of “${name}” needs you`, options), { onclick: () => focus() });
  } catch {
    return undefined; // a phone has them only through a service worker
  }
}
