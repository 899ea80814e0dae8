import { $, equal, test } from "/e2e/testdata/harness.js";
import { nameOf, originOf, reconcile } from "./web/dom.js";
import { relayKeys } from "./web/keyboard.js";

test("an origin shows no user name, and no look-alike letters", "", () => {
  const addresses = [
    "https://bank.example@evil.example/x",
    "https://b\u0430nk.example",
    "about:blank",
    "data:text/html,x",
    "?",
  ];
  equal(addresses.map(originOf), ["https://evil.example", "https://xn--bnk-6cd.example", "about:blank", "data:", ""]);
});

test("a session goes by its title, or else its client and project, or else its ID", "", () => {
  const session = { id: "s1", client: "codex", project: "/src/shop" };
  equal(
    [{ ...session, title: "Fix the cart" }, session, { id: "s1" }].map((one) => nameOf(one, [])),
    ["Fix the cart", "codex in shop", "s1"],
  );
  const namesakes = ["mcp_k3f9", "mcp_a.77xy", "mcp_b.77xy"].map((id) => ({ ...session, id }));
  equal(
    namesakes.map((one) => nameOf(one, namesakes).slice(14)),
    ["(k3f9)", "(mcp_a.77xy)", "(mcp_b.77xy)"],
  );
});

test("a list keeps its children, and so the focus", "<div></div><template id=row><button></button></template>", () => {
  const show = (...keys) =>
    reconcile($("div"), "row", new Map(keys.map((key) => [key, key])), (e, key) => e.replaceChildren(key));
  show("a", "b");
  const kept = $("[data-key=b]");
  show("c", "b", "d");
  equal([$("div").textContent, $("[data-key=b]") === kept], ["cbd", true]);
});

function relay() {
  const [field, sent] = [$("textarea"), []];
  relayKeys(field, $("p"), (gesture) => sent.push(gesture.text || gesture.key), { copy: () => sent.push("copy") });
  const type = (value) => {
    field.value = value;
    field.dispatchEvent(new Event("input"));
  };
  return { field, sent, type };
}

test("a correction takes back whole characters", "<textarea></textarea><p></p>", () => {
  const { sent, type } = relay();
  type("teh👍🏽");
  type("the");
  equal(sent, ["teh👍🏽", "Backspace", "Backspace", "Backspace", "he"]);
});

test("what is being composed is sent once, at its end", "<textarea></textarea><p></p>", () => {
  const { field, sent, type } = relay();
  field.dispatchEvent(new CompositionEvent("compositionupdate", { data: "ni" }));
  type("ni");
  field.value = "你";
  field.dispatchEvent(new CompositionEvent("compositionend"));
  equal(sent, ["你"]);
});

test("the person's own shortcuts stay theirs", "<textarea></textarea><p></p>", () => {
  const { field, sent } = relay();
  for (const key of ["r", "c", "a"]) {
    field.dispatchEvent(new KeyboardEvent("keydown", { key, keyCode: key.toUpperCase().charCodeAt(0), ctrlKey: true }));
  }
  equal(sent, ["copy", "a"]);
});
