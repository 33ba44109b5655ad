import type { Entry } from "../core/entries.ts";
import type { EntryRange } from "../core/store.ts";
import type { Sql } from "./database.ts";

export async function readEntries(sql: Sql, key: string, range: EntryRange): Promise<Entry[]> {
  const { after = 0, before = Number.MAX_SAFE_INTEGER, limit, bytes, from } = range;
  const select = <Value>(column: string, count: number): Promise<{ value: Value }[]> =>
    sql.all(
      `SELECT ${column} AS value FROM entries WHERE session_key = ? AND seq > ? AND seq < ?
       ORDER BY seq ${from === "end" ? "DESC" : "ASC"} LIMIT ?`,
      ...[key, after, before, count],
    );
  // Both databases know a text's length without reading it.
  const sizes = bytes === undefined ? [] : await select<number>("octet_length(body)", limit);
  let room = bytes ?? 0;
  const filling = sizes.findIndex(({ value }) => {
    room -= value;
    return room <= 0;
  });
  const rows = await select<string>("body", filling < 0 ? limit : filling + 1);
  const entries = rows.map(({ value }): Entry => JSON.parse(value));
  return from === "end" ? entries.reverse() : entries;
}
