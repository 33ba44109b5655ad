/** Ways to find sessions' keys without reading every session. */
import type { Sql, SqlValue } from "./database.ts";

const PAGE = 1000;

/** Holds for a session's subagents, and for any other key that begins as theirs do. It takes `below`. */
export const BELOW = "(key > ? AND key < ?)";

export function below(key: string): [string, string] {
  // ";" is the character after ":".
  return [`${key}:`, `${key};`];
}

/** The least recently used first. They are read in pages, so one that is used meanwhile may come twice. */
export async function keysByUse(sql: Sql, condition: string, ...values: SqlValue[]): Promise<string[]> {
  const keys: string[] = [];
  for (let last = { updated_at: Number.MIN_SAFE_INTEGER, key: "" }; ; ) {
    const rows = await sql.all<typeof last>(
      `SELECT updated_at, key FROM sessions WHERE ${condition} AND (updated_at, key) > (?, ?)
       ORDER BY updated_at, key LIMIT ${PAGE}`,
      ...[...values, last.updated_at, last.key],
    );
    keys.push(...rows.map(({ key }) => key));
    if (rows.length < PAGE) return keys;
    last = rows.at(-1) ?? last;
  }
}
