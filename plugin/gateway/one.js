// The gateway's plugin as OpenCode 1 loads it.

import { releaser } from "../adapter.js";
import { findBinaries } from "../binaries.js";
import { SERVER } from "../tools.js";
import { HISTORY, history } from "./history.js";
import { disarmProjectPlugins } from "./project.js";
import { noteRefusals } from "./refusals.js";
import { readable, search } from "./search.js";
import { shellEnv, warden } from "./warden.js";

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {import("./refusals.js").Client} Client
 * @typedef {{agent?: Record<string, object>, mcp?: Record<string, import("./warden.js").Entry>}} Config
 * @typedef {{type: string, properties: {sessionID: string, info?: {metadata?: {releaseTabs?: boolean}}}}} Event
 * @typedef {{output: string, metadata: {outputPath?: string, loaded?: string[]}}} Result
 */

const gitSettings = Number(process.env.GIT_CONFIG_COUNT ?? 0);

/**
 * @param {{client: Client, directory: string, worktree: string}} input
 * @param {import("./warden.js").Options} options
 */
export async function server({ client, directory, worktree }, options) {
  // OpenCode's own snapshots would leave out the old name of a file that was renamed.
  Object.assign(process.env, {
    GIT_CONFIG_COUNT: String(gitSettings + 1),
    [`GIT_CONFIG_KEY_${gitSettings}`]: "diff.renames",
    [`GIT_CONFIG_VALUE_${gitSettings}`]: "false",
  });
  disarmProjectPlugins(directory, worktree);
  const guard = warden(directory, options);
  const tabs = releaser({ bin: await findBinaries(), directory, environment: {} });
  /** The sessions with a shell command under way. @type {Set<string>} */
  const running = new Set();
  /** What the gateway told each session that is running. @type {Map<string, string>} */
  const instructions = new Map();
  noteRefusals(client);

  /** @param {string} id */
  const mayRead = async (id) => {
    const allowed = readable((await client.session.get({ path: { id } })).data?.permission ?? [], worktree);
    return (/** @type {string} */ path) => allowed(path) && guard.allows(id, path);
  };

  // Each command has a process group of its own, which only an abort ends.
  process.once("SIGTERM", async () => {
    const aborts = [...running].map((id) => client.session.abort({ path: { id } }));
    await Promise.allSettled([tabs.finish(), ...aborts]);
    process.exit(143);
  });

  return {
    tool: {
      git: {
        description: HISTORY.description,
        args: HISTORY.properties,
        /** @type {(args: Record<string, unknown>, call: {sessionID: string}) => Promise<string>} */
        execute: async (args, { sessionID }) => history(directory, args, await mayRead(sessionID)),
      },
    },

    /** @param {Config} config */
    async config(config) {
      for (const [name, agent] of Object.entries(options.agents)) {
        config.agent = { ...config.agent, [name]: { ...config.agent?.[name], ...agent } };
      }
      const entry = guard.confine(config.mcp?.[SERVER]);
      if (entry && config.mcp) {
        config.mcp[SERVER] = entry;
      }
    },

    /**
     * @param {{sessionID: string}} input
     * @param {{message: {system?: string}}} output
     */
    async "chat.message"({ sessionID }, { message }) {
      instructions.set(sessionID, message.system ?? "");
    },

    /**
     * OpenCode goes on after a compaction with a message of its own, which lacks them.
     * @param {{sessionID?: string}} input
     * @param {{system: string[]}} output
     */
    async "experimental.chat.system.transform"({ sessionID = "" }, { system }) {
      const told = instructions.get(sessionID);
      if (told && !system.some((part) => part.includes(told))) {
        system.push(told);
      }
    },

    /**
     * @param {{tool: string, sessionID: string}} input
     * @param {{args: Record<string, unknown>}} output
     */
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      guard.check(sessionID, tool, args);
      if (tool === "bash") {
        args.command = await guard.vet(args);
        running.add(sessionID);
      }
    },

    /**
     * @param {{tool: string, sessionID: string, args: {pattern: string, path?: string, include?: string}}} input
     * @param {Result} result
     */
    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (tool === "grep") {
        Object.assign(result, await search(directory, args, await mayRead(sessionID), guard.isSecret));
      } else if (result.metadata?.loaded?.some((path) => !guard.allows(sessionID, path))) {
        result.output = result.output.replace(/\n\n<system-reminder>.*/s, ""); // an AGENTS.md that links to a secret
      } else if (result.metadata?.outputPath) {
        guard.lend(sessionID, result.metadata.outputPath);
      }
    },

    /**
     * @param {unknown} _input
     * @param {{env: Record<string, string>}} output
     */
    async "shell.env"(_input, output) {
      Object.assign(output.env, shellEnv, { GIT_CONFIG_COUNT: String(gitSettings) });
    },

    /** @param {{event: Event}} input */
    async event({ event }) {
      const { type, properties } = event;
      if (type === "session.idle") {
        running.delete(properties.sessionID);
        instructions.delete(properties.sessionID);
      } else if (type === "session.updated" && properties.info?.metadata?.releaseTabs) {
        tabs.release(properties.sessionID);
      }
    },

    dispose: tabs.finish,
  };
}
