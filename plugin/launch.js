#!/usr/bin/env node
// Runs the adapter for a client that has only a copy of the source, as from a git URL.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { findBinaries } from "./binaries.js";

try {
  const adapter = spawn(join(await findBinaries(), "opencode-browser-mcp"), process.argv.slice(2), {
    stdio: "inherit",
  });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => adapter.kill(signal));
  }
  adapter.on("exit", (status) => process.exit(status ?? 1));
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exit(1);
}
