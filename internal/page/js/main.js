// The bundle's entry. Go calls a helper through one of these.
import * as all from "./helpers.js";

const helpers = /** @type {Record<string, Function>} */ (/** @type {unknown} */ (all));

/**
 * Runs a helper. A first argument that has left its document reaches none, and gives undefined.
 * @param {string} name
 * @param {any[]} args
 */
export async function call(name, ...args) {
  return args[0]?.isConnected === false ? undefined : ((await helpers[name]?.(...args)) ?? null);
}

/**
 * Is call for a result that holds nodes, which only DevTools can name. It returns the result as JSON, with a number
 * for each node, and then the nodes.
 * @param {string} name
 * @param {any[]} args
 */
export async function pick(name, ...args) {
  /** @type {Map<Node, number>} */
  const nodes = new Map();
  const numbered = (/** @type {Node} */ node) => nodes.get(node) ?? nodes.set(node, nodes.size).size - 1;
  const json = JSON.stringify(await call(name, ...args), (_, value) =>
    value instanceof Node ? numbered(value) : value,
  );
  return json && [json, ...nodes.keys()];
}

/**
 * Runs a helper on each of some nodes. One that has left its document gives null.
 * @param {string} name
 * @param {Node[]} nodes
 */
export function each(name, ...nodes) {
  return nodes.map((node) => (node.isConnected ? helpers[name]?.(node) : null));
}
