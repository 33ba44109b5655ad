/** The three transactions that carry a message from arrival to answer: accept, claim and commit. */

import type { Delivery } from "../core/channel.ts";
import { ENTRY_VERSION, type Entry } from "../core/entries.ts";
import { HoldfastError } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { InboxItem } from "../core/inbox.ts";
import type { JobPost } from "../core/jobs/types.ts";
import { LIMITS } from "../core/limits.ts";
import { textOf } from "../core/messages.ts";
import { type NewSession, type Progress, titleOf } from "../core/session.ts";
import type { Acceptance, Claim, Commit, Lease, Submission } from "../core/store.ts";
import { isCancelled } from "./cancels.ts";
import type { Sql } from "./database.ts";
import { sweep } from "./deletion.ts";
import { settleRun } from "./job-runs.ts";
import { type InboxRow, type SessionRow, threadColumn, toInboxItem, toSession } from "./rows.ts";
import { admitChild } from "./trees.ts";
import { recordCharge } from "./usage.ts";

export async function findSession(sql: Sql, key: string): Promise<SessionRow | undefined> {
  const [row] = await sql.all<SessionRow>("SELECT * FROM sessions WHERE key = ?", key);
  return row;
}

export async function ensureSession(sql: Sql, session: NewSession): Promise<SessionRow> {
  const found = await findSession(sql, session.key);
  if (found) return found;
  const { key, owner, mode, sandboxed, cwd, settings, thread } = session;
  while (await sweep(sql, key));
  const now = Date.now();
  const [created] = await sql.all<SessionRow>(
    `INSERT INTO sessions (key, id, owner, mode, sandboxed, cwd, settings, created_at, updated_at, thread)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    ...[key, newId("ses"), owner, mode, Number(sandboxed), cwd ?? null, JSON.stringify(settings), now, now],
    thread ? threadColumn(thread) : null,
  );
  return created as SessionRow;
}

export async function adopt(sql: Sql, session: NewSession & Progress, entries: Entry[]): Promise<boolean> {
  const { key, head, contextAfter } = session;
  if (await findSession(sql, key)) return false;
  const { created_at: now } = await ensureSession(sql, session);
  for (const entry of entries) await append(sql, key, entry);
  const [first] = entries;
  const title = first?.type === "prompt" && titleOf(textOf(first.content.slice(0, 1)));
  await sql.all(
    "UPDATE sessions SET head = ?, context_after = ?, title = ?, created_at = ?, updated_at = ? WHERE key = ?",
    ...[head, contextAfter, title ? JSON.stringify(title) : null, first?.at ?? now, entries.at(-1)?.at ?? now, key],
  );
  return true;
}

export async function pendingItems(sql: Sql, key: string, afterId: number): Promise<InboxItem[]> {
  const rows = await sql.all<InboxRow>(
    "SELECT id, request_id, run_id, node, input FROM inbox WHERE session_key = ? AND id > ? AND input IS NOT NULL ORDER BY id",
    ...[key, afterId],
  );
  return rows.map(toInboxItem);
}

export async function accept(sql: Sql, submission: Submission, wantsLease: boolean): Promise<Acceptance> {
  const { requestId, node, input } = submission;
  const session = await ensureSession(sql, submission.session);
  const { key, head } = session;

  const [earlier] = await sql.all<{ run_id: string; head: number }>(
    "SELECT run_id, head FROM inbox WHERE session_key = ? AND request_id = ?",
    ...[key, requestId],
  );
  if (earlier) return { runId: earlier.run_id, head: earlier.head, place: "duplicate" };

  const queue = session.unfinished ? await queuedRuns(sql, key) : [];
  const { spawn } = submission;
  const options = input.type === "message" ? input.options : undefined;
  // A result is never turned away, and spawns have a cap of their own.
  const cause = options?.result || spawn ? undefined : options?.cause;
  if ((options && !options.result) || input.type === "change") checkQueue(key, queue.length);
  if (cause) await checkRelays(sql, cause);
  if (spawn) await admitChild(sql, spawn);

  const current = session.active_run ?? queue.find(({ type }) => type === "message")?.run_id;
  // A steer that joined a turn which is being stopped would end with it, unanswered.
  const joins = submission.joins && current && !(input.type === "message" && (await isCancelled(sql, key, current)));
  const runId = joins ? current : submission.runId;
  const id = ++session.inbox_head;
  await sql.all(
    `INSERT INTO inbox (session_key, request_id, id, run_id, node, head, cause, type, input)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[key, requestId, id, runId, node, head, cause ?? null, input.type, JSON.stringify(input)],
  );
  await sql.all("UPDATE sessions SET inbox_head = ?, unfinished = 1 WHERE key = ?", id, key);
  const title = session.title === null && input.type === "message" && titleOf(textOf(input.content.slice(0, 1)));
  if (title) await sql.all("UPDATE sessions SET title = ? WHERE key = ?", JSON.stringify(title), key);

  const place = runId === current ? "joined" : current ? "queued" : "started";
  if (!wantsLease || session.lease_holder !== null) return { runId, head, place };
  const inbox = session.unfinished ? await pendingItems(sql, key, 0) : [{ id, requestId, runId, node, input }];
  return { runId, head, place, claim: await takeLease(sql, session, node, inbox) };
}

export async function claim(
  sql: Sql,
  key: string,
  node: string,
  deposed?: string,
): Promise<Claim | { heldBy: string } | undefined> {
  const session = await findSession(sql, key);
  if (!session?.unfinished) return undefined;
  if (session.lease_holder !== null && session.lease_holder !== deposed) return { heldBy: session.lease_holder };
  return takeLease(sql, session, node, await pendingItems(sql, key, 0));
}

export async function commit(sql: Sql, lease: Lease, change: Commit): Promise<InboxItem[] | "lost"> {
  const key = lease.sessionKey;
  const [session] = await sql.all<Pick<SessionRow, "inbox_head" | "lease_holder">>(
    `SELECT inbox_head, lease_holder FROM sessions
     WHERE key = ? AND id = ? AND lease_epoch = ? AND head = ? AND lease_holder IS NOT NULL`,
    ...[key, lease.sessionId, lease.epoch, change.progress.head - change.entries.length],
  );
  if (!session) return "lost";

  const quiet = session.inbox_head === change.inboxSeen;
  const closing = quiet ? change.ifQuiet : undefined;
  for (const { entries, deliveries, reports, news } of closing ? [change, closing] : [change]) {
    for (const entry of entries) await append(sql, key, entry);
    for (const { sessionKey, ...report } of reports) {
      const parent = await findSession(sql, sessionKey);
      if (parent)
        await accept(
          sql,
          { ...report, session: toSession(parent), node: String(session.lease_holder), joins: false },
          false,
        );
    }
    for (const delivery of deliveries) await enqueue(sql, delivery);
    for (const item of news) {
      for (const post of await settleRun(sql, item)) await publish(sql, post, String(session.lease_holder));
    }
  }
  for (const charge of change.charges) await recordCharge(sql, key, charge);
  for (const id of change.consumed) {
    await sql.all("UPDATE inbox SET input = NULL WHERE session_key = ? AND id = ? AND input IS NOT NULL", key, id);
  }

  const { head, contextAfter, settings, activeRun, approval } = (closing ?? change).progress;
  await sql.all(
    `UPDATE sessions SET head = ?, context_after = ?, settings = ?, active_run = ?, approval = ?, lease_holder = ?
     WHERE key = ?`,
    ...[head, contextAfter, JSON.stringify(settings), activeRun ?? null, approval ? JSON.stringify(approval) : null],
    ...[closing?.release ? null : session.lease_holder, key],
  );
  // Indexed columns are written apart and only when they change, since each costs another page.
  if (closing?.release === "idle")
    await sql.all("UPDATE sessions SET unfinished = 0, updated_at = ? WHERE key = ?", Date.now(), key);
  return quiet ? [] : pendingItems(sql, key, change.inboxSeen);
}

/** The chat app gets it at once, even while the session is busy with a long step. */
export async function publish(sql: Sql, { id, session, route, input, approval }: JobPost, node: string): Promise<void> {
  await accept(sql, { session, requestId: id, runId: id, joins: false, node, input }, false);
  if (route)
    await enqueue(sql, { ...route, id, sessionKey: session.key, text: input.text, approval, reportedAt: Date.now() });
}

export async function enqueue(sql: Sql, delivery: Delivery): Promise<void> {
  await sql.all(
    "INSERT INTO outbox (id, channel, address, body) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
    ...[delivery.id, delivery.channel, delivery.address, JSON.stringify(delivery)],
  );
}

async function takeLease(sql: Sql, session: SessionRow, node: string, inbox: InboxItem[]): Promise<Claim> {
  const epoch = session.lease_epoch + 1;
  await sql.all("UPDATE sessions SET lease_holder = ?, lease_epoch = ? WHERE key = ?", node, epoch, session.key);
  return {
    lease: { sessionKey: session.key, sessionId: session.id, node, epoch },
    session: toSession(session),
    inbox,
    inboxSeen: session.inbox_head,
    abandoned: session.lease_holder !== null,
  };
}

async function append(sql: Sql, key: string, entry: Entry): Promise<void> {
  await sql.all(
    "INSERT INTO entries (session_key, seq, version, body) VALUES (?, ?, ?, ?)",
    ...[key, entry.seq, ENTRY_VERSION, JSON.stringify(entry)],
  );
}

export function queuedRuns(sql: Sql, key: string): Promise<{ run_id: string; type: string }[]> {
  return sql.all(
    "SELECT run_id, type FROM inbox WHERE session_key = ? AND input IS NOT NULL AND type IN ('message', 'change') ORDER BY id",
    key,
  );
}

function checkQueue(key: string, waiting: number): void {
  if (waiting < LIMITS.queueDepth) return;
  throw new HoldfastError(
    "queue_full",
    `${waiting} messages are already waiting in the session ${key}, so this one was not accepted. Send it again later.`,
  );
}

async function checkRelays(sql: Sql, cause: string): Promise<void> {
  const relayed = await sql.all("SELECT 1 FROM inbox WHERE cause = ?", cause);
  if (relayed.length < LIMITS.relayedMessages) return;
  throw new HoldfastError(
    "queue_full",
    `Agents have sent each other ${relayed.length} messages since the user last spoke, which is the limit. Report back instead.`,
  );
}
