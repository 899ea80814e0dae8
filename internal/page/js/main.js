// The bundle's entry. Go calls a helper through one of these.
import * as all from "./helpers.js";
import { eraOf } from "./reuse.js";

const helpers = /** @type {Record<string, Function>} */ (/** @type {unknown} */ (all));

/**
 * Runs a helper. A first argument that has left its document, or its era, reaches none and gives undefined.
 * @param {string} name
 * @param {number} era 0 if any will do
 * @param {any[]} args
 */
export async function call(name, era, ...args) {
  const gone = args[0]?.isConnected === false || (era && eraOf(args[0]) !== era);
  return gone ? undefined : ((await helpers[name]?.(...args)) ?? null);
}

/**
 * Is call for a result that holds nodes, which only DevTools can name. It returns the result as JSON, with a number
 * for each node, and then the nodes.
 * @param {string} name
 * @param {number} era
 * @param {any[]} args
 */
export async function pick(name, era, ...args) {
  /** @type {Map<Node, number>} */
  const nodes = new Map();
  const numbered = (/** @type {Node} */ node) => nodes.get(node) ?? nodes.set(node, nodes.size).size - 1;
  const json = JSON.stringify(await call(name, era, ...args), (_, value) =>
    value instanceof Node ? numbered(value) : value,
  );
  return json && [json, ...nodes.keys()];
}

/**
 * Runs a helper on each of some nodes. One that has left its document gives null.
 * @param {string} name
 * @param {number} _era
 * @param {Node[]} nodes
 */
export function each(name, _era, ...nodes) {
  return nodes.map((node) => (node.isConnected ? helpers[name]?.(node) : null));
}
