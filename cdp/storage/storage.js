// Runs in an empty page at the origin whose storage is read or written. The shapes are those of Playwright's storage state.

/**
 * @typedef {{keyPath?: string, keyPathArray?: string[]}} Keyed
 * @typedef {Keyed & {name: string, unique: boolean, multiEntry: boolean}} Index
 * @typedef {{key?: any, keyEncoded?: any, value?: any, valueEncoded?: any}} Entry
 * @typedef {Keyed & {name: string, autoIncrement: boolean, indexes: Index[], records: Entry[]}} Store
 * @typedef {{name: string, version: number, stores: Store[]}} Database
 * @typedef {(what: string) => void} Omit is told of each thing that is left out
 */

/** The most of an origin's IndexedDB that is kept, as JSON. A sign-in is small, and what is large is a cache. */
const maxMegabytes = 8;
const maxLength = maxMegabytes * 2 ** 20;
/** A database does not open while a page's upgrade of it is blocked. */
const openTimeout = 5000;

/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
const typedArrays = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};

/** @type {Record<string, unknown>} */
const constants = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) => Reflect.get(bytes, "toBase64").call(bytes);
/** @type {(text: string) => ArrayBuffer} */
const fromBase64 = (text) => Reflect.get(Uint8Array, "fromBase64")(text).buffer;

/** @param {any} value */
const kindOf = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);

/**
 * Reports whether JSON gives a value back as it was.
 * @param {any} value
 * @returns {boolean}
 */
function isPlain(value, seen = new Set()) {
  if (typeof value !== "object" || value === null) {
    return typeof value === "number"
      ? Number.isFinite(value) && !Object.is(value, -0)
      : value === null || typeof value === "string" || typeof value === "boolean";
  }
  if (seen.has(value) || !["Array", "Object"].includes(kindOf(value))) {
    return false;
  }
  seen.add(value);
  return (Array.isArray(value) ? [...value] : Object.values(value)).every((part) => isPlain(part, seen));
}

/**
 * Encodes a value that holds no others, or returns undefined if the format has no place for it.
 * @param {any} value
 */
function encodeLeaf(value) {
  const constant = Object.keys(constants).find((name) => Object.is(constants[name], value));
  const typed = Object.entries(typedArrays).find(([, type]) => value instanceof type);
  if (constant) {
    return { v: constant };
  }
  if (typed) {
    return { ta: { b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)), k: typed[0] } };
  }
  switch (kindOf(value)) {
    case "BigInt":
      return { bi: String(value) };
    case "Date":
      return { d: value.toJSON() };
    case "RegExp":
      return { r: { p: value.source, f: value.flags } };
    case "Error":
      return { e: { n: value.name, m: value.message, s: value.stack ?? "" } };
    case "ArrayBuffer":
      return { ab: { b: toBase64(new Uint8Array(value)) } };
    default:
      return typeof value === "object" ? undefined : value;
  }
}

/**
 * Encodes any value. Containers are numbered as they are met, and one that is met again is a reference.
 * Every Playwright reads the long form. Only the short one, a tag and then the parts, has maps and sets.
 * @param {unknown} root
 * @param {Omit} omit
 * @returns {unknown} undefined if the root itself is left out
 */
function encode(root, omit, short = false) {
  const ids = new Map();
  let needsShort = false;
  /** @type {(value: unknown) => unknown} */
  const part = (value) => visit(value) ?? { v: "undefined" };
  /** @param {any} value */
  const visit = (value) => {
    const kind = kindOf(value);
    if (!["Array", "Object", "Map", "Set"].includes(kind)) {
      const leaf = encodeLeaf(value);
      if (leaf === undefined) {
        omit(`a ${kind === "CryptoKey" && !value.extractable ? "non-extractable " : ""}${kind}`);
      }
      return leaf;
    }
    if (ids.has(value)) {
      return { ref: ids.get(value) };
    }
    const id = ids.size + 1;
    ids.set(value, id);
    if (kind === "Array") {
      const parts = Array.from(value, part);
      return short ? ["a", ...parts] : { a: parts, id };
    }
    if (kind === "Object") {
      const members = Object.entries(value).map(([k, v]) => ({ k, v: part(v) }));
      return short ? ["o", ...members.flatMap(({ k, v }) => [k, v])] : { o: members, id };
    }
    needsShort = true;
    return kind === "Map" ? ["m", ...[...value].flat().map(part)] : ["s", ...Array.from(value, part)];
  };
  const encoded = visit(root);
  return needsShort && !short ? encode(root, omit, true) : encoded;
}

/** @param {any} leaf */
function decodeLeaf(leaf) {
  const type = typedArrays[leaf.ta?.k];
  if (type) {
    return new type(fromBase64(leaf.ta.b));
  }
  switch (Object.keys(leaf)[0]) {
    case "v":
      return constants[leaf.v];
    case "bi":
      return BigInt(leaf.bi);
    case "d":
      return new Date(leaf.d ?? Number.NaN);
    case "r":
      return new RegExp(leaf.r.p, leaf.r.f);
    case "e":
      return Object.assign(new Error(leaf.e.m), { name: leaf.e.n, stack: leaf.e.s });
    case "ab":
      return fromBase64(leaf.ab.b);
    default:
      throw new TypeError("an unknown encoding");
  }
}

/**
 * Reads either form.
 * @param {unknown} root
 */
function decode(root) {
  const containers = new Map();
  /** @type {(tag: string, parts: any[], id?: number) => unknown} */
  const fill = (tag, parts, id = containers.size + 1) => {
    /** @type {any} */
    const container = new { a: Array, o: Object, m: Map, s: Set }[/** @type {"a"} */ (tag)]();
    containers.set(id, container);
    for (let i = 0; i < parts.length; i++) {
      const first = visit(parts[i]);
      if (tag === "a") {
        container.push(first);
      } else if (tag === "s") {
        container.add(first);
      } else if (tag === "m") {
        container.set(first, visit(parts[++i]));
      } else {
        // Assigning to a key called __proto__ would not make a member.
        Object.defineProperty(container, first, { value: visit(parts[++i]), enumerable: true });
      }
    }
    return container;
  };
  /** @type {(node: any) => any} */
  const visit = (node) => {
    if (typeof node !== "object" || node === null) {
      return node;
    }
    if (Array.isArray(node)) {
      return fill(node[0], node.slice(1));
    }
    if (node.a || node.o) {
      const parts = node.a ?? node.o.flatMap((/** @type {any} */ { k, v }) => [k, v]);
      return fill(node.a ? "a" : "o", parts, node.id);
    }
    return "ref" in node ? containers.get(node.ref) : decodeLeaf(node);
  };
  return visit(root);
}

/**
 * @template T
 * @param {IDBRequest<T>} request a cursor's can be awaited again for each step
 * @returns {Promise<T>}
 */
function answer(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @type {(source: IDBObjectStore | IDBIndex) => Keyed} */
const keyed = ({ keyPath }) => (Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined });

/**
 * Reads a store until it is known to be too large.
 * @param {IDBObjectStore} source
 * @param {Omit} omit
 */
async function readStore(source, omit) {
  const indexes = Array.from(source.indexNames, (name) => {
    const index = source.index(name);
    return { name, unique: index.unique, multiEntry: index.multiEntry, ...keyed(index) };
  });
  /** @type {Store} */
  const store = { name: source.name, autoIncrement: source.autoIncrement, ...keyed(source), indexes, records: [] };
  const request = source.openCursor();
  let length = 0;
  for (let cursor = await answer(request); cursor && length <= maxLength; cursor = await answer(request)) {
    const { key, value } = cursor;
    /** @type {Entry} */
    const record = isPlain(value) ? { value } : { valueEncoded: encode(value, omit) };
    if (source.keyPath === null) {
      Object.assign(record, isPlain(key) ? { key } : { keyEncoded: encode(key, omit) });
    }
    if ("value" in record || record.valueEncoded !== undefined) {
      store.records.push(record);
      length += JSON.stringify(record).length;
    }
    cursor.continue();
  }
  return { store, length };
}

/**
 * @param {string} name
 * @returns {Promise<IDBDatabase | undefined>} nothing if it is busy, or has just been deleted
 */
function openExisting(name) {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => request.transaction?.abort();
  return Promise.race([answer(request).catch(() => {}), new Promise((done) => setTimeout(done, openTimeout))]);
}

/** @param {Omit} omit */
async function readDatabases(omit) {
  /** @type {Database[]} */
  const databases = [];
  const sizes = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const source = await openExisting(name);
    if (!source) {
      omit(`the IndexedDB database ${JSON.stringify(name)} (it was busy)`);
      continue;
    }
    const stores = [];
    for (const storeName of Array.from(source.objectStoreNames)) {
      const place = `the IndexedDB store ${JSON.stringify(`${name}/${storeName}`)}`;
      const opened = source.transaction(storeName).objectStore(storeName);
      const { store, length } = await readStore(opened, (what) => omit(`${what} in ${place}`));
      stores.push(store);
      sizes.push({ store, length, place });
    }
    databases.push({ name, version: source.version, stores });
    source.close();
  }
  let total = 0;
  for (const { store, length, place } of sizes.sort((a, b) => a.length - b.length)) {
    total += length;
    if (total > maxLength) {
      store.records = [];
      omit(`the records of ${place} (an origin keeps ${maxMegabytes} MB)`);
    }
  }
  return databases;
}

/** Returns, as JSON, the origin's local storage and databases, and the names of what else it holds. */
export async function readStorage() {
  const omitted = new Set();
  const local = [];
  for (let i = 0; i < localStorage.length; i++) {
    const name = localStorage.key(i) ?? "";
    const value = localStorage.getItem(name);
    if (/\p{Surrogate}/u.test(`${name} ${value}`)) {
      omitted.add(`the local storage item ${JSON.stringify(name)} (it is not text)`);
    } else {
      local.push([name, value]);
    }
  }
  const databases = await readDatabases((what) => omitted.add(what));
  /** @type {any} */
  const files = await navigator.storage?.getDirectory().catch(() => {});
  if (files && !(await files.keys().next()).done) {
    omitted.add("the private file system");
  }
  if ((await globalThis.caches?.keys())?.length) {
    omitted.add("the cache storage");
  }
  return JSON.stringify({ local: Object.fromEntries(local), databases, omitted: [...omitted] });
}

/** @param {Database} database */
async function writeDatabase({ name, version, stores }) {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const store of stores) {
      const options = { keyPath: store.keyPathArray ?? store.keyPath, autoIncrement: store.autoIncrement };
      const made = request.result.createObjectStore(store.name, options);
      for (const { name, keyPath, keyPathArray, unique, multiEntry } of store.indexes) {
        made.createIndex(name, keyPathArray ?? keyPath ?? "", { unique, multiEntry });
      }
      for (const { key, keyEncoded, value, valueEncoded } of store.records) {
        made.put(valueEncoded === undefined ? value : decode(valueEncoded), key ?? decode(keyEncoded));
      }
    }
  };
  (await answer(request)).close();
}

/**
 * Fills an origin that holds nothing yet.
 * @param {string} json as readStorage gives it
 */
export async function writeStorage(json) {
  /** @type {{local?: Record<string, string>, databases?: Database[]}} */
  const { local = {}, databases = [] } = JSON.parse(json);
  for (const [name, value] of Object.entries(local)) {
    localStorage.setItem(name, value);
  }
  for (const database of databases) {
    await writeDatabase(database);
  }
}
