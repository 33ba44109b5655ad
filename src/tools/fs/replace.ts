import { lineBreaks, lineEnd, lineStart } from "./lines.ts";

const MAX_LISTED_LINES = 10;
const MAX_HINT_CHARS = 2000;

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
export function replace(text: string, { oldText, newText, replaceAll }: Edit): Replaced {
  if (oldText === "") throw new Error("oldText is empty. Give the text to replace.");
  if (oldText === newText) throw new Error("oldText and newText are the same, so there is nothing to change.");
  const searched = oldText.includes("\r") ? text : withLf(text);
  const first = searched.indexOf(oldText);
  if (first < 0) throw new Error(noMatch(withLf(text), oldText));
  if (!replaceAll && searched.includes(oldText, first + 1)) throw new Error(severalMatches(searched, oldText));

  const inText = searched.length === text.length ? (index: number): number => index : indexWithCr(text);
  const endingAt = lineEndings(text);
  // An edit of nothing but line endings is meant as written.
  const asWritten = !newText.includes("\n") || withLf(oldText) === withLf(newText);
  let result = "";
  let copied = 0;
  let count = 0;
  for (let at = first; at >= 0; at = searched.indexOf(oldText, at + oldText.length)) {
    const start = inText(at);
    const end = inText(at + oldText.length);
    result += text.slice(copied, start);
    result += asWritten ? newText : withEndingsOf(text.slice(start, end), newText, endingAt(end - 1));
    copied = end;
    count++;
  }
  return { text: result + text.slice(copied), count, firstLine: lineBreaks(searched, first) + 1 };
}

function withLf(text: string): string {
  return text.replace(/\r(?=\n)/g, "");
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
  const anchor = lines.filter((line) => line !== "" && text.includes(line)).sort((a, b) => b.length - a.length)[0];
  if (anchor === undefined) return "oldText was not found. Read the file again and copy the text exactly.";
  let start = lineStart(text, text.indexOf(anchor));
  for (let above = lines.indexOf(anchor); above > 0; above--) start = lineStart(text, start - 1);
  const end = lines.reduce((at) => lineEnd(text, at), start);
  const nearby = text.slice(start, Math.min(end, start + MAX_HINT_CHARS));
  return `oldText was not found; it must match exactly, whitespace included. The closest text, from line ${lineBreaks(text, start) + 1}, is:\n${nearby}`;
}

function severalMatches(text: string, oldText: string): string {
  const lines: number[] = [];
  let at = text.indexOf(oldText);
  for (let line = 1, counted = 0; at >= 0 && lines.length < MAX_LISTED_LINES; at = text.indexOf(oldText, at + 1)) {
    line += lineBreaks(text.slice(counted, at));
    counted = at;
    lines.push(line);
  }
  const count = at >= 0 ? `more than ${lines.length}` : lines.length;
  return `oldText occurs ${count} times (lines ${[...new Set(lines)].join(", ")}). Add surrounding text to pick one, or pass replaceAll=true.`;
}
