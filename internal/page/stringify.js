// Unlike the scripts in js, this runs in the page's own world.

/**
 * Writes a script's result as JSON. What JSON has no word for becomes an object with one
 * key, such as {"$map": [[1, 2]]}, where JSON.stringify would give null or {}.
 * @param {unknown} result
 */
export function stringify(result) {
  let opensCollections = true;
  /** @type {(key: string, value: any) => unknown} */
  const tag = (key, value) => {
    const kind = typeof value === "object" ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
    if (kind === "number" || kind === "bigint") {
      return Number.isFinite(value) ? value : { [`$${kind}`]: String(value) };
    }
    if (kind === "Map" || kind === "Set") {
      return opensCollections ? { [`$${kind.toLowerCase()}`]: [...value] } : { $object: kind };
    }
    if (kind === "Error" || kind === "DOMException" || kind === "RegExp") {
      return { [kind === "RegExp" ? "$regexp" : "$error"]: String(value), ...value };
    }
    if (kind === "NodeList" || kind === "HTMLCollection") {
      return [...value];
    }
    if (/Element$/.test(kind) && value.nodeType === 1) {
      const attributes = [...value.attributes].map(
        ({ name, value }) => ` ${name}=${JSON.stringify(value.slice(0, 60))}`,
      );
      const text = value.textContent.trim().replace(/\s+/g, " ").slice(0, 80);
      return { $element: `<${value.localName}${attributes.join("")}>${text}` };
    }
    if (/^(Text|Comment|ShadowRoot|DocumentFragment|\w*Document)$/.test(kind) && value.nodeName) {
      return { $node: `${value.nodeName} ${(value.nodeValue ?? "").slice(0, 80)}`.trim() };
    }
    if (/^(Promise|Weak\w+|ArrayBuffer|Blob|File|Response|Window)$/.test(kind)) {
      return { $object: kind };
    }
    // Inside an object these are left out, as they always are in JSON.
    return key === "" && (kind === "function" || kind === "symbol")
      ? { [`$${kind}`]: String(value).slice(0, 80) }
      : value;
  };
  if (typeof result === "number" || typeof result === "bigint") {
    return result; // these come back by themselves, as NaN and 1n
  }
  try {
    return JSON.stringify(result, tag);
  } catch {
    opensCollections = false; // one of them may lead back to its holder
    return JSON.stringify(result, tag);
  }
}
