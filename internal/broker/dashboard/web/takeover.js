// The view in which the person works in one tab.
import { count, find, nameOf, originOf, reconcile, say, toast, wire } from "./dom.js";
import { relayKeys } from "./keyboard.js";
import { on, send } from "./link.js";
import { relayPointer } from "./pointer.js";
import { showQuestion } from "./question.js";

/** @import {Messages, Session} from "./link.js" */

/** On a screen narrower than this, a desktop's page would be too small to read. */
const NARROW = 700;
const LOOPBACK = /^http:\/\/(localhost|[^/]*\.localhost|127\.[\d.]+|\[::1\])(:\d+)?$/;
const NO_SIGHT = { origin: "", takesText: false, secret: false, wide: false, trouble: "" };
/** @type {Record<string, string>} */
const TROUBLES = {
  crashed: "The page has crashed. Reload it.",
  loading: "Loading…",
  silent: "The page is not responding",
};

const dialog = /** @type {HTMLDialogElement} */ (find(document, "#control"));
const [stage, picture, caret] = [find(dialog, ".stage"), find(dialog, "img"), find(dialog, ".caret")];
const field = /** @type {HTMLTextAreaElement} */ (find(caret, "textarea"));
const held = find(document, "#held");
const address = /** @type {HTMLInputElement} */ (find(dialog, ".url"));

/**
 * Where the broker has seated the person.
 * @type {Messages["control"]}
 */
let controlled = false;
/** @type {Messages["sight"]} */
let sight = NO_SIGHT;
/** @type {Session[] | undefined} */
let sessions;
let fitted = innerWidth < NARROW;
/** @type {(text: string) => void} */
let onCopied = () => {};

/** @param {object} gesture */
const perform = (gesture) => controlled && send({ do: "gesture", target: controlled.target, gesture });

/** @param {string} target */
export function takeOver(target) {
  if (!dialog.open) {
    controlled = false;
    picture.removeAttribute("src");
    dialog.append(held); // the person's own writes may need allowing
    dialog.showModal();
  }
  render(target);
  const fit = fitted ? { width: stage.clientWidth, height: stage.clientHeight } : {};
  send({ do: "control", target, fit });
  field.focus();
}

/** What is still being composed goes first. */
function handBack() {
  settleKeys();
  send({ do: "control", target: "" });
  controlled = false;
  sight = NO_SIGHT;
  showQuestion(undefined, perform);
  find(document, "#requests").after(held);
  dialog.close();
}

/**
 * @param {Session} session
 * @param {string} name
 * @param {boolean} done
 */
export function answer(session, name, done) {
  const success = `Told “${name}” that ${done ? "it is done" : "you decline"}.`;
  send({ do: "answer", session: session.id, request: session.request?.id, on: done, success });
}

/** @param {Session[] | undefined} now Undefined while there is no connection. */
export function renderTakeover(now) {
  sessions = now;
  if (controlled) {
    render(controlled.target);
  }
}

/** @param {string} target */
function render(target) {
  const session = sessions?.find(({ id, pages }) =>
    controlled ? id === controlled.session : pages.some((tab) => tab.target === target),
  );
  const url = controlled ? controlled.url : (session?.pages.find((tab) => tab.target === target)?.url ?? "");
  const [origin, request] = [originOf(url), session?.request];
  const others = sessions?.filter((other) => other.request && other !== session) ?? [];
  const name = session ? nameOf(session, sessions ?? []) : "";
  find(dialog, ".ask").classList.toggle("quiet", !request);
  say(dialog, ".words b", session && request ? `The agent of “${name}” asks:` : stateOf(session, name));
  say(dialog, ".others", others.length ? `${count(others.length, "other request")} waiting` : "");
  say(dialog, ".trouble", TROUBLES[sight.trouble]);
  say(dialog, ".words q", request?.message);
  say(dialog, "[data-do=leave]", session?.id === "" ? "Close" : "Hand back");
  for (const [button, done] of Object.entries({ done: true, decline: false })) {
    find(dialog, `[data-do=${button}]`).hidden = !request;
    wire(dialog, {
      [button]: () => {
        settleKeys();
        if (session) {
          answer(session, name, done); // before a call that is held can go on
        }
        handBack();
      },
    });
  }

  say(dialog, ".origin", origin);
  find(dialog, ".insecure").hidden = !origin.startsWith("http:") || LOOPBACK.test(origin);
  const elsewhere = sight.takesText && sight.origin !== origin;
  say(
    dialog,
    ".frame",
    elsewhere ? `Typing in ${sight.origin === "null" ? "a frame with no origin" : sight.origin}` : "",
  );
  if (document.activeElement !== address) {
    address.value = url;
  }
  find(dialog, "[data-do=point]").hidden = !session?.id || Boolean(request);
  find(dialog, "[data-do=fit]").ariaPressed = String(fitted);
  caret.classList.toggle("secret", sight.secret);
  renderDownloads();

  const tabs = session && session.pages.length > 1 ? session.pages : [];
  reconcile(
    find(dialog, "nav"),
    "sibling",
    new Map(tabs.map((tab) => [`sibling ${tab.target}`, tab])),
    (button, tab) => {
      button.textContent = `${tab.dialog ? "(!) " : ""}${tab.title || "Untitled"}`;
      button.ariaPressed = String(tab.target === target);
      button.onclick = () => takeOver(tab.target);
    },
  );
}

function renderDownloads() {
  const downloads = new Map((controlled ? controlled.downloads : []).map((one, i) => [`download ${i}`, one]));
  reconcile(find(dialog, ".downloads"), "download", downloads, (item, { name, state, url }) => {
    say(
      item,
      "span",
      `${url ? "Downloaded" : state === "inProgress" ? "Downloading" : "Could not download"} “${name}”.`,
    );
    Object.assign(find(item, "a"), { hidden: !url, href: url ?? "" });
  });
}

/** @type {(session: Session | undefined, name: string) => string} */
function stateOf(session, name) {
  if (!session?.id) {
    return session ? "A tab of your own" : "Not connected";
  }
  return `“${name}” waits for you.`;
}

function copy() {
  /** @type {Promise<string>} */
  const text = new Promise((resolve) => {
    onCopied = resolve;
  });
  perform({ type: "copy" });
  // The item is made at once, because Safari allows that only in the gesture.
  const item = new ClipboardItem({ "text/plain": text.then((text) => text || Promise.reject(new Error("empty"))) });
  navigator.clipboard.write([item]).then(
    () => toast("Copied."),
    async () => toast((await text) ? "Your browser refused the copy." : "Nothing is selected in the tab.", true),
  );
}

/** @param {boolean} shown Whether a phone's keyboard is. */
function showKeyboard(shown) {
  field.inputMode = shown || !matchMedia("(pointer: coarse)").matches ? "text" : "none";
}

const settleKeys = relayKeys(field, find(caret, "span"), perform, {
  copy,
  leave: handBack,
  escape: () => find(dialog, "button:not([hidden])").focus(),
});

relayPointer(picture, perform, {
  scrollsSideways: () => sight.wide,
  onPress({ clientX, clientY }) {
    settleKeys();
    // An input method's window opens at the field, and a phone scrolls to it.
    const box = stage.getBoundingClientRect();
    caret.style.translate = `${clientX - box.left}px ${clientY - box.top}px`;
    field.focus({ preventScroll: true });
  },
});

/** @type {(use: () => unknown) => () => void} */
const tool = (use) => () => {
  settleKeys();
  use();
  field.focus();
};

wire(dialog, {
  leave: handBack,
  back: tool(() => perform({ type: "back" })),
  reload: tool(() => perform({ type: "reload" })),
  point: tool(() => perform({ type: "point" })),
  copy: tool(copy),
  paste: tool(() =>
    navigator.clipboard.readText().then(
      (text) => perform({ type: "paste", text }),
      () => toast("Your browser refused the paste. Use the keyboard's.", true),
    ),
  ),
  keyboard: tool(() => showKeyboard(true)),
  fit: tool(() => {
    fitted = !fitted;
    takeOver(controlled ? controlled.target : "");
  }),
});
find(dialog, ".place form").onsubmit = (event) => {
  event.preventDefault();
  tool(() => perform({ type: "go", text: address.value.trim() }))();
};
dialog.onclose = () => dialog.open || handBack();
showKeyboard(false);
// Not at every change of size, which a keyboard makes too.
matchMedia("(orientation: portrait)").onchange = () => fitted && controlled && takeOver(controlled.target);

on("connected", () => controlled && takeOver(controlled.target)); // a phone drops it while the person fetches a code
on("copied", (text) => onCopied(text));
on("control", (now) => {
  if (!now || !dialog.open) {
    if (dialog.open && sessions) {
      toast(controlled ? "The take-over has ended, because its tab has closed." : "That tab has closed.");
      handBack();
    }
    return;
  }
  if (controlled && controlled.target !== now.target) {
    picture.removeAttribute("src");
    sight = NO_SIGHT;
    showQuestion(undefined, perform);
    controlled = false; // what is being composed was not meant for this tab
    settleKeys();
  }
  controlled = now;
  render(now.target);
});
on("sight", (now) => {
  if (controlled) {
    if (now.takesText !== sight.takesText) {
      showKeyboard(now.takesText);
    }
    const answered = sight.question && !now.question;
    sight = now;
    render(controlled.target);
    showQuestion(now.question, perform);
    if (answered) {
      field.focus();
    }
  }
});
on("picture", ({ target, jpeg }) => {
  if (controlled && target === controlled.target) {
    picture.setAttribute("src", `data:image/jpeg;base64,${jpeg}`);
    requestAnimationFrame(() => send({ do: "seen", target })); // which waits while this page is hidden
  }
});
