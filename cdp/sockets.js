// Runs in the page's own world, in each document and web worker of a session that has host rules.
// Chromium stops applying network conditions a moment before a document goes, and this covers that moment.

/** @typedef {{Pattern: string, Refuse: boolean}} Rule */

/**
 * Sends the WebSockets that the rules refuse to an address that the browser itself refuses.
 * @param {Rule[]} rules the first that fits counts
 * @param {string} nowhere to which the real address is added, for the session to hear of
 * @param {string} undo the name of an event that ends the rules
 */
export function divertSockets(rules, nowhere, undo) {
  dispatchEvent(new Event(undo));
  addEventListener(undo, () => rules.splice(0));
  const patterns = rules.map(({ Pattern }) => new URLPattern(Pattern));
  /** @param {unknown} given */
  const divert = (given) => {
    const url = URL.parse(String(given), globalThis.document?.baseURI ?? location.href)?.href.replace(/^http/, "ws");
    return url && rules[patterns.findIndex((pattern) => pattern.test(url))]?.Refuse ? nowhere + url : given;
  };
  for (const name of ["WebSocket", "WebSocketStream"]) {
    const real = Reflect.get(globalThis, name);
    if (real) {
      real.prototype.constructor = new Proxy(real, {
        construct: (target, [url, ...rest], kind) => Reflect.construct(target, [divert(url), ...rest], kind),
      });
      Reflect.set(globalThis, name, real.prototype.constructor);
    }
  }
}
