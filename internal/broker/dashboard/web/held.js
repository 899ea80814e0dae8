// The writes that wait for the person, and the notices about tabs that have come back to them.
import { find, nameOf, reconcile, say, since, wire } from "./dom.js";
import { send } from "./link.js";

/** @import {Session, Tab} from "./link.js" */

/** @param {Session[]} sessions */
export function renderHeld(sessions) {
  const held = sessions
    .flatMap((session) => (session.held ?? []).map((write) => ({ session, ...write })))
    .toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since));
  reconcile(find(document, "#held"), "write", new Map(held.map((write) => [write.id, write])), (row, write) => {
    const { session, id, method, url, body, host, choices } = write;
    const socket = method === "WebSocket";
    say(row, "b", `A page of “${nameOf(session, sessions)}” wants to ${socket ? "open" : "send"}:`);
    say(row, "code", `${method} ${url}`);
    say(row, "small", since(write.since));
    say(row, "pre", body);
    say(row, "[data-do=once]", socket ? "Allow WebSockets there" : "Allow once");
    say(row, "[data-do=host]", `Allow ${host} for this session`);
    for (const choice of ["once", "host", "decline"]) {
      find(row, `[data-do=${choice}]`).hidden = choices?.includes(choice) === false;
      wire(row, { [choice]: () => send({ do: "decide", session: session.id, request: id, choice, success: "" }) });
    }
  });
}

/** @param {Tab[]} own */
export function renderNotices(own) {
  const scripted = new Map(own.filter((tab) => tab.scripted).map((tab) => [`notice ${tab.target}`, tab]));
  reconcile(find(document, "#notices"), "notice", scripted, (row, { target, title, url }) => {
    say(row, "q", title || url);
    wire(row, {
      reload: () => send({ do: "reload", target, success: "Reloaded." }),
      keep: () => send({ do: "keep", target }),
    });
  });
}
