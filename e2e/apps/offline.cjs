// Keeps a development server from asking anyone whether it is up to date.
const { fetch } = globalThis;
globalThis.fetch = (asked, ...rest) =>
  /^https?:\/\/(?!127\.0\.0\.1|localhost)/.test(asked.url ?? asked)
    ? Promise.reject(new TypeError("offline"))
    : fetch(asked, ...rest);
