// What both versions of OpenCode need in order to run the adapter and the broker.

import { execFile } from "node:child_process";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { isObject, SERVER } from "./tools.js";

export const STANDING_DOWN =
  `Another MCP server is called "${SERVER}", so opencode-browser-mcp is not loaded. ` +
  `Rename or remove mcp.${SERVER} in your configuration to use it.`;

/**
 * Our programs, and what the user has set for them.
 * @typedef {{bin: string, directory: string, environment: Record<string, string>}} Programs
 */

/**
 * Returns the variables for our programs. They check the options, so that a wrong one is told in a tool's result.
 * @param {unknown} options From the user's `plugin` entry.
 */
export function environmentOf(options) {
  return {
    OPENCODE_BROWSER_PLUGIN_OPTIONS: JSON.stringify(options ?? {}),
    ...(process.versions.bun && { OPENCODE_BROWSER_OPENCODE: process.execPath }), // it can run the worker
  };
}

/** @param {unknown} options */
export function wantsCompactTools(options) {
  return !isObject(options) || options.compactTools !== false;
}

/**
 * @param {Programs} programs
 * @param {string[]} flags
 */
export function serverEntry({ bin, environment }, flags) {
  return { type: "local", command: [join(bin, "opencode-browser-mcp"), "--routed", ...flags], environment };
}

/**
 * Runs the command line as the adapter is run, so that it finds the same broker.
 * @param {Programs} programs
 * @param {string[]} args
 */
function command({ bin, directory, environment }, ...args) {
  const options = { cwd: directory, env: { ...process.env, ...environment } };
  return promisify(execFile)(join(bin, "opencode-browser"), args, options);
}

/**
 * Reports whether an MCP entry is for some other server. One that only has settings is not.
 * @param {{command?: string[], url?: string} | undefined} entry
 */
export function isForeign(entry) {
  const [program, flag] = entry?.command ?? [];
  const ours = program !== undefined && basename(program) === "opencode-browser-mcp" && flag === "--routed";
  return !ours && (program !== undefined || entry?.url !== undefined);
}

/**
 * Closes conversations' tabs through the command line, since `opencode session delete` runs no MCP server.
 * @param {Programs} programs
 */
export function releaser(programs) {
  /** @type {Set<Promise<unknown>>} */
  const pending = new Set();
  return {
    /** @param {string} session */
    release(session) {
      const done = command(programs, "release", "--", session)
        .catch(() => {}) // The tabs then close when they have been idle.
        .finally(() => pending.delete(done));
      pending.add(done);
    },
    async finish() {
      await Promise.all(pending);
    },
  };
}

/**
 * Returns a function that tells the broker a conversation's title, for the dashboard.
 * @param {Programs} programs
 * @param {(session: string) => Promise<string | undefined>} titleOf
 */
export function titler(programs, titleOf) {
  /** @type {Map<string, {title: string, time: number}>} */
  const told = new Map();
  const REPEAT_MS = 60_000; // for a broker that has been replaced
  /** @param {string} session */
  return async (session) => {
    const title = await titleOf(session).catch(() => undefined);
    const last = told.get(session);
    if (title && (last?.title !== title || Date.now() - last.time > REPEAT_MS)) {
      const telling = command(programs, "title", "--", session);
      telling.then(() => told.set(session, { title, time: Date.now() })).catch(() => {}); // the next call tries again
      telling.child.stdin?.on("error", () => {}).end(title);
    }
  };
}

/**
 * Returns a function that restarts a dead adapter, but not one that dies over and over.
 * @param {() => Promise<boolean>} hasFailed
 * @param {() => Promise<unknown>} restart
 */
export function reviver(hasFailed, restart) {
  const WINDOW_MS = 60_000;
  const MAX_RESTARTS = 5;
  /** @type {number[]} */
  let restarts = [];
  let latest = Promise.resolve();
  return () => {
    latest = latest
      .then(async () => {
        restarts = restarts.filter((time) => Date.now() - time < WINDOW_MS);
        if (restarts.length < MAX_RESTARTS && (await hasFailed())) {
          restarts.push(Date.now());
          await restart();
        }
      })
      .catch(() => {}); // OpenCode shows the server as failed, and the next prompt tries again.
    return latest;
  };
}
