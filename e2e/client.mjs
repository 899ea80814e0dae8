// Usage: node client.mjs PROTOCOL ADAPTER URL ROOT
// Browses with the official TypeScript client, and prints the replies.

import { pathToFileURL } from "node:url";

const [protocol, command, url, root] = process.argv.slice(2);
const modern = protocol === "2026-07-28";
const { Client } = await import(modern ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = await import(
  modern ? "@modelcontextprotocol/client/stdio" : "@modelcontextprotocol/sdk/client/stdio.js"
);

const client = new Client(
  { name: "typescript", version: "1" },
  { capabilities: { roots: {} }, versionNegotiation: { mode: { pin: protocol } } },
);
const listRoots = modern ? "roots/list" : (await import("@modelcontextprotocol/sdk/types.js")).ListRootsRequestSchema;
client.setRequestHandler(listRoots, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
await client.connect(new StdioClientTransport({ command, env: process.env }));

console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
for (const [action, args] of [
  ["navigate_page", { url }],
  ["take_screenshot", {}],
  ["take_snapshot", { filePath: "page.txt" }],
  ["click", { uid: "e999" }],
]) {
  const { content, isError } = await client.callTool({ name: "dispatch", arguments: { action, args } });
  console.log(isError ? "failed:" : "ok:", content.map((part) => part.text ?? part.mimeType).join(" "));
}
await client.close();
