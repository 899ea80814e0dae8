// The sessions that have ended, each of which opens its timeline.
import { count, find, nameOf, reconcile, say } from "./dom.js";
import { on } from "./link.js";
import { openTimeline, showTimeline } from "./timeline.js";

/** How many are listed until the person asks for all. */
const FEW = 8;

const section = find(document, "#ended");
const all = find(section, "[data-do=all]");

/** @type {import("./link.js").Summary[]} */
let ended = [];
let limit = FEW;

export function renderEnded() {
  section.hidden = !ended.length;
  all.hidden = ended.length <= limit;
  const shown = new Map(ended.slice(0, limit).map((session) => [`ended ${session.id}`, session]));
  reconcile(find(section, "ul"), "earlier", shown, (item, session) => {
    const name = nameOf(session, ended);
    const when = new Date(session.last).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    say(item, "b", name);
    say(item, ".address", `${when} · ${count(session.steps, "step")} · ${count(session.writes, "write")}`);
    say(item, ".failure", session.errors ? count(session.errors, "error") : "");
    find(item, "button").ariaPressed = String(openTimeline() === session.id);
    find(item, "button").onclick = () => showTimeline(session.id, name);
  });
}

on("ended", (now) => {
  ended = now;
  renderEnded();
});
all.onclick = () => {
  limit = Infinity;
  renderEnded();
};
