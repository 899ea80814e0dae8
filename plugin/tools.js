import actions from "./actions.json" with { type: "json" };

/** The MCP server's name, which OpenCode puts before each tool's. */
export const SERVER = "browser";

// Exact names, since a server called browser_x shares the prefix.
const tools = new Set(["dispatch", "help", ...actions].map((name) => `${SERVER}_${name}`));

/**
 * @param {string} name A tool's name as OpenCode knows it.
 * @returns {boolean}
 */
export function isOurTool(name) {
  return tools.has(name);
}
