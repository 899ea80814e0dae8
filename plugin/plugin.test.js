import { deepEqual, equal, notEqual } from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { isForeign, reviver } from "./adapter.js";
import { sourceHash } from "./binaries.js";
import { readEntry } from "./entry.js";
import { readable } from "./gateway/search.js";
import { markDenied } from "./rules.js";
import { toastFor } from "./toast.js";
import { tellsActionsApart, wildcard } from "./tools.js";

test("a wildcard has only * and ? for magic", () => {
  deepEqual(
    ["a.b", "axb", "a.\nb"].map((name) => wildcard("a.*b").test(name)),
    [true, false, true],
  );
});

test("the dispatcher is hidden only by a rule that tells actions apart", () => {
  const patterns = ["*", "browser_*", "bash", "browser_click", "browser_take_*"];
  deepEqual(
    patterns.map((pattern) => tellsActionsApart([pattern])),
    [false, false, false, true, true],
  );
});

test("a call is marked with what its agent may not do, whatever the model wrote", () => {
  const denied = (...rules) => {
    const args = { _denied: ["nothing"] };
    markDenied(
      args,
      "browser_dispatch",
      rules.map(([action, resource, effect]) => ({ action, resource, effect })),
    );
    return args._denied.join();
  };
  const all = ["*", "*", "allow"];
  equal(denied(), "edits,scripts");
  equal(denied(all), "");
  equal(denied(all, ["edit", "*.env", "ask"]), "edits");
  equal(denied(["edit", "*.env", "deny"], all), "");
  equal(denied(all, ["browser_evaluate_script", "*", "ask"]), "scripts");
  equal(denied(all, ["browser_*", "*", "ask"]), "");
});

test("a request for the person gives a toast, with its control characters gone", () => {
  const step = { action: "request_user", args: { message: "Sign\x1b\nin" } };
  equal(toastFor("browser_dispatch", { steps: [{ action: "click" }, step] }).message.split("\n")[0], "Sign in");
  equal(toastFor("browser_dispatch", { action: "click" }), undefined);
  equal(toastFor("another_request_user", { message: "x" }), undefined);
});

test("another program's server entry is left alone", () => {
  const entries = [
    undefined,
    {},
    { command: ["/x/opencode-browser-mcp", "--routed"] },
    { command: ["npx"] },
    { url: "http://x" },
  ];
  deepEqual(entries.map(isForeign), [false, false, false, true, true]);
});

test("an adapter that keeps dying is restarted five times", async () => {
  let restarts = 0;
  const revive = reviver(
    async () => true,
    async () => restarts++,
  );
  await Promise.all(Array.from({ length: 9 }, revive));
  equal(restarts, 5);
});

test("a change to an embedded file of any kind needs a new build", (t) => {
  const root = mkdtempSync(join(tmpdir(), "plugin-"));
  t.after(() => rmSync(root, { recursive: true }));
  for (const dir of ["cdp", "cmd", "internal/web", "ownership", "persistence"]) {
    mkdirSync(join(root, dir), { recursive: true });
  }
  for (const file of ["go.mod", "package.json", "internal/web/icon.svg"]) {
    writeFileSync(join(root, file), "");
  }
  const before = sourceHash(root);
  writeFileSync(join(root, "internal/web/icon.svg"), "<svg/>");
  notEqual(sourceHash(root), before);
});

test("the project's entry adds to the user's, unless the project is distrusted", (t) => {
  const [dir, { env }] = [mkdtempSync(join(tmpdir(), "plugin-")), process];
  t.after(() => {
    process.env = env;
    rmSync(dir, { recursive: true });
  });
  process.env = { XDG_CONFIG_HOME: dir, COLOUR: "red" };
  for (const [path, environment] of Object.entries({
    opencode: { A: "user", B: "{env:COLOUR}" },
    project: { A: "project" },
  })) {
    const file = join(dir, path, "opencode.json");
    mkdirSync(dirname(file));
    writeFileSync(file, `\ufeff${JSON.stringify({ mcp: { browser: { environment } } })}`);
  }
  const read = () => readEntry(join(dir, "project"), { top: dir }).environment;
  deepEqual(read(), { A: "project", B: "red" });
  process.env.OPENCODE_DISABLE_PROJECT_CONFIG = "true";
  deepEqual(read(), { A: "user", B: "red" });
});

test("the gateway's search reads only what the last matching rule allows", () => {
  const rules = [
    ["*", "*", "allow"],
    ["read", "*.env", "deny"],
    ["edit", "src/*", "deny"],
    ["read", "docs/*", "ask"],
  ];
  const allows = readable(
    rules.map(([permission, pattern, action]) => ({ permission, pattern, action })),
    "/w",
  );
  deepEqual(["/w/src/a.go", "/w/x/.env", "/w/docs/a.md"].map(allows), [true, false, false]);
});
