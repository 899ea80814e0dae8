// The user's own entry for our server. OpenCode drops all or part of one that has no command,
// before any plugin can see it, so its files are read here too.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { configFiles, parseConfig, projectConfigFiles } from "./opencode.js";
import { isObject, SERVER } from "./tools.js";

/**
 * @param {string} directory The project's.
 * @param {{top?: string, layered?: boolean}} [how] top is the last directory above it whose files count. layered is
 *   for OpenCode 1, which reads OPENCODE_CONFIG_DIR and ~/.opencode as well as the global directory.
 * @returns {{enabled: boolean, environment: Record<string, string>}}
 */
export function readEntry(directory, { top, layered } = {}) {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT } = process.env;
  const global = (!layered && OPENCODE_CONFIG_DIR) || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
  const distrusted = /^(1|true)$/i.test(process.env.OPENCODE_DISABLE_PROJECT_CONFIG ?? "");
  const files = [
    join(global, "config.json"),
    ...configFiles(global),
    OPENCODE_CONFIG ?? "",
    ...(distrusted ? [] : projectConfigFiles(directory, top)),
    ...(layered ? configFiles(join(homedir(), ".opencode")) : []),
    ...(layered && OPENCODE_CONFIG_DIR ? configFiles(OPENCODE_CONFIG_DIR) : []),
  ];
  const sources = [
    ...files.map((file) => ({ dir: dirname(file), config: parseConfig(() => readFileSync(file, "utf8")) })),
    { dir: directory, config: parseConfig(() => OPENCODE_CONFIG_CONTENT ?? "") },
  ];
  const entry = { enabled: true, environment: /** @type {Record<string, string>} */ ({}) };
  for (const { dir, config } of sources) {
    const given = config?.mcp?.[SERVER];
    entry.enabled = (given?.enabled ?? entry.enabled) !== false;
    for (const [name, value] of Object.entries(isObject(given?.environment) ? given.environment : {})) {
      entry.environment[name] = substitute(String(value), dir);
    }
  }
  return entry;
}

/**
 * Fills in {env:NAME} and {file:PATH}, as OpenCode does. It has refused a file that is missing.
 * @param {string} value
 * @param {string} dir
 */
function substitute(value, dir) {
  return value.replace(/\{(env|file):([^}]+)\}/g, (_, kind, name) =>
    kind === "env"
      ? (process.env[name] ?? "")
      : readFileSync(resolve(dir, name.replace(/^~(?=\/)/, homedir())), "utf8").trim(),
  );
}
