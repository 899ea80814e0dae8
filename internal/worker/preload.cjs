// Runs before the worker, which supports Node 20 but uses two methods that came with Node 22.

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
