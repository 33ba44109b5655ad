import { estimateTextTokens } from "../../core/tokens.ts";
import type { SkillInfo } from "../../core/workspace.ts";

/** The list takes at most this share of the window, and this many tokens. */
const SHARE = 0.04;
const MOST_TOKENS = 1000;
/** A shorter start of a description tells no more than the name. */
const DESCRIPTION_LENGTHS = [1024, 300, 200, 120, 80, 60, 0];
const HEADING = "When a skill fits the task, or the user names one, read it with skills_read first.";

/** For the prompt. The more skills there are, the less is said of each. */
export function listSkills(skills: SkillInfo[], window: number): { text: string | undefined; problems: string[] } {
  const budget = Math.min(window * SHARE, MOST_TOKENS);
  const ready = skills.filter(({ state }) => state === "ready");
  const linesAt = (length: number): string[] =>
    ready.map(({ name, description }) => {
      const shown =
        description.length > length ? `${description.slice(0, length).replace(/\p{Cs}$/u, "")}…` : description;
      return length === 0 ? `- ${name}` : `- ${name}: ${shown}`;
    });
  const fits = (lines: string[]): boolean => estimateTextTokens(lines.join("\n")) <= budget;
  const length = DESCRIPTION_LENGTHS.find((it) => fits(linesAt(it))) ?? 0;
  let lines = linesAt(length);
  while (!fits(lines)) lines = lines.slice(0, Math.floor(lines.length * 0.9));
  const unlisted = lines.length < ready.length ? `There are ${ready.length - lines.length} more. ` : "";
  const more = length === 0 ? [`[${unlisted}skills_read also finds skills by words.]`] : [];
  const faulty = skills.filter(({ state }) => state === "changed" || state === "broken");
  const usable = ready.length > 0 || skills.some(({ state }) => state === "manual");
  return {
    text: usable ? [HEADING, ...lines, ...more].join("\n") : undefined,
    problems: faulty.map(({ name, problem }) => `The skill ${name} is switched off. ${problem}`),
  };
}
