// What a window would show outside the page: a dialog, a login, a list, a picker or a file chooser.
import { find, originOf, say, toast } from "./dom.js";

/** @import {Question} from "./link.js" */

const MAX_FILES_MB = 20;

const panel = find(document, "#question");
const form = /** @type {HTMLFormElement} */ (find(panel, "form"));
const control = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (find(form, `[name=${name}]`));
const [value, password, files] = [control("value"), control("password"), control("files")];
const list = /** @type {HTMLSelectElement} */ (find(form, "select"));

let showing = "";

/** @param {Question} question */
function titleOf({ kind, origin: address }) {
  const origin = /^(blob:)?https?:/.test(address) ? originOf(address) : "a page with no address of its own";
  const titles = {
    login: `Sign in to ${origin}`,
    files: `Choose a file for ${origin}`,
    list: "Choose",
    picker: "Choose",
    beforeunload: "Leave this page? What you have entered may be lost.",
  };
  return titles[/** @type {keyof typeof titles} */ (kind)] ?? `A message from ${origin}`;
}

/** @param {Question} question */
function fillList({ options, value }) {
  list.replaceChildren();
  for (const { label, group, index, disabled } of options ?? []) {
    const last = list.lastElementChild;
    if (group && !(last instanceof HTMLOptGroupElement && last.label === group)) {
      list.append(Object.assign(document.createElement("optgroup"), { label: group }));
    }
    (group ? list.lastElementChild : list)?.append(Object.assign(new Option(label, String(index)), { disabled }));
  }
  list.value = value;
}

/** @param {File} file */
async function encode(file) {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  await new Promise((resolve, reject) => Object.assign(reader, { onload: resolve, onerror: reject }));
  return { name: file.name, type: file.type, base64: String(reader.result).replace(/^.*base64,|^data:$/, "") };
}

/**
 * @param {Question | undefined} question
 * @param {(gesture: object) => void} send
 */
export function showQuestion(question, send) {
  if ((question?.id ?? "") === showing) {
    return;
  }
  showing = question?.id ?? "";
  panel.hidden = !question;
  form.reset();
  if (!question) {
    return;
  }
  const { id, kind, type } = question;
  say(form, "h2", titleOf(question));
  say(form, "p", question.message);
  find(form, ".failure").hidden = !question.refused;
  value.hidden = !/prompt|login|picker/.test(kind);
  value.type = kind === "picker" ? type : "text";
  value.ariaLabel = value.placeholder = kind === "login" ? "User name" : "Your answer";
  value.value = question.value;
  password.hidden = kind !== "login";
  list.hidden = kind !== "list";
  fillList(question);
  Object.assign(files, { hidden: kind !== "files", accept: kind === "files" ? type : "", multiple: question.multiple });
  control("cancel").hidden = kind === "alert";

  const cancel = () => send({ type: "answer", answer: { id } });
  control("cancel").onclick = cancel;
  form.onkeydown = (e) => {
    if (e.key === "Escape") {
      e.preventDefault();
      cancel();
    } else if (e.key === "Enter" && e.target === list) {
      e.preventDefault();
      form.requestSubmit();
    }
  };
  list.onclick = ({ target }) => {
    if (target instanceof HTMLOptionElement && !target.disabled) {
      form.requestSubmit();
    }
  };
  files.onchange = () => form.requestSubmit();
  form.onsubmit = async (e) => {
    e.preventDefault();
    const chosen = [...(files.files ?? [])];
    if (chosen.reduce((bytes, file) => bytes + file.size, 0) > MAX_FILES_MB * 1e6) {
      toast(`That is over ${MAX_FILES_MB} MB, the most that can be given here.`, true);
      return;
    }
    const accept = kind === "files" ? chosen.length > 0 : kind !== "list" || list.value !== "";
    const answer = { id, accept, value: kind === "list" ? list.value : value.value, password: password.value };
    await Promise.all(chosen.map(encode)).then(
      (files) => send({ type: "answer", answer: { ...answer, files } }),
      () => toast("That file could not be read.", true),
    );
  };
  find(form, ":is(input, select, button):not([hidden])").focus();
  value.select();
}
