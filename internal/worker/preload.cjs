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
  /** @typedef {{onLoad(options: object, load: (file: {path: string}) => object): void}} Builder */
  const { Bun } = /** @type {{Bun?: {plugin(plugin: {name: string, setup(build: Builder): void}): void}}} */ (
    globalThis
  );
  Bun?.plugin({
    name: "Bun's own WebSocket client",
    setup(build) {
      build.onLoad({ filter: /third_party\/index\.js$/ }, ({ path }) => {
        const source = require("node:fs").readFileSync(path, "utf8");
        return {
          loader: "js",
          contents: source.replace("new wrapper_default(url2,", "new (import.meta.require('ws'))(url2,"),
        };
      });
    },
  });
}
