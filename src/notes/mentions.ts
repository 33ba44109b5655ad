import { lineEnd } from "../tools/fs/lines.ts";
import { proseOf } from "./markdown.ts";

export const MENTION = "@holdfast";
const ADDRESSING = /(?<=^\uFEFF?)[@＠]holdfast(?![\w-])[ \t:,：，]*(.*)/gim;

export interface Mention {
  /** What follows the agent's name. */
  text: string;
  start: number;
  /** Where the next line begins. */
  end: number;
  inCode: boolean;
}

/** The lines that begin with the agent's name. */
export function mentionsIn(text: string): Mention[] {
  const found = [...text.matchAll(ADDRESSING)];
  const prose = found.length > 0 ? proseOf(text) : "";
  return found.map(({ 1: said = "", index: start }) => ({
    text: said.trim(),
    start,
    end: lineEnd(text, start),
    inCode: prose[start] !== text[start],
  }));
}

/**
 * Such a line speaks for the owner, so each that a tool would add gets a backslash, which Markdown does not show. That
 * holds in every folder and in code too, since a person may later move the note or break the fence.
 */
export function withoutNewMentions(before: string, after: string): string {
  const earlier = mentionsIn(before);
  const added = mentionsIn(after).filter(({ text, inCode, end }) => {
    const wasFinished = (old: Mention): boolean => before[old.end - 1] === "\n" || after[end - 1] !== "\n";
    const at = earlier.findIndex((old) => old.text === text && (inCode || !old.inCode) && wasFinished(old));
    if (at >= 0) earlier.splice(at, 1);
    return at < 0;
  });
  const starts = [0, ...added.map(({ start }) => start)];
  return starts.map((start, at) => after.slice(start, starts[at + 1])).join("\\");
}
