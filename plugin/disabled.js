import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { SERVER } from "./tools.js";

/**
 * Reports whether the configuration turns our server off with only `{"enabled": false}`.
 * OpenCode 2 drops such an entry before any plugin can see it.
 * @param {string} directory The project's.
 */
export function isDisabled(directory) {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT } = process.env;
  const places = [];
  for (let dir = directory, last = ""; dir !== last; last = dir, dir = dirname(dir)) {
    places.unshift(dir, join(dir, ".opencode"));
  }
  places.unshift(OPENCODE_CONFIG_DIR || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"));
  const files = places.flatMap((dir) => [join(dir, "opencode.json"), join(dir, "opencode.jsonc")]);
  files.splice(2, 0, OPENCODE_CONFIG ?? "");

  const verdicts = [
    ...files.map((file) => enabledIn(() => readFileSync(file, "utf8"))),
    enabledIn(() => OPENCODE_CONFIG_CONTENT ?? ""),
  ];
  return verdicts.findLast((verdict) => verdict !== undefined) === false;
}

/**
 * @param {() => string} read
 * @returns {unknown}
 */
function enabledIn(read) {
  const { Bun } = /** @type {{Bun?: {JSONC?: JSON}}} */ (globalThis);
  try {
    return (Bun?.JSONC ?? JSON).parse(read()).mcp?.[SERVER]?.enabled;
  } catch {
    return undefined; // OpenCode reports a file that is wrong.
  }
}
