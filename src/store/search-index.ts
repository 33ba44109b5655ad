import type { Entry } from "../core/entries.ts";
import { paced } from "../core/pace.ts";
import { markAfter, searchableIn } from "../core/search/history.ts";
import { stretchesOf, termsOf } from "../core/search/terms.ts";
import type { Database, Sql } from "./database.ts";
import { readEntries } from "./entries.ts";
import { scopeOf } from "./search-scope.ts";
import { keysByUse } from "./session-keys.ts";

/** One transaction indexes about this much, which keeps turns from waiting long for it. */
const BATCH_CHARS = 150_000;
/** What a row costs besides its text. */
const ROW_CHARS = 200;
const PAGE = { limit: 100, bytes: BATCH_CHARS / 2, from: "start" } as const;

interface Place {
  key: string;
  id: string;
  owner: string;
  indexed_head: number;
  indexed_mark: string | null;
}

/** A run of one session's entries, ready to be written. */
interface Page {
  from: Place;
  to: Place;
  messages: { seq: number; role: string; mark: string | null; terms: string }[];
}

/** Follows the logs in batches, outside any turn's commits. Several processes may do so at once. */
export class SearchIndex {
  readonly #db: Database;
  #caughtUp = Promise.resolve();
  #closed = false;

  constructor(database: Database) {
    this.#db = database;
  }

  /** Indexes all that is in the logs now. */
  catchUp(): Promise<void> {
    const run = (): Promise<void> => this.#catchUp();
    this.#caughtUp = this.#caughtUp.then(run, run);
    return this.#caughtUp;
  }

  close(): void {
    this.#closed = true;
  }

  async #catchUp(): Promise<void> {
    const behind = await keysByUse(this.#db, "indexed_head < head");
    let [batch, chars]: [Page[], number] = [[], 0];
    for await (const page of this.#pagesOf(behind)) {
      batch.push(page);
      chars += page.messages.reduce((sum, { terms }) => sum + terms.length + ROW_CHARS, ROW_CHARS);
      if (chars < BATCH_CHARS) continue;
      if (!(await this.#write(batch))) return this.#catchUp();
      [batch, chars] = [[], 0];
    }
    if (batch.length > 0 && !this.#closed && !(await this.#write(batch))) return this.#catchUp();
  }

  async *#pagesOf(keys: readonly string[]): AsyncGenerator<Page> {
    for (const key of new Set(keys)) {
      if (this.#closed) return;
      const [session] = await this.#db.all<Place & { head: number }>(
        "SELECT key, id, owner, head, indexed_head, indexed_mark FROM sessions WHERE key = ?",
        key,
      );
      if (!session) continue;
      for (let from: Place = session; from.indexed_head < session.head && !this.#closed; ) {
        const entries = await readEntries(this.#db, key, { ...PAGE, after: from.indexed_head });
        if (entries.length === 0) break;
        const page = await pageOf(from, entries);
        yield page;
        from = page.to;
      }
    }
  }

  /** False if a session was deleted or restored meanwhile, or another process has indexed some of it. */
  #write(batch: readonly Page[]): Promise<boolean> {
    return this.#db.write(async (sql) => {
      const written = [];
      for (const page of batch) written.push(await writePage(sql, page));
      // These come last, since SQLite flushes its full-text index at any statement on another table.
      for (const values of written.flatMap((rows) => rows ?? [])) await sql.all(this.#db.fullText.insert, ...values);
      return !written.includes(undefined);
    }, "search");
  }
}

async function pageOf(from: Place, entries: readonly Entry[]): Promise<Page> {
  const messages: Page["messages"] = [];
  let { indexed_head: seq, indexed_mark: mark } = from;
  for (const entry of entries) {
    seq = entry.seq;
    mark = JSON.stringify(markAfter(mark ? JSON.parse(mark) : undefined, entry)) ?? null;
    const said = searchableIn(entry);
    if (!said) continue;
    const terms: string[] = [];
    for (const stretch of stretchesOf(said.text)) terms.push(await paced(() => termsOf(stretch).join(" ")));
    messages.push({ seq, role: said.role, mark, terms: terms.filter(Boolean).join(" ") });
  }
  return { from, to: { ...from, indexed_head: seq, indexed_mark: mark }, messages };
}

/** Gives the values for the full-text index, or nothing if the session is no longer where the page begins. */
async function writePage(sql: Sql, { from, to, messages }: Page): Promise<[number, string, string][] | undefined> {
  const { key, id, owner } = from;
  const moved = await sql.all(
    "UPDATE sessions SET indexed_head = ?, indexed_mark = ? WHERE key = ? AND id = ? AND indexed_head = ? RETURNING 1",
    ...[to.indexed_head, to.indexed_mark, key, id, from.indexed_head],
  );
  if (moved.length === 0) return undefined;
  const scope = scopeOf({ owner, sessionKey: key }).join(" ");
  const rows: [number, string, string][] = [];
  for (const { seq, role, mark, terms } of messages) {
    // A job's old entries may have gone since they were read.
    const [row] = await sql.all<{ id: number }>(
      `INSERT INTO messages (session_key, seq, owner, role, mark)
       SELECT session_key, seq, ?, ?, ? FROM entries WHERE session_key = ? AND seq = ? RETURNING id`,
      ...[owner, role, mark, key, seq],
    );
    if (row) rows.push([row.id, terms, scope]);
  }
  return rows;
}
