// Playwright with a browser of its own. It starts from one storage state, signs in, and saves another.
// Usage: node state.mjs CHROMIUM FLAGS PAGE FROM LOGIN TO

import { chromium } from "@playwright/test";

const [executablePath, flags, url, from, login, to] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: JSON.parse(flags) });
const context = await browser.newContext({ storageState: from || undefined });
const page = await context.newPage();
await page.goto(url);
console.log(await page.title());
await page.goto(login);
await context.storageState({ path: to });
await browser.close();
