// An app that keeps its sign-in in IndexedDB, beside a value of every kind. With ?NAME it signs that in.
// Its title says who is signed in, and whether the rest is as it was written.

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const shared = { since: new Date(5) };
const bytes = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];
/** @type {[IDBValidKey, unknown][]} */
const samples = [
  [0, { list: [1, 'é</script>"', null, true], d: "not a date" }],
  [1, null],
  [2, undefined],
  [3, [Number.NaN, -Infinity, 5n, /a/gi, "", false]],
  [4, { first: shared, again: shared, none: undefined }],
  [5, { map: new Map([[{ k: 1 }, new Set([shared])]]), again: shared }],
  [6, [...bytes, Float32Array, Float64Array].map((Type) => new Type([1, 2, 3]).subarray(1))],
  [7, [new BigInt64Array([-1n]), new BigUint64Array([1n]), new Uint8Array([255]).buffer]],
  [new Date(7), 0],
  ["", ""],
  [new Uint8Array([1]).buffer, false],
  [[1, "a"], []],
];

/** @type {(value: any, seen?: unknown[]) => string} */
function describe(value, seen = []) {
  if (typeof value !== "object" || value === null) {
    return `${typeof value} ${value}`;
  }
  if (seen.includes(value)) {
    return `again ${seen.indexOf(value)}`;
  }
  seen.push(value);
  const list = value instanceof ArrayBuffer ? new Uint8Array(value) : value;
  const parts = Symbol.iterator in list ? [...list] : Object.entries(value);
  return `${value.constructor.name} ${value.getTime?.() ?? value.source}(${parts.map((part) => describe(part, seen))})`;
}

const user = location.search.slice(1);
const opening = indexedDB.open("auth", 3);
let fresh = false;
opening.onupgradeneeded = () => {
  fresh = true;
  const users = opening.result.createObjectStore("users", { keyPath: ["app", "slot"] });
  users.createIndex("roles", "roles", { multiEntry: true });
  opening.result.createObjectStore("log", { keyPath: "id", autoIncrement: true }).put({});
  const rest = opening.result.createObjectStore("rest");
  for (const [key, value] of user ? samples : []) {
    rest.put(value, key);
  }
};
const database = await answer(opening);
const stores = database.transaction(["users", "log", "rest"], "readwrite");
if (user) {
  stores.objectStore("users").put({ app: "shop", slot: 1, user, roles: ["staff"], photo: undefined });
}
const signedIn = await answer(stores.objectStore("users").index("roles").get("staff"));
const keys = await answer(stores.objectStore("rest").getAllKeys());
const values = await answer(stores.objectStore("rest").getAll());
const next = await answer(stores.objectStore("log").put({}));
const wrong = samples.filter((sample, i) => describe(sample) !== describe([keys[i], values[i]])).map(([key]) => key);
stores.oncomplete = () => {
  database.close();
  const whole = wrong.length === 0 && Number(next) > (fresh ? 1 : 2);
  document.title = signedIn ? `${signedIn.user} is in, ${whole ? "whole" : `but not ${wrong}`}` : "Nobody is in";
};
