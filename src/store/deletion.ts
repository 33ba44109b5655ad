/**
 * A session goes in one transaction, and what it leaves behind goes a page at a time, so that a long log holds up no
 * other writer. Until then its key is in `deleted_sessions`.
 */
import { descendsFrom } from "../core/family.ts";
import type { Sql } from "./database.ts";
import { BELOW, below } from "./session-keys.ts";

const PAGE = 250;
/** Each table, with the column that tells a session's rows apart. */
const REMAINS = { messages: "seq", entries: "seq", inbox: "request_id" };

export async function deleteSession(sql: Sql, key: string, idleSince: number | undefined): Promise<boolean> {
  if (idleSince !== undefined && (await isInUse(sql, key, idleSince))) return false;
  if ((await sql.all("DELETE FROM sessions WHERE key = ? RETURNING key", key)).length === 0) return false;
  await sql.all("DELETE FROM snapshots WHERE session_key = ?", key);
  await sql.all("DELETE FROM trees WHERE root_key = ?", key);
  if (await deletePage(sql, key)) await sql.all("INSERT INTO deleted_sessions (key) VALUES (?)", key);
  return true;
}

/** Deletes a page of what a deleted session of this key has left, and tells whether there is more. */
export async function sweep(sql: Sql, key: string): Promise<boolean> {
  if ((await sql.all("SELECT 1 FROM deleted_sessions WHERE key = ?", key)).length === 0) return false;
  if (await deletePage(sql, key)) return true;
  await sql.all("DELETE FROM deleted_sessions WHERE key = ?", key);
  return false;
}

/** Deletes the start of a session's log, and what the search index holds of it. */
export async function deleteEntries(sql: Sql, key: string, lastSeq: number): Promise<void> {
  await sql.all("DELETE FROM messages WHERE session_key = ? AND seq <= ?", key, lastSeq);
  await sql.all("DELETE FROM entries WHERE session_key = ? AND seq <= ?", key, lastSeq);
}

async function deletePage(sql: Sql, key: string): Promise<boolean> {
  for (const [table, column] of Object.entries(REMAINS)) {
    const gone = await sql.all(
      `DELETE FROM ${table} WHERE session_key = ? AND ${column} IN
         (SELECT ${column} FROM ${table} WHERE session_key = ? ORDER BY ${column} LIMIT ${PAGE}) RETURNING 1`,
      ...[key, key],
    );
    if (gone.length === PAGE) return true;
  }
  return false;
}

async function isInUse(sql: Sql, key: string, since: number): Promise<boolean> {
  const used = await sql.all<{ key: string }>(
    `SELECT key FROM sessions WHERE (key = ? OR ${BELOW}) AND (unfinished = 1 OR updated_at >= ?)`,
    ...[key, ...below(key), since],
  );
  return used.some((row) => row.key === key || descendsFrom(row.key, key));
}
