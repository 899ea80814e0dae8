// Runs the tests of the modules that need a document. Each test gets a frame, and so modules, of its own.

const tests = [];

export function test(name, html, run) {
  tests.push({ name, html, run });
}

export function equal(got, want) {
  if (JSON.stringify(got) !== JSON.stringify(want)) {
    throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
  }
}

export const $ = (selector) => document.querySelector(selector);

/** Runs one of a file's tests in this document, and returns its name and any failure, or null past the last. */
export async function runOne(file, index) {
  await import(file);
  const { name, html, run } = tests[index] ?? {};
  if (!run) {
    return null;
  }
  document.body.setHTMLUnsafe(html);
  try {
    await run();
    return { name, failure: "" };
  } catch (error) {
    return { name, failure: error.stack };
  }
}

export async function runAll(file) {
  const results = [];
  for (;;) {
    const frame = Object.assign(document.createElement("iframe"), {
      srcdoc: "<!doctype html>",
      width: 800,
      height: 600,
    });
    await new Promise((loaded) => document.body.appendChild(frame).addEventListener("load", loaded));
    const harness = await frame.contentWindow.eval(`import("${import.meta.url}")`);
    const result = await harness.runOne(file, results.length);
    frame.remove();
    if (!result) {
      return results;
    }
    results.push(result);
  }
}
