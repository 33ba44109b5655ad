import { hash } from "node:crypto";
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Config } from "../../core/config.ts";
import { messageOf } from "../../core/errors.ts";
import { rest, restIsDue } from "../../core/pace.ts";
import type { Reader, SkillInfo } from "../../core/workspace.ts";
import { namesIn, readText, untilChanged } from "../disk.ts";
import { consentFor, hasChanged } from "./consent.ts";
import { parseManifest } from "./manifest.ts";
import { needsCheck } from "./needs.ts";

const manifestAt = untilChanged((path) => {
  const text = readText(path);
  return { ...parseManifest(text, basename(dirname(path))), digest: hash("sha256", text) };
});

/**
 * Of two skills with one name, the first is used. A glance compares only the SKILL.md of an installed skill with what
 * was agreed to, which is all that a prompt shows of it.
 */
export async function inspectSkills(
  config: Config,
  reader: Reader,
  folders: string[],
  look: "glance" | "whole",
): Promise<SkillInfo[]> {
  const lacks = needsCheck(config);
  const skills = new Map<string, SkillInfo>();
  for (const folder of folders) {
    if (restIsDue()) await rest();
    const skill = inspect(folder);
    if (!skills.has(skill.name)) skills.set(skill.name, skill);
  }
  return [...skills.values()].sort((a, b) => (a.name < b.name ? -1 : 1));

  function inspect(folder: string): SkillInfo {
    try {
      requireManifest(folder);
      const path = realpathSync.native(join(folder, "SKILL.md"));
      if (basename(path) !== "SKILL.md") throw new Error("it is a link to another kind of file.");
      const barred = reader.barred(path, "skill");
      if (barred) throw new Error(barred);
      const { name, description, manual, needs, digest } = manifestAt(path) as NonNullable<
        ReturnType<typeof manifestAt>
      >;
      const consent = consentFor(config.home, join(realpathSync.native(dirname(folder)), basename(folder)));
      const skill = { name, description, folder, source: consent?.source ?? null };
      if (consent && (consent.manifest !== digest || (look === "whole" && hasChanged(consent)))) {
        const problem = `It has changed since you added it. Look it over, then run: holdfast skills add "${folder}"`;
        return { ...skill, state: "changed", problem };
      }
      const problem = lacks(needs) ?? null;
      return { ...skill, state: problem ? "unmet" : manual ? "manual" : "ready", problem };
    } catch (error) {
      const problem = `Its SKILL.md cannot be used: ${messageOf(error)}`;
      return { name: basename(folder), description: "", folder, source: null, state: "broken", problem };
    }
  }
}

export function requireManifest(folder: string): void {
  if (!namesIn(folder)?.has("SKILL.md")) throw new Error("its name must be in just that letter case. Rename it.");
}

export function bodyOf({ folder }: SkillInfo): string {
  return manifestAt(realpathSync.native(join(folder, "SKILL.md")))?.body.replaceAll("{baseDir}", () => folder) ?? "";
}
