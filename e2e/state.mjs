// Playwright with a browser of its own. It starts from one storage state, signs in, and saves another.
// Usage: node state.mjs CHROMIUM FLAGS PAGE FROM LOGIN TO

import { chromium } from "@playwright/test";

const [executablePath, flags, url, from, login, to] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: JSON.parse(flags) });
const context = await browser.newContext({ storageState: from || undefined });
const page = await context.newPage();
/** Returns the page's title once it has one. */
const visit = async (address) => {
  await page.goto(address);
  await page.waitForFunction("document.title");
  return page.title();
};
console.log(await visit(url));
await visit(login);
await context.storageState({ path: to, indexedDB: true });
await browser.close();
