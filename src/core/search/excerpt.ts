import { rest, restIsDue } from "../pace.ts";
import { scanTerms } from "./terms.ts";

const WIDTH = 240;
const LEAD = 60;

/** The stretch of a text that holds the most of a query's terms, on one line. */
export function excerptOf(given: string, terms: readonly string[]): string {
  const text = given.normalize();
  const found: { term: string; at: number }[] = [];
  scanTerms(text, (term, at) => terms.includes(term) && found.push({ term, at }));
  let best = { at: 0, count: 0 };
  for (const [index, { at }] of found.entries()) {
    const near = found.slice(index, index + WIDTH).filter((other) => other.at < at + WIDTH - 2 * LEAD);
    const count = new Set(near.map(({ term }) => term)).size;
    if (count > best.count) best = { at, count };
    if (count === terms.length) break;
  }
  const start = Math.max(0, Math.min(best.at - LEAD, text.length - WIDTH));
  const shown = text.slice(start, start + WIDTH).replace(/^\p{Cs}|\p{Cs}$/gu, "");
  return `${start > 0 ? "…" : ""}${shown.replace(/\s+/g, " ").trim()}${start + WIDTH < text.length ? "…" : ""}`;
}

/** The lines that hold the most of a query's terms, in their own order and numbered from 1. */
export async function matchingLines(
  text: string,
  terms: readonly string[],
  most: number,
): Promise<{ line: number; text: string }[]> {
  const best: { line: number; text: string; count: number }[] = [];
  let line = 0;
  for (const [written] of text.matchAll(/[^\n]*\n?/g)) {
    line++;
    if (restIsDue()) await rest();
    const held = new Set<string>();
    scanTerms(written.normalize(), (term) => terms.includes(term) && held.add(term));
    if (held.size === 0) continue;
    // Of lines that hold as many, the later one wins.
    best.unshift({ line, text: written.replace(/\n$/, ""), count: held.size });
    best.sort((a, b) => b.count - a.count).splice(most);
  }
  return best.sort((a, b) => a.line - b.line).map(({ line, text }) => ({ line, text: excerptOf(text, terms) }));
}
