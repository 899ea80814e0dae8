import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const SKILLS = fileURLToPath(new URL("../skills", import.meta.url));

/** OpenCode 2 has a skill of its own called "browser". */
const NAME = "shared-browser";

/** Returns the bundled skill as OpenCode 2 takes it. */
export function readSkill() {
  const path = join(SKILLS, NAME, "SKILL.md");
  const [, header = "", ...body] = readFileSync(path, "utf8").split(/^---\r?\n/m);
  return { id: NAME, name: NAME, description: /^description: (.*)$/m.exec(header)?.[1], path, content: body.join("") };
}
