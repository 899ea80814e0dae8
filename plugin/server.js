// The OpenCode plugin: it registers the MCP server, tells the server which
// conversation each call belongs to, and closes a deleted conversation's tabs.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { findBinaries } from "./binaries.js";
import { parseOptions } from "./options.js";
import { isOurTool, SERVER } from "./tools.js";

/** @import { Hooks } from "./opencode.js" */

const SESSION_ARGUMENT = "_session";

/**
 * @param {unknown} _input
 * @param {unknown} [rawOptions]
 * @returns {Promise<Hooks>}
 */
async function server(_input, rawOptions) {
  const options = parseOptions(rawOptions);
  const bin = findBinaries();
  /** Whether the server of our name is ours. */
  let registered = false;
  /** @type {Set<Promise<unknown>>} */
  const releases = new Set();

  return {
    async config(config) {
      if (config.mcp?.[SERVER]) {
        return;
      }
      const command = [join(bin, "opencode-browser-mcp"), "--routed"];
      if (!options.compactTools) {
        command.push("--direct");
      }
      config.mcp = { ...config.mcp, [SERVER]: { type: "local", command } };
      registered = true;
    },

    async "tool.execute.before"(input, output) {
      if (!registered || !isOurTool(input.tool)) {
        return;
      }
      if (!isObject(output.args)) {
        throw new Error("INVALID_ARGUMENTS: the arguments must be a JSON object\nSend them again as one.");
      }
      // In place, because OpenCode keeps its own reference; and always, because the model can send one too.
      output.args[SESSION_ARGUMENT] = input.sessionID;
    },

    // OpenCode stores the arguments as we left them, and would show them to the model.
    async "experimental.chat.messages.transform"(_, output) {
      for (const part of output.messages.flatMap((message) => message.parts)) {
        if (part.tool && isOurTool(part.tool) && isObject(part.state?.input)) {
          const { [SESSION_ARGUMENT]: _session, ...input } = part.state.input;
          part.state.input = input;
        }
      }
    },

    // By the command line, since `opencode session delete` runs no MCP server.
    async event({ event }) {
      const id = event.properties?.info?.id;
      if (event.type === "session.deleted" && id) {
        const release = promisify(execFile)(join(bin, "opencode-browser"), ["release", "--", id])
          .catch(() => {}) // The tabs then close with the browser.
          .finally(() => releases.delete(release));
        releases.add(release);
      }
    },

    async dispose() {
      await Promise.all(releases);
    },
  };
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export default { id: "opencode-browser-mcp", server };
