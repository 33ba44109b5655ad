/** How calls, results and endings are put into words, for the chat and for plain output alike. */

import type { Approval, Decision } from "../core/approval.ts";
import { type CallResult, printable } from "../core/wording.ts";
import type { Styles } from "./style.ts";

export { type Call, type CallResult, describeEnding, subjectOf } from "../core/wording.ts";

const COMMAND_TOOLS = ["shell.exec", "shell.job", "code.execute"];
const SHORT = { diff: 24, output: 6 };

/** A few lines that tell how a call went, or all of them when `whole`. */
export function resultLines(
  tool: string,
  { result, diff, isError }: CallResult,
  styles: Styles,
  whole = false,
): string[] {
  const more = (count: number): string[] => moreLines(count).map(styles.dim);
  if (diff) {
    const lines = diffLines(diff, styles);
    return whole ? lines : [...lines.slice(0, SHORT.diff), ...more(lines.length - SHORT.diff)];
  }
  const lines = printable(result).trimEnd().split("\n");
  const paint = (shown: string[]): string[] => shown.map((line) => (isError ? styles.bad : styles.dim)(line));
  if (whole || lines.length === 1) return paint(lines);
  const hidden = lines.length - SHORT.output;
  // A command tells how it went at the end of its output.
  if (COMMAND_TOOLS.includes(tool)) return [...more(hidden), ...paint(lines.slice(-SHORT.output))];
  return isError ? [...paint(lines.slice(0, SHORT.output)), ...more(hidden)] : [styles.dim(`${lines.length} lines`)];
}

export function moreLines(count: number): string[] {
  return count > 0 ? [`… ${count} more ${count === 1 ? "line" : "lines"}`] : [];
}

function diffLines(diff: string, { good, bad, dim }: Styles): string[] {
  const hunks = diff.slice(Math.max(0, diff.search(/^@@/m)));
  return printable(hunks)
    .trimEnd()
    .split("\n")
    .map((line) => (line.startsWith("+") ? good : line.startsWith("-") ? bad : dim)(line));
}

export function describeRequest({ tool, reason, origin, sessionKey }: Approval): string {
  // A subagent's key repeats its parent's, and ends in its agent and an id.
  const subagent = sessionKey.split(":").slice(-2).join(":");
  return `${tool}${origin ? `, in the subagent ${subagent},` : ""} needs your approval: ${reason}`;
}

export const APPROVAL_CHOICES = "y = yes, once · a = always · n = no";

export function parseDecision(typed: string): Decision | undefined {
  const word = typed.trim().toLowerCase();
  if (word === "y" || word === "yes") return "once";
  if (word === "a" || word === "always") return "always";
  return word === "n" || word === "no" ? "deny" : undefined;
}
