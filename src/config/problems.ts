import { distance } from "fastest-levenshtein";
import { HoldfastError } from "../core/errors.ts";
import { nearest } from "../core/nearest.ts";
import type { Path } from "./tree.ts";

export interface Problem {
  path: Path;
  message: string;
  suggestion?: string;
  /** Setting another key would cure it, so `config set` may pass through this state. */
  unfinished?: boolean;
  /** The variable or flag at fault, when it names no key. */
  origin?: string;
}

/** Word processors and phones type these in place of " and '. */
export const CURLY_QUOTED = /^[“”„‘’].*[“”‘’]$/s;
export const USE_STRAIGHT_QUOTES = 'curly quotes count as part of the value; use straight ones (")';

export type Report = (problem: Problem) => void;

/** `place` is where the problem lies, from the outside in: file and line, then key. */
export function formatProblem(place: string[], message: string, suggestion?: string): string {
  const sentence = [...place, message].filter(Boolean).join(": ");
  return suggestion ? `${sentence}. Did you mean ${suggestion}?` : `${sentence}.`;
}

export function invalidConfig(lines: string[]): HoldfastError {
  return new HoldfastError("invalid_config", [...new Set(lines)].join("\n"));
}

/** The nearest candidate, if a slip of the fingers could account for the difference. */
export function likelyMeant(name: string, candidates: Iterable<string>): string | undefined {
  const best = nearest(name, candidates);
  const slips = name.length > 4 ? 2 : 1;
  return best && distance(name.toLowerCase(), best.toLowerCase()) <= slips ? best : undefined;
}
