import type { Entry } from "../core/entries.ts";
import type { EntryRange } from "../core/store.ts";
import type { Sql } from "./database.ts";

export async function readEntries(sql: Sql, key: string, range: EntryRange): Promise<Entry[]> {
  const { after = 0, before = Number.MAX_SAFE_INTEGER, limit, bytes = Number.MAX_SAFE_INTEGER, from } = range;
  const order = `ORDER BY seq ${from === "end" ? "DESC" : "ASC"}`;
  const where = `FROM entries WHERE session_key = ? AND seq > ? AND seq < ? ${order} LIMIT ?`;
  // Both databases know a text's length without reading it.
  const sizes = await sql.all<{ size: number }>(
    `SELECT octet_length(body) AS size ${where}`,
    key,
    after,
    before,
    limit,
  );
  let [count, total] = [0, 0];
  while (count < sizes.length && total < bytes) total += sizes[count++]?.size ?? 0;
  const rows = await sql.all<{ body: string }>(
    `SELECT body ${where}`,
    key,
    after,
    before,
    total < bytes ? limit : count,
  );
  const entries = rows.map(({ body }): Entry => JSON.parse(body));
  return from === "end" ? entries.reverse() : entries;
}
