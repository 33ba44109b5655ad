import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { HoldfastError, messageOf } from "../core/errors.ts";
import { MIGRATIONS } from "./migrations.ts";
import { BUSY, resultCodeOf, storeFailure } from "./sqlite-errors.ts";
import { CREATE_FULL_TEXT } from "./sqlite-full-text.ts";

export type Connection = InstanceType<typeof DatabaseSync>;

export const IN_MEMORY = ":memory:";
export const BUSY_TIMEOUT_MS = 5000;
/** How long an upgrade waits for other processes to leave the store. */
const VACANCY_MS = 2000;

/** Opens a store, creating it or bringing it up to this release's format. */
export async function openSqliteFile(path: string, migrations: readonly string[] = MIGRATIONS): Promise<Connection> {
  for (const deadline = Date.now() + VACANCY_MS; ; await sleep(Math.random() * 100)) {
    const connection = await openAsItIs(path, migrations);
    let upgraded: boolean;
    try {
      if (formatOf(connection, path, migrations) === migrations.length) return connection;
      upgraded = upgradeIfAlone(connection, path, migrations);
    } catch (error) {
      connection.close();
      throw storeFailure(path, error);
    }
    // That ends the upgrade's lock, and keeps two new processes from waiting for each other.
    connection.close();
    if (upgraded || Date.now() < deadline) continue;
    throw new HoldfastError(
      "store_failed",
      `The store ${path} needs a new format, and an older Holdfast is using it. ` +
        "Run `holdfast gateway stop`, close any other Holdfast and any program that has the file open, and try again.",
    );
  }
}

/** Opens a store or creates it, but leaves one of an older format in that format. */
export async function openAsItIs(path: string, migrations: readonly string[] = MIGRATIONS): Promise<Connection> {
  let connection: Connection | undefined;
  try {
    if (path !== IN_MEMORY) createPrivately(path);
    connection = connectTo(path, migrations);
    const format = formatOf(connection, path, migrations);
    await useWriteAheadLog(connection);
    // fullfsync is what makes a sync reach the disk on macOS.
    connection.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 8388608");
    if (format === 0) createTables(connection, path, migrations);
    return connection;
  } catch (error) {
    connection?.close();
    throw storeFailure(path, error);
  }
}

/** Closing a connection that can write folds a leftover log into the file, so a newer store must never get one. */
export function connectTo(path: string, migrations: readonly string[] = MIGRATIONS): Connection {
  if (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) {
    const reader = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS, readOnly: true });
    try {
      formatOf(reader, path, migrations);
    } finally {
      reader.close();
    }
  }
  return new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
}

/** Copies one consistent moment of a store, even while it is being written. The copy appears whole or not at all. */
export function copySqliteFile(path: string, destination: string): void {
  const source = connectTo(path);
  try {
    copy(source, destination);
  } finally {
    source.close();
  }
}

function copy(source: Connection, destination: string): void {
  const partial = `${destination}.${process.pid}.partial`;
  try {
    createPrivately(partial);
    // Unlike a copy of the pages, this notices damage, and its result can be read in a read-only folder.
    source.prepare("VACUUM INTO ?").run(partial);
    sync(partial);
    renameSync(partial, destination);
    sync(dirname(destination));
  } finally {
    rmSync(partial, { force: true });
  }
}

export function formatOf(connection: Connection, path: string, migrations: readonly string[] = MIGRATIONS): number {
  const { user_version: format } = connection.prepare("PRAGMA user_version").get() as { user_version: number };
  if (format <= migrations.length) return format;
  throw new HoldfastError(
    "store_failed",
    `The store ${path} is in format ${format}, from a newer Holdfast; this one reads up to ${migrations.length}. ` +
      "It was left untouched. Upgrade Holdfast.",
  );
}

function createTables(connection: Connection, path: string, migrations: readonly string[]): void {
  connection.exec("BEGIN IMMEDIATE");
  // Read again under the lock, since another process may have been quicker.
  if (formatOf(connection, path, migrations) === 0) {
    for (const statements of [...migrations, CREATE_FULL_TEXT]) connection.exec(statements);
    connection.exec(`PRAGMA user_version = ${migrations.length}`);
  }
  connection.exec("COMMIT");
}

/** An older release would go on writing in its own format. Every open connection, even an idle one, bars this lock. */
function upgradeIfAlone(connection: Connection, path: string, migrations: readonly string[]): boolean {
  try {
    connection.exec("PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT");
  } catch (error) {
    if (resultCodeOf(error) === BUSY) return false;
    throw error;
  }
  const format = formatOf(connection, path, migrations);
  try {
    if (format < migrations.length) copy(connection, `${path}.format-${format}.bak`);
    connection.exec("BEGIN IMMEDIATE");
    for (const migration of migrations.slice(format)) connection.exec(migration);
    connection.exec(`PRAGMA user_version = ${migrations.length}; COMMIT`);
    return true;
  } catch (error) {
    throw new HoldfastError(
      "store_failed",
      `Cannot upgrade the store ${path}: ${messageOf(error)}. It is unchanged, and the previous Holdfast still opens it.`,
    );
  }
}

/** SQLite does not wait for this lock by itself, and two first starts may meet here. */
async function useWriteAheadLog(connection: Connection): Promise<void> {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(10)) {
    try {
      return connection.exec("PRAGMA journal_mode = WAL");
    } catch (error) {
      if (resultCodeOf(error) !== BUSY || Date.now() > deadline) throw error;
    }
  }
}

/** SQLite gives its side files the mode of the main one. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Only a new file is opened: closing a descriptor would drop the locks that this process holds on an old one.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
}

function sync(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
