import type { Approval, Grant } from "../core/approval.ts";
import type { Delivery, Route } from "../core/channel.ts";
import type { Entry } from "../core/entries.ts";
import { ancestorsOf, descendsFrom } from "../core/family.ts";
import type { InboxItem } from "../core/inbox.ts";
import type { NewSession, Progress, Session } from "../core/session.ts";
import type {
  Acceptance,
  Commit,
  EntryRange,
  Lease,
  Role,
  SessionPage,
  Store,
  Submission,
  Tree,
} from "../core/store.ts";
import type { Spending, UsageQuery, UsageRow } from "../core/usage.ts";
import type { Database, SqlValue } from "./database.ts";
import { deleteSession, sweep } from "./deletion.ts";
import { readEntries } from "./entries.ts";
import { noteDelivered } from "./job-runs.ts";
import { SqlJobs } from "./jobs.ts";
import { SqlLedger } from "./ledger.ts";
import { type SessionRow, threadColumn, toSession } from "./rows.ts";
import type { SqlSearch } from "./search.ts";
import { BELOW, below, keysByUse } from "./session-keys.ts";
import { accept, adopt, claim, commit, ensureSession, findSession, pendingItems, queuedRuns } from "./transactions.ts";
import { findTree } from "./trees.ts";
import { spending, usageRows } from "./usage.ts";

/** The search index catches up after this many entries, so that a search never has much left to do. */
const INDEX_EVERY = 300;
const ASKING = `sessions WHERE unfinished = 1 AND approval IS NOT NULL AND NOT EXISTS
  (SELECT 1 FROM inbox WHERE session_key = sessions.key AND input IS NOT NULL AND type = 'decision')`;

export class SqlStore implements Store {
  readonly jobs: SqlJobs;
  readonly ledger: SqlLedger;
  readonly #db: Database;
  #search: Promise<SqlSearch> | undefined;
  #indexing: Promise<void> | undefined;
  #unindexed = 0;
  #closed = false;

  constructor(database: Database) {
    this.#db = database;
    this.jobs = new SqlJobs(database);
    this.ledger = new SqlLedger(database);
  }

  async ensureSession(session: NewSession): Promise<Session> {
    return toSession(await this.#db.write((sql) => ensureSession(sql, session), familyOf(session.key)));
  }

  adopt(session: NewSession & Progress, entries: Entry[]): Promise<boolean> {
    return this.#db.write((sql) => adopt(sql, session, entries), familyOf(session.key));
  }

  async getSession(key: string): Promise<Session | undefined> {
    const row = await findSession(this.#db, key);
    return row && toSession(row);
  }

  async listSessions({ owner, afterKey, limit, offset }: SessionPage): Promise<Session[]> {
    const rows = await this.#db.all<SessionRow>(
      `SELECT * FROM sessions WHERE ${owner === undefined ? "TRUE" : "owner = ?"}
       ${afterKey === undefined ? "ORDER BY updated_at DESC, key DESC" : "AND key > ? ORDER BY key"} LIMIT ? OFFSET ?`,
      ...[owner, afterKey, limit, offset].filter((value) => value !== undefined),
    );
    return rows.map(toSession);
  }

  deleteSession(key: string, idleSince?: number): Promise<boolean> {
    return this.#db.write((sql) => deleteSession(sql, key, idleSince));
  }

  async sweep(): Promise<void> {
    for (const { key } of await this.#db.all<{ key: string }>("SELECT key FROM deleted_sessions")) {
      while (!this.#closed && (await this.#db.write((sql) => sweep(sql, key), familyOf(key))));
    }
  }

  idleSessions(since: number): Promise<string[]> {
    return keysByUse(this.#db, "updated_at < ? AND unfinished = 0", since);
  }

  async unfinishedSessions(): Promise<string[]> {
    const rows = await this.#db.all<{ key: string }>("SELECT key FROM sessions WHERE unfinished = 1");
    return rows.map(({ key }) => key);
  }

  entries(key: string, range: EntryRange): Promise<Entry[]> {
    return readEntries(this.#db, key, range);
  }

  async snapshot(key: string): Promise<string | undefined> {
    const [row] = await this.#db.all<{ body: string }>("SELECT body FROM snapshots WHERE session_key = ?", key);
    return row?.body;
  }

  async saveSnapshot({ key, id }: Pick<Session, "key" | "id">, snapshot: string): Promise<void> {
    await this.#change(
      `INSERT INTO snapshots (session_key, body) SELECT key, ? FROM sessions WHERE key = ? AND id = ?
       ON CONFLICT (session_key) DO UPDATE SET body = excluded.body`,
      ...[snapshot, key, id],
    );
  }

  search(): Promise<SqlSearch> {
    this.#search ??= import("./search.ts").then(({ SqlSearch }) => new SqlSearch(this.#db));
    return this.#search;
  }

  accept(submission: Submission, wantsLease: boolean): Promise<Acceptance> {
    const { session, input, spawn } = submission;
    // Messages between agents are counted across families.
    const relayed = input.type === "message" && input.options.cause !== undefined && !spawn;
    return this.#db.write((sql) => accept(sql, submission, wantsLease), relayed ? undefined : familyOf(session.key));
  }

  inbox(key: string, afterId: number): Promise<InboxItem[]> {
    return pendingItems(this.#db, key, afterId);
  }

  async waitingRuns(key: string): Promise<string[]> {
    return (await queuedRuns(this.#db, key)).filter(({ type }) => type === "message").map(({ run_id }) => run_id);
  }

  claim(key: string, node: string, deposed?: string): ReturnType<Store["claim"]> {
    return this.#db.write((sql) => claim(sql, key, node, deposed), familyOf(key));
  }

  commit(lease: Lease, change: Commit): Promise<InboxItem[] | "lost"> {
    this.#unindexed += change.entries.length;
    if (this.#unindexed >= INDEX_EVERY) this.#indexing ??= this.#index();
    const family = familyOf(lease.sessionKey);
    const reachesOut = [change, change.ifQuiet].some(
      (batch) => batch?.news.length || batch?.reports.some(({ sessionKey }) => familyOf(sessionKey) !== family),
    );
    return this.#db.write((sql) => commit(sql, lease, change), reachesOut ? undefined : family);
  }

  async descendants(key: string): Promise<string[]> {
    const rows = await this.#db.all<{ key: string }>(`SELECT key FROM sessions WHERE ${BELOW}`, ...below(key));
    return rows.map((row) => row.key).filter((other) => descendsFrom(other, key));
  }

  async sessionInThread(thread: Route): Promise<string | undefined> {
    const [row] = await this.#db.all<{ key: string }>(
      "SELECT key FROM sessions WHERE thread = ?",
      threadColumn(thread),
    );
    return row?.key;
  }

  tree(cause: string): Promise<Tree | undefined> {
    return findTree(this.#db, cause);
  }

  async stopTrees(rootKey: string): Promise<void> {
    await this.#change("UPDATE trees SET stopped = 1 WHERE root_key = ? AND stopped = 0", rootKey);
  }

  nextDeliveries(channel: string): Promise<Delivery[]> {
    return this.#documents(
      "SELECT body FROM outbox WHERE position IN (SELECT min(position) FROM outbox WHERE channel = ? GROUP BY address)",
      channel,
    );
  }

  async finishDelivery(id: string): Promise<void> {
    await this.#db.write(async (sql) => {
      await sql.all("DELETE FROM outbox WHERE id = ?", id);
      await noteDelivered(sql, id);
    }, "outbox");
  }

  pendingApprovals(above?: string): Promise<Approval[]> {
    const pending = `SELECT approval AS body FROM ${ASKING}`;
    return above === undefined ? this.#documents(pending) : this.#documents(`${pending} AND ${BELOW}`, ...below(above));
  }

  async countPendingApprovals(): Promise<number> {
    return (await this.#db.all(`SELECT 1 FROM ${ASKING}`)).length;
  }

  async hasGrant(id: string): Promise<boolean> {
    return (await this.#db.all("SELECT 1 FROM grants WHERE id = ?", id)).length > 0;
  }

  async addGrant(grant: Grant): Promise<void> {
    await this.#change(
      "INSERT INTO grants (id, created_at, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
      ...[grant.id, Date.now(), JSON.stringify(grant)],
    );
  }

  listGrants(): Promise<Grant[]> {
    return this.#documents("SELECT body FROM grants ORDER BY created_at");
  }

  revokeGrant(id: string): Promise<boolean> {
    return this.#change("DELETE FROM grants WHERE id = ? RETURNING id", id);
  }

  usage(query: UsageQuery): Promise<UsageRow[]> {
    return usageRows(this.#db, query);
  }

  spending(of: { day: string } | { turn: string }): Promise<Spending> {
    return spending(this.#db, of);
  }

  async getRole<Details>(name: string): Promise<Role<Details> | undefined> {
    const [row] = await this.#db.all<Role<string>>("SELECT holder, details FROM roles WHERE name = ?", name);
    return row && { holder: row.holder, details: JSON.parse(row.details) };
  }

  takeRole(name: string, { holder, details }: Role, deposed?: string): Promise<boolean> {
    return this.#change(
      `INSERT INTO roles (name, holder, details) VALUES (?, ?, ?)
       ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, details = excluded.details WHERE roles.holder = ?
       RETURNING name`,
      ...[name, holder, JSON.stringify(details), deposed ?? null],
    );
  }

  verify(): Promise<void> {
    return this.#db.verify();
  }

  async close(): Promise<void> {
    this.#closed = true;
    (await this.#search)?.index.close();
    await this.#indexing;
    await this.#db.close();
  }

  async #index(): Promise<void> {
    this.#unindexed = 0;
    // The next search meets the same failure, and has someone to tell.
    await this.search()
      .then((search) => search.index.catchUp())
      .catch(() => {});
    this.#indexing = undefined;
  }

  async #documents<Document>(statement: string, ...values: SqlValue[]): Promise<Document[]> {
    const rows = await this.#db.all<{ body: string }>(statement, ...values);
    return rows.map(({ body }) => JSON.parse(body));
  }

  /** Whether the statement returned a row. */
  async #change(statement: string, ...values: SqlValue[]): Promise<boolean> {
    return (await this.#db.write((sql) => sql.all(statement, ...values))).length > 0;
  }
}

/** A session and its subagents write to each other's inboxes, so their writes are of one scope. */
function familyOf(key: string): string {
  return `family ${ancestorsOf(key).at(-1) ?? key}`;
}
