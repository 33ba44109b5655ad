import { MAIN_CHAT } from "../core/jobs/news.ts";
import type { Firing, Job, JobRun, JobStore } from "../core/jobs/types.ts";
import type { Acceptance } from "../core/store.ts";
import type { Database, Sql, SqlValue } from "./database.ts";
import { forgetOldRuns, type RunRow, toRun } from "./job-runs.ts";
import { accept, publish } from "./transactions.ts";

export class SqlJobs implements JobStore {
  readonly #db: Database;

  constructor(database: Database) {
    this.#db = database;
  }

  async add({ paused, nextAt, ...job }: Job): Promise<boolean> {
    const added = await this.#db.write((sql) =>
      sql.all(
        `INSERT INTO jobs (id, owner, created_at, paused, next_at, body) VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT DO NOTHING RETURNING id`,
        ...[job.id, job.session.owner, job.createdAt, Number(paused), nextAt, JSON.stringify(job)],
      ),
    );
    return added.length > 0;
  }

  async get(id: string): Promise<Job | undefined> {
    return (await this.#where("id = ?", id))[0];
  }

  list(owner?: string): Promise<Job[]> {
    const order = "ORDER BY created_at, id";
    return owner === undefined ? this.#where(`TRUE ${order}`) : this.#where(`owner = ? ${order}`, owner);
  }

  finished(owner: string): Promise<Job[]> {
    return this.#where("owner = ? AND next_at IS NULL AND paused = 0", owner);
  }

  async reschedule(id: string, { paused, nextAt }: Pick<Job, "paused" | "nextAt">): Promise<void> {
    await this.#db.write((sql) =>
      sql.all("UPDATE jobs SET paused = ?, next_at = ? WHERE id = ?", Number(paused), nextAt, id),
    );
  }

  remove(id: string): Promise<void> {
    return this.#db.write(async (sql) => {
      await sql.all("DELETE FROM jobs WHERE id = ?", id);
      await sql.all("DELETE FROM job_runs WHERE job_id = ?", id);
    });
  }

  async nextDue(): Promise<number | undefined> {
    const [row] = await this.#db.all<{ at: number | null }>("SELECT min(next_at) AS at FROM jobs");
    return row?.at ?? undefined;
  }

  due(now: number): Promise<Job[]> {
    return this.#where("next_at <= ? ORDER BY next_at", now);
  }

  fire(firing: Firing): Promise<Acceptance | undefined> {
    return this.#db.write((sql) => fire(sql, firing));
  }

  async runs(id: string, limit: number): Promise<JobRun[]> {
    const statement = "SELECT * FROM job_runs WHERE job_id = ? ORDER BY number DESC LIMIT ?";
    return (await this.#db.all<RunRow>(statement, id, limit)).map(toRun);
  }

  deliveryFailed(
    deliveryId: string,
    { error, final }: { error: string; final: boolean },
    node: string,
  ): Promise<boolean> {
    return this.#db.write(async (sql) => {
      const [run] = await sql.all<{ job_id: string }>(
        "UPDATE job_runs SET delivery_error = ?, delivery_id = ? WHERE delivery_id = ? RETURNING job_id",
        ...[JSON.stringify(error), final ? null : deliveryId, deliveryId],
      );
      if (!run) return false;
      const text = `The report of the job ${run.job_id} has not reached its chat: ${error}`;
      const input = { type: "post", from: run.job_id, text } as const;
      await publish(sql, { ...MAIN_CHAT, id: `undelivered_${deliveryId}`, input }, node);
      return true;
    });
  }

  async #where(condition: string, ...values: SqlValue[]): Promise<Job[]> {
    const rows = await this.#db.all<{ body: string; paused: number; next_at: number | null }>(
      `SELECT body, paused, next_at FROM jobs WHERE ${condition}`,
      ...values,
    );
    return rows.map((row) => ({ ...JSON.parse(row.body), paused: row.paused === 1, nextAt: row.next_at }));
  }
}

async function fire(sql: Sql, { jobId, slot, submission }: Firing): Promise<Acceptance | undefined> {
  const { key } = submission.session;
  // Of all the processes that see a slot fall due, only one finds it still there.
  const taken = await (slot
    ? sql.all("UPDATE jobs SET next_at = ? WHERE id = ? AND next_at = ? RETURNING id", slot.nextAt, jobId, slot.dueAt)
    : sql.all("UPDATE jobs SET paused = paused WHERE id = ? RETURNING id", jobId));
  if (taken.length === 0) return undefined;

  // One run may wait behind a slow one, and stands in for all the slots that come meanwhile.
  const waiting = await sql.all(
    `UPDATE job_runs SET missed = missed + ? WHERE run_id IN (SELECT run_id FROM inbox
       WHERE session_key = ? AND input IS NOT NULL AND request_id LIKE 'cron:%') RETURNING run_id`,
    ...[slot ? slot.missed + 1 : 0, key],
  );
  if (waiting.length > 0) return undefined;

  const accepted = await accept(sql, submission, false);
  if (accepted.place === "duplicate") return undefined;
  const [run] = await sql.all<{ number: number }>(
    `INSERT INTO job_runs (job_id, number, run_id, head, due_at, started_at, missed)
     VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM job_runs WHERE job_id = ?), ?, ?, ?, ?, ?) RETURNING number`,
    ...[jobId, jobId, accepted.runId, accepted.head, slot?.dueAt ?? null, Date.now(), slot?.missed ?? 0],
  );
  await forgetOldRuns(sql, jobId, key, run?.number ?? 0);
  return accepted;
}
