import { statSync } from "node:fs";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { paced } from "../core/pace.ts";
import type { Database, Sql, SqlValue } from "./database.ts";
import { BUSY, CORRUPT, resultCodeOf, storeFailure } from "./sqlite-errors.ts";
import { BUSY_TIMEOUT_MS, type Connection, IN_MEMORY } from "./sqlite-file.ts";
import { FULL_TEXT } from "./sqlite-full-text.ts";

/** The callers of one transaction all go on in the same tick, so their number sets how long that takes. */
const WRITES_AT_ONCE = 32;
/** A write waits this long for another writer, such as a restore. */
const PATIENCE_MS = 30_000;

interface Write {
  deadline: number;
  work(sql: Sql): Promise<unknown>;
  resolve(result: never): void;
  reject(error: unknown): void;
}

/** Writes that arrive in the same tick share one transaction, and so one sync of the disk. */
export class SqliteDatabase implements Database {
  readonly fullText = FULL_TEXT;
  readonly #connection: Connection;
  readonly #path: string;
  readonly #inode: bigint | undefined;
  readonly #statements = new Map<string, ReturnType<Connection["prepare"]>>();
  readonly #inTransaction: Sql = { all: async (statement, ...values) => this.#run(statement, values) };
  readonly #waiting: Write[] = [];
  #draining: Promise<void> | undefined;
  #committing: Promise<void> | undefined;

  constructor(connection: Connection, path: string) {
    this.#connection = connection;
    this.#path = path;
    this.#inode = inodeOf(path);
  }

  async all<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]> {
    const read = (): Row[] | Promise<Row[]> =>
      // There is one connection, so a read during a transaction would see what may yet be rolled back.
      this.#committing ? this.#committing.then(() => paced(read)) : this.#run(statement, values);
    return paced(read);
  }

  scan<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.#onThread("queryThread", statement, values);
  }

  write<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ deadline: performance.now() + PATIENCE_MS, work, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async verify(): Promise<void> {
    const [result] = await this.#onThread<{ quick_check: string }>("upkeepThread", "PRAGMA quick_check(1)", []);
    if (result?.quick_check !== "ok") throw storeFailure(this.#path, { errcode: CORRUPT });
  }

  async close(): Promise<void> {
    while (this.#draining) await this.#draining;
    this.#connection.close();
  }

  async #onThread<Row>(thread: "queryThread" | "upkeepThread", statement: string, values: SqlValue[]): Promise<Row[]> {
    if (this.#path === IN_MEMORY) return this.all(statement, ...values);
    return JSON.parse(await (await import("./sqlite-thread.ts"))[thread].run("query", this.#path, statement, values));
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      await nextTick();
      await this.#transact(this.#waiting.splice(0, WRITES_AT_ONCE));
    }
    this.#draining = undefined;
  }

  async #transact(writes: Write[]): Promise<void> {
    try {
      while (!this.#begin(writes.at(-1)?.deadline ?? 0)) await sleep(1);
    } catch (error) {
      for (const { reject } of writes) reject(error);
      return;
    }
    // Work awaits nothing but this connection, so a transaction always ends before the next tick.
    const committed = this.#commit(writes);
    this.#committing = committed.then(() => {
      this.#committing = undefined;
    });
    // One write's failure must not fail the others, so each gets a transaction of its own.
    if (!(await committed)) for (const write of writes) await this.#transact([write]);
  }

  /** False while another writer has the store. SQLite would wait for it by itself, but with the whole thread. */
  #begin(deadline: number): boolean {
    this.#checkInPlace();
    try {
      this.#connection.exec("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE");
      return true;
    } catch (error) {
      if (resultCodeOf(error) === BUSY && performance.now() < deadline) return false;
      throw storeFailure(this.#path, error);
    } finally {
      if (this.#connection.isOpen) this.#connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }

  /** Whether the writes are settled. Several that fail together are not. */
  async #commit(writes: Write[]): Promise<boolean> {
    const results: unknown[] = [];
    try {
      for (const { work } of writes) results.push(await work(this.#inTransaction));
      this.#run("COMMIT");
    } catch (error) {
      if (this.#connection.isOpen && this.#connection.isTransaction) this.#connection.exec("ROLLBACK");
      if (writes.length > 1) return false;
      writes[0]?.reject(error);
      return true;
    }
    for (const [index, { resolve }] of writes.entries()) resolve(results[index] as never);
    return true;
  }

  /** SQLite goes on writing to a file that was moved or deleted, where the next start would never look. */
  #checkInPlace(): void {
    if (inodeOf(this.#path) === this.#inode) return;
    throw storeFailure(this.#path, new Error("it was moved, replaced or deleted while in use. Restart Holdfast."));
  }

  #run<Row>(text: string, values: SqlValue[] = []): Row[] {
    try {
      let statement = this.#statements.get(text);
      if (!statement) {
        statement = this.#connection.prepare(text);
        this.#statements.set(text, statement);
      }
      return statement.all(...values) as Row[];
    } catch (error) {
      throw storeFailure(this.#path, error);
    }
  }
}

function inodeOf(path: string): bigint | undefined {
  return path === IN_MEMORY ? undefined : statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
}
