import { homedir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../core/config.ts";
import type { Reader } from "../../core/workspace.ts";
import { namesIn } from "../disk.ts";

/** Skills may be grouped, as in `skills/home/lights/SKILL.md`. */
const DEPTH = 2;

/** Every folder with a SKILL.md that an agent can see from a workspace, the nearest first. */
export function skillFolders({ agents }: Config, { workspace, agentId }: Reader): string[] {
  const own = agents.find(({ id }) => id === agentId)?.workspace ?? workspace;
  const roots = [workspace, own].flatMap((folder) => [join(folder, "skills"), join(folder, ".agents/skills")]);
  return [...new Set([...roots, join(homedir(), ".agents/skills")])].flatMap((root) => skillsUnder(root, DEPTH));
}

export function skillsUnder(folder: string, depth: number): string[] {
  const names = [...(namesIn(folder) ?? [])];
  // One in another letter case is found too, so that its owner can be told.
  if (names.some((name) => /^skill\.md$/i.test(name))) return [folder];
  const inner = depth === 0 ? [] : names.filter((name) => !/^(\.(?!agents$|claude$)|node_modules$)/.test(name));
  return inner.flatMap((name) => skillsUnder(join(folder, name), depth - 1));
}
