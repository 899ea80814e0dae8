// The part of the plugin that runs in the terminal of OpenCode 2, whose server cannot show a toast.

import { toastFor } from "./toast.js";

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {{id: string, name: string, input: Record<string, unknown>}} Call
 * @typedef {{
 *   data: {on(type: string, listener: (event: {data: Call}) => void): () => void},
 *   ui: {toast: {show(toast: object): void}},
 * }} Context
 */

/** @param {Context} ctx */
function setup({ data: events, ui }) {
  /** One event has a call's tool, and a later one its arguments. @type {Map<string, string>} */
  const tools = new Map();
  const stops = [
    events.on("session.tool.input.started", ({ data }) => tools.set(data.id, data.name)),
    events.on("session.tool.called", ({ data }) => {
      const toast = toastFor(tools.get(data.id) ?? "", data.input);
      tools.delete(data.id);
      if (toast) {
        ui.toast.show(toast);
      }
    }),
  ];
  return () => {
    for (const stop of stops) {
      stop();
    }
  };
}

// Version 1 calls tui, and has nothing to do there.
export default { id: "opencode-browser-mcp", setup, tui: async () => {} };
