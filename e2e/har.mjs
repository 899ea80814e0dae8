// Validates an archive, and has Playwright save two of its own. Usage: node har.mjs FILE CHROMIUM FLAGS URL

import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import validator from "har-validator";

const [file, executablePath, flags, url] = process.argv.slice(2);
await validator.har(JSON.parse(readFileSync(file, "utf8"))).catch((error) => {
  throw new Error(JSON.stringify(error.errors));
});

const browser = await chromium.launch({ executablePath, args: JSON.parse(flags) });
for (const content of ["embed", "attach"]) {
  const context = await browser.newContext({ recordHar: { path: `${content}.har`, content } });
  const page = await context.newPage();
  await page.goto(url);
  await page.waitForFunction(() => document.title);
  await context.close();
}
await browser.close();
