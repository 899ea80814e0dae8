import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { configFiles, parseConfig, projectConfigFiles } from "./opencode.js";
import { SERVER } from "./tools.js";

/**
 * Reports whether the configuration turns our server off with only `{"enabled": false}`.
 * OpenCode 2 drops such an entry before any plugin can see it.
 * @param {string} directory The project's.
 */
export function isDisabled(directory) {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT } = process.env;
  const files = [
    ...configFiles(OPENCODE_CONFIG_DIR || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode")),
    OPENCODE_CONFIG ?? "",
    ...projectConfigFiles(directory),
  ];
  const readers = [...files.map((file) => () => readFileSync(file, "utf8")), () => OPENCODE_CONFIG_CONTENT ?? ""];
  const verdicts = readers.map((read) => parseConfig(read)?.mcp?.[SERVER]?.enabled);
  return verdicts.findLast((verdict) => verdict !== undefined) === false;
}
