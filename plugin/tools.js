import actions from "./actions.json" with { type: "json" };

/** The MCP server's name, which OpenCode puts before each tool's. */
export const SERVER = "browser";

// Exact names, since a server called browser_x shares the prefix.
export const DISPATCH = `${SERVER}_dispatch`;
export const COMPACT_TOOLS = [DISPATCH, `${SERVER}_help`];
export const DIRECT_TOOLS = actions.map((name) => `${SERVER}_${name}`);

/** @param {string} name A tool's name as OpenCode knows it. */
export function isOurTool(name) {
  return COMPACT_TOOLS.includes(name) || DIRECT_TOOLS.includes(name);
}

/**
 * Reports whether any permission rule treats some actions differently from the
 * dispatcher. OpenCode checks a call by its tool's name alone, so the dispatcher
 * would get round such a rule.
 * @param {string[]} patterns The rules' tool names, in which * and ? are wildcards.
 */
export function tellsActionsApart(patterns) {
  return patterns.some((pattern) => {
    const glob = wildcard(pattern);
    const matched = DIRECT_TOOLS.filter((name) => glob.test(name)).length;
    return matched > 0 && (matched < DIRECT_TOOLS.length || !glob.test(DISPATCH));
  });
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @param {string} pattern As in OpenCode's rules: * stands for any text, and ? for any character. */
export function wildcard(pattern) {
  const source = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${source.replaceAll("*", ".*").replaceAll("?", ".")}$`, "s");
}
