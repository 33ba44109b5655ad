import type { ChangingCall } from "../core/undo.ts";
import { type Change, netChanges, type TurnChange } from "./changes.ts";
import { type Database, PAGE } from "./database.ts";
import { isWithin } from "./names.ts";
import type { Scope } from "./survey.ts";

/** Time for the surveys and the copying around a call, beyond its own limit. */
const MARGIN_MS = 120_000;

export interface Call {
  id: number;
  session: string;
  tool: string;
  scope: Scope;
  startedAt: number;
}

export interface Findings {
  changes: Change[];
  /** Why the call may have changed more, in a sentence. */
  shortfall?: string;
  /** The folders that were not looked into. */
  unwatched?: string[];
}

export interface RecordedTurn {
  prompt: string;
  /** By workspace, since the setting may change during a turn. */
  changes: Map<string, TurnChange[]>;
  /** A call that named no paths is given all that changed while it ran. */
  ranCommand: boolean;
  shortfalls: string[];
  unwatched: string[];
}

interface CallRow {
  id: number;
  prompt: string;
  tool: string;
  workspace: string | null;
  scope: string;
  started_at: number;
  ended_at: number | null;
  shortfall: string | null;
  unwatched: string;
}

/** Which call of which turn changed what. */
export class History {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  begin({ sessionId: session, runId, prompt, tool, limitMs }: ChangingCall, scope: Scope): Promise<Call> {
    return this.#database.write((sql) => {
      const startedAt = Date.now();
      const [row] = sql<CallRow>(
        `INSERT INTO calls (session, run, prompt, tool, workspace, scope, started_at, used_at, deadline)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8) RETURNING id`,
        ...[
          session,
          runId,
          prompt,
          tool,
          scope.root,
          JSON.stringify(scope),
          startedAt,
          startedAt + limitMs + MARGIN_MS,
        ],
      );
      // Earlier turns that changed nothing only served to keep this workspace's copies in use.
      sql(
        `DELETE FROM calls WHERE session = ?1 AND workspace = ?2
         AND run NOT IN (SELECT run FROM calls WHERE session = ?1 AND (matters OR ended_at IS NULL))`,
        ...[session, scope.root],
      );
      return { id: (row as CallRow).id, session, tool, scope, startedAt };
    });
  }

  async end(call: Call, { changes, shortfall, unwatched = [] }: Findings): Promise<void> {
    const isShared = changes.length > 0 ? await this.#rivalry(call) : () => false;
    await this.#database.writeEach(changes, (sql, found) => {
      const { path, before } = found;
      const change: Change = isShared(path) ? { ...found, doubt: "shared" } : found;
      // This takes in what the calls that it made itself did there.
      sql(
        "DELETE FROM changes WHERE path = ? AND call IN (SELECT id FROM calls NOT INDEXED WHERE id >= ? AND session = ?)",
        ...[path, call.id, call.session],
      );
      sql("INSERT INTO changes VALUES (?, ?, ?, ?)", call.id, path, before?.hash ?? null, JSON.stringify(change));
    });
    const matters = Number(changes.length > 0 || shortfall !== undefined);
    await this.#database.write((sql) =>
      sql(
        "UPDATE calls SET ended_at = ?, matters = ?, shortfall = ?, unwatched = ? WHERE id = ?",
        ...[Date.now(), matters, shortfall ?? null, JSON.stringify(unwatched), call.id],
      ),
    );
  }

  async unended(session: string): Promise<Call[]> {
    const rows = await this.#database.read((sql) =>
      sql<CallRow>("SELECT * FROM calls WHERE session = ? AND ended_at IS NULL ORDER BY id DESC", session),
    );
    return rows.map(({ id, tool, scope, started_at }) => ({
      id,
      session,
      tool,
      scope: JSON.parse(scope),
      startedAt: started_at,
    }));
  }

  async lastChangeAt(session: string): Promise<number | undefined> {
    const [row] = await this.#database.read((sql) =>
      sql<{ at: number | null }>(
        "SELECT max(started_at) AS at FROM calls WHERE session = ? AND (matters OR ended_at IS NULL) AND undone_by IS NULL",
        session,
      ),
    );
    return row?.at ?? undefined;
  }

  /** Marks the latest turn that stands as this undo's, or gives the one that it marked before a crash. */
  async claim(session: string, undoId: string): Promise<RecordedTurn | undefined> {
    for (;;) {
      const calls = await this.#database.write((sql) => {
        sql(
          `UPDATE calls SET undone_by = ?2, used_at = ?3 WHERE session = ?1
           AND run = (SELECT run FROM calls WHERE session = ?1 AND matters AND undone_by IS NULL ORDER BY id DESC LIMIT 1)
           AND NOT EXISTS (SELECT 1 FROM calls WHERE session = ?1 AND undone_by = ?2)`,
          ...[session, undoId, Date.now()],
        );
        return sql<CallRow>("SELECT * FROM calls WHERE session = ? AND undone_by = ? ORDER BY id", session, undoId);
      });
      if (calls.length === 0) return undefined;
      const turn = await this.#turnOf(calls);
      if (turn.changes.size + turn.shortfalls.length > 0) return turn;
      // It put everything back itself.
      await this.#reassign(session, undoId, "itself");
    }
  }

  /** After an undo that failed, so that the next tries the same turn. */
  unclaim(session: string, undoId: string): Promise<void> {
    return this.#reassign(session, undoId, null);
  }

  async noteKept(session: string, undoId: string, bytes: number): Promise<void> {
    await this.#database.write((sql) =>
      sql(
        `UPDATE calls SET kept_bytes = max(kept_bytes, ?)
         WHERE id = (SELECT max(id) FROM calls WHERE session = ? AND undone_by = ?)`,
        ...[bytes, session, undoId],
      ),
    );
  }

  async #reassign(session: string, from: string, to: string | null): Promise<void> {
    await this.#database.write((sql) =>
      sql("UPDATE calls SET undone_by = ? WHERE session = ? AND undone_by = ?", to, session, from),
    );
  }

  async #turnOf(calls: CallRow[]): Promise<RecordedTurn> {
    const changes = new Map<string, TurnChange[]>();
    for (const workspace of new Set(calls.map((call) => call.workspace))) {
      const lists: Change[][] = [];
      for (const call of calls) if (call.workspace === workspace) lists.push(await this.#changesOf(call.id));
      const net = netChanges(lists.flat());
      if (workspace && net.length > 0) changes.set(workspace, net);
    }
    return {
      prompt: calls[0]?.prompt ?? "",
      changes,
      ranCommand: calls.some(({ scope }) => !(JSON.parse(scope) as Scope).paths),
      shortfalls: [...new Set(calls.flatMap(({ shortfall }) => shortfall ?? []))],
      unwatched: [...new Set(calls.flatMap(({ unwatched }): string[] => JSON.parse(unwatched)))],
    };
  }

  async #changesOf(call: number): Promise<Change[]> {
    const changes: Change[] = [];
    for (let from = ""; ; from = `${changes.at(-1)?.path}\x01`) {
      const rows = await this.#database.read((sql) =>
        sql<{ change: string }>(
          "SELECT change FROM changes WHERE call = ? AND path >= ? ORDER BY path LIMIT ?",
          call,
          from,
          PAGE,
        ),
      );
      changes.push(...rows.map(({ change }): Change => JSON.parse(change)));
      if (rows.length < PAGE) return changes;
    }
  }

  /**
   * Tells the paths that another session may have changed while this call ran. A call that names its paths has a
   * better claim to them than a command, and of two commands the first to end has.
   */
  async #rivalry({ session, scope, startedAt }: Call): Promise<(path: string) => boolean> {
    const rivals = await this.#database.read((sql) =>
      sql<CallRow>(
        `SELECT * FROM calls WHERE workspace = ? AND session <> ?
         AND (ended_at >= ? OR ended_at IS NULL AND deadline > ?)`,
        ...[scope.root, session, startedAt, Date.now()],
      ),
    );
    const changed = new Set<string>();
    const named: string[] = [];
    for (const rival of rivals) {
      const { paths }: Scope = JSON.parse(rival.scope);
      if (scope.paths && !paths) continue;
      if (rival.ended_at === null) named.push(...(paths ?? []));
      else for (const { path } of await this.#changesOf(rival.id)) changed.add(path);
    }
    return (path) => changed.has(path) || named.some((folder) => isWithin(folder, path));
  }
}
