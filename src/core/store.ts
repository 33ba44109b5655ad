import type { Approval, Grant } from "./approval.ts";
import type { Delivery, Route } from "./channel.ts";
import type { Entry } from "./entries.ts";
import type { InboxItem, Input } from "./inbox.ts";
import type { JobNews, JobStore } from "./jobs/types.ts";
import type { Ledger } from "./ledger.ts";
import type { Report } from "./reports.ts";
import type { HistorySearch } from "./search/history.ts";
import type { NewSession, Progress, Session } from "./session.ts";
import type { Charge, Spending, UsageQuery, UsageRow } from "./usage.ts";

export interface Submission {
  /** Created if it does not exist. */
  session: NewSession;
  requestId: string;
  runId: string;
  /** Attach to the running turn, or failing that the next one, instead of `runId`. */
  joins: boolean;
  node: string;
  input: Input;
  /** Set when the message starts a subagent. */
  spawn?: Spawn;
}

export interface Spawn {
  /** The run of the person's message that all this follows from, and its session. */
  cause: string;
  rootKey: string;
  parent: { sessionKey: string; runId: string };
  maxChildren: number;
}

/** What the subagents of one person's message, and the turns that they woke, have spent. */
export interface Tree {
  tokens: number;
  cost: number;
  stopped: boolean;
}

export interface Acceptance {
  runId: string;
  /** The session's head when the item first arrived. */
  head: number;
  place: "started" | "queued" | "joined" | "duplicate";
  claim?: Claim;
}

/** The right to write a session's log. Every commit checks it. */
export interface Lease {
  sessionKey: string;
  sessionId: string;
  node: string;
  epoch: number;
}

export interface Claim {
  lease: Lease;
  session: Session;
  inbox: InboxItem[];
  /** The id of the newest inbox item, whether or not it is still pending. */
  inboxSeen: number;
  /** The previous holder never released it. */
  abandoned: boolean;
}

export interface Batch {
  entries: Entry[];
  deliveries: Delivery[];
  /** They reach the parents' inboxes in the same transaction, so that none is lost or doubled. */
  reports: Report[];
  news: JobNews[];
  progress: Progress;
}

export interface Commit extends Batch {
  consumed: number[];
  charges: Charge[];
  inboxSeen: number;
  /** Applied only if nothing has arrived after `inboxSeen`, so that no steer or wake-up is lost. */
  ifQuiet?: Batch & { release?: "idle" | "unfinished" };
}

/** Keeps a page of large messages from filling the memory and holding up the event loop. */
export const PAGE_BYTES = 2_000_000;

export interface EntryRange {
  after?: number;
  before?: number;
  limit: number;
  /** The page also ends with the entry that brings it to this size. */
  bytes?: number;
  /** Which end of the range to take entries from. They come oldest first either way. */
  from: "start" | "end";
}

export interface SessionPage {
  /** Only this person's. */
  owner?: string;
  /** Lists by key, from after this one, in place of the most recently used first. */
  afterKey?: string;
  limit: number;
  offset: number;
}

/** A duty that one process at a time holds, such as being the gateway. */
export interface Role<Details = unknown> {
  holder: string;
  details: Details;
}

/** Everything durable. A write has reached the disk when its promise resolves. */
export interface Store {
  jobs: JobStore;
  readonly ledger: Ledger;

  ensureSession(session: NewSession): Promise<Session>;
  /** Adds a session with its whole log, all or nothing. False when the key is taken. */
  adopt(session: NewSession & Progress, entries: Entry[]): Promise<boolean>;
  getSession(key: string): Promise<Session | undefined>;
  /** The most recently used first. */
  listSessions(page: SessionPage): Promise<Session[]>;
  /** With `idleSince`, only if neither it nor a subagent of it has been in use since then. */
  deleteSession(key: string, idleSince?: number): Promise<boolean>;
  /** Clears away what is left of deleted sessions' long logs. That takes a while, in which their keys are free again. */
  sweep(): Promise<void>;
  /** Keys of the sessions that have not been used since then. */
  idleSessions(since: number): Promise<string[]>;
  /** Keys of the sessions with a running turn or anything in the inbox. */
  unfinishedSessions(): Promise<string[]>;
  entries(key: string, range: EntryRange): Promise<Entry[]>;
  /** The session's folded state as it was last stored. */
  snapshot(key: string): Promise<string | undefined>;
  saveSnapshot(session: Pick<Session, "key" | "id">, snapshot: string): Promise<void>;
  search(): Promise<HistorySearch>;

  /** With `claim`, the same transaction takes the session's lease for the submitting node if it is free. */
  accept(submission: Submission, claim: boolean): Promise<Acceptance>;
  inbox(key: string, afterId: number): Promise<InboxItem[]>;
  /** The runs of the messages in the inbox, in order, without reading the messages. */
  waitingRuns(key: string): Promise<string[]>;
  /** Takes a lease that is free or held by `deposed`. Gives nothing when the session has no work. */
  claim(key: string, node: string, deposed?: string): Promise<Claim | { heldBy: string } | undefined>;
  /** Gives the items that arrived after `inboxSeen`. When the lease is lost, nothing is written. */
  commit(lease: Lease, commit: Commit): Promise<InboxItem[] | "lost">;

  /** The keys of a session's subagents, however deep. */
  descendants(key: string): Promise<string[]>;
  sessionInThread(thread: Route): Promise<string | undefined>;
  tree(cause: string): Promise<Tree | undefined>;
  /** No subagent that follows from a message so far in this session takes another step. */
  stopTrees(rootKey: string): Promise<void>;

  /** The oldest undelivered message of each address. */
  nextDeliveries(channel: string): Promise<Delivery[]>;
  finishDelivery(id: string): Promise<void>;

  /** Those that nobody has answered. With `above`, only of the sessions whose keys begin with it and a colon. */
  pendingApprovals(above?: string): Promise<Approval[]>;
  countPendingApprovals(): Promise<number>;
  hasGrant(id: string): Promise<boolean>;
  addGrant(grant: Grant): Promise<void>;
  listGrants(): Promise<Grant[]>;
  revokeGrant(id: string): Promise<boolean>;

  usage(query: UsageQuery): Promise<UsageRow[]>;
  spending(of: { day: string } | { turn: string }): Promise<Spending>;

  getRole<Details>(name: string): Promise<Role<Details> | undefined>;
  /** Takes a role that is free or held by `deposed`, and tells whether it did. */
  takeRole(name: string, role: Role, deposed?: string): Promise<boolean>;

  /** Reads the whole store, and rejects if it is damaged. */
  verify(): Promise<void>;
  close(): Promise<void>;
}
