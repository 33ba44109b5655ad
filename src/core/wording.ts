/** How calls and endings are put into words, in the terminal and on the web page alike. */
import type { AgentEvent, DoneEvent } from "./events.ts";
import { describeAwaiting } from "./family.ts";

export type Call = Extract<AgentEvent, { type: "tool_call" }>;
export type CallResult = Extract<AgentEvent, { type: "tool_result" }>;

const TELLING_ARGUMENTS = [
  "agentId",
  "task",
  "url",
  "query",
  "command",
  "pattern",
  "path",
  "note",
  "sessionKey",
  "key",
  "language",
  "code",
  "id",
  "action",
];
const SUBJECT_CHARS = 200;
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out the characters that would steer a terminal or reorder what it shows. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? `^${String.fromCharCode(code + 0x40)}` : `<U+${code.toString(16).padStart(4, "0")}>`;
  });
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

/** What a call is about, on one line. */
export function subjectOf({ args }: Call): string {
  const telling = TELLING_ARGUMENTS.map((name) => args[name]).filter((value) => typeof value === "string");
  const subject = telling.join(" ") || (Object.keys(args).length > 0 ? JSON.stringify(args) : "");
  return oneLine(subject.slice(0, SUBJECT_CHARS)) + (subject.length > SUBJECT_CHARS ? "…" : "");
}

/** Nothing for a turn that was answered, or whose notice has already named the bound that it hit. */
export function describeEnding({ stopReason, awaiting }: DoneEvent): string | undefined {
  if (stopReason === "cancelled") return awaiting ? undefined : "Stopped.";
  if (awaiting) return describeAwaiting(awaiting);
  return stopReason === "superseded" ? "A newer message took the place of this turn." : undefined;
}

export const DECIDED = { once: "Allowed once.", always: "Allowed from now on.", deny: "Denied.", expired: "Expired." };
