import type { Approval } from "./approval.ts";
import type { Route } from "./channel.ts";
import { HoldfastError } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import type { ModelRef, ReasoningLevel } from "./model.ts";

export const MAIN_SESSION = "main";
export const OWNER = "owner";

export const PERMISSION_MODES = ["default", "read-only"] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** What a session has chosen for itself. Whatever is absent or null follows the configuration. */
export interface Settings {
  agentId?: string | null;
  /** The agent that the client was naming when `/agent` chose another. Some name theirs with every message. */
  replacedAgent?: string | null;
  model?: ModelRef | null;
  reasoning?: ReasoningLevel | null;
  permissions?: PermissionMode;
  /** Rules that stay in every request, word for word. */
  pins?: string[];
  /** It belongs to a group chat. Whatever any turn brings into it, a later one could repeat there. */
  inGroup?: boolean;
}

export interface NewSession {
  key: string;
  /** The person whose conversation this is. */
  owner: string;
  mode: "persistent" | "oneshot";
  sandboxed: boolean;
  /** Replaces the agent's workspace. */
  cwd: string | undefined;
  settings: Settings;
  /** The chat thread that is bound to it. */
  thread?: Route;
}

/** The part of a session that follows from its log, kept beside it so that nothing has to read the log to know it. */
export interface Progress {
  /** The number of the last entry. */
  head: number;
  /** The model sees only entries after this one. */
  contextAfter: number;
  settings: Settings;
  activeRun: string | undefined;
  approval: Approval | undefined;
}

export interface Session extends NewSession, Progress {
  /** Differs between a deleted or restored session and its successor under the same key. */
  id: string;
  title?: string;
  createdAt: number;
  updatedAt: number;
}

export function channelOf(key: string): string {
  return key.split(":", 1)[0] ?? key;
}

/** The first words of a message, if it has any. */
export function titleOf(text: string): string | undefined {
  return /^.{1,100}/u.exec(text.slice(0, 1000).replace(/\s+/g, " ").trim())?.[0];
}

/** The agent that a key such as `main:reviewer` names. */
export function agentInKey(key: string): string | undefined {
  return /^main:([^:]+)$/.exec(key)?.[1];
}

/** The session meant by a caller that may have named only an agent or a folder. */
export function sessionKeyFor(
  choice: { sessionKey?: string; agentId?: string; cwd?: string },
  defaultAgent: string,
): string {
  if (choice.sessionKey !== undefined) return choice.sessionKey;
  const base = choice.cwd === undefined ? MAIN_SESSION : `cwd:${choice.cwd}`;
  return choice.agentId === undefined || choice.agentId === defaultAgent ? base : `${base}:${choice.agentId}`;
}

/** Keys and request ids are stored and printed as they are, so they hold only visible text. */
export function checkName(what: string, name: string): void {
  if (name.trim() === "" || name.length > LIMITS.sessionKeyChars || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw new HoldfastError(
      "invalid_request",
      `A ${what} needs 1 to ${LIMITS.sessionKeyChars} characters, none of them control characters.`,
    );
  }
}
