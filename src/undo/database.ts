import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { rest, restIsDue } from "../core/pace.ts";

/** The name holds the format, by which a release with a later one knows to migrate it. */
const FILE = "versions-1.db";
const BUSY = 5;
const PATIENCE_MS = 30_000;
/** The rows of one transaction or read, few enough not to hold up the event loop. */
export const PAGE = 500;

const SCHEMA = `
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA fullfsync = ON;
  PRAGMA foreign_keys = ON;
  PRAGMA wal_autocheckpoint = 250;
  PRAGMA journal_size_limit = 1048576;

  -- released_at is set when a content may have lost its last use.
  CREATE TABLE IF NOT EXISTS contents (hash TEXT PRIMARY KEY, released_at INTEGER) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS contents_released ON contents (released_at) WHERE released_at IS NOT NULL;
  CREATE TABLE IF NOT EXISTS pieces (
    hash TEXT NOT NULL REFERENCES contents ON DELETE CASCADE, position INTEGER NOT NULL, bytes BLOB NOT NULL,
    PRIMARY KEY (hash, position));

  -- The latest copy of each file. entry is its version, as JSON.
  CREATE TABLE IF NOT EXISTS files (
    workspace TEXT NOT NULL, path TEXT NOT NULL, hash TEXT NOT NULL, entry TEXT NOT NULL,
    PRIMARY KEY (workspace, path)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS files_hash ON files (hash);

  -- used_at moves when the call is undone. A call matters if it changed something, or may have.
  CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, run TEXT NOT NULL, prompt TEXT NOT NULL,
    tool TEXT NOT NULL, workspace TEXT, scope TEXT NOT NULL,
    started_at INTEGER NOT NULL, used_at INTEGER NOT NULL, deadline INTEGER NOT NULL, ended_at INTEGER,
    matters INTEGER NOT NULL DEFAULT 0, shortfall TEXT, unwatched TEXT NOT NULL DEFAULT '[]',
    undone_by TEXT, kept_bytes INTEGER NOT NULL DEFAULT 0);
  CREATE INDEX IF NOT EXISTS calls_turn ON calls (session, run);
  CREATE INDEX IF NOT EXISTS calls_workspace ON calls (workspace, ended_at);
  CREATE INDEX IF NOT EXISTS calls_age ON calls (used_at) WHERE workspace IS NOT NULL;
  CREATE INDEX IF NOT EXISTS calls_open ON calls (session) WHERE ended_at IS NULL;
  CREATE INDEX IF NOT EXISTS calls_kept ON calls (kept_bytes) WHERE kept_bytes > 0;

  -- hash is that of the earlier version.
  CREATE TABLE IF NOT EXISTS changes (
    call INTEGER NOT NULL REFERENCES calls, path TEXT NOT NULL, hash TEXT, change TEXT NOT NULL,
    PRIMARY KEY (call, path)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS changes_hash ON changes (hash);`;

export type Sql = <Row>(statement: string, ...values: (string | number | Uint8Array | null)[]) => Row[];

/** Apart from the store, so that copying a workspace delays no message and swells no backup. */
export class Database {
  readonly folder: string;
  #open: { sql: Sql; inode: number | undefined; connection: InstanceType<typeof DatabaseSync> } | undefined;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Another process's lock is waited out here, since SQLite's own waiting would block the event loop. */
  async read<Result>(work: (sql: Sql) => Result): Promise<Result> {
    if (restIsDue()) await rest();
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(1 + Math.random() * 5)) {
      try {
        return work(this.#connect());
      } catch (error) {
        if (((error as { errcode?: number }).errcode ?? 0) % 256 !== BUSY || Date.now() > deadline) throw error;
      }
    }
  }

  /** Atomic, and on disk when it resolves. */
  write<Result>(work: (sql: Sql) => Result): Promise<Result> {
    return this.read((sql) => {
      sql("BEGIN IMMEDIATE");
      try {
        const result = work(sql);
        sql("COMMIT");
        return result;
      } finally {
        if (this.#open?.connection.isTransaction) sql("ROLLBACK");
      }
    });
  }

  async writeEach<Item>(items: Item[], work: (sql: Sql, item: Item) => void): Promise<void> {
    for (let done = 0; done < items.length; done += PAGE) {
      await this.write((sql) => {
        for (const item of items.slice(done, done + PAGE)) work(sql, item);
      });
    }
  }

  close(): void {
    this.#open?.connection.close();
    this.#open = undefined;
  }

  /** The owner may delete the folder at any time, to be rid of the history. */
  #connect(): Sql {
    const path = join(this.folder, FILE);
    const inode = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
    if (this.#open && this.#open.inode === inode()) return this.#open.sql;
    this.close();
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // SQLite gives its side files the mode of this one.
    if (inode() === undefined) closeSync(openSync(path, "a", 0o600));
    const connection = new DatabaseSync(path);
    try {
      connection.exec(SCHEMA);
    } catch (error) {
      connection.close();
      throw error;
    }
    const statements = new Map<string, ReturnType<typeof connection.prepare>>();
    const sql: Sql = (text, ...values) => {
      const statement = statements.get(text) ?? connection.prepare(text);
      statements.set(text, statement);
      return statement.all(...values) as never[];
    };
    this.#open = { sql, inode: inode(), connection };
    return sql;
  }
}
