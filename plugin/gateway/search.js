// OpenCode's grep reads secrets. Leaving their lines out of its result would still tell
// whether they matched, by what its limit then cut, so the search is made again.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, relative, resolve } from "node:path";
import { createInterface } from "node:readline";
import { cacheDir } from "../opencode.js";
import { wildcard } from "../tools.js";

const MAX_MATCHES = 100;
const TIMEOUT_MS = 60_000;
const FLAGS = ["--no-config", "--hidden", "--no-messages"];
const LINE_FLAGS = ["--with-filename", "--line-number", "--null", "--max-columns=400", "--max-columns-preview"];

/** @typedef {{permission: string, pattern: string, action: string}} Rule */
/** @typedef {{pattern: string, path?: string, include?: string, literal?: boolean, caseSensitive?: boolean}} Query */

/**
 * Returns a test for the files that a session's rules let it read without asking.
 * @param {Rule[]} rules
 * @param {string} worktree
 */
export function readable(rules, worktree) {
  const globs = rules
    .filter((rule) => wildcard(rule.permission).test("read"))
    .map(({ pattern, action }) => ({ glob: wildcard(pattern), action }));
  return (/** @type {string} */ path) =>
    globs.findLast(({ glob }) => glob.test(relative(worktree, path)))?.action === "allow";
}

/** @type {(directory: string, args: string[]) => Promise<import("node:child_process").ChildProcessByStdio<null, import("node:stream").Readable, null>>} */
async function ripgrep(directory, args) {
  // OpenCode keeps a copy of ripgrep here if the system has none.
  const cache = join(cacheDir(), "bin");
  const rg = spawn("rg", [...FLAGS, ...args], {
    cwd: directory,
    env: { PATH: process.env.PATH + delimiter + cache },
    stdio: ["ignore", "pipe", "ignore"],
    timeout: TIMEOUT_MS,
  });
  await new Promise((started, failed) => rg.once("spawn", started).once("error", failed));
  return rg;
}

/**
 * @param {string} directory
 * @param {Query} query
 * @param {(path: string) => boolean} allows
 * @param {(path: string) => boolean} isSecret Quicker, for counting the files that are passed over.
 */
export async function search(directory, { pattern, path = ".", include, literal, caseSensitive }, allows, isSecret) {
  const globs = [...(include ? [`--glob=${include}`] : []), "--glob=!**/.git/**"];
  const manner = [...(literal ? ["--fixed-strings"] : []), ...(caseSensitive === false ? ["--ignore-case"] : [])];
  const place = resolve(directory, path);
  let skipped = 0;
  for await (const file of createInterface({
    input: (await ripgrep(directory, [...globs, "--files", "--", place])).stdout,
  })) {
    skipped += isSecret(file) ? 1 : 0;
  }

  const rg = await ripgrep(directory, [...LINE_FLAGS, ...manner, ...globs, "--", pattern, place]);
  const lines = [];
  let [last, allowed] = ["", false];
  for await (const line of createInterface({ input: rg.stdout })) {
    const [file = "", match] = line.split("\0");
    if (file !== last) {
      // Anything else is the rest of a name that has a line break in it.
      [last, allowed] = [file, file.startsWith("/") && allows(file) && existsSync(file)];
    }
    if (allowed && match && lines.push(`${file}:${match}`) > MAX_MATCHES) {
      lines[MAX_MATCHES] = "(There are more. Narrow the path or the pattern.)";
      break;
    }
  }
  rg.kill();
  const metadata = { matches: Math.min(lines.length, MAX_MATCHES), truncated: lines.length > MAX_MATCHES };
  const note = skipped > 0 ? `\n(${skipped} secret file(s) were not searched.)` : "";
  return { output: (lines.join("\n") || "No files found") + note, metadata };
}
