// A document's web storage, and whether it can offer tools.

/** A sandboxed document, for one, has none. */
function storageOf(/** @type {string} */ type) {
  try {
    return type === "local" ? localStorage : sessionStorage;
  } catch {
    return undefined;
  }
}

/** A longer value is not read, since a credential in it could not be told once it was cut. */
const MAX_VALUE = 100_000;

/** @param {string} type */
export function stored(type) {
  const storage = storageOf(type);
  const names = Array.from({ length: storage?.length ?? 0 }, (_, i) => storage?.key(i) ?? "").sort();
  return names.map((name) => {
    const value = storage?.getItem(name) ?? "";
    return { name, value: value.length > MAX_VALUE ? "" : value, length: value.length };
  });
}

/**
 * Returns why it cannot be done, or "".
 * @param {string} type
 * @param {string} name
 * @param {string | null} value null removes it
 */
export function setStored(type, name, value) {
  const storage = storageOf(type);
  if (!storage) {
    return `this page has no ${type} storage`;
  } else if (value === null && storage.getItem(name) === null) {
    return `its ${type} storage has no such item`;
  }
  try {
    value === null ? storage.removeItem(name) : storage.setItem(name, value);
    return "";
  } catch {
    return `its ${type} storage is full`;
  }
}

export function hasPageTools() {
  return !isSecureContext || "modelContext" in document;
}
