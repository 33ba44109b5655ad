import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { HoldfastError } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import type { Database, Sql, SqlValue } from "../database.ts";
import { clientSettings, isPassing, postgresFailure, sqlOn } from "./connection.ts";
import { LOCKS } from "./format.ts";
import { FULL_TEXT } from "./full-text.ts";
import type { Presence } from "./presence.ts";

const CONNECTIONS = 8;
/** An outage shorter than this only makes callers wait. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 200;
/** For the locks of a paused node that no other node has the right to disconnect. */
const IDLE_TRANSACTION = "SET idle_in_transaction_session_timeout = '30s'";

/** A row of `receipts`. One write at a time uses it. */
interface Writer {
  name: string;
  serial: number;
}

/** Writes of one scope take turns under an advisory lock, so the store's queries see what they would in SQLite. */
export class PostgresDatabase implements Database {
  readonly fullText = FULL_TEXT;
  readonly #url: string;
  readonly #presence: Presence;
  readonly #pool: pg.Pool;
  readonly #idleWriters: Writer[] = [];
  /** The last write of each scope. The next waits here, and not in a connection that others could use. */
  readonly #lines = new Map<string | undefined, Promise<unknown>>();
  /** Callers wait for a connection here, since the pool would count their wait as a failure to connect. */
  readonly #waiting: (() => void)[] = [];
  #busy = 0;
  #patient = true;

  constructor(url: string, presence: Presence) {
    this.#url = url;
    this.#presence = presence;
    this.#pool = new pg.Pool({
      ...clientSettings(url, () => presence.tenure),
      max: CONNECTIONS,
      allowExitOnIdle: true,
      onConnect: (client) => client.on("error", () => {}).query(`${presence.label}; ${IDLE_TRANSACTION}`),
    }).on("error", () => {});
  }

  all<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.#persevere((client) => sqlOn(client).all(statement, ...values));
  }

  scan<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.all(statement, ...values);
  }

  write<Result>(work: (sql: Sql) => Promise<Result>, scope?: string): Promise<Result> {
    const written = (this.#lines.get(scope) ?? Promise.resolve()).then(() => this.#write(work, scope));
    const over: Promise<unknown> = written
      .catch(() => {})
      .then(() => this.#lines.get(scope) === over && this.#lines.delete(scope));
    this.#lines.set(scope, over);
    return written;
  }

  async verify(): Promise<void> {
    const [lax] = await this.all<{ name: string }>(
      "SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'",
    );
    if (!lax) return;
    throw new HoldfastError(
      "store_failed",
      `PostgreSQL has ${lax.name} off, so a crash can lose messages. Turn it on.`,
    );
  }

  /** From now on an outage is a failure. */
  stopWaiting(): void {
    this.#patient = false;
  }

  async close(): Promise<void> {
    this.stopWaiting();
    while (this.#lines.size > 0) await Promise.all(this.#lines.values());
  }

  async #write<Result>(work: (sql: Sql) => Promise<Result>, scope: string | undefined): Promise<Result> {
    const writer = this.#idleWriters.pop() ?? { name: newId("writer"), serial: 0 };
    const serial = ++writer.serial;
    /** Set once COMMIT may have been sent. Only the receipt can then tell whether it took effect. */
    let doubt: { result: Result } | undefined;
    const attempt = async (client: pg.PoolClient): Promise<Result> => {
      await this.#begin(client, scope);
      const sql = sqlOn(client);
      const receipt = "SELECT FROM receipts WHERE writer = ? AND serial = ?";
      if (doubt && (await sql.all(receipt, writer.name, serial)).length === 0) doubt = undefined;
      doubt ??= { result: await work(sql) };
      await client.query(
        `INSERT INTO receipts VALUES ('${writer.name}', ${serial}, now())
         ON CONFLICT (writer) DO UPDATE SET serial = excluded.serial, written_at = excluded.written_at; COMMIT`,
      );
      return doubt.result;
    };
    return this.#persevere(attempt, () => doubt !== undefined).finally(() => this.#idleWriters.push(writer));
  }

  /** Takes the locks, and then checks that this node has not been expelled. */
  async #begin(client: pg.PoolClient, scope: string | undefined): Promise<void> {
    const locks =
      scope === undefined
        ? `pg_advisory_xact_lock(${LOCKS.store}, 0)`
        : `pg_advisory_xact_lock_shared(${LOCKS.store}, 0),
           pg_advisory_xact_lock(${LOCKS.scope}, ${hash("sha1", scope, "buffer").readUInt32BE() >>> 1})`;
    const results = (await client.query(
      `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ${locks}; SELECT FROM nodes WHERE id = '${this.#presence.id}'`,
    )) as unknown as pg.QueryResult[];
    if (results.at(-1)?.rowCount !== 1) throw new Error("this node was given up for dead, and has not joined again");
  }

  async #persevere<Result>(use: (client: pg.PoolClient) => Promise<Result>, inDoubt = () => false): Promise<Result> {
    for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(RETRY_MS * (0.5 + Math.random()))) {
      try {
        return await this.#withClient(use);
      } catch (error) {
        const waits = this.#patient && isPassing(error) && (inDoubt() || performance.now() < deadline);
        if (!waits) throw postgresFailure(this.#url, error);
      }
    }
  }

  async #withClient<Result>(use: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
    if (this.#busy++ >= CONNECTIONS) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let client: pg.PoolClient | undefined;
    let spoilt = false;
    try {
      client = await this.#pool.connect();
      return await use(client);
    } catch (error) {
      // Closing a connection rolls back too, and leaves nothing in doubt about its state.
      spoilt = !(error instanceof HoldfastError && (await client?.query("ROLLBACK").catch(() => undefined)));
      throw error;
    } finally {
      client?.release(spoilt);
      this.#busy--;
      this.#waiting.shift()?.();
    }
  }
}
