import type { Effect } from "../../core/effects.ts";
import { LIMITS } from "../../core/limits.ts";
import { type ContentBlock, textBlock, textOf } from "../../core/messages.ts";
import type { OutsideText } from "../../core/outside.ts";
import { documentIn } from "../../core/outside.ts";
import { redact, redactValues } from "../../core/secrets.ts";
import type { Sighting } from "../../core/sightings.ts";
import type { ToolResult } from "../../core/tool.ts";
import { originIn } from "../../core/workspace.ts";

export interface Output {
  content: ContentBlock[];
  isError: boolean;
  diff?: string;
  outside?: OutsideText;
  awaits?: string;
  seen?: Sighting;
  pinned?: string;
  exitCode?: number;
}

export function failed(text: string): Output {
  return { content: [textBlock(cap(text, LIMITS.toolOutputChars))], isError: true };
}

/** A handler's result as it is recorded: within the limit, and without Holdfast's secrets. */
export function toOutput(result: ToolResult, secrets: readonly string[], effects: readonly Effect[] = []): Output {
  const given = typeof result?.content === "string" ? [textBlock(result.content)] : result?.content;
  if (!Array.isArray(given) || !given.every(isBlock)) {
    throw new Error("the tool must return { content }, holding a string or a list of text and image blocks.");
  }
  const share = shareOf(given);
  const text = textOf(given);
  const outside = result.outside ?? originIn(text) ?? documentIn(effects, text);
  return {
    content: given.map((block) => (block.type === "text" ? textBlock(cap(redact(block.text, secrets), share)) : block)),
    isError: result.isError === true,
    ...(result.exitCode && { exitCode: result.exitCode }),
    ...(result.awaits && { awaits: result.awaits }),
    ...(outside && { outside: redactValues(outside, secrets) }),
    ...(result.pinned && { pinned: redact(result.pinned, secrets) }),
    ...(result.seen && { seen: redactValues(result.seen, secrets) }),
    ...(result.diff && { diff: cap(redact(result.diff, secrets), LIMITS.toolOutputChars) }),
  };
}

/** The whole text of a sound result, if only an excerpt of it is recorded. */
export function uncut({ content, whole }: ToolResult): string | undefined {
  const blocks = typeof content === "string" ? [textBlock(content)] : content;
  const share = shareOf(blocks);
  return whole ?? (blocks.some((it) => it.type === "text" && it.text.length > share) ? textOf(blocks) : undefined);
}

function shareOf(blocks: ContentBlock[]): number {
  return Math.floor(LIMITS.toolOutputChars / blocks.filter(({ type }) => type === "text").length);
}

function isBlock(block: ContentBlock): boolean {
  if (block?.type === "image") return typeof block.data === "string" && typeof block.mimeType === "string";
  return block?.type === "text" && typeof block.text === "string";
}

/** Keeps the start and the end, where errors and summaries tend to be. */
function cap(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const note = `[${text.length - 2 * half} characters were left out: a tool result holds ${LIMITS.toolOutputChars}.]`;
  const start = text.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const end = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, "");
  // Joined, not concatenated: a slice would keep the whole of a huge text in memory.
  return [start, note, end].join("\n");
}
