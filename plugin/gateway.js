// The plugin that opencode-gateway loads into its servers, after the browser's. It
// defines the gateway's agents, so a server in which it did not load is refused.

import { isForeign, releaser } from "./adapter.js";
import { findBinaries } from "./binaries.js";
import { diffWrites } from "./gateway/diffs.js";
import { fileGuard } from "./gateway/files.js";
import { commitsOrPushes } from "./gateway/git.js";
import { disarmProjectPlugins } from "./gateway/project.js";
import { noteRefusals } from "./gateway/refusals.js";
import { readable, search } from "./gateway/search.js";
import { toastFor } from "./toast.js";
import { isOurTool, SERVER } from "./tools.js";

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {import("./gateway/refusals.js").Client} Client
 * @typedef {{
 *   agent?: Record<string, object>,
 *   mcp?: Record<string, {command?: string[], environment?: Record<string, string>}>,
 * }} Config
 * @typedef {import("./gateway/diffs.js").Event & {properties: {info?: {metadata?: {releaseTabs?: boolean}}}}} Event
 * @typedef {{output: string, metadata: {outputPath?: string, loaded?: string[]}}} Result
 */

// OpenCode's list of a step's files would leave out the old name of one that was renamed.
const gitSettings = Number(process.env.GIT_CONFIG_COUNT ?? 0);
Object.assign(process.env, {
  GIT_CONFIG_COUNT: String(gitSettings + 1),
  [`GIT_CONFIG_KEY_${gitSettings}`]: "diff.renames",
  [`GIT_CONFIG_VALUE_${gitSettings}`]: "false",
});

/** An agent's commands get none of what was set for the server. */
const shellEnv = {
  GIT_CONFIG_COUNT: String(gitSettings),
  OPENCODE_SERVER_PASSWORD: "",
  OPENCODE_PASSWORD: "",
  OPENCODE_CONFIG_CONTENT: "",
  OPENCODE_DISABLE_PROJECT_CONFIG: "",
};

/**
 * @param {{client: Client, directory: string, worktree: string}} input
 * @param {{agents: Record<string, object>, files: import("./gateway/files.js").Rules, fileAccess: string}} options
 */
async function server({ client, directory, worktree }, { agents, files, fileAccess }) {
  disarmProjectPlugins(directory, worktree);
  const guard = fileGuard(directory, files);
  const diffs = diffWrites();
  const tabs = releaser({ bin: await findBinaries(), directory, environment: {} });
  /** The sessions with a shell command under way. @type {Set<string>} */
  const running = new Set();
  let browserIsOurs = false;
  /** What the gateway told each session that is running. @type {Map<string, string>} */
  const instructions = new Map();
  noteRefusals(client);

  const finish = () => Promise.all([tabs.finish(), diffs.finishAll()]);

  // Each command has a process group of its own, which only an abort ends.
  process.once("SIGTERM", async () => {
    const aborts = [...running].map((id) => client.session.abort({ path: { id } }));
    await Promise.allSettled([finish(), ...aborts]);
    process.exit(143);
  });

  return {
    /** @param {Config} config */
    async config(config) {
      for (const [name, agent] of Object.entries(agents)) {
        config.agent = { ...config.agent, [name]: { ...config.agent?.[name], ...agent } };
      }
      const entry = config.mcp?.[SERVER];
      if (entry?.command && !isForeign(entry)) {
        const access = entry.environment?.OPENCODE_BROWSER_FILE_ACCESS ?? process.env.OPENCODE_BROWSER_FILE_ACCESS;
        entry.environment = {
          ...entry.environment,
          OPENCODE_BROWSER_FILE_ACCESS: /^\s*none\s*$/i.test(access ?? "") ? "none" : fileAccess,
          OPENCODE_BROWSER_FILE_ROOTS: "",
        };
        browserIsOurs = true;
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
     * Comes before each request to the model.
     * @param {{sessionID: string}} input
     */
    "chat.params": ({ sessionID }) => diffs.finish(sessionID),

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
      if (tool.startsWith(`${SERVER}_`) && !(browserIsOurs && isOurTool(tool))) {
        throw new Error("This tool is not the shared browser's, so it may not be used.");
      }
      if (toastFor(tool, args ?? {})) {
        throw new Error("Nobody is at the browser. Stop, and say what the person must do there.");
      }
      guard.check(sessionID, tool, args);
      if (tool === "bash") {
        if (commitsOrPushes(String(args.command))) {
          throw new Error("git commit and git push may not be used. Leave the changes in the working tree.");
        }
        running.add(sessionID);
      }
    },

    /**
     * @param {{tool: string, sessionID: string, args: {pattern: string, path?: string, include?: string}}} input
     * @param {Result} result
     */
    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (tool === "grep") {
        const mayRead = readable(
          (await client.session.get({ path: { id: sessionID } })).data?.permission ?? [],
          worktree,
        );
        Object.assign(result, await search(directory, args, (path) => mayRead(path) && guard.allows(sessionID, path)));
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
      Object.assign(output.env, shellEnv);
    },

    /** @param {{event: Event}} input */
    async event({ event }) {
      diffs.hear(event);
      const { type, properties } = event;
      if (type === "session.idle") {
        running.delete(properties.sessionID);
        instructions.delete(properties.sessionID);
      } else if (type === "session.updated" && properties.info?.metadata?.releaseTabs) {
        tabs.release(properties.sessionID);
      }
    },

    dispose: finish,
  };
}

export default { id: "opencode-gateway", server };
