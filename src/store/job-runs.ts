/** The history of jobs. Each function is part of a larger transaction. */
import type { JobNews, JobPost, JobRun } from "../core/jobs/types.ts";
import { LIMITS } from "../core/limits.ts";
import { KEY_REFUSED } from "../core/model.ts";
import type { Sql } from "./database.ts";
import { deleteEntries } from "./deletion.ts";

const ALERT_INTERVAL_MS = 3_600_000;
const REFUSALS_TO_PAUSE = 3;
const UNFINISHED = { ran: null, worked: null, text: null, error: null };

export interface RunRow {
  run_id: string;
  due_at: number | null;
  started_at: number;
  finished_at: number | null;
  missed: number;
  result: string | null;
  delivered: number | null;
  delivery_error: string | null;
}

export function toRun(row: RunRow): JobRun {
  const time = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());
  return {
    runId: row.run_id,
    dueAt: time(row.due_at),
    startedAt: time(row.started_at) as string,
    finishedAt: time(row.finished_at),
    missed: row.missed,
    ...(row.result === null ? UNFINISHED : JSON.parse(row.result)),
    delivered: row.delivered === null ? null : row.delivered === 1,
    deliveryError: row.delivery_error && JSON.parse(row.delivery_error),
  };
}

/** Records how a run ended, and gives the posts that are to go out. */
export async function settleRun(sql: Sql, { jobId, runId, result, posts, alerts }: JobNews): Promise<JobPost[]> {
  if (!result) return posts;
  const now = Date.now();
  if (!result.error) await sql.all("UPDATE jobs SET alerted_at = 0 WHERE id = ? AND alerted_at > 0", jobId);
  const alerting = "UPDATE jobs SET alerted_at = ? WHERE id = ? AND alerted_at <= ? RETURNING id";
  const isNews = alerts.length > 0 && (await sql.all(alerting, now, jobId, now - ALERT_INTERVAL_MS)).length > 0;
  const paused = result.error?.includes(KEY_REFUSED) && (await pauseIfLockedOut(sql, jobId));
  const outgoing = [...posts, ...(paused ? alerts.map((alert) => withPause(alert, jobId)) : isNews ? alerts : [])];
  const [first] = outgoing;
  await sql.all(
    "UPDATE job_runs SET finished_at = ?, result = ?, delivered = ?, delivery_id = ? WHERE run_id = ?",
    ...[now, JSON.stringify(result), first ? Number(!first.route) : null, first?.route ? first.id : null, runId],
  );
  return outgoing;
}

/** For a run whose key was refused. True if those before it fared the same, and the job is now paused. */
async function pauseIfLockedOut(sql: Sql, jobId: string): Promise<boolean> {
  const earlier = await sql.all<RunRow>(
    "SELECT * FROM job_runs WHERE job_id = ? AND result IS NOT NULL ORDER BY number DESC",
    jobId,
  );
  // A run that its precondition held back did not try the key.
  const tries = earlier
    .map(toRun)
    .filter(({ ran }) => ran)
    .slice(0, REFUSALS_TO_PAUSE - 1);
  if (tries.filter(({ error }) => error?.includes(KEY_REFUSED)).length < REFUSALS_TO_PAUSE - 1) return false;
  const pausing = "UPDATE jobs SET paused = 1, next_at = NULL WHERE id = ? AND next_at IS NOT NULL RETURNING id";
  return (await sql.all(pausing, jobId)).length > 0;
}

function withPause({ input, ...alert }: JobPost, jobId: string): JobPost {
  const text = `${input.text} The job is now paused. Once the key works, run \`holdfast cron resume ${jobId}\`.`;
  return { ...alert, input: { ...input, text } };
}

export async function noteDelivered(sql: Sql, deliveryId: string): Promise<void> {
  await sql.all(
    "UPDATE job_runs SET delivered = 1, delivery_id = NULL, delivery_error = NULL WHERE delivery_id = ?",
    deliveryId,
  );
}

/** A job that runs each minute for years must not fill the disk, so old runs go, and their working notes with them. */
export async function forgetOldRuns(sql: Sql, jobId: string, sessionKey: string, latest: number): Promise<void> {
  const [gone] = await sql.all<{ head: number }>(
    "DELETE FROM job_runs WHERE job_id = ? AND number = ? RETURNING head",
    ...[jobId, latest - LIMITS.runsKept],
  );
  if (!gone) return;
  const [session] = await sql.all<{ context_after: number }>(
    "SELECT context_after FROM sessions WHERE key = ?",
    sessionKey,
  );
  await deleteEntries(sql, sessionKey, Math.min(gone.head, session?.context_after ?? 0));
  await sql.all("DELETE FROM inbox WHERE session_key = ? AND input IS NULL AND head < ?", sessionKey, gone.head);
}
