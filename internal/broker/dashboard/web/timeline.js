// One session's steps, the newest first. All are searched, and only so many drawn.
import { count, find, instantiate, say } from "./dom.js";
import { on, send } from "./link.js";

/** @import {Row} from "./link.js" */

/** How many rows are drawn at first, and how many more when the last is reached. */
const PAGE = 100;

const panel = find(document, "#timeline");
const [list, more] = [find(panel, "ol"), find(panel, "[data-do=more]")];
const form = /** @type {HTMLFormElement} */ (find(panel, "form"));

let session = "";
let files = "";
/**
 * Oldest first, each with its element once that has been drawn.
 * @type {{row: Row, time: number, words: string, element?: HTMLElement}[]}
 */
let steps = [];
let loaded = false;
let limit = PAGE;
/** @type {HTMLElement | null} */
let opener = null;

/** Returns the ID of the session whose timeline is open, or "". */
export const openTimeline = () => session;

/**
 * @param {string} id
 * @param {string} name
 */
export function showTimeline(id, name) {
  opener = /** @type {HTMLElement | null} */ (document.activeElement);
  if (!session) {
    history.pushState({ timeline: true }, ""); // so that a phone's Back closes it
  }
  [session, steps, loaded, limit, panel.hidden] = [id, [], false, PAGE, false];
  say(panel, "h2", name);
  say(panel, ".project", id === name ? "" : id);
  form.reset();
  send({ do: "timeline", session });
  draw();
  find(panel, "h2").focus();
}

function close() {
  [session, steps, panel.hidden] = ["", [], true];
  list.replaceChildren();
  send({ do: "timeline", session });
  opener?.focus();
}

/**
 * Returns a test for the steps that have every word of a search, and are of a kind.
 * @param {string} search
 * @param {string} kind
 * @returns {(step: {row: Pick<Row, "writes" | "failed">, words: string}) => boolean}
 */
export function filterFor(search, kind) {
  const wanted = search.toLowerCase().split(/\s+/);
  return ({ row, words }) =>
    Boolean(kind === "writes" ? row.writes : kind === "errors" ? row.failed : true) &&
    wanted.every((word) => words.includes(word));
}

function draw() {
  const chosen = new FormData(form);
  const found = steps.filter(filterFor(String(chosen.get("search")), String(chosen.get("kind"))));
  const shown = found.slice(-limit).reverse();
  const elements = shown.map((step) => (step.element ??= drawRow(step.row)));
  const wanted = new Set(elements);
  for (const child of [...list.children].filter((child) => !wanted.has(/** @type {HTMLElement} */ (child)))) {
    child.remove();
  }
  for (const [i, element] of elements.entries()) {
    if (list.children[i] !== element) {
      list.insertBefore(element, list.children[i] ?? null);
    }
  }
  more.hidden = found.length <= limit;
  const total = count(steps.length, "step");
  say(panel, ".found", loaded ? (found.length < steps.length ? `${found.length} of ${total}` : total) : "Loading…");
}

/** @param {Row} row */
function drawRow({ time, by, text, place, lines = [], failed, picture, image }) {
  const item = instantiate("step");
  const when = new Date(time);
  const today = when.toDateString() === new Date().toDateString();
  const day = today ? "" : `${when.toLocaleDateString(undefined, { month: "short", day: "numeric" })}\n`;
  item.dataset.by = by;
  item.classList.toggle("failed", Boolean(failed));
  say(item, "time", day + when.toTimeString().slice(0, 8));
  say(item, ".deed", text);
  say(item, ".address", place);
  for (const line of lines) {
    const className = line.failed ? "line failure" : line.write ? "line write" : "line";
    item.append(Object.assign(document.createElement("p"), { className, textContent: line.text }));
  }
  if (picture || image) {
    const src = picture ? files + picture : `data:image/png;base64,${image}`; // a browser goes by the bytes
    const shot = Object.assign(new Image(), { loading: "lazy", alt: "The screenshot", src });
    shot.onerror = () =>
      shot.replaceWith(Object.assign(document.createElement("p"), { textContent: "The picture is no longer kept." }));
    const link = Object.assign(document.createElement("a"), picture ? { href: src, target: "_blank" } : {});
    link.append(shot);
    item.append(link);
  }
  return item;
}

function showMore() {
  limit += PAGE;
  draw();
}

on("files", (base) => {
  files = base;
});
on("connected", () => session && send({ do: "timeline", session }));
on("steps", (news) => {
  if (news.session === session) {
    const added = news.rows.map((row) => ({
      row,
      time: Date.parse(row.time),
      words: [row.text, row.place, ...(row.lines ?? []).map((line) => line.text)].join("\n").toLowerCase(),
    }));
    steps = (news.fresh ? added : steps.concat(added)).sort((a, b) => a.time - b.time);
    limit += news.fresh || find(panel, ".scroller").scrollTop === 0 ? 0 : added.length; // so that none goes from under the reader
    loaded = true;
    draw();
  }
});
form.oninput = () => {
  limit = PAGE;
  draw();
  find(panel, ".scroller").scrollTop = 0;
};
form.onsubmit = (event) => event.preventDefault();
more.onclick = showMore;
new IntersectionObserver(([entry]) => entry?.isIntersecting && showMore()).observe(more);
find(panel, "[data-do=shut]").onclick = () => history.back();
panel.onkeydown = ({ key, target }) => {
  const clears = target instanceof HTMLInputElement && target.type === "search" && target.value;
  if (key === "Escape" && !clears) {
    history.back();
  }
};
addEventListener("popstate", () => session && close());
