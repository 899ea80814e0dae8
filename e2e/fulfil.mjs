// A person's script that answers many requests with large bodies, copies and pastes, and then clicks until it is ended.
// Usage: node fulfil.mjs ENDPOINT PAGE

import { chromium } from "@playwright/test";

const [endpoint, address] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const page = await browser.contexts()[0].newPage();
await page.goto(address);

const body = Buffer.alloc(4 << 20);
await page.route("**/large*", (route) => route.fulfill({ body }));
const sizes = await page.evaluate(() =>
  Promise.all(Array.from(Array(40), async (_, i) => (await (await fetch(`/large${i}`)).arrayBuffer()).byteLength)),
);

await page.fill("input", "ab");
for (const key of ["Control+A", "Control+C", "End", "Control+V"]) {
  await page.keyboard.press(key);
}
await page.waitForFunction(() => document.querySelector("input").value === "abab");
await page.evaluate(
  (whole) => Object.assign(document, { title: `${whole} whole` }).title,
  sizes.filter((size) => size === body.length).length,
);
for (;;) {
  await page.evaluate(() => document.querySelector("button").onclick());
}
