// A person's script, which prints what it finds. Usage: node script.mjs LIBRARY ENDPOINT SITE BLOCKED DOWNLOAD

import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import puppeteer from "puppeteer-core";

const [library, endpoint, site, blocked, download] = process.argv.slice(2);
const say = (what, value) => console.log(`${what}: ${value}`);
const outcome = (promise) =>
  promise.then(
    () => "done",
    (error) => error.message.split("\n")[0],
  );

const isPlaywright = library === "playwright";
const browser = await (isPlaywright
  ? chromium.connectOverCDP(endpoint)
  : puppeteer.connect({ browserWSEndpoint: endpoint }));
const shared = isPlaywright ? browser.contexts()[0] : browser.defaultBrowserContext();
say("tabs at first", (await shared.pages()).length);

const page = await shared.newPage();
await page.goto(`${site}/account`);
say("title", await page.title());
await page.setContent(
  `<input><a id=popup href=/account target=_blank>Popup</a> <a id=file href=${download}>File</a><input type=file>`,
);
await page.type("input", library);
say("typed", await page.$eval("input", (input) => input.value));
const opening = new Promise((resolve) => page.once("popup", resolve));
await page.click("#popup");
const popup = await opening;
await popup.waitForSelector("h1");
say("popup", await popup.title());
say("picture", (await page.screenshot()).length > 100);
say("blocked", await outcome(popup.goto(blocked)));
say("past the limit", await outcome(shared.newPage()));
await popup.close();

const session = await (isPlaywright ? shared.newCDPSession(page) : page.createCDPSession());
say("targets", (await session.send("Target.getTargets")).targetInfos.length);
say("cookies", (await shared.cookies()).map((cookie) => `${cookie.domain}=${cookie.value}`).join());
say("clearing", await outcome(session.send("Network.clearBrowserCookies")));
say("deleting", await outcome(isPlaywright ? shared.clearCookies() : shared.deleteCookie(...(await shared.cookies()))));
if (isPlaywright) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#file")]);
  say("download", readFileSync(await file.path(), "utf8"));
  await page.route("**/mocked", (route) => route.fulfill({ body: "mock" }));
  say("route", await page.evaluate(() => fetch("/mocked").then((response) => response.text())));
  await page.setViewportSize({ width: 500, height: 400 });
  say("width", await page.evaluate(() => innerWidth));
  await page.evaluate(() => addEventListener("beforeunload", (event) => event.preventDefault()));
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  say("asked to stay", dialog.type());
  await dialog.dismiss();
  say("stayed", await page.evaluate(() => location.pathname === "/account"));
} else {
  say("upload", await outcome((await page.$("[type=file]")).uploadFile(".env")));
}

const own = await (isPlaywright ? browser.newContext({ acceptDownloads: false }) : browser.createBrowserContext());
const cookie = { name: "user", value: library, domain: "127.0.0.1", path: "/" };
await (isPlaywright ? own.addCookies([cookie]) : own.setCookie(cookie));
const apart = await own.newPage();
await apart.goto(`${site}/account`);
say("own context", await apart.title());
await own.close();
await browser.close();
