// A tool that reads git's history for an agent that has no shell. It takes no options, since
// some of git's write files or run programs, and it shows no file that the agent may not read.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

export const HISTORY = {
  description:
    "Read the repository. diff with no revisions shows all uncommitted changes, and with main...HEAD a branch's. " +
    "status lists new files too, which you then read.",
  properties: {
    command: { type: "string", enum: ["status", "diff", "log", "show", "blame"] },
    revisions: { type: "array", items: { type: "string" }, description: "Commits or ranges, or []" },
    paths: { type: "array", items: { type: "string" }, description: "Only these, or []; blame needs one" },
  },
};

const SETTINGS = [
  "core.fsmonitor=false",
  "core.quotePath=false",
  "diff.autoRefreshIndex=false",
  "log.showSignature=false",
  "log.follow=false",
];
const PLAIN = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--submodule=short", "--relative"];
const MAX_COMMITS = 100;
const MAX_FILES = 500;
/** Below the sizes at which OpenCode cuts a result. */
const MAX_LINES = 1900;
const MAX_BYTES = 48_000;

/** @type {(directory: string, args: string[]) => Promise<string>} */
async function git(directory, args) {
  const before = ["--no-optional-locks", "--literal-pathspecs", ...SETTINGS.flatMap((setting) => ["-c", setting])];
  try {
    return (
      await promisify(execFile)("git", [...before, ...args], { cwd: directory, maxBuffer: 64 << 20, timeout: 60_000 })
    ).stdout;
  } catch (error) {
    throw new Error(String(/** @type {{stderr?: string}} */ (error).stderr || error).slice(0, 500));
  }
}

/** @param {unknown} value */
const strings = (value) => [value ?? []].flat().map(String).filter(Boolean);

/**
 * @param {string} directory
 * @param {Record<string, unknown>} args
 * @param {(path: string) => boolean} allows
 */
export async function history(directory, args, allows) {
  const [revisions, paths] = [strings(args.revisions), strings(args.paths)];
  // Only commits, since a blob's or a tree's name would show it whatever its path.
  for (const name of revisions.flatMap((range) => range.split(/\.{2,3}/)).filter(Boolean)) {
    if (/^-|:/.test(name)) {
      throw new Error(`${name} is not a commit. This tool takes no options; give a file under paths.`);
    }
    await git(directory, ["rev-parse", "--verify", `${name}^{commit}`]);
  }
  const refused = paths.find((path) => !allows(join(directory, path)) || path.startsWith("/"));
  if (refused) {
    throw new Error(`${refused} is a secret, or is not a path from the workspace.`);
  }
  const output = await answer(directory, String(args.command), revisions, paths.length > 0 ? paths : ["."], allows);
  const kept = Buffer.from(output.split("\n", MAX_LINES).join("\n")).subarray(0, MAX_BYTES).toString();
  return kept.length < output.length ? `${kept}\n(There is more. Ask for fewer paths.)` : output || "(Nothing.)";
}

/** @type {(directory: string, command: string, revisions: string[], paths: string[], allows: (path: string) => boolean) => Promise<string>} */
async function answer(directory, command, revisions, paths, allows) {
  switch (command) {
    case "status":
      return git(directory, ["status", "--short", "--branch", "--untracked-files=all", "--", ...paths]);
    case "log":
      return git(directory, [
        "log",
        ...PLAIN,
        "--name-status",
        `--max-count=${MAX_COMMITS}`,
        ...revisions,
        "--",
        ...paths,
      ]);
    case "blame":
      return git(directory, ["blame", "--no-textconv", ...revisions, "--", paths[0] ?? ""]);
    case "diff":
    case "show":
      break;
    default:
      throw new Error(`There are only ${HISTORY.properties.command.enum.join(", ")}.`);
  }
  const which = [
    command,
    ...PLAIN,
    ...(command === "show" ? ["--diff-merges=first-parent"] : []),
    ...(revisions.length > 0 ? revisions : ["HEAD"]),
  ];
  const listed = await git(directory, [
    ...which,
    ...(command === "show" ? ["--format="] : []),
    "--name-only",
    "-z",
    "--",
    ...paths,
  ]);
  const names = [...new Set(listed.split("\0"))].filter(Boolean);
  const hidden = names.filter((name) => !allows(join(directory, name)));
  // A path covers all below it, and a file may once have been a directory.
  const shown = names.filter((name) => !hidden.some((other) => `${other}/`.startsWith(`${name}/`)));
  const patch = shown.length > 0 ? await git(directory, [...which, "--", ...shown.slice(0, MAX_FILES)]) : "";
  const notes = [
    hidden.length > 0 && `(${hidden.length} secret file(s) are left out.)\n`,
    shown.length > MAX_FILES && `(Only ${MAX_FILES} of ${shown.length} files follow.)\n`,
  ];
  return notes.filter(Boolean).join("") + patch;
}
