import { newId } from "../../core/ids.ts";
import { describeAllowance } from "../../core/jobs/describe.ts";
import { QUIET_MARKER } from "../../core/jobs/quiet.ts";
import type { Firing, Job } from "../../core/jobs/types.ts";
import { textBlock } from "../../core/messages.ts";
import { localTime } from "../../core/time.ts";
import { slotAfter, slotsMissed } from "./timetable.ts";

const LATE_MS = 5 * 60_000;

const INSTRUCTIONS =
  "This is a run of a scheduled job. Its time has come, so do the task now and do not schedule it again. Nobody is " +
  "watching: only your last message is delivered to the user, who has not seen the task. " +
  `If there is nothing to report, answer with just ${QUIET_MARKER}.`;

/** However many slots have passed, there is one run. */
export function slotOf(job: Job, dueAt: number, now: number): Firing["slot"] {
  return { dueAt, nextAt: slotAfter(job, now), missed: slotsMissed(job, dueAt, now) };
}

/** A run is a message in the inbox of the job's session, like any other. */
export function firingOf(job: Job, node: string, slot: Firing["slot"], runId = newId("run")): Firing {
  const { allowance } = job.options.job;
  const { precondition, verbatim } = job.options.task;
  const late = slot && Date.now() - slot.dueAt > LATE_MS;
  const text = job.message + (late ? `\n\n[Late: this was due on ${localTime(slot.dueAt, job.timeZone)}.]` : "");
  const options = {
    ...job.options,
    cause: runId,
    task: { precondition, verbatim: verbatim && text },
    instructions: INSTRUCTIONS + (allowance ? `\nWithout an approval you may:\n${describeAllowance(allowance)}` : ""),
  };
  const input = { type: "message" as const, content: [textBlock(text)], options };
  const requestId = `cron:${slot?.dueAt ?? runId}`;
  return { jobId: job.id, slot, submission: { session: job.session, requestId, runId, joins: false, node, input } };
}
