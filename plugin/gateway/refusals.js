// While OpenCode waits to try a provider again, it does not say with what HTTP status it
// was refused. This puts that in the session's metadata.

/**
 * The parts of OpenCode's interface that we use.
 * @typedef {{path: {id: string}}} Request
 * @typedef {{session: {
 *   get(request: Request): Promise<{data?: {metadata?: object, permission?: import("./search.js").Rule[]}}>,
 *   update(request: Request & {body: object}): Promise<unknown>,
 *   abort(request: Request): Promise<unknown>,
 * }}} Client
 */

let watching = false;

/** @param {Client} client */
export function noteRefusals(client) {
  if (watching) {
    return; // for another directory
  }
  watching = true;
  globalThis.fetch = new Proxy(globalThis.fetch, {
    async apply(fetch, _this, /** @type {Parameters<typeof globalThis.fetch>} */ [input, init]) {
      const response = await fetch(input, init);
      if (response.status >= 400) {
        await note(client, init?.headers, response.status).catch(() => {}); // the status is then left out
      }
      return response;
    },
  });
}

/** @type {(client: Client, headers: HeadersInit | undefined, status: number) => Promise<void>} */
async function note(client, given, providerStatus) {
  const headers = new Headers(given);
  const id = headers.get("x-session-affinity") ?? headers.get("x-opencode-session");
  const session = id && (await client.session.get({ path: { id } })).data;
  if (session) {
    await client.session.update({ path: { id }, body: { metadata: { ...session.metadata, providerStatus } } });
  }
}
