// Finds the adapter and the broker, and builds them if the package came without.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import manifest from "../package.json" with { type: "json" };

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PROGRAMS = { "opencode-browser-mcp": "./cmd/adapter", "opencode-browser": "./cmd/broker" };
const SOURCES = ["cdp", "cmd", "internal", "ownership", "persistence"];
const WORKER = "chrome-devtools-mcp";

/**
 * Returns the directory that holds the programs.
 * @returns {Promise<string>}
 */
export async function findBinaries() {
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  // The main npm package has in its own bin only scripts that run those of the platform's package.
  const packages =
    "optionalDependencies" in manifest
      ? [join(ROOT, "node_modules"), join(ROOT, "..")].map((dir) => join(dir, `${manifest.name}-${platform}`))
      : [ROOT];
  const bin = packages.map((dir) => join(dir, "bin")).find(isBuilt);
  if (bin) {
    return bin;
  }
  if (!fs.existsSync(join(ROOT, "go.mod"))) {
    throw new Error(`opencode-browser-mcp has no programs for ${platform}. Install it with its optional dependencies.`);
  }
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "opencode-browser-mcp");
  const dir = join(cache, sourceHash(ROOT));
  fs.mkdirSync(cache, { recursive: true });
  while (!isCached(dir)) {
    await (takeLock(`${dir}.lock`)
      ? buildInto(dir).finally(() => fs.rmSync(`${dir}.lock`, { force: true }))
      : sleep(200));
  }
  return join(dir, "bin");
}

/** @param {string} bin */
function isBuilt(bin) {
  return Object.keys(PROGRAMS).every((name) => fs.existsSync(join(bin, name)));
}

/**
 * The worker may be a link to a copy that has gone since.
 * @param {string} dir
 */
function isCached(dir) {
  return isBuilt(join(dir, "bin")) && fs.existsSync(join(dir, "node_modules", WORKER));
}

/**
 * Names a copy of the source as it is now. Every file counts, since the programs embed files of many kinds.
 * @param {string} root
 */
export function sourceHash(root) {
  const hash = createHash("sha256").update(root);
  const paths = SOURCES.flatMap((dir) =>
    fs.readdirSync(join(root, dir), { recursive: true }).map((f) => join(dir, String(f))),
  );
  const files = paths.filter((path) => fs.statSync(join(root, path), { throwIfNoEntry: false })?.isFile());
  for (const file of ["go.mod", "package.json", ...files.sort()]) {
    hash.update(file).update(fs.readFileSync(join(root, file)));
  }
  return hash.digest("hex").slice(0, 16);
}

/**
 * The lock is a link to its holder's pid. It only saves work: a build appears whole or not at all.
 * @param {string} lock
 */
function takeLock(lock) {
  try {
    fs.symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (codeOf(error) !== "EEXIST") {
      throw error;
    }
  }
  try {
    process.kill(Number(fs.readlinkSync(lock)), 0);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") {
      fs.rmSync(lock, { force: true }); // its holder has died
    }
  }
  return false;
}

/** @param {unknown} error */
function codeOf(error) {
  return /** @type {NodeJS.ErrnoException} */ (error).code;
}

/** @param {string} dir */
async function buildInto(dir) {
  if (isCached(dir)) {
    return;
  }
  const stage = fs.mkdtempSync(`${dir}-`);
  try {
    for (const [name, source] of Object.entries(PROGRAMS)) {
      const flags = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", join(stage, "bin", name)];
      await run("go", ["build", ...flags, source], ROOT, { CGO_ENABLED: "0", GOWORK: "off" });
    }
    await placeWorker(stage);
    fs.accessSync(join(stage, "node_modules", WORKER));
    if (!isCached(dir)) {
      fs.rmSync(dir, { recursive: true, force: true });
      fs.renameSync(stage, dir);
    }
  } finally {
    fs.rmSync(stage, { recursive: true, force: true });
  }
}

/**
 * Puts the worker where the programs look for it. OpenCode installs the dependencies
 * of a git URL, but not those of a directory.
 * @param {string} dir
 */
async function placeWorker(dir) {
  const candidates = createRequire(import.meta.url).resolve.paths(WORKER) ?? [];
  const version = manifest.dependencies[WORKER];
  const installed = candidates
    .map((modules) => join(modules, WORKER, "package.json"))
    .find((file) => fs.existsSync(file) && JSON.parse(fs.readFileSync(file, "utf8")).version === version);
  if (installed) {
    fs.mkdirSync(join(dir, "node_modules"));
    fs.symlinkSync(join(installed, ".."), join(dir, "node_modules", WORKER));
    return;
  }
  fs.writeFileSync(join(dir, "package.json"), JSON.stringify({ dependencies: { [WORKER]: version } }));
  const installer = process.versions.bun ? process.execPath : "npm"; // OpenCode's own program can act as Bun
  await run(installer, ["install", "--ignore-scripts", "--omit=peer"], dir, { BUN_BE_BUN: "1" });
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {string} cwd
 * @param {Record<string, string>} env
 */
async function run(program, args, cwd, env) {
  try {
    await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } });
  } catch (error) {
    if (codeOf(error) === "ENOENT" && program === "go") {
      throw new Error(
        "opencode-browser-mcp was installed from source, which needs Go 1.26 on the PATH. Install Go, or use a tarball.",
      );
    }
    throw new Error(`opencode-browser-mcp could not be built: ${/** @type {Error} */ (error).message}`);
  }
}
