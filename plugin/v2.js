// The plugin as OpenCode 2 loads it.

import { setTimeout as sleep } from "node:timers/promises";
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
import { markDenied, needObject } from "./rules.js";
import { readSkill } from "./skill.js";
import { COMPACT_TOOLS, DIRECT_TOOLS, DISPATCH, isOurTool, SERVER, tellsActionsApart } from "./tools.js";

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {{command?: string[], url?: string, disabled?: boolean, environment?: object}} Entry
 * @typedef {{id: string, options?: {codemode?: boolean}}} Tool
 * @typedef {{list(): Tool[], add(tool: Tool): void}} ToolEditor
 * @typedef {{permissions?: import("./rules.js").Rule[]}} Rules
 * @typedef {{tool: string, sessionID: string, agent: string, input: unknown}} Call
 * @typedef {{
 *   options: unknown,
 *   location: {directory: string},
 *   mcp: {
 *     transform(edit: (servers: {get(name: string): Entry | undefined, set(name: string, entry: object): void}) => void): Promise<unknown>,
 *     list(): Promise<{data: {name: string, status: {status: string}}[]}>,
 *     reload(): Promise<void>,
 *   },
 *   tool: {
 *     transform(edit: (tools: ToolEditor) => void): Promise<unknown>,
 *     list(): Promise<Tool[]>,
 *     hook(name: string, run: (call: Call) => unknown): Promise<unknown>,
 *   },
 *   skill: {transform(edit: (skills: {add(skill: object): void}) => void): Promise<unknown>},
 *   agent: {list(): Promise<{data: (Rules & {id: string})[]}>},
 *   session: {
 *     hook(name: string, run: (event: {sessionID: string, tools: Record<string, unknown>}) => Promise<void>): Promise<unknown>,
 *     get(request: {sessionID: string}): Promise<Rules & {title?: string}>,
 *   },
 *   event: {subscribe(options: {signal: AbortSignal}): AsyncIterable<{type: string, data?: {sessionID?: string, server?: string}}>},
 * }} Context
 */

/** How long a prompt waits for our tools. OpenCode itself does not wait at all. */
const START_MS = 10_000;
/** How often a conversation is looked for, and until how long after it last browsed. */
const POLL_MS = 3000;
const WATCH_MS = 3_600_000;

/** @param {Context} ctx */
export async function setup(ctx) {
  if (!ctx.mcp || !ctx.tool) {
    return; // version 1 calls this too
  }
  const compact = wantsCompactTools(ctx.options);
  const programs = { bin: await findBinaries(), directory: ctx.location.directory, environment: {} };
  const server = await register(ctx, programs);

  // Rules cannot be read until a prompt, so the adapter lists both sets of tools and each request hides one.
  const keepOurTools = await shieldFromBuiltIns(ctx);
  await ctx.session.hook("prompt", server.ready);
  await ctx.session.hook("context", async ({ sessionID, tools }) => {
    if (server.active()) {
      const direct = !compact || (await needsDirectTools(ctx, sessionID));
      for (const name of direct ? COMPACT_TOOLS : DIRECT_TOOLS) {
        delete tools[name];
      }
    }
  });
  await ctx.session.hook("prompt", async ({ sessionID }) => {
    if (server.active() && (!compact || (await needsDirectTools(ctx, sessionID)))) {
      await keepOurTools();
    }
  });
  await ctx.skill.transform((skills) => server.active() && skills.add(readSkill()));

  await ctx.tool.hook("execute.before", async (call) => {
    if (server.active() && isOurTool(call.tool)) {
      const args = { ...needObject(call.input) };
      markDenied(args, call.tool, await rulesOf(ctx, call));
      call.input = args;
    }
  });

  const name = titler(programs, async (sessionID) => (await ctx.session.get({ sessionID })).title);
  for (const moment of ["execute.before", "execute.after"]) {
    await ctx.tool.hook(moment, ({ tool, sessionID }) => void (server.active() && isOurTool(tool) && name(sessionID)));
  }

  const tabs = releaser(programs);
  const ending = new AbortController();
  (async () => {
    for await (const { type, data } of ctx.event.subscribe({ signal: ending.signal })) {
      if (type === "session.deleted" && data?.sessionID) {
        tabs.release(data.sessionID);
      } else if (type === "mcp.status.changed" && data?.server === SERVER) {
        server.revive();
      }
    }
  })().catch(() => {}); // It ends when OpenCode does.
  const unwatch = await noticeDeletions(ctx, tabs.release);
  return () => {
    unwatch();
    ending.abort();
    return tabs.finish();
  };
}

/**
 * Adds our MCP server, unless the name is taken or turned off.
 * @param {Context} ctx
 * @param {import("./adapter.js").Programs} programs
 */
async function register(ctx, programs) {
  let active = false;
  let starts = 1;
  await ctx.mcp.transform((servers) => {
    const entry = servers.get(SERVER);
    const filed = readEntry(programs.directory);
    const wanted = !entry?.disabled && filed.enabled;
    active = wanted && !isForeign(entry);
    if (active) {
      // OpenCode restarts a server only if its entry has changed.
      const given = { ...filed.environment, ...entry?.environment, PLUGIN_STARTS: String(starts) };
      programs.environment = { ...environmentOf(ctx.options), ...given };
      servers.set(SERVER, { ...entry, ...serverEntry(programs, ["--direct", "--compact"]), codemode: false });
    } else if (wanted) {
      console.warn(STANDING_DOWN);
    }
  });

  const status = async () => (await ctx.mcp.list()).data.find(({ name }) => name === SERVER)?.status.status;
  const revive = reviver(
    async () => active && (await status()) === "failed",
    () => {
      starts++;
      return ctx.mcp.reload();
    },
  );
  const ready = async () => {
    await revive();
    for (const deadline = Date.now() + START_MS; active && Date.now() < deadline; await sleep(20)) {
      const listed = (await ctx.tool.list()).some(({ id }) => id === DISPATCH);
      if (listed || /failed|disabled/.test((await status()) ?? "")) {
        return;
      }
    }
  };
  return { active: () => active, revive, ready };
}

/**
 * OpenCode's own browser tools silently replace ours of the same name. This notes
 * ours before that, and returns the function that puts them back after it.
 * @param {Context} ctx
 */
async function shieldFromBuiltIns(ctx) {
  /** @type {Tool[]} */
  let ours = [];
  await ctx.tool.transform((tools) => {
    ours = tools.list().filter(({ id, options }) => DIRECT_TOOLS.includes(id) && options?.codemode === false);
  });
  /** @type {Promise<unknown> | undefined} */
  let restored;
  return () => {
    restored ??= ctx.tool.transform((tools) => {
      for (const tool of ours) {
        tools.add(tool);
      }
    });
    return restored;
  };
}

/**
 * A conversation that is deleted through another server sends us no event, so this
 * looks for those that have browsed. It returns the function that stops it.
 * @param {Context} ctx
 * @param {(session: string) => void} release
 */
async function noticeDeletions(ctx, release) {
  /** When each last browsed. @type {Map<string, number>} */
  const browsed = new Map();
  await ctx.tool.hook("execute.before", ({ tool, sessionID }) => isOurTool(tool) && browsed.set(sessionID, Date.now()));
  const timer = setInterval(() => {
    for (const [sessionID, time] of browsed) {
      if (Date.now() - time > WATCH_MS) {
        browsed.delete(sessionID);
      }
      ctx.session.get({ sessionID }).catch((error) => {
        if (/not ?found/i.test(`${error?._tag} ${error}`) && browsed.delete(sessionID)) {
          release(sessionID);
        }
      });
    }
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}

/**
 * @param {Context} ctx
 * @param {string} sessionID
 */
async function needsDirectTools(ctx, sessionID) {
  const scopes = [...(await ctx.agent.list()).data, await ctx.session.get({ sessionID })];
  return tellsActionsApart(scopes.flatMap((scope) => scope.permissions ?? []).map((rule) => rule.action));
}

/**
 * Returns the rules that OpenCode applies to a call, or none if it cannot tell.
 * @param {Context} ctx
 * @param {Call} call
 */
async function rulesOf(ctx, { agent: id, sessionID }) {
  const [agents, session] = await Promise.all([ctx.agent.list(), ctx.session.get({ sessionID })]);
  const agent = agents.data.find((agent) => agent.id === id);
  return agent ? [agent, session].flatMap((scope) => scope.permissions ?? []) : [];
}
