// The parts of OpenCode's plugin interface that we use.

/**
 * @typedef {object} McpServer
 * @property {string} [type]
 * @property {string[]} [command]
 */

/**
 * @typedef {object} Config
 * @property {Record<string, McpServer>} [mcp]
 */

/**
 * @typedef {object} Part
 * @property {string} [tool]
 * @property {{input?: unknown}} [state]
 */

/**
 * @typedef {{
 *   config(config: Config): Promise<void>,
 *   "tool.execute.before"(input: {tool: string, sessionID: string}, output: {args: unknown}): Promise<void>,
 *   "experimental.chat.messages.transform"(input: unknown, output: {messages: {parts: Part[]}[]}): Promise<void>,
 *   event(input: {event: {type: string, properties?: {info?: {id?: string}}}}): Promise<void>,
 *   dispose(): Promise<void>,
 * }} Hooks
 */

export {};
