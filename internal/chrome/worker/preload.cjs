// Runs before the worker, and makes up for what older runtimes lack.

// It supports Node 20, but uses two methods that came with Node 22.
/** @type {Record<string, (this: Set<unknown>, other: Set<unknown>) => Set<unknown>>} */
const methods = {
  union(other) {
    return new Set([...this, ...other.keys()]);
  },
  intersection(other) {
    return new Set([...this].filter((item) => other.has(item)));
  },
};

for (const [name, value] of Object.entries(methods)) {
  if (!(name in Set.prototype)) {
    Object.defineProperty(Set.prototype, name, { value, writable: true, configurable: true });
  }
}

// Before 1.4, Bun cannot upgrade an HTTP request, which the bundled WebSocket client needs.
if (/^1\.[0-3]\./.test(process.versions.bun ?? "")) {
  const http = require("node:http");
  const plain = http.request;
  /** @type {(options: any, ...rest: any[]) => unknown} */
  const request = (options, ...rest) => (options?.headers?.Upgrade ? upgrade(options) : plain(options, ...rest));
  Object.assign(http, { request });
}

/**
 * Does as much of an upgrade as the broker's endpoint needs.
 * @param {{host: string, port: number, path: string, headers: Record<string, string>}} options
 */
function upgrade({ host, port, path, headers }) {
  const socket = require("node:net").connect(port, host);
  const request = new (require("node:events"))();
  const lines = Object.entries({ Host: `${host}:${port}`, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  const fail = (/** @type {Error} */ error) => request.emit("error", error);
  let received = Buffer.alloc(0);
  socket.on("error", fail).on("data", function onData(chunk) {
    received = Buffer.concat([received, chunk]);
    const end = received.indexOf("\r\n\r\n");
    if (end < 0) {
      return;
    }
    socket.off("error", fail).off("data", onData);
    const [status = "", ...fields] = received.subarray(0, end).toString().split("\r\n");
    const pairs = fields.map((field) => field.split(": ")).map(([name = "", value]) => [name.toLowerCase(), value]);
    if (status.includes(" 101 ")) {
      request.emit("upgrade", { headers: Object.fromEntries(pairs) }, socket, received.subarray(end + 4));
    } else {
      fail(new Error(status));
    }
  });
  return Object.assign(request, { end: () => socket.write(`GET ${path} HTTP/1.1\r\n${lines.join("")}\r\n`) });
}
