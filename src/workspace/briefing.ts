import { hash } from "node:crypto";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import { estimateTextTokens } from "../core/tokens.ts";
import { type Briefing, type BriefingPart, type Company, type Reader, SKILLS_PART } from "../core/workspace.ts";
import { namesIn, readText, untilChanged } from "./disk.ts";

const FILES = [
  { name: "AGENTS.md", forSubagents: true },
  { name: "TOOLS.md", forSubagents: true },
  { name: "SOUL.md" },
  { name: "IDENTITY.md" },
  { name: "USER.md", memory: true },
  { name: "MEMORY.md", memory: true },
];
/** The other names, such as memory.md, are those of ordinary documents too. */
const MISNAMED = { "agents.md": "AGENTS.md", "Agents.md": "AGENTS.md", "soul.md": "SOUL.md", "Soul.md": "SOUL.md" };
/** The files together take at most this share of the window, and this many tokens. */
const SHARE = 0.3;
const MOST_TOKENS = 30_000;
const NAMED_HEADINGS = 12;

const textAt = untilChanged((path) => readText(path).trimEnd());

export interface Setting {
  window: number;
  company: Company;
  secrets: readonly string[];
  skills: { text: string | undefined; problems: string[] };
}

export function briefingOf(reader: Reader, { window, company, secrets, skills }: Setting): Briefing {
  const problems: string[] = [];
  const present = namesIn(reader.workspace);
  const whole = FILES.flatMap(({ name, forSubagents, memory }): BriefingPart[] => {
    if (!present?.has(name) || (company === "subagent" && !forSubagents) || (company === "group" && memory)) return [];
    try {
      const path = realpathSync.native(join(reader.workspace, name));
      const barred = reader.barred(path);
      if (barred) throw new Error(`${barred} A policy rule that allows the path would let it in.`);
      const text = redact(textAt(path) ?? "", secrets);
      return text ? [{ name, text, memory }] : [];
    } catch (error) {
      problems.push(`${name} was left out of the prompt: ${messageOf(error)}`);
      return [];
    }
  });

  for (const [name, meant] of Object.entries(MISNAMED)) {
    if (present?.has(name) && !present.has(meant))
      problems.push(`${name} is not in the prompt unless you name it ${meant}.`);
  }

  const budget = Math.floor(Math.min(window * SHARE, MOST_TOKENS));
  const most = fairShare(
    whole.map(({ text }) => estimateTextTokens(text)),
    budget,
  );
  const parts = whole.map((part) => {
    const { text, loss } = cut(part.text, most);
    if (!loss) return part;
    problems.push(
      `${part.name} is too long for the prompt, where the workspace's files have ${budget} tokens together. ` +
        `Left out: ${loss}. Shorten it, or move detail to memory/ or a skill.`,
    );
    return { ...part, text: `${text}\n[Left out for lack of room: ${loss}. Read the file when that may matter.]` };
  });
  const listed = skills.text === undefined ? [] : [{ name: SKILLS_PART, text: redact(skills.text, secrets) }];
  const rules = [...whole.filter(({ memory }) => !memory), ...listed].map(({ name, text }) => name + text);
  const basis = rules.length > 0 || company === "group" ? hash("sha1", [company, budget, ...rules].join()) : "";
  return { parts: [...parts, ...listed], basis, problems: [...problems, ...skills.problems] };
}

/** The most that any one file may take, so that short files stay whole and long ones share the rest. */
function fairShare(sizes: number[], budget: number): number {
  let left = budget;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return share;
    left -= size;
  }
  return budget;
}

/** Keeps the start, up to the end of a line if one is near. */
function cut(text: string, tokens: number): { text: string; loss?: string } {
  if (estimateTextTokens(text) <= tokens) return { text };
  let end = Math.min(text.length, Math.floor(tokens * 4));
  while (estimateTextTokens(text.slice(0, end)) > tokens) end = Math.floor(end * 0.97);
  const lineEnd = text.lastIndexOf("\n", end);
  const kept = text.slice(0, lineEnd > end * 0.8 ? lineEnd + 1 : end).replace(/\p{Cs}$/u, "");
  const headingsIn = (part: string): string[] =>
    Array.from(part.matchAll(/^#{1,6} +(.{1,60})/gm), ([, it]) => `"${it}"`);
  const rest = text.slice(kept.length);
  const begun = /^\s*#/.test(rest) ? [] : headingsIn(kept).slice(-1);
  const headings = [...begun.map((heading) => `the rest of ${heading}`), ...headingsIn(rest)];
  const more = headings.length > NAMED_HEADINGS ? ` and ${headings.length - NAMED_HEADINGS} more` : "";
  const sections = headings.length > 0 ? ` (${headings.slice(0, NAMED_HEADINGS).join(", ")}${more})` : "";
  return { text: kept, loss: `all from line ${kept.split("\n").length} on${sections}` };
}
