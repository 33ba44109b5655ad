/** What a client may ask of Holdfast. It is the same over a WebSocket and within one process. */

import type { Approval, Decision, Grant } from "./approval.ts";
import type { ChannelStatus, Person } from "./channel.ts";
import type { ClusterNode } from "./cluster.ts";
import type { Entry } from "./entries.ts";
import type { SessionEvent } from "./events.ts";
import type { JobInfo, JobRequest, JobRun } from "./jobs/types.ts";
import type { LentServer, McpServerStatus } from "./mcp.ts";
import type { MemoryMethods } from "./memory-protocol.ts";
import type { PageMethods } from "./page.ts";
import type { Verdict } from "./policy/types.ts";
import type { PermissionMode } from "./session.ts";
import type { Acceptance } from "./store.ts";
import type { UsageQuery, UsageReport } from "./usage.ts";

/** Text, or the bytes of an image or a UTF-8 file as base64. */
export type Attachment = { name?: string; mimeType?: string } & ({ text: string } | { data: string });

/** Names a session. Without a key it is `main`, or the session of that agent or folder. */
export interface SessionChoice {
  sessionKey?: string;
  agentId?: string;
  /** Absolute. It becomes the workspace of a new session. */
  cwd?: string;
}

export interface MessageRequest extends SessionChoice {
  text: string;
  attachments?: Attachment[];
  mode?: "prompt" | "steer";
  requestId?: string;
  /** `provider/model`, for this turn only. */
  model?: string;
}

/** Given only once the request is on disk. The run's events follow, and end in one `done` or `error`. */
export interface Receipt {
  sessionKey: string;
  runId: string;
  /** `answered` is a chat command that needed no turn. */
  place: Acceptance["place"] | "answered";
  /** Subscribing from here gives all that the request led to. */
  cursor: string;
  /** The answer to such a command. */
  reply?: string;
}

export interface SessionInfo {
  key: string;
  /** The start of its first message. */
  title: string | null;
  channel: string;
  owner: string;
  agentId: string;
  /** `provider/model`, or null when none is configured. */
  model: string | null;
  workspace: string | null;
  mode: "persistent" | "oneshot";
  sandboxed: boolean;
  permissions: PermissionMode;
  state: "idle" | "running" | "awaiting_approval";
  runId: string | null;
  approval: Approval | null;
  /** The length of its log. */
  entries: number;
  /** ISO 8601. */
  createdAt: string;
  updatedAt: string;
}

export interface AgentInfo {
  id: string;
  name: string;
  default: boolean;
  model: string | null;
  fallbacks: string[];
  workspace: string;
  runtime: string;
}

export interface History {
  events: SessionEvent[];
  /** Subscribing from here gives what follows these events. */
  cursor: string;
  /** Pass as `before` for the page before this one. Null at the start. */
  earlier: number | null;
}

export interface Check {
  name: string;
  ok: boolean;
  /** On failure, the cause and the remedy. */
  detail: string;
}

export interface Explanation extends Verdict {
  /** What answering "always" would allow. */
  always?: string;
}

export interface GatewayStatus {
  pid: number;
  url: string;
  version: string;
  uptimeSeconds: number;
  connections: number;
  unfinishedSessions: number;
  pendingApprovals: number;
  channels: ChannelStatus[];
  mcpServers: McpServerStatus[];
  /** Only on PostgreSQL. */
  nodes?: ClusterNode[];
  /** A rejected edit of the configuration, and settings that have no effect. */
  problems: string[];
}

type Nothing = Record<string, never>;
type OfSession = { sessionKey: string };

export interface Methods extends MemoryMethods, PageMethods {
  /** This and `approval.resolve` also subscribe to the session. */
  "message.send"(params: MessageRequest): Receipt;
  /** Stops the running turn, or withdraws the queued one that `runId` names. Null when there was none. */
  "turn.cancel"(params: OfSession & { runId?: string; reason?: string }): { runId: string | null };
  "approval.resolve"(params: { id: string; decision: Decision; reason?: string }): Receipt;
  "approval.list"(params: Nothing): { approvals: Approval[] };
  /** Text for `args` stands for the tool's first parameter. */
  "policy.explain"(
    params: SessionChoice & { tool: string; args?: Record<string, unknown> | string; sender?: string },
  ): Explanation;
  "grant.list"(params: Nothing): { grants: Grant[] };
  "grant.revoke"(params: { id: string }): Nothing;
  /** A new session that is `sandboxed` has only `sandbox.allowedTools` and a folder of its own. */
  "session.ensure"(params: SessionChoice & { sandboxed?: boolean }): SessionInfo;
  "session.get"(params: OfSession): SessionInfo & { queued: number; summary: string | null; pins: string[] };
  /** The most recently used first, at most 1,000 a page. */
  "session.list"(params: { afterKey?: string; limit?: number; offset?: number }): { sessions: SessionInfo[] };
  /** The last `limit` entries before `before`, as events, or fewer if they are large. */
  "session.history"(params: OfSession & { before?: number; limit?: number }): History;
  /** A page of the log as it is stored. An empty page is the end. */
  "session.entries"(params: OfSession & { after?: number }): { entries: Entry[] };
  /** Without a cursor, from now on. It also resumes a turn that was cut short. */
  "session.subscribe"(params: OfSession & { cursor?: string }): { cursor: string };
  "session.unsubscribe"(params: OfSession): Nothing;
  "session.delete"(params: OfSession): Nothing;
  "cron.add"(params: JobRequest): JobInfo;
  /** Unless `attended`, no process is there to start them. */
  "cron.list"(params: Nothing): { jobs: JobInfo[]; attended: boolean };
  /** The latest first. */
  "cron.history"(params: { id: string; limit?: number }): { runs: JobRun[]; timeZone: string };
  "cron.pause"(params: { id: string }): JobInfo;
  "cron.resume"(params: { id: string }): JobInfo;
  /** Runs it now, besides its schedule, and subscribes to its session. */
  "cron.run"(params: { id: string; requestId?: string }): Receipt;
  "cron.remove"(params: { id: string }): Nothing;
  /** Everyone who is admitted, denied or waiting with a code. */
  "pairing.list"(params: Nothing): { people: Person[] };
  /** As a guest, unless `role` says otherwise. */
  "pairing.approve"(params: { code: string; role?: "owner" | "guest" }): Person;
  "pairing.deny"(params: { code: string }): Person;
  /** `person` is `channel:id`. */
  "pairing.revoke"(params: { person: string }): Person;
  /** Those that run in this process. */
  "channel.list"(params: Nothing): { channels: ChannelStatus[] };
  /** What `doctor` finds about one channel, or about all. */
  "channel.check"(params: { name?: string }): { checks: Check[] };
  "agent.list"(params: Nothing): { agents: AgentInfo[] };
  "usage.get"(params: UsageQuery): UsageReport;
  "doctor.run"(params: Nothing): { checks: Check[] };
  /** Starts no server. */
  "mcp.list"(params: Nothing): { servers: McpServerStatus[] };
  /** Has one server, or all, list its tools afresh, starting it if need be. */
  "mcp.check"(params: { server?: string }): { servers: McpServerStatus[] };
  /** For one session, until this connection ends or lends it others. Nothing about them is stored. */
  "mcp.lend"(params: { sessionKey: string; servers: Record<string, LentServer> }): Nothing;
  "config.get"(params: { key?: string }): { values: Record<string, unknown> };
  "config.set"(params: { key: string; value: string }): Nothing;
  "config.validate"(params: Nothing): Nothing;
  "config.schema"(params: Nothing): { schema: unknown };
  /** Paths are absolute. */
  "store.backup"(params: { path: string }): Nothing;
  "store.restore"(params: { path: string }): { replaced: string | null };
  "gateway.status"(params: Nothing): GatewayStatus;
  "gateway.stop"(params: Nothing): { pid: number };
}

export type Method = keyof Methods;
export type Params<Name extends Method> = Parameters<Methods[Name]>[0];
export type Result<Name extends Method> = ReturnType<Methods[Name]>;

export type ResponseFrame = { kind: "response"; id: string | number | null } & (
  | { ok: true; result: unknown }
  | { ok: false; error: { code: string; message: string } }
);
export type EventFrame = { kind: "event" } & SessionEvent;
export type ServerFrame = ResponseFrame | EventFrame;

export interface Client {
  /** Rejects with a `HoldfastError`. */
  request<Name extends Method>(method: Name, params: Params<Name>): Promise<Result<Name>>;
  /**
   * Events of the subscribed sessions, each once and in order. A receipt comes before its run's events.
   * Gives a function that removes the listener.
   */
  onEvent(listener: (event: SessionEvent) => void): () => void;
  /** Resolves once this process has no turn left to run. Turns that await an approval do not count. */
  settled(): Promise<void>;
  /** A turn that is still running in this process is parked, and goes on at the next start. */
  close(): Promise<void>;
}
