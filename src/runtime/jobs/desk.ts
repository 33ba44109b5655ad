import { HoldfastError } from "../../core/errors.ts";
import { MAIN_CHAT } from "../../core/jobs/news.ts";
import type { Firing, Job, JobDesk, JobInfo, JobRequest, JobRun, JobStore } from "../../core/jobs/types.ts";
import { LIMITS } from "../../core/limits.ts";
import { GATEWAY_ROLE } from "../../core/peers.ts";
import type { Receipt } from "../../core/protocol.ts";
import { localTime } from "../../core/time.ts";
import type { ToolContext } from "../../core/tool.ts";
import { receiptOf } from "../intake.ts";
import { hasLostRights } from "../revocation.ts";
import { draftJob, firstSlot, idFor, type Office } from "./draft.ts";
import { firingOf, slotOf } from "./firing.ts";
import { describeSchedule } from "./timetable.ts";

export interface DeskOwner extends Office {
  /** Whether this process starts jobs. */
  schedules(): boolean;
  onChange(): void;
  wake(sessionKey: string): void;
  deleteSession(sessionKey: string): Promise<void>;
}

export class Desk implements JobDesk {
  readonly #owner: DeskOwner;
  readonly #jobs: JobStore;

  constructor(owner: DeskOwner) {
    this.#owner = owner;
    this.#jobs = owner.services.store.jobs;
  }

  async draft(request: JobRequest, caller?: ToolContext): Promise<Job> {
    const job = await draftJob(this.#owner, request, caller);
    const open = caller ? (await this.#jobs.list(job.session.owner)).filter((it) => stateOf(it) !== "finished") : [];
    if (open.length < LIMITS.jobsByAgents) return job;
    throw new HoldfastError("queue_full", `There are ${open.length} jobs, so an agent can add no more. Remove some.`);
  }

  async add(request: JobRequest, caller?: ToolContext): Promise<JobInfo> {
    const job = await this.draft(request, caller);
    if (!(await this.#jobs.add(job))) {
      if (request.id === undefined) return this.#describe(await this.find(job.id));
      throw new HoldfastError("conflict", `There is a job ${job.id} already. Remove it first, or choose another id.`);
    }
    this.#owner.onChange();
    await this.#forgetFinished(job.session.owner);
    return this.#describe(job);
  }

  async find(id: string, caller?: ToolContext): Promise<Job> {
    const job = await this.#jobs.get(id);
    if (job && (!caller || job.session.owner === (await this.#personOf(caller)))) return job;
    const listing = caller ? "cron_list" : "`holdfast cron list`";
    throw new HoldfastError("not_found", `There is no job ${id}. ${listing} shows the ids.`);
  }

  async list(caller?: ToolContext): Promise<JobInfo[]> {
    const jobs = await this.#jobs.list(caller && (await this.#personOf(caller)));
    return Promise.all(jobs.map((job) => this.#describe(job)));
  }

  async history(id: string, limit: number, caller?: ToolContext): Promise<JobRun[]> {
    return this.#jobs.runs((await this.find(id, caller)).id, limit);
  }

  async pause(id: string, caller?: ToolContext): Promise<JobInfo> {
    const job = await this.find(id, caller);
    return stateOf(job) === "active" ? this.#reschedule(job, { paused: true, nextAt: null }) : this.#describe(job);
  }

  async resume(id: string, caller?: ToolContext): Promise<JobInfo> {
    refuseJobs(caller);
    const job = await this.find(id, caller);
    return job.paused
      ? this.#reschedule(job, { paused: false, nextAt: firstSlot(job, Date.now()) })
      : this.#describe(job);
  }

  async run(id: string, caller?: ToolContext, requestId?: string): Promise<Receipt> {
    refuseJobs(caller);
    const { store, peers } = this.#owner.services;
    const job = await this.find(id, caller);
    const runId = idFor("run", requestId && `${id} ${requestId}`);
    const firing = firingOf(job, peers.id, undefined, runId);
    const receipt = await this.#fire(job, firing);
    if (receipt) return receipt;
    const isRepeat = (await this.#jobs.runs(id, LIMITS.runsKept)).some((run) => run.runId === runId);
    if (isRepeat) return receiptOf(job.session.key, await store.accept(firing.submission, false));
    throw new HoldfastError("conflict", `A run of ${id} is waiting already. \`holdfast cron history ${id}\` shows it.`);
  }

  async remove(id: string, caller?: ToolContext): Promise<void> {
    const job = await this.find(id, caller);
    await this.#reschedule(job, { paused: false, nextAt: null });
    // A run that removes its own job still has its last report to make.
    if (caller?.lineage.options.job?.id === id) return;
    await this.#owner.deleteSession(job.session.key);
    await this.#jobs.remove(id);
  }

  async isAttended(): Promise<boolean> {
    const { home, cluster } = this.#owner.services;
    if (this.#owner.schedules()) return true;
    if (cluster) return (await cluster.nodes()).some(({ duty }) => duty === "serving");
    const gateway = await home.store.getRole(GATEWAY_ROLE);
    return gateway !== undefined && home.peers.isAlive(gateway.holder);
  }

  /** One job's trouble holds up no other. */
  async fireDue(): Promise<void> {
    await this.#owner.services.config.refresh();
    const now = Date.now();
    const firings = (await this.#jobs.due(now)).map((job) => this.#takeSlot(job, now));
    for (const firing of await Promise.allSettled(firings)) if (firing.status === "rejected") throw firing.reason;
  }

  async #takeSlot(job: Job, now: number): Promise<void> {
    const { services, intake } = this.#owner;
    const { id, options, nextAt } = job;
    if (!(await hasLostRights(services, options))) {
      await this.#fire(job, firingOf(job, services.peers.id, slotOf(job, nextAt ?? now, now)));
      return;
    }
    await this.pause(id);
    const text = `The job ${id} is paused, since ${options.person}, who made it, no longer has those rights.`;
    await intake.post(MAIN_CHAT.session, { from: options.job.name, text }, `lapsed:${id}:${nextAt}`);
  }

  async #fire(job: Job, firing: Firing): Promise<Receipt | undefined> {
    const accepted = await this.#jobs.fire(firing);
    this.#owner.wake(job.session.key);
    return accepted && receiptOf(job.session.key, accepted);
  }

  async #reschedule(job: Job, state: Pick<Job, "paused" | "nextAt">): Promise<JobInfo> {
    await this.#jobs.reschedule(job.id, state);
    this.#owner.onChange();
    return this.#describe({ ...job, ...state });
  }

  async #forgetFinished(person: string): Promise<void> {
    const finished = await this.#jobs.finished(person);
    const ended: { id: string; at: string }[] = [];
    for (const { id } of finished.length > LIMITS.finishedJobsKept ? finished : []) {
      const [last] = await this.#jobs.runs(id, 1);
      if (last?.finishedAt) ended.push({ id, at: last.finishedAt });
    }
    ended.sort((a, b) => a.at.localeCompare(b.at));
    // Another process may be forgetting the same ones.
    await Promise.allSettled(ended.slice(0, -LIMITS.finishedJobsKept).map(({ id }) => this.remove(id)));
  }

  async #personOf({ sessionKey }: ToolContext): Promise<string> {
    return (await this.#owner.intake.sessionFor({ sessionKey })).owner;
  }

  async #describe(job: Job): Promise<JobInfo> {
    const { id, schedule, timeZone, nextAt, message, session, options } = job;
    const { name, chat, allowance } = options.job;
    return {
      id,
      name,
      state: stateOf(job),
      schedule,
      when: describeSchedule(job),
      timeZone,
      nextAt: nextAt === null ? null : new Date(nextAt).toISOString(),
      nextLocal: nextAt === null ? null : localTime(nextAt, timeZone),
      message,
      verbatim: options.task.verbatim !== undefined,
      precondition: options.task.precondition ?? null,
      ...(allowance ?? { hosts: [], commands: [], network: false }),
      agentId: options.agentId ?? null,
      owner: session.owner,
      sessionKey: session.key,
      deliversTo: chat.session.key,
      replyTo: chat.route ?? null,
      mark: options.mark ?? null,
      createdAt: new Date(job.createdAt).toISOString(),
      lastRun: (await this.#jobs.runs(id, 1))[0] ?? null,
    };
  }
}

function stateOf({ paused, nextAt }: Job): JobInfo["state"] {
  return paused ? "paused" : nextAt === null ? "finished" : "active";
}

/** Jobs that start each other would never end. */
function refuseJobs(caller: ToolContext | undefined): void {
  if (!caller?.lineage.options.job) return;
  throw new HoldfastError("invalid_request", "A job's run cannot run or resume a job. Ask the user instead.");
}
