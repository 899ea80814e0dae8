// The gateway's plugin as OpenCode 2 loads it.

import { releaser } from "../adapter.js";
import { findBinaries } from "../binaries.js";
import { isOurTool, SERVER } from "../tools.js";
import { HISTORY, history } from "./history.js";
import { readable, search } from "./search.js";
import { shellEnv, warden } from "./warden.js";

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {import("./warden.js").Entry} Entry
 * @typedef {{type: string, text?: string}} Part
 * @typedef {{sessionID: string, tools: Record<string, unknown>, system: Part[], messages: {content: Part[]}[]}} Request
 * @typedef {{content: Part[], output?: unknown, metadata?: object}} Result
 * @typedef {{tool: string, sessionID: string, input: Record<string, unknown>, result?: Result}} Call
 * @typedef {{action: string, resource: string, effect: string}} Rule
 * @typedef {{type: string, data: {sessionID: string, metadata?: {releaseTabs?: boolean}}}} Event
 * @typedef {{
 *   options: import("./warden.js").Options,
 *   location: {directory: string},
 *   agent: {transform(edit: (agents: {update(id: string, edit: (agent: object) => void): void}) => void): Promise<unknown>},
 *   mcp: {transform(edit: (servers: {get(name: string): Entry | undefined, set(name: string, entry: object): void}) => void): Promise<unknown>},
 *   tool: {
 *     transform(edit: (tools: {add(tool: object): void}) => void): Promise<unknown>,
 *     hook(name: string, run: (call: Call) => unknown): Promise<unknown>,
 *   },
 *   shell: {hook(name: string, run: (shell: {env: object}) => void): Promise<unknown>},
 *   session: {
 *     hook(name: "prompt", run: (prompt: {sessionID: string, metadata?: {instructions?: string}}) => void): Promise<unknown>,
 *     hook(name: string, run: (request: Request) => void): Promise<unknown>,
 *     get(request: {sessionID: string}): Promise<{permissions?: Rule[]}>,
 *   },
 *   event: {subscribe(options: {signal: AbortSignal}): AsyncIterable<Event>},
 * }} Context
 */

/** Far more than can be running. The event of a run's end may come after the next prompt, so it cannot be used. */
const MAX_SESSIONS = 1000;

/** A grant can bring other tools with it, as edit brings one that removes worktrees. */
const KNOWN_TOOLS = "edit git glob grep patch question read shell skill webfetch websearch write".split(" ");

/** @param {string} tool */
const isKnown = (tool) => KNOWN_TOOLS.includes(tool) || isOurTool(tool);

/** @param {Context} ctx */
export async function setup(ctx) {
  if (!ctx.mcp || !ctx.tool) {
    return; // version 1 calls this too
  }
  const { directory } = ctx.location;
  const guard = warden(directory, ctx.options);
  await ctx.mcp.transform((servers) => {
    const entry = guard.confine(servers.get(SERVER));
    if (entry) {
      servers.set(SERVER, entry);
    }
  });
  await ctx.shell.hook("create.before", ({ env }) => void Object.assign(env, shellEnv));
  await guardTools(ctx, guard);

  /** What the gateway told each of the latest sessions. @type {Map<string, string>} */
  const instructions = new Map();
  await ctx.session.hook("prompt", ({ sessionID, metadata }) => {
    instructions.delete(sessionID); // so that it is the newest
    if (instructions.set(sessionID, metadata?.instructions ?? "").size > MAX_SESSIONS) {
      instructions.delete(instructions.keys().next().value ?? "");
    }
  });
  for (const moment of ["context", "compaction"]) {
    await ctx.session.hook(moment, (request) => prepare(request, instructions.get(request.sessionID), guard));
  }

  const tabs = releaser({ bin: await findBinaries(), directory, environment: {} });
  const ending = new AbortController();
  (async () => {
    for await (const { type, data } of ctx.event.subscribe({ signal: ending.signal })) {
      if (type === "session.metadata.updated" && data.metadata?.releaseTabs) {
        tabs.release(data.sessionID);
      }
    }
  })().catch(() => {}); // It ends when OpenCode does.

  // Last, so that a server which has the agents has all the rest.
  await ctx.agent.transform((agents) => {
    for (const [id, { description, prompt }] of Object.entries(ctx.options.agents)) {
      agents.update(
        id,
        (agent) =>
          void Object.assign(agent, { description, mode: "primary", hidden: true }, prompt && { system: prompt }),
      );
    }
  });
  return () => {
    ending.abort();
    return tabs.finish();
  };
}

/** @type {(request: Request, instructions: string | undefined, guard: ReturnType<typeof warden>) => void} */
function prepare({ sessionID, tools, system, messages }, instructions, guard) {
  for (const name of Object.keys(tools ?? {}).filter((name) => !isKnown(name))) {
    delete tools[name];
  }
  if (instructions) {
    system.push({ type: "text", text: instructions });
  }
  // Reading a file brings in the AGENTS.md beside it, which may be a link to a secret.
  for (const part of messages.flatMap((message) => message.content)) {
    const sources = [...(part.text?.matchAll(/^Instructions from: (\/.*\.md)$/gm) ?? [])];
    if (sources.some(([, path = ""]) => !guard.allows(sessionID, path))) {
      part.text = "(Instructions that may not be read were left out.)";
    }
  }
}

/** @type {(ctx: Context, guard: ReturnType<typeof warden>) => Promise<void>} */
async function guardTools(ctx, guard) {
  const { directory } = ctx.location;
  /** @param {string} sessionID */
  const mayRead = async (sessionID) => {
    const rules = (await ctx.session.get({ sessionID })).permissions ?? [];
    const allowed = readable(
      rules.map((rule) => ({ permission: rule.action, pattern: rule.resource, action: rule.effect })),
      directory,
    );
    return (/** @type {string} */ path) => allowed(path) && guard.allows(sessionID, path);
  };

  await ctx.tool.transform((tools) =>
    tools.add({
      name: "git",
      description: HISTORY.description,
      options: { codemode: false },
      input: { type: "object", properties: HISTORY.properties, required: ["command"] },
      /** @type {(args: Record<string, unknown>, call: {sessionID: string}) => Promise<object>} */
      execute: async (args, { sessionID }) => ({ content: await history(directory, args, await mayRead(sessionID)) }),
    }),
  );
  await ctx.tool.hook("execute.before", async ({ tool, sessionID, input }) => {
    if (!isKnown(tool)) {
      throw new Error("This tool may not be used.");
    }
    guard.check(sessionID, tool, input);
    if (tool === "shell") {
      input.command = await guard.vet(input);
      delete input.background; // its end would begin a run that nobody follows
    }
  });
  await ctx.tool.hook("execute.after", async (call) => {
    const { tool, sessionID, input, result } = call;
    if (tool === "grep" && result) {
      const query = /** @type {import("./search.js").Query} */ (input);
      const { output, metadata } = await search(directory, query, await mayRead(sessionID), guard.isSecret);
      call.result = { output: [], content: [{ type: "text", text: output }], metadata };
    } else if (tool === "shell") {
      const saved = /full output saved to (.*\/opencode\/shell\/[\w-]+\/sh_\w+\.out)\]$/m.exec(
        result?.content[0]?.text ?? "",
      );
      if (saved?.[1]) {
        guard.lend(sessionID, saved[1]);
      }
    }
  });
}
