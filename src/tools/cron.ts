import { arr, bool, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import { describeAllowance, describeJob, outcomeOf, remarksOn, startOf, UNATTENDED } from "../core/jobs/describe.ts";
import { JOB_ACTIONS, type Job, type JobDesk, type JobInfo } from "../core/jobs/types.ts";
import type { Tool } from "../core/tool.ts";

const addSchema = obj({
  message: str({ description: "The whole task; a run sees nothing else" }),
  at: opt(str({ description: "Local ISO time, or a delay: 20m" })),
  every: opt(str({ description: "Such as 2h" })),
  cron: opt(str({ description: "In local time" })),
  timeZone: opt(str({ description: "Default: the user's" })),
  verbatim: opt(bool({ description: "Just deliver message, as a reminder" })),
  precondition: opt(str({ description: "Command; exit 1 skips the run" })),
  hosts: opt(arr(str(), { description: "That it may fetch unasked" })),
  commands: opt(arr(str(), { description: "That it may run unasked" })),
  network: opt(bool({ description: "For its commands" })),
});
const changeSchema = obj({
  id: str({ description: "From cron_list" }),
  action: { ...oneOf(JOB_ACTIONS, { description: "run starts it now" }), type: "string" },
});

export function cronTools(desk: () => Promise<JobDesk>): Tool[] {
  const confirm = async (job: JobInfo): Promise<string> =>
    describeJob(job) + (job.state !== "active" || (await (await desk()).isAttended()) ? "" : `\n${UNATTENDED}`);

  const add: Tool<Static<typeof addSchema>> = {
    name: "cron.add",
    description: "Schedule a job that reports to this chat. Give at, every or cron. Tell the user its next run.",
    inputSchema: addSchema,
    async effects(request, context) {
      const job = await (await desk()).draft(request, context);
      const terms = JSON.stringify(request);
      return job.options.job.allowance ? [{ kind: "schedule", terms, grants: true }] : [];
    },
    async preview(request, context) {
      const when = [request.at, request.every && `every ${request.every}`, request.cron].find(Boolean);
      return `When: ${when}\n${termsOf(await (await desk()).draft(request, context))}`;
    },
    async handler(request, context) {
      return { content: await confirm(await (await desk()).add(request, context)) };
    },
  };

  const list: Tool = {
    name: "cron.list",
    description: "List the user's jobs.",
    inputSchema: obj({}),
    repeatable: true,
    effects: () => [{ kind: "recall" }],
    async handler(_, context) {
      const jobs = (await (await desk()).list(context)).reverse();
      // An error may quote a page.
      const source =
        jobs.find(({ mark }) => mark)?.mark ?? (jobs.some(({ lastRun }) => lastRun?.error) && "a failed job");
      return {
        content: jobs.map((job) => entryFor(job, context.sandboxed)).join("\n") || "There are no jobs.",
        outside: source ? { source } : undefined,
      };
    },
  };

  const change: Tool<Static<typeof changeSchema>> = {
    name: "cron.change",
    description: "Control a scheduled job.",
    inputSchema: changeSchema,
    async effects({ id, action }, context) {
      const { options, createdAt } = await (await desk()).find(id, context);
      const grants = (action === "run" || action === "resume") && options.job.allowance !== undefined;
      return [{ kind: "schedule", terms: `${action} ${id}, made at ${new Date(createdAt).toISOString()}`, grants }];
    },
    preview: async ({ id, action }, context) => `${action} ${id}\n${termsOf(await (await desk()).find(id, context))}`,
    async handler({ id, action }, context) {
      const jobs = await desk();
      if (action === "pause" || action === "resume") {
        const job = await jobs[action](id, context);
        return { content: await confirm(job), outside: job.mark ? { source: job.mark } : undefined };
      }
      await jobs[action](id, context);
      return { content: action === "run" ? `Started ${id}. It reports by itself.` : `Removed ${id}.` };
    },
  };

  return [add, list, change];
}

function termsOf({ message, options: { job } }: Job): string {
  return `Task: ${message}${job.allowance ? `\nIn each run it may, unasked:\n${describeAllowance(job.allowance)}` : ""}`;
}

function entryFor(job: JobInfo, sandboxed: boolean): string {
  const { lastRun, timeZone, message, name } = job;
  const failure = lastRun?.error && !sandboxed ? ` ${remarksOn(lastRun)}` : "";
  const last = lastRun ? ` Last run: ${startOf(lastRun, timeZone)}, ${outcomeOf(lastRun)}.${failure}` : "";
  return `${describeJob(job)}${last}${message === name ? "" : `\n  Task: ${message.slice(0, 300)}`}`;
}
