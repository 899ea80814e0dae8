import { $, equal, test } from "/e2e/testdata/harness.js";
import { delay, nextFrame, pagePlans } from "./clock.js";
import { mayMove, notePlans, settle } from "./settle.js";
import { endRound } from "./watcher.js";

const LONG = 60_000;

test("our own waits are not taken for the page's", "", async () => {
  const before = pagePlans();
  await delay(0);
  await nextFrame();
  equal(pagePlans(), before);
  setTimeout(() => {});
  requestAnimationFrame(() => {});
  equal(pagePlans(), { timers: before.timers + 1, frames: before.frames + 1 });
});

test("a page with no timer waits for no pause, however long", "<p></p>", async () => {
  endRound();
  notePlans(LONG);
  $("p").append("Done");
  const started = performance.now();
  await settle(LONG, LONG);
  equal(performance.now() - started < LONG, true);
  equal(mayMove(), false);
});

test("it waits for a chain of timers, and one of frames", "<p></p>", async () => {
  endRound();
  for (const later of [(f) => setTimeout(f, 10), (f) => requestAnimationFrame(f)]) {
    notePlans(40);
    const step = (n) => {
      $("p").textContent = n;
      n < 8 && later(() => step(n + 1));
    };
    step(1);
    await settle(40, LONG);
    equal($("p").textContent, "8");
  }
});

test("a page that never rests is left at the limit", "<p>0</p>", async () => {
  endRound();
  notePlans(40);
  setInterval(() => $("p").textContent++, 5);
  await settle(40, 100);
  equal(Number($("p").textContent) > 0, true);
});
