// The plugin as OpenCode 1 loads it.

import {
  environmentOf,
  isForeign,
  releaser,
  reviver,
  STANDING_DOWN,
  serverEntry,
  titler,
  wantsCompactTools,
} from "./adapter.js";
import { findBinaries } from "./binaries.js";
import { readEntry } from "./entry.js";
import { DENIED_ARGUMENT, markDenied, needObject } from "./rules.js";
import { SKILLS } from "./skill.js";
import { toastFor } from "./toast.js";
import { DISPATCH, isObject, isOurTool, SERVER, tellsActionsApart } from "./tools.js";

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {{tools?: object, permission?: object | string}} Rules
 * @typedef {Rules & {
 *   agent?: Record<string, Rules | undefined>,
 *   mode?: Record<string, Rules | undefined>,
 *   mcp?: Record<string, {enabled?: boolean, command?: string[], url?: string, environment?: object}>,
 *   skills?: {paths?: string[]},
 * }} Config
 * @typedef {{permission?: {permission: string, pattern: string, action: string}[]}} Ruled
 * @typedef {{
 *   app: {log(request: {body: object}): Promise<unknown>, agents(): Promise<{data?: (Ruled & {name: string})[]}>},
 *   session: {get(request: {path: {id: string}}): Promise<{data?: Ruled & {title?: string}}>},
 *   tui: {showToast(request: {body: object}): Promise<unknown>},
 *   mcp: {
 *     status(): Promise<{data?: Record<string, {status: string}>}>,
 *     connect(request: {path: {name: string}}): Promise<unknown>,
 *   },
 * }} Client
 */

const SESSION_ARGUMENT = "_session";

/**
 * @param {{client: Client, directory: string, worktree: string}} input
 * @param {unknown} [options]
 */
export async function server({ client, directory, worktree }, options) {
  const environment = {
    ...environmentOf(options),
    ...readEntry(directory, { top: worktree, layered: true }).environment,
  };
  const programs = { bin: await findBinaries(), directory, environment };
  const tabs = releaser(programs);
  const name = titler(programs, async (id) => (await client.session.get({ path: { id } })).data?.title);
  const revive = reviver(
    async () => (await client.mcp.status()).data?.[SERVER]?.status === "failed",
    () => client.mcp.connect({ path: { name: SERVER } }),
  );
  /** The configuration, once our server is in it. @type {Config | undefined} */
  let active;
  /** What the person has yet to see. A toast at start-up would come before the screen. */
  let warning = "";
  /** The agent at work in each conversation, which a tool's hooks are not told. @type {Map<string, string>} */
  const agents = new Map();

  return {
    /** @param {Config} config */
    async config(config) {
      const entry = config.mcp?.[SERVER];
      if (entry?.enabled === false) {
        return;
      }
      if (isForeign(entry)) {
        warning = STANDING_DOWN;
        // Not awaited: the server does not answer until this hook returns.
        client.app.log({ body: { service: "opencode-browser-mcp", level: "warn", message: warning } }).catch(() => {});
        return;
      }
      Object.assign(environment, entry?.environment);
      const ours = serverEntry(programs, wantsCompactTools(options) && !needsDirectTools(config) ? [] : ["--direct"]);
      config.mcp = { ...config.mcp, [SERVER]: { ...entry, ...ours } };
      config.skills = { ...config.skills, paths: [...new Set([...(config.skills?.paths ?? []), SKILLS])] };
      active = config;
    },

    async "chat.message"() {
      if (warning) {
        client.tui.showToast({ body: { message: warning, variant: "warning" } }).catch(() => {});
        warning = "";
      } else if (active) {
        await revive();
      }
    },

    /** @param {{sessionID: string, agent: string, message: {agent: string}}} input */
    async "chat.params"({ sessionID, agent, message }) {
      // The agents that write a title or a summary come here too, and are not the prompt's.
      if (agent === message.agent) {
        agents.set(sessionID, agent);
      }
    },

    /**
     * @param {{tool: string, sessionID: string}} input
     * @param {{args: unknown}} output
     */
    async "tool.execute.before"(input, output) {
      if (!active || !isOurTool(input.tool)) {
        return;
      }
      if (input.tool === DISPATCH && needsDirectTools(active)) {
        throw new Error(
          "CONFIG_INVALID: another plugin has added a rule for one browser action\n" +
            "List opencode-browser-mcp after it, or set compactTools to false.",
        );
      }
      const args = needObject(output.args);
      const toast = toastFor(input.tool, args);
      if (toast) {
        client.tui.showToast({ body: toast }).catch(() => {});
      }
      name(input.sessionID);
      // In place, because OpenCode keeps its own reference; and always, because the model can send one too.
      args[SESSION_ARGUMENT] = input.sessionID;
      markDenied(args, input.tool, await rulesOf(client, input.sessionID, agents.get(input.sessionID)));
    },

    /** @param {{tool: string, sessionID: string}} input */
    async "tool.execute.after"(input) {
      if (active && isOurTool(input.tool)) {
        name(input.sessionID); // the first call has only now made the session
      }
    },

    /**
     * OpenCode stores the arguments as we left them, and would show them to the model.
     * @param {unknown} _input
     * @param {{messages: {parts: {tool?: string, state?: {input?: unknown}}[]}[]}} output
     */
    async "experimental.chat.messages.transform"(_input, output) {
      for (const part of output.messages.flatMap((message) => message.parts)) {
        if (part.tool && isOurTool(part.tool) && isObject(part.state?.input)) {
          const { [SESSION_ARGUMENT]: _session, [DENIED_ARGUMENT]: _denied, ...input } = part.state.input;
          part.state.input = input;
        }
      }
    },

    /** @param {{event: {type: string, properties?: {info?: {id?: string}, server?: string}}}} input */
    async event({ event }) {
      const id = event.properties?.info?.id;
      if (event.type === "session.deleted" && id) {
        agents.delete(id);
        tabs.release(id);
      } else if (active && event.type === "mcp.tools.changed" && event.properties?.server === SERVER) {
        await revive();
      }
    },

    dispose: tabs.finish,
  };
}

/** @param {Config} config */
function needsDirectTools(config) {
  const scopes = [config, ...Object.values(config.agent ?? {}), ...Object.values(config.mode ?? {})];
  const rules = scopes.flatMap((scope) => [scope?.tools, scope?.permission]).filter(isObject);
  return tellsActionsApart(rules.flatMap(Object.keys));
}

/**
 * Returns the rules that OpenCode applies to an agent in a conversation, or none if it cannot tell.
 * @param {Client} client
 * @param {string} id
 * @param {string | undefined} name
 */
async function rulesOf(client, id, name) {
  const [agents, session] = await Promise.all([client.app.agents(), client.session.get({ path: { id } })]);
  const agent = agents.data?.find((agent) => agent.name === name);
  const rules = agent && session.data ? [agent, session.data].flatMap((scope) => scope.permission ?? []) : [];
  return rules.map((rule) => ({ action: rule.permission, resource: rule.pattern, effect: rule.action }));
}
