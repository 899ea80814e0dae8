/**
 * @typedef {object} Options
 * @property {boolean} compactTools Offer `dispatch` and `help` rather than a tool for each action.
 */

/**
 * Checks the options from the user's `plugin` entry.
 * @param {unknown} raw
 * @returns {Options}
 */
export function parseOptions(raw) {
  const { compactTools = true, ...rest } = /** @type {Record<string, unknown>} */ (raw ?? {});
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) {
    throw new Error(`opencode-browser-mcp has no option "${unknown}". Its only option is compactTools.`);
  }
  if (typeof compactTools !== "boolean") {
    throw new Error(`opencode-browser-mcp: compactTools must be true or false, not ${JSON.stringify(compactTools)}.`);
  }
  return { compactTools };
}
