import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * Returns the directory that holds the adapter and the broker.
 * @returns {string}
 */
export function findBinaries() {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const bin = join(root, "bin");
  if (!existsSync(join(bin, "opencode-browser-mcp"))) {
    throw new Error(`opencode-browser-mcp is not built. Run \`make build\` in ${root}`);
  }
  return bin;
}
