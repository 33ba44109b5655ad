import { join } from "node:path";
import { obj, opt, type Static, str } from "@earendil-works/pi-schema";
import { nearest } from "../core/nearest.ts";
import { isInside } from "../core/paths.ts";
import type { Tool, ToolContext } from "../core/tool.ts";
import type { SkillInfo, Workspaces } from "../core/workspace.ts";
import { readTool } from "./fs/read.ts";
import { realPath } from "./real-path.ts";
import type { ToolSettings } from "./settings.ts";

const SUGGESTED = 10;

const schema = obj({
  name: str({ description: "A skill's name, or words to find one by" }),
  file: opt(str({ description: "Another file in its folder" })),
});
type Params = Static<typeof schema>;

export function skillTool(config: () => ToolSettings, workspaces: () => Promise<Workspaces>): Tool<Params> {
  async function skillsFor({ cwd, agentId, sandboxed, closedPaths }: ToolContext): Promise<SkillInfo[]> {
    const barred = (path: string): string | undefined =>
      closedPaths.some((closed) => isInside(closed, path) && !isInside(closed, cwd))
        ? "policy forbids reading it."
        : undefined;
    return sandboxed ? [] : (await workspaces()).skills({ workspace: cwd, agentId, barred });
  }

  async function pathIn({ name, folder }: SkillInfo, file = "SKILL.md"): Promise<string> {
    const home = join(await realPath("SKILL.md", folder), "..");
    const path = await realPath(file, home);
    if (isInside(home, path)) return path;
    throw new Error(`${file} is not in the folder of the skill ${name}. Read other files with fs_read.`);
  }

  return {
    name: "skills.read",
    description: "Read a skill's instructions.",
    inputSchema: schema,
    repeatable: true,
    offered: ({ hasSkills = false }) => hasSkills,
    async effects({ name, file }, context) {
      const skill = (await skillsFor(context)).find((it) => it.name === name);
      return skill && !skill.problem ? [{ kind: "read", path: await pathIn(skill, file), purpose: "skill" }] : [];
    },
    async handler({ name, file }, context) {
      const skills = await skillsFor(context);
      const skill = skills.find((it) => it.name === name);
      if (!skill)
        return {
          content: await suggestions(
            name,
            skills.filter(({ state }) => state === "ready"),
          ),
        };
      if (skill.problem) throw new Error(`The skill ${name} cannot be used. Tell the user: ${skill.problem}`);
      if (file) return readTool(config).handler({ path: await pathIn(skill, file) }, context);
      return { content: `[The skill ${name}, in ${skill.folder}]\n${await (await workspaces()).skillBody(skill)}` };
    },
  };
}

async function suggestions(words: string, skills: SkillInfo[]): Promise<string> {
  if (skills.length === 0) return "There is no such skill.";
  const [{ TextIndex }, { queryTerms }] = await Promise.all([
    import("../core/search/text-index.ts"),
    import("../core/search/terms.ts"),
  ]);
  const descriptions = new Map(skills.map(({ name, description }) => [name, description]));
  const index = new TextIndex();
  for (const [name, description] of descriptions) await index.set(name, "", `${name} ${description}`);
  const found = index.search(queryTerms(words)).slice(0, SUGGESTED);
  const names = found.length > 0 ? found : [nearest(words, descriptions.keys()) ?? ""];
  return ["No skill has that name. The closest:", ...names.map((name) => `- ${name}: ${descriptions.get(name)}`)].join(
    "\n",
  );
}
