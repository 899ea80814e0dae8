// Usage: node remote.mjs PROTOCOL URL KEY MESSAGE
// Runs an agent through the gateway with the official TypeScript client, and prints the replies.

const [protocol, url, key, message] = process.argv.slice(2);
const modern = protocol === "2026-07-28";
const { Client } = await import(modern ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = await import(
  modern ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/streamableHttp.js"
);

const client = new Client({ name: "typescript", version: "1" }, { versionNegotiation: { mode: { pin: protocol } } });
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;

console.log((await client.listTools()).tools.length, "tools");
let job = await call("agent_run", { message, waitMs: 0 });
while (job.status === "running") {
  job = await call("job_get", { job: job.job });
}
console.log(`${job.status}: ${job.text}`);
console.log((await client.readResource({ uri: "gateway://workspace/AGENTS.md" })).contents[0].text);
console.log((await call("session_delete", { session: job.session })).error.code);
await client.close();
