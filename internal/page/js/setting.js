// Tells where a document runs, and fetches as its own script would.

export function scrollOffset() {
  return { x: scrollX, y: scrollY };
}

export function viewportSize() {
  return [innerWidth, innerHeight];
}

/**
 * @param {string} locale
 * @param {string} timeZone
 */
export function resolveRegion(locale, timeZone) {
  const known = (/** @type {() => string | undefined} */ resolve) => {
    try {
      return resolve() ?? "";
    } catch {
      return "";
    }
  };
  return {
    locale: known(() => Intl.DateTimeFormat.supportedLocalesOf(locale)[0]),
    timeZone: known(() => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone),
  };
}

/**
 * @param {string} url
 * @param {number} limit in characters
 */
export async function fetchText(url, limit) {
  return (await (await fetch(url)).text()).slice(0, limit);
}

/**
 * Returns the file that the document shows, in base 64.
 * @param {number} limit in bytes
 */
export async function fetchOwnFile(limit) {
  const file = await (await fetch(location.href, { cache: "force-cache" })).blob();
  const reader = new FileReader();
  reader.readAsDataURL(file.size > limit ? new Blob() : file);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return `${reader.result}`.replace(/^.*?(,|$)/, "");
}

/** Reports whether a service worker answers this document's requests. */
export function hasServiceWorker() {
  return !!navigator.serviceWorker?.controller;
}
