// A card for each session, with pictures of the tabs that are on the screen.
import { count, find, nameOf, reconcile, say, since, wire } from "./dom.js";
import { chooseTab } from "./lend.js";
import { on, send } from "./link.js";
import { takeOver } from "./takeover.js";

/** @import {Session, Tab} from "./link.js" */

const list = find(document, "#sessions");

/** @type {Set<HTMLElement>} */
const inView = new Set();
const sighting = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    inView[isIntersecting ? "add" : "delete"](/** @type {HTMLElement} */ (target));
    if (!target.isConnected) {
      sighting.unobserve(target);
    }
  }
  watch();
});

function watch() {
  send({ do: "watch", on: !document.hidden, targets: [...inView].map((tab) => tab.dataset.key) });
}

document.addEventListener("visibilitychange", watch);
on("connected", watch);
on("picture", ({ target, jpeg }) =>
  list.querySelector(`[data-key="${CSS.escape(target)}"] img`)?.setAttribute("src", `data:image/jpeg;base64,${jpeg}`),
);

/**
 * @param {Session[]} sessions
 * @param {Tab[]} lendable
 * @param {boolean} headless
 */
export function renderCards(sessions, lendable, headless) {
  reconcile(list, "session", new Map(sessions.map((s) => [`session ${s.id}`, s])), (card, session) => {
    renderSession(card, session, lendable);
    const tabs = session.pages.toSorted((a, b) => Number(b.selected) - Number(a.selected));
    reconcile(find(card, ".tabs"), "tab", new Map(tabs.map((tab) => [tab.target, tab])), (item, tab) =>
      renderTab(item, tab, headless),
    );
  });
}

/**
 * Returns a word for the style, and a line for the person.
 * @param {Session} session
 */
function doing({ paused, takenOver, running, request }) {
  if (paused) {
    const held = running?.held ? `, holding ${running.action}` : "";
    return ["held", `${takenOver ? "Taken over" : "Paused"}${held}`];
  }
  if (request) {
    return ["held", "Needs you"];
  }
  return running ? ["running", `${running.action} · ${since(running.since)}`] : ["idle", "Idle"];
}

/** @type {(card: HTMLElement, session: Session, lendable: Tab[]) => void} */
function renderSession(card, session, lendable) {
  const { id, project, paused, takenOver, pages, running, recent = [] } = session;
  const name = nameOf(session);
  const [state, line] = doing(session);
  card.ariaLabel = name;
  card.dataset.state = state;
  say(card, "h2", name);
  say(card, ".project", [project?.split("/").at(-1), name !== id && id].filter(Boolean).join(" · "));
  find(card, ".project").title = project ?? "";
  find(card, ".bar").hidden = !id;
  say(card, ".doing", line);
  say(card, "[data-do=pause]", takenOver ? "" : paused ? "Resume" : "Pause");
  find(card, "[data-do=lend]").hidden = !lendable.length;
  const resumed = `Resumed “${name}”.${running?.held ? ` Its ${running.action} goes ahead.` : ""}`;
  wire(card, {
    lend: () =>
      chooseTab(name, lendable, (target) => send({ do: "lend", session: id, target, success: `Lent to “${name}”.` })),
    pause: () => send({ do: "pause", session: id, on: !paused, success: paused ? resumed : `Paused “${name}”.` }),
    release: () =>
      confirm(`Release “${name}”? That ends its calls and its ${count(pages.length, "tab")}.`) &&
      send({ do: "release", session: id, success: `Released “${name}”.` }),
  });
  const latest = new Map(recent.toReversed().map((action) => [action.time + action.action, action]));
  reconcile(find(card, ".recent"), "action", latest, (row, action) => {
    say(row, "time", new Date(action.time).toTimeString().slice(0, 8));
    say(row, "b", action.action);
    say(row, ".host", action.host);
    say(row, ".failure", action.error && `${action.outcome}: ${action.error}`);
  });
}

/** @type {(item: HTMLElement, tab: Tab, headless: boolean) => void} */
function renderTab(item, { target, url, title, lent, dialog }, headless) {
  const name = title || "Untitled";
  const verb = lent ? "Reclaim" : "Close";
  sighting.observe(item);
  say(item, "h3", name);
  say(item, ".address", url.replace(/^https:\/\//, ""));
  say(item, ".dialog", dialog && `Waiting on its ${dialog}`);
  find(item, ".picture").ariaLabel = `Take over ${name}`;
  say(item, "[data-do=close]", verb);
  find(item, "[data-do=close]").ariaLabel = `${verb} ${name}`;
  find(item, "[data-do=raise]").hidden = headless;
  wire(item, {
    control: () => takeOver(target),
    raise: () => send({ do: "raise", target }),
    close: () => send({ do: "close", target }),
  });
}
