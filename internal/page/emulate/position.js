// Runs in the page's own world, in each document. A later run overrules an earlier.

/** @typedef {{latitude: number, longitude: number}} Place */

/**
 * Makes a document's geolocation give a place without asking, or with null, ask again.
 * @param {Place | null} place
 */
export function setPosition(place) {
  const key = Symbol.for("emulated position");
  const geolocation = /** @type {Geolocation & Record<symbol, (place: Place | null) => void>} */ (
    navigator.geolocation
  );
  if (geolocation[key] || !place) {
    geolocation[key]?.(place);
    return;
  }
  let current = place;
  /** @type {Map<number, PositionCallback>} */
  const watchers = new Map();
  let lastWatch = 0;
  /** @param {PositionCallback} success */
  const tell = (success) => {
    const fields = { ...current, accuracy: 1, altitude: null, altitudeAccuracy: null, heading: null, speed: null };
    const position = { coords: { ...fields, toJSON: () => fields }, timestamp: Date.now() };
    setTimeout(success, 0, { ...position, toJSON: () => position });
  };
  const { permissions } = navigator;
  /** @type {Partial<Geolocation>} */
  const methods = {
    getCurrentPosition: tell,
    watchPosition(success) {
      watchers.set(++lastWatch, success);
      tell(success);
      return lastWatch;
    },
    clearWatch: (id) => void watchers.delete(id),
  };
  Object.assign(geolocation, methods);
  permissions.query = async (descriptor) => {
    const status = await Permissions.prototype.query.call(permissions, descriptor);
    return descriptor.name === "geolocation" ? Object.defineProperty(status, "state", { value: "granted" }) : status;
  };
  geolocation[key] = (next) => {
    if (next) {
      current = next;
      watchers.forEach(tell);
      return;
    }
    for (const name of [key, ...Object.keys(methods)]) {
      Reflect.deleteProperty(geolocation, name);
    }
    Reflect.deleteProperty(permissions, "query");
  };
}
