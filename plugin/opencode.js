// Where OpenCode keeps its files, for what it does not tell a plugin.

import { homedir } from "node:os";
import { dirname, join } from "node:path";

export function cacheDir() {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "opencode");
}

/** @param {string} dir */
export function configFiles(dir) {
  return [join(dir, "opencode.json"), join(dir, "opencode.jsonc")];
}

/**
 * Returns the files that may configure a project, the one that wins last.
 * @param {string} directory
 * @param {string} [top] The last directory above it to look in.
 */
export function projectConfigFiles(directory, top) {
  const places = [];
  for (let dir = directory, last = ""; dir !== last && last !== top; last = dir, dir = dirname(dir)) {
    places.unshift(dir, join(dir, ".opencode"));
  }
  return places.flatMap(configFiles);
}

/**
 * @param {() => string} read
 * @returns {any}
 */
export function parseConfig(read) {
  const { Bun } = /** @type {{Bun?: {JSONC?: JSON}}} */ (globalThis);
  try {
    return (Bun?.JSONC ?? JSON).parse(read().replace(/^\ufeff/, ""));
  } catch {
    return undefined; // OpenCode reports a file that is wrong.
  }
}
