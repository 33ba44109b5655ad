import { existsSync, renameSync, rmSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { HoldfastError, messageOf } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { Input } from "../core/inbox.ts";
import { storePath } from "./open.ts";
import { BUSY, isDamage, resultCodeOf, storeFailure } from "./sqlite-errors.ts";
import { type Connection, connectTo, copySqliteFile, formatOf, openSqliteFile } from "./sqlite-file.ts";

const SIDE_FILES = ["", "-wal", "-shm"];

export async function backUpStore(home: string, destination: string): Promise<void> {
  const path = storePath(home);
  if (!existsSync(path)) throw new HoldfastError("not_found", `There is no store at ${path} yet.`);
  if (existsSync(destination)) throw new HoldfastError("conflict", `${destination} already exists. Name a new file.`);
  try {
    copySqliteFile(path, destination);
  } catch (error) {
    if (isDamage(error)) throw storeFailure(path, error);
    throw new HoldfastError("store_failed", `Cannot back up ${path} to ${destination}: ${messageOf(error)}`);
  }
}

/** Replaces the store's contents in one transaction, and gives the file that keeps what was there before. */
export async function restoreStore(home: string, backup: string): Promise<string | undefined> {
  const path = storePath(home);
  const staged = `${path}.${newId("restoring")}`;
  const replaced = existsSync(path) ? `${path}.replaced-${new Date().toISOString().replaceAll(":", "")}` : undefined;
  try {
    await stage(backup, staged);
    if (replaced && !isSound(path)) moveAside(path, replaced);
    const store = await openSqliteFile(path);
    try {
      store.prepare("ATTACH ? AS staged").run(staged);
      // Other writers wait from here on, so the copy holds every message that was acknowledged.
      store.exec("BEGIN IMMEDIATE");
      if (replaced && !existsSync(replaced)) copySqliteFile(path, replaced);
      replaceTables(store);
      store.exec("COMMIT");
    } finally {
      store.close();
    }
    return replaced;
  } catch (error) {
    throw storeFailure(path, error);
  } finally {
    for (const side of SIDE_FILES) rmSync(staged + side, { force: true });
  }
}

/** Checks a backup, and prepares a copy of it in the current format. */
async function stage(backup: string, staged: string): Promise<void> {
  if (!existsSync(backup)) throw new HoldfastError("not_found", `${backup} does not exist.`);
  if (!isSound(backup)) {
    throw new HoldfastError("store_failed", `${backup} is damaged or is not a Holdfast backup. Nothing was changed.`);
  }
  copySqliteFile(backup, staged);
  const copy = await openSqliteFile(staged);
  try {
    cancelUnfinished(copy);
    // New ids fence off the running turns, and spoil whatever other processes have cached.
    copy.exec("UPDATE sessions SET id = 'ses_' || lower(hex(randomblob(8))), lease_holder = NULL; DELETE FROM outbox");
  } finally {
    copy.close();
  }
}

/** What was under way in the backup has probably been done since. It ends visibly instead of running twice. */
function cancelUnfinished(copy: Connection): void {
  const input: Input = { type: "cancel", reason: "The store was restored from a backup." };
  const runs = copy
    .prepare(
      `SELECT key, active_run AS run FROM sessions WHERE active_run IS NOT NULL
       UNION SELECT session_key, run_id FROM inbox WHERE input IS NOT NULL AND type = 'message'`,
    )
    .all() as { key: string; run: string }[];
  for (const { key, run } of runs) {
    copy.prepare("UPDATE sessions SET inbox_head = inbox_head + 1 WHERE key = ?").run(key);
    copy
      .prepare(
        `INSERT INTO inbox (session_key, request_id, id, run_id, node, head, type, input)
         SELECT key, ?, inbox_head, ?, '', head, 'cancel', ? FROM sessions WHERE key = ?`,
      )
      .run(newId("req"), run, JSON.stringify(input), key);
  }
}

/** The search index is copied as it is, through the shadow tables that hold it. */
function replaceTables(store: Connection): void {
  // Roles describe the processes that are running now.
  const tables = store
    .prepare(
      `SELECT name FROM pragma_table_list
       WHERE schema = 'main' AND type IN ('table', 'shadow') AND name NOT IN ('roles', 'sqlite_schema')`,
    )
    .all() as { name: string }[];
  const triggers = store.prepare("SELECT name, sql FROM main.sqlite_schema WHERE type = 'trigger'").all();
  store.enableDefensive(false);
  for (const { name } of triggers) store.exec(`DROP TRIGGER main."${name}"`);
  for (const { name } of tables) {
    store.exec(`DELETE FROM main."${name}"; INSERT INTO main."${name}" SELECT * FROM staged."${name}"`);
  }
  for (const { sql } of triggers) store.exec(String(sql));
}

/** A process that has the damaged file open would stay with it, and never see the restored one. */
function moveAside(path: string, replaced: string): void {
  if (isOpenElsewhere(path)) {
    throw new HoldfastError(
      "conflict",
      `The store ${path} is damaged and still in use. Stop the gateway and every other holdfast command, and restore again.`,
    );
  }
  for (const side of SIDE_FILES) if (existsSync(path + side)) renameSync(path + side, replaced + side);
}

function isOpenElsewhere(path: string): boolean {
  const connection = new DatabaseSync(path);
  try {
    connection.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version");
    return false;
  } catch (error) {
    return resultCodeOf(error) === BUSY;
  } finally {
    connection.close();
  }
}

function isSound(path: string): boolean {
  let connection: Connection | undefined;
  try {
    connection = connectTo(path);
    if (formatOf(connection, path) === 0) return false;
    if (!connection.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'inbox'").get()) return false;
    return (
      (connection.prepare("PRAGMA integrity_check(1)").get() as { integrity_check: string }).integrity_check === "ok"
    );
  } catch (error) {
    if (isDamage(error)) return false;
    throw storeFailure(path, error);
  } finally {
    connection?.close();
  }
}
