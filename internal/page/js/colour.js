// Colours as they come out on the screen.

/** @typedef {[number, number, number, number]} Colour Red, green and blue to 255, and opacity to 1. */

/** @type {Map<string, Colour>} */
const known = new Map();

/**
 * Reads one in any of the ways that CSS has, by painting it.
 * @param {string} written
 * @returns {Colour}
 */
export function colourOf(written) {
  if (!known.has(written)) {
    const brush = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
    );
    brush.fillStyle = written;
    brush.fillRect(0, 0, 1, 1);
    const [red = 0, green = 0, blue = 0, alpha = 0] = brush.getImageData(0, 0, 1, 1).data;
    known.set(written, [red, green, blue, alpha / 255]);
  }
  return /** @type {Colour} */ (known.get(written));
}

/** @type {(top: Colour, ground: Colour, opacity: number) => Colour} */
export function laidOn(top, ground, opacity) {
  const mix = (/** @type {0 | 1 | 2} */ i) => ground[i] + (top[i] - ground[i]) * top[3] * opacity;
  return [mix(0), mix(1), mix(2), 1];
}

/** @param {Colour} colour */
function luminance([red, green, blue]) {
  const linear = (/** @type {number} */ part) =>
    part <= 10.31 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4;
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

/** @type {(a: Colour, b: Colour) => number} The ratio that WCAG defines, from 1 to 21. */
export function contrast(a, b) {
  const [one, other] = [luminance(a) + 0.05, luminance(b) + 0.05];
  return Math.max(one, other) / Math.min(one, other);
}
