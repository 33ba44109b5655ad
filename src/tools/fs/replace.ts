import { formatBytes } from "../../core/limits.ts";
import { paced } from "../../core/pace.ts";
import { type Finder, finderOf } from "./find.ts";
import { lineBreaks, lineEnd, lineStart } from "./lines.ts";

const MAX_LISTED_LINES = 10;
const MAX_HINT_CHARS = 2000;
const MAX_RESULT_CHARS = 64 * 1024 * 1024;
/** As much as is done without a rest. */
const STEP = { chars: 256 * 1024, matches: 1000 };

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

export interface Replaced {
  text: string;
  count: number;
  firstLine: number;
}

/** Replaces exact text, in which LF also stands for CRLF. Everything outside the matches stays as it is. */
export async function replace(text: string, { oldText, newText, replaceAll }: Edit): Promise<Replaced> {
  if (oldText === "") throw new Error("oldText is empty. Give the text to replace.");
  if (oldText === newText) throw new Error("oldText and newText are the same, so there is nothing to change.");
  const searched = oldText.includes("\r") || !oldText.includes("\n") ? text : await withLf(text);
  const find = finderOf(oldText);
  const first = find(searched);
  if (first < 0) throw new Error(noMatch(await withLf(text), oldText));
  if (!replaceAll && find(searched, first + 1) >= 0) throw new Error(severalMatches(searched, find));

  const inText = searched.length === text.length ? (index: number): number => index : indexWithCr(text);
  const endingAt = lineEndings(text);
  // An edit of nothing but line endings is meant as written.
  const asWritten = !newText.includes("\n") || (await withLf(oldText)) === (await withLf(newText));
  let result = "";
  let pieces: string[] = [];
  let [copied, length] = [0, text.length];
  let count = 0;
  for (let at = first; at >= 0; at = find(searched, at + oldText.length)) {
    const start = inText(at);
    const end = inText(at + oldText.length);
    const added = asWritten ? newText : withEndingsOf(text.slice(start, end), newText, endingAt(end - 1));
    pieces.push(text.slice(copied, start), added);
    [copied, length] = [end, length + added.length - (end - start)];
    if (length > MAX_RESULT_CHARS)
      throw new Error(`The result would be over ${formatBytes(MAX_RESULT_CHARS)}. Use a command such as sed.`);
    if (++count % STEP.matches > 0) continue;
    // Joined as it goes, since millions of pieces would take many times the memory of their text.
    result += await paced(() => pieces.join(""));
    pieces = [];
  }
  return { text: result + pieces.join("") + text.slice(copied), count, firstLine: lineBreaks(searched, first) + 1 };
}

async function withLf(text: string): Promise<string> {
  if (!text.includes("\r")) return text;
  let result = "";
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = lineEnd(text, start + STEP.chars);
    result += await paced(() => text.slice(start, end).replace(/\r(?=\n)/g, ""));
  }
  return result;
}

/** Maps rising positions in `withLf(text)` back to `text`. */
function indexWithCr(text: string): (index: number) => number {
  let passed = 0;
  let next = text.indexOf("\r\n");
  return (index) => {
    for (; next >= 0 && next < index + passed; passed++) next = text.indexOf("\r\n", next + 2);
    return index + passed;
  };
}

/** Gives the ending of the line at each of rising positions. An open last line goes by the one before it. */
export function lineEndings(text: string): (index: number) => string {
  const last = text.lastIndexOf("\n");
  let newline = -1;
  return (index) => {
    if (newline < Math.min(index, last)) newline = text.indexOf("\n", Math.min(index, last));
    return text[newline - 1] === "\r" ? "\r\n" : "\n";
  };
}

/** A line that was there before keeps its own ending; a new one takes that of the line that it replaces. */
function withEndingsOf(matched: string, newText: string, otherwise: string): string {
  if (otherwise === "\n" && !matched.includes("\r")) return newText;
  const oldLines = matched.split("\n").slice(0, -1);
  const endings = oldLines.map((line) => (line.endsWith("\r") ? "\r\n" : "\n"));
  const unused = new Map<string, string[]>();
  for (const line of oldLines.toReversed()) {
    const content = line.replace(/\r$/, "");
    const stack = unused.get(content) ?? [];
    stack.push(content === line ? "\n" : "\r\n");
    unused.set(content, stack);
  }
  const newLines = newText.split("\n");
  const rest = newLines.pop();
  const ended = (line: string, index: number): string =>
    line + (line.endsWith("\r") ? "\n" : (unused.get(line)?.pop() ?? endings[index] ?? otherwise));
  return newLines.map(ended).join("") + rest;
}

/** Most misses are wrong indentation or a stale line, so this shows what the file has at the likely place. */
function noMatch(text: string, oldText: string): string {
  const lines = oldText.split("\n", 50).map((line) => line.trim());
  const anchor = lines
    .filter((line) => line !== "" && finderOf(line)(text) >= 0)
    .sort((a, b) => b.length - a.length)[0];
  if (anchor === undefined) return "oldText was not found. Read the file again and copy the text exactly.";
  let start = lineStart(text, finderOf(anchor)(text));
  for (let above = lines.indexOf(anchor); above > 0; above--) start = lineStart(text, start - 1);
  const end = lines.reduce((at) => lineEnd(text, at), start);
  const nearby = text.slice(start, Math.min(end, start + MAX_HINT_CHARS));
  return `oldText was not found; it must match exactly, whitespace included. The closest text, from line ${lineBreaks(text, start) + 1}, is:\n${nearby}`;
}

function severalMatches(text: string, find: Finder): string {
  const lines: number[] = [];
  let at = find(text);
  for (let line = 1, counted = 0; at >= 0 && lines.length < MAX_LISTED_LINES; at = find(text, at + 1)) {
    line += lineBreaks(text.slice(counted, at));
    counted = at;
    lines.push(line);
  }
  const count = at >= 0 ? `more than ${lines.length}` : lines.length;
  return `oldText occurs ${count} times (lines ${[...new Set(lines)].join(", ")}). Add surrounding text to pick one, or pass replaceAll=true.`;
}
