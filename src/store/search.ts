import type { Entry } from "../core/entries.ts";
import { outsideSourceOf } from "../core/outside.ts";
import { paced } from "../core/pace.ts";
import { excerptOf } from "../core/search/excerpt.ts";
import { type HistoryHit, type HistoryQuery, type HistorySearch, searchableIn } from "../core/search/history.ts";
import { parseQuery } from "../core/search/query.ts";
import { stretchesOf, termsOf } from "../core/search/terms.ts";
import type { Database } from "./database.ts";
import { SearchIndex } from "./search-index.ts";
import { scopeOf } from "./search-scope.ts";

/** Only so many of the latest matches are ranked, so that a common word costs little more than a rare one. */
const RANKED = 5000;
const TOOL_WEIGHT = 0.5;

/** A search first brings the index up to date. */
export class SqlSearch implements HistorySearch {
  readonly index: SearchIndex;
  readonly #db: Database;

  constructor(database: Database) {
    this.#db = database;
    this.index = new SearchIndex(database);
  }

  async find({ query, owner, sessionKey, limit }: HistoryQuery): Promise<HistoryHit[]> {
    const terms = parseQuery(query);
    await this.index.catchUp();
    const { latestMatches, allOf } = this.#db.fullText;
    const matches = latestMatches("owner = coalesce(?, owner) AND session_key = coalesce(?, session_key)");
    const rows = await this.#db.scan<{ key: string; id: string; seq: number; mark: string | null }>(
      `SELECT key, sessions.id, seq, mark FROM (
         SELECT id, session_key, seq, mark, score * CASE role WHEN 'tool' THEN ${TOOL_WEIGHT} ELSE 1 END AS worth
         FROM (${matches}) AS matches ORDER BY worth DESC, id DESC LIMIT ?
       ) AS best JOIN sessions ON key = session_key ORDER BY worth DESC, best.id DESC`,
      ...[allOf([...terms, ...scopeOf({ owner, sessionKey })]), owner ?? null, sessionKey ?? null, RANKED, limit],
    );
    const hits: HistoryHit[] = [];
    for (const { key, id, seq, mark } of rows) {
      // One at a time, since each may be large. The id tells whether the key has passed to another session since.
      const [row] = await this.#db.all<{ body: string }>(
        "SELECT body FROM entries JOIN sessions ON key = session_key WHERE key = ? AND id = ? AND seq = ?",
        ...[key, id, seq],
      );
      if (!row) continue;
      const entry: Entry = JSON.parse(row.body);
      const { role = "user", text = "" } = searchableIn(entry) ?? {};
      const outside = role === "user" ? (outsideSourceOf(entry) ?? null) : mark && JSON.parse(mark);
      const excerpt = excerptOf(await bestStretch(text, terms), terms);
      hits.push({ sessionKey: key, seq, role, at: new Date(entry.at).toISOString(), excerpt, outside });
    }
    return hits;
  }

  async markIn(sessionKey: string, firstSeq: number, lastSeq: number): Promise<string | undefined> {
    await this.index.catchUp();
    const [row] = await this.#db.all<{ mark: string }>(
      "SELECT mark FROM messages WHERE session_key = ? AND seq BETWEEN ? AND ? AND mark IS NOT NULL LIMIT 1",
      ...[sessionKey, firstSeq, lastSeq],
    );
    return row && JSON.parse(row.mark);
  }
}

/** The first that holds the most of the terms. */
async function bestStretch(text: string, terms: readonly string[]): Promise<string> {
  let best = { stretch: "", count: 0 };
  for (const stretch of stretchesOf(text)) {
    const held = await paced(() => new Set(termsOf(stretch)));
    const count = terms.filter((term) => held.has(term)).length;
    if (count > best.count) best = { stretch, count };
    if (count === terms.length) break;
  }
  return best.stretch;
}
