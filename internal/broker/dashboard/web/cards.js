// A card for each session, with pictures of the tabs that are on the screen.
import { count, find, nameOf, reconcile, say, since, wire } from "./dom.js";
import { chooseTab } from "./lend.js";
import { on, send } from "./link.js";
import { takeOver } from "./takeover.js";
import { openTimeline, showTimeline } from "./timeline.js";

/** @import {Row, Session, State, Tab} from "./link.js" */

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
 * @param {State | undefined} state
 */
export function renderCards(sessions, state) {
  reconcile(list, "session", new Map(sessions.map((s) => [`session ${s.id}`, s])), (card, session) => {
    renderSession(card, session, nameOf(session, sessions), Boolean(state?.own.length));
    renderRecent(find(card, ".recent"), state?.recent[session.id] ?? []);
    const tabs = session.pages.toSorted((a, b) => Number(b.selected) - Number(a.selected));
    reconcile(find(card, ".tabs"), "tab", new Map(tabs.map((tab) => [tab.target, tab])), (item, tab) =>
      renderTab(item, session.id, tab, Boolean(state?.status.browser?.headless)),
    );
  });
}

/**
 * Returns a word for the style, and a line for the person.
 * @param {Session} session
 */
function doing({ paused, takenOver, running, request, held }) {
  const hold = paused && (takenOver ? "Taken over" : "Paused");
  if (hold && running?.held) {
    return ["held", `${hold}, holding ${running.action}`];
  }
  const parts = [hold, (request || held) && "Needs you", running && `${running.action} · ${since(running.since)}`];
  return [hold || request || held ? "held" : running ? "running" : "idle", parts.filter(Boolean).join(" · ") || "Idle"];
}

/** @type {(card: HTMLElement, session: Session, name: string, canLend: boolean) => void} */
function renderSession(card, session, name, canLend) {
  const { id, project, paused, takenOver, pages, running } = session;
  const [state, line] = doing(session);
  card.ariaLabel = find(card, "h2").title = name;
  card.dataset.state = state;
  say(card, "h2", name);
  say(card, ".project", [project?.split("/").at(-1), name !== id && id].filter(Boolean).join(" · "));
  find(card, ".project").title = project ?? "";
  find(card, ".bar").hidden = !id;
  say(card, ".doing", id && line);
  say(card, "[data-do=pause]", paused && !takenOver ? "Resume" : "Pause");
  // A button that does not apply keeps its place.
  find(card, "[data-do=pause]").toggleAttribute("disabled", Boolean(takenOver));
  find(card, "[data-do=lend]").toggleAttribute("disabled", !canLend);
  find(card, "[data-do=timeline]").ariaPressed = String(openTimeline() === id);
  const resumed = `Resumed “${name}”.${running?.held ? ` Its ${running.action} goes ahead.` : ""}`;
  wire(card, {
    timeline: () => showTimeline(id, name),
    lend: () => chooseTab(name, (target) => send({ do: "lend", session: id, target, success: `Lent to “${name}”.` })),
    pause: () => send({ do: "pause", session: id, on: !paused, success: paused ? resumed : `Paused “${name}”.` }),
    release: () =>
      confirm(`Release “${name}”? That ends its calls and its ${count(pages.length, "tab")}.`) &&
      send({ do: "release", session: id, success: `Released “${name}”.` }),
  });
}

/** @type {(list: HTMLElement, rows: Row[]) => void} */
function renderRecent(list, rows) {
  reconcile(list, "action", new Map(rows.toReversed().map((row) => [row.time + row.text, row])), (item, row) => {
    const outcome = row.lines?.find((line) => line.failed) ?? row.lines?.find((line) => line.write);
    item.classList.toggle("failed", Boolean(row.failed));
    item.title = row.text;
    say(item, "time", new Date(row.time).toTimeString().slice(0, 8));
    say(item, ".deed", row.text);
    say(item, ".outcome", outcome?.text);
  });
}

/** @type {(item: HTMLElement, session: string, tab: Tab, headless: boolean) => void} */
function renderTab(item, session, { target, url, title, lent, dialog }, headless) {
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
    raise: () => send({ do: "raise", session, target }),
    close: () => send({ do: "close", session, target }),
  });
}
