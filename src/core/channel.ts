import type { Approval } from "./approval.ts";
import type { Ledger, LedgerKey } from "./ledger.ts";

export const PLATFORMS = ["slack", "teams", "telegram", "discord", "feishu", "obsidian"] as const;

/** A place to answer: a channel, and whatever names a chat and thread to that channel. */
export interface Route {
  channel: string;
  /** In a chat channel, "@" and an id is the direct chat with that person, and "@" alone is that with each owner. */
  address: string;
}

export const TO_OWNERS = "@";

export function directRoute(channel: string, personId: string): Route {
  return { channel, address: `@${personId}` };
}

export interface Delivery extends Route {
  /** The same on every attempt, so that a receiver can drop a repeat. */
  id: string;
  sessionKey: string;
  text: string;
  /** The run that it answers. */
  runId?: string;
  /** The request that it tells of. With `guest`, the reader is that person, and cannot answer it. */
  approval?: Approval;
  guest?: string;
  /** The name of a file that follows the text. Its bytes are in the ledger, under `fileId`. */
  file?: { name: string; fileId: string };
  /** When a job made it, in milliseconds. Unlike an answer, a report goes stale. */
  reportedAt?: number;
  /** It reports a failed delivery, so its own failure is not reported in a chat. */
  aboutFailure?: boolean;
}

export interface Channel {
  name: string;
  /** Resolves once the platform has the message. A rejection is tried again later. */
  send(delivery: Delivery): Promise<void>;
  /** Starts a thread in a chat, for a subagent to be bound to. */
  openThread?(chat: Route, title: string): Promise<Route>;
}

/** What every platform's settings have. */
export interface ChannelSettings {
  owners?: string[];
}

export interface Binding {
  agent: string;
  channel: string;
  group?: string;
  person?: string;
}

export interface Webhook {
  secret?: string;
  prompt?: string;
  agent?: string;
  deliverTo?: string;
  sandboxed?: boolean;
}

export interface Person {
  channel: string;
  id: string;
  name?: string;
  role: "owner" | "guest" | "pending" | "denied";
  /** While pending. */
  code?: string;
  /** ISO 8601. Absent for an owner that the configuration names. */
  since?: string;
}

export async function findPerson(
  ledger: Ledger,
  settings: ChannelSettings | undefined,
  { channel, id }: Pick<Person, "channel" | "id">,
): Promise<Person | undefined> {
  if (settings?.owners?.includes(id)) return { channel, id, role: "owner" };
  return ledger.get({ channel, kind: "person", key: id });
}

export interface Undelivered {
  sessionKey: string;
  reason: string;
  /** ISO 8601. */
  at: string;
}

export interface ChannelStatus {
  name: string;
  /** `standby`: another process holds the connection. */
  state: "connecting" | "connected" | "failed" | "standby";
  /** Why it cannot receive, or else why it cannot send. */
  problem: string | null;
  lastMessageAt: string | null;
  /** Chats with a message waiting to go out. */
  waiting: number;
  /** What was given up in the last day. */
  undelivered: Undelivered[];
}

/** A file's bytes are kept apart from its delivery, which is read often and may be copied to another channel. */
export function fileKey(fileId: string): LedgerKey {
  return { channel: "", kind: "file", key: fileId };
}

/** Holds the `replyTo` and `sender` of a direct chat's session, for the turns that an agent starts there. */
export function chatKey(sessionKey: string): LedgerKey {
  return { channel: "", kind: "chat", key: sessionKey };
}
