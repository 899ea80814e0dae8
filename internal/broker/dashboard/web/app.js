// The dashboard's page. Each part draws itself from the state that the broker sends.
import { checkAim, holdStill } from "./aim.js";
import { renderCards } from "./cards.js";
import { count, find, say, toast } from "./dom.js";
import { renderEnded } from "./ended.js";
import { renderHeld, renderNotices } from "./held.js";
import { renderLendable } from "./lend.js";
import { connect, on, send } from "./link.js";
import { renderRequests } from "./requests.js";
import { renderTakeover } from "./takeover.js";

/** @type {import("./link.js").State | undefined} */
let state;

function render() {
  const agents = (state?.status.sessions ?? []).toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  const browser = state?.status.browser;
  const own = (browser?.headless && !browser.attached && state?.own) || [];
  const sessions = [...agents, ...(own.length ? [{ id: "", title: "Your tabs", pages: own }] : [])];
  const tabs = agents.flatMap((session) => session.pages).length;
  const summary = browser
    ? `${count(agents.length, "session")} · ${count(tabs, "tab")}${browser.headless ? " · headless" : ""}`
    : "The browser has not started";
  say(document, "#summary", state ? summary : "Disconnected");
  find(document, "#offline").hidden = Boolean(state);
  find(document, "#open").hidden = !state;
  find(document, "#empty").hidden = !state || sessions.length > 0;
  renderRequests(agents);
  renderHeld(agents);
  renderNotices(state?.own ?? []);
  renderCards(sessions, state);
  renderLendable(state?.own ?? []);
  renderEnded();
  renderTakeover(state && sessions);
  checkAim();
}

for (const list of ["#sessions", "#ended ul", "#lend ul", "#requests", "#held", "#notices"]) {
  holdStill(find(document, list), render);
}
// The page leaves room for the tray, which lies over its end.
const tray = find(document, "#tray");
new ResizeObserver(() => document.body.style.setProperty("--tray", `${tray.offsetHeight}px`)).observe(tray);

on("state", (now) => {
  state = now;
  render();
});
on("success", (text) => toast(text));
on("error", (text) => toast(text, true));
setInterval(() => document.hidden || (state && render()), 1000); // for the times that are shown

find(document, "#open").onsubmit = (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  event.preventDefault();
  send({ do: "open", text: new FormData(form).get("address"), success: "Opened a tab of your own." });
  form.reset();
};
connect();
