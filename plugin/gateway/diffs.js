// OpenCode writes a run's diff in the background after each step, and the steps that
// follow keep taking the lock that it needs. Left alone, it can fall several steps behind,
// and what it has not written when the server ends is lost.

/** A write that fails is never announced. */
const WRITE_TIMEOUT_MS = 10_000;

/**
 * @typedef {{type: string, properties: {sessionID: string, info?: {role?: string, summary?: unknown}}}} Event
 * @typedef {{count: number, ended: Promise<void>, end(): void}} Writes
 */

/** Follows the writes that are under way, so that a step, or the server's end, can wait for them. */
export function diffWrites() {
  /** @type {Map<string, Writes>} */
  const bySession = new Map();

  /** @param {string} session */
  function begin(session) {
    const writes = /** @type {Writes} */ ({ count: 0 });
    writes.ended = new Promise((resolve) => {
      const timer = setTimeout(() => writes.end(), WRITE_TIMEOUT_MS);
      writes.end = () => {
        clearTimeout(timer);
        bySession.delete(session);
        resolve();
      };
    });
    bySession.set(session, writes);
    return writes;
  }

  return {
    /** @param {Event} event */
    hear({ type, properties: { sessionID, info } }) {
      const writes = bySession.get(sessionID);
      if (type === "session.diff") {
        (writes ?? begin(sessionID)).count++;
      } else if (
        type === "message.updated" &&
        info?.role === "user" &&
        info.summary &&
        writes &&
        --writes.count === 0
      ) {
        writes.end();
      }
    },

    /** @param {string} session */
    async finish(session) {
      await bySession.get(session)?.ended;
    },

    async finishAll() {
      await Promise.all([...bySession.values()].map((writes) => writes.ended));
    },
  };
}
