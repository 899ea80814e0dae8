// OpenCode's rules see a path only as the model wrote it. This applies the same rules
// to where the path leads, in any case, and to a patch's second name for a file.

import { lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { wildcard } from "../tools.js";

/**
 * See Rules in internal/gateway/workspace.
 * @typedef {Record<"paths" | "names" | "exceptions" | "extra" | "unprotected" | "private" | "outside", string[]>} Rules
 */

/** How many of the latest outputs that were cut can be read in full. */
const MAX_LENT = 1000;

/** The tools of both versions that take a path, and the names that it has. */
const FILE_TOOLS = ["read", "edit", "write", "glob", "grep", "bash", "shell"];
const PATH_ARGUMENTS = ["filePath", "path", "workdir"];

/**
 * @param {string} directory
 * @param {Rules} rules
 */
export function fileGuard(directory, rules) {
  const [isPath, isName, isException] = [anyOf(rules.paths), anyOf(rules.names), anyOf(rules.exceptions)];
  const [isExtra, isUnprotected] = [anyOf(rules.extra), anyOf(rules.unprotected)];
  const roots = [realpathSync(directory), ...rules.outside];
  /** The session to which each such output belongs. @type {Map<string, string>} */
  const lent = new Map();

  /** @type {(path: string, root: string) => boolean} */
  const isSecret = (path, root) => {
    const [name, inside] = [basename(path), relative(root, path)];
    const listed = isPath(inside) || (isName(name) && !isException(name) && !isDirectory(path));
    return listed && (isExtra(inside) || !isUnprotected(inside));
  };

  /** @type {(session: string, path: string) => boolean} */
  const allows = (session, path) => {
    // One tool leaves .. to the system, which follows a link first, and another does not.
    const named = resolve(directory, path);
    return [named, isAbsolute(path) ? path : `${directory}/${path}`].map(canonical).every((real) => {
      const root = roots.find((root) => isWithin(real, root));
      const isPrivate = rules.private.some((dir) => isWithin(real.toLowerCase(), dir.toLowerCase()));
      return lent.get(real) === session || (root && !isPrivate && !isSecret(real, root) && !isSecret(named, root));
    });
  };

  return {
    allows,

    /** Goes by the name alone. @param {string} path */
    isSecret: (path) => isSecret(path, directory),

    /** @type {(session: string, path: string) => void} */
    lend(session, path) {
      if (lent.set(canonical(path), session).size > MAX_LENT) {
        lent.delete(lent.keys().next().value ?? "");
      }
    },

    /** @type {(session: string, tool: string, args: Record<string, unknown>) => void} */
    check(session, tool, args) {
      // OpenCode takes the workspace's name through a link, such as /tmp on macOS, for a place outside it.
      for (const key of FILE_TOOLS.includes(tool) ? PATH_ARGUMENTS : []) {
        const given = args?.[key];
        if (typeof given === "string" && isAbsolute(given) && !isWithin(given, directory) && allows(session, given)) {
          args[key] = canonical(given);
        }
      }
      for (const path of pathsOf(tool, args)) {
        if (typeof path === "string" && !allows(session, path.replace(/^~(?=\/|$)/, homedir()))) {
          throw new Error(`${path} is a secret or is outside the workspace, so it may not be used.`);
        }
      }
    },
  };
}

/** @type {(tool: string, args: Record<string, unknown>) => unknown[]} */
function pathsOf(tool, args) {
  if (tool === "apply_patch" || tool === "patch") {
    const headers = String(args?.patchText).split("\n");
    return headers.map((line) => /\*\*\* (?:\w+ File|Move to):(.*)/s.exec(line)?.[1]?.trim());
  }
  return FILE_TOOLS.includes(tool) ? PATH_ARGUMENTS.map((key) => args?.[key]) : [];
}

/** @type {(patterns: string[]) => (text: string) => boolean} */
function anyOf(patterns) {
  const globs = patterns.map((pattern) => wildcard(pattern.toLowerCase()));
  return (text) => globs.some((glob) => glob.test(text.toLowerCase()));
}

/** @param {string} path */
function isDirectory(path) {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
}

/** @type {(path: string, dir: string) => boolean} */
function isWithin(path, dir) {
  return path === dir || path.startsWith(`${dir}/`);
}

/**
 * Resolves the links in as much of a path as exists. A link that leads nowhere gives "".
 * @param {string} path
 * @returns {string}
 */
function canonical(path) {
  const parent = dirname(path) === path ? path : canonical(dirname(path));
  const full = parent && join(parent, basename(path));
  try {
    return lstatSync(full, { throwIfNoEntry: false })?.isSymbolicLink() ? realpathSync(full) : full;
  } catch {
    return "";
  }
}
