import { DISPATCH, isObject, isOurTool, SERVER } from "./tools.js";

/**
 * Returns the toast for a call that asks something of the person.
 * @param {string} tool
 * @param {Record<string, unknown>} args
 */
export function toastFor(tool, args) {
  const calls = tool === DISPATCH ? [args, args.steps].flat() : [{ action: tool.slice(SERVER.length + 1), args }];
  const call = calls.filter(isObject).find(({ action }) => action === "request_user");
  if (!call || !isOurTool(tool)) {
    return undefined;
  }
  const request = String((isObject(call.args) ? call.args.message : call.message) ?? "An agent is waiting for you.");
  return {
    title: "The browser needs you",
    message: `${request.replace(/\p{C}+/gu, " ").slice(0, 500)}\nAct in the browser's window, or run: opencode-browser dashboard`,
    variant: "warning",
    duration: 30_000,
  };
}
