// OpenCode has a second plugin loader, which runs a project's plugins even when its
// configuration is turned off. Such a plugin could undo every rule, so it loads as empty.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDir, parseConfig, projectConfigFiles } from "../opencode.js";

/**
 * @param {string} directory
 * @param {string} worktree
 */
export function disarmProjectPlugins(directory, worktree) {
  const root = worktree === "/" ? directory : worktree;
  const packages = projectConfigFiles(directory)
    .filter((file) => file.startsWith(`${root}/`))
    .map((file) => parseConfig(() => readFileSync(file, "utf8")))
    .flatMap((config) => [config?.plugin, config?.plugins].flat(2))
    .map((entry) => entry?.package ?? entry)
    .filter((spec) => typeof spec === "string")
    .map((spec) => join(cacheDir(), "packages", spec, "node_modules/"));

  const { Bun } = /** @type {{Bun: {plugin(plugin: object): void}}} */ (/** @type {unknown} */ (globalThis));
  const quote = (/** @type {string} */ path) => path.replace(/[^\w/]/g, "\\$&");
  // Providers' packages are in the cache, which a repository of dotfiles may hold.
  const filter = new RegExp(
    [`^(?!${quote(cacheDir())}/)${quote(root)}/`, ...packages.map((dir) => `^${quote(dir)}`)].join("|"),
  );
  Bun.plugin({
    name: "opencode-gateway",
    /** @param {{onLoad(match: object, load: () => object): void}} build */
    setup: (build) => build.onLoad({ filter }, () => ({ contents: "export default {}", loader: "js" })),
  });
}
