// What the plugin enforces, whichever version of OpenCode it is in.

import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { isForeign } from "../adapter.js";
import { toastFor } from "../toast.js";
import { isOurTool, SERVER } from "../tools.js";
import { fileGuard } from "./files.js";

/**
 * @typedef {{description: string, prompt?: string}} Agent
 * @typedef {{agents: Record<string, Agent>, files: import("./files.js").Rules, fileAccess: string, reader: string[]}} Options
 * @typedef {{command?: string[], environment?: Record<string, string>}} Entry
 */

/** An agent's commands get none of what was set for the server, and a mark by which they end with it. */
export const shellEnv = {
  OPENCODE_SERVER_PASSWORD: "",
  OPENCODE_PASSWORD: "",
  OPENCODE_CONFIG_CONTENT: "",
  OPENCODE_DISABLE_PROJECT_CONFIG: "",
  OPENCODE_GATEWAY_COMMAND: process.env.OPENCODE_GATEWAY_SERVER ?? "",
};

/**
 * @param {string} directory
 * @param {Options} options
 */
export function warden(directory, { files, fileAccess, reader }) {
  const guard = fileGuard(directory, files);
  let browserIsOurs = false;
  return {
    ...guard,

    /**
     * Returns the browser's entry with no more use of files than the gateway gives, if it is ours.
     * @param {Entry | undefined} entry
     */
    confine(entry) {
      browserIsOurs = Boolean(entry?.command) && !isForeign(entry);
      const access = entry?.environment?.OPENCODE_BROWSER_FILE_ACCESS ?? process.env.OPENCODE_BROWSER_FILE_ACCESS;
      const environment = {
        ...entry?.environment,
        OPENCODE_BROWSER_FILE_ACCESS: /^\s*none\s*$/i.test(access ?? "") ? "none" : fileAccess,
        OPENCODE_BROWSER_FILE_ROOTS: "",
      };
      return browserIsOurs ? { ...entry, environment } : undefined;
    },

    /**
     * Throws at a call that may not be made.
     * @type {(session: string, tool: string, args: Record<string, unknown>) => void}
     */
    check(session, tool, args) {
      if (tool.startsWith(`${SERVER}_`) && !(browserIsOurs && isOurTool(tool))) {
        throw new Error("This tool is not the shared browser's, so it may not be used.");
      }
      if (toastFor(tool, args ?? {})) {
        throw new Error("Nobody is at the browser. Stop, and say what the person must do there.");
      }
      guard.check(session, tool, args);
    },

    /**
     * Has the gateway read a shell command, for what OpenCode's patterns miss or mistake. It throws at one that
     * may not run, and otherwise returns it as it should.
     * @type {(args: Record<string, unknown>) => Promise<string>}
     */
    async vet({ command, workdir }) {
      const [program = "", ...words] = reader;
      const reading = promisify(execFile)(program, [...words, resolve(directory, String(workdir ?? ""))], {
        cwd: "/",
        maxBuffer: Number.POSITIVE_INFINITY,
      });
      reading.child.stdin?.on("error", () => {}).end(String(command));
      const verdict = JSON.parse((await reading).stdout);
      if (verdict.refusal) {
        throw new Error(verdict.refusal);
      }
      return verdict.command;
    },
  };
}
