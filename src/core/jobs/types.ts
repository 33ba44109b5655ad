import type { Approval } from "../approval.ts";
import type { Route } from "../channel.ts";
import type { PostInput, TurnOptions } from "../inbox.ts";
import type { Receipt, SessionChoice } from "../protocol.ts";
import type { NewSession } from "../session.ts";
import type { Acceptance, Submission } from "../store.ts";
import type { ToolContext } from "../tool.ts";

export type Schedule =
  { kind: "at"; at: number } | { kind: "every"; everyMs: number; from: number } | { kind: "cron"; expression: string };

/** What the owner has approved for one job alone. */
export interface Allowance {
  hosts: string[];
  commands: string[];
  /** The commands may use the network. */
  network: boolean;
}

/** A conversation, and the way to its person if they are in a chat app. */
export interface Chat {
  session: NewSession;
  route?: Route;
}

/** Carried by every turn that follows from a job's run, in whatever session. */
export interface JobLink {
  id: string;
  name: string;
  chat: Chat;
  /** It was made by another job's run. */
  offspring: boolean;
  allowance?: Allowance;
}

/** Carried by the turns of the run itself. */
export interface JobTask {
  precondition?: string;
  /** The text to deliver, when no model is to be called. */
  verbatim?: string;
}

export interface Job {
  id: string;
  schedule: Schedule;
  timeZone: string;
  message: string;
  /** Where its runs work, and the options of their turns. */
  session: NewSession;
  options: TurnOptions & { job: JobLink; task: JobTask };
  createdAt: number;
  paused: boolean;
  /** Null while it is paused, and after its last slot. */
  nextAt: number | null;
}

export interface RunResult {
  /** False when its precondition held it back, or it was withdrawn. */
  ran: boolean;
  worked: boolean | null;
  /** The last answer, also one that was kept back as having nothing to report. */
  text: string | null;
  error: string | null;
}

/** Times are ISO 8601. */
export interface JobRun extends Omit<RunResult, "ran"> {
  runId: string;
  /** Null for a run on request. */
  dueAt: string | null;
  startedAt: string;
  finishedAt: string | null;
  /** Further slots that it stands in for. */
  missed: number;
  ran: boolean | null;
  /** Null when there was nothing to deliver. */
  delivered: boolean | null;
  deliveryError: string | null;
}

export interface JobPost extends Chat {
  id: string;
  input: PostInput;
  /** The request that it tells of, for a chat app's buttons. */
  approval?: Approval;
}

/** What one entry in the log of a job's run means for the rest of the store. */
export interface JobNews {
  jobId: string;
  runId: string;
  result?: RunResult;
  posts: JobPost[];
  /** Left out while a job goes on failing and has said so lately. */
  alerts: JobPost[];
}

export interface Firing {
  jobId: string;
  /** Absent for a run on request. */
  slot?: { dueAt: number; nextAt: number | null; missed: number };
  submission: Submission;
}

export interface JobStore {
  /** False when the id is taken. */
  add(job: Job): Promise<boolean>;
  get(id: string): Promise<Job | undefined>;
  /** The oldest first. */
  list(owner?: string): Promise<Job[]>;
  /** Those that have no slot left, and are not paused. */
  finished(owner: string): Promise<Job[]>;
  reschedule(id: string, state: Pick<Job, "paused" | "nextAt">): Promise<void>;
  remove(id: string): Promise<void>;
  nextDue(): Promise<number | undefined>;
  due(now: number): Promise<Job[]>;
  /** Takes the slot and fills the inbox in one transaction. Nothing if the slot is gone, or a run waits already. */
  fire(firing: Firing): Promise<Acceptance | undefined>;
  /** The latest first. */
  runs(id: string, limit: number): Promise<JobRun[]>;
  /** Notes why a run's report is not delivered, and tells the owner once. False for any other delivery. */
  deliveryFailed(deliveryId: string, failure: { error: string; final: boolean }, node: string): Promise<boolean>;
}

/** Exactly one of `at`, `every` and `cron`. The session is the one that gets the reports. */
export interface JobRequest extends SessionChoice, Partial<Allowance> {
  message: string;
  at?: string;
  every?: string;
  cron?: string;
  timeZone?: string;
  id?: string;
  /** Without an `id`, a repeated one gives the same job. */
  requestId?: string;
  name?: string;
  verbatim?: boolean;
  precondition?: string;
  model?: string;
  replyTo?: Route;
  /** Others read what goes to `replyTo`, so the runs get none of the owner's memory. */
  inGroup?: boolean;
  paused?: boolean;
}

export interface JobInfo extends Allowance {
  id: string;
  name: string;
  state: "active" | "paused" | "finished";
  schedule: Schedule;
  /** The schedule in words. */
  when: string;
  timeZone: string;
  nextAt: string | null;
  nextLocal: string | null;
  message: string;
  verbatim: boolean;
  precondition: string | null;
  agentId: string | null;
  owner: string;
  /** The session that holds its working notes. */
  sessionKey: string;
  deliversTo: string;
  replyTo: Route | null;
  /** The source of the outside text that its maker had read. */
  mark: string | null;
  createdAt: string;
  lastRun: JobRun | null;
}

export const JOB_ACTIONS = ["pause", "resume", "run", "remove"] as const;

/** All that can be done with jobs. With a `caller` it is done for an agent, and only to that person's jobs. */
export interface JobDesk {
  /** The job that `add` would store. */
  draft(request: JobRequest, caller?: ToolContext): Promise<Job>;
  add(request: JobRequest, caller?: ToolContext): Promise<JobInfo>;
  find(id: string, caller?: ToolContext): Promise<Job>;
  list(caller?: ToolContext): Promise<JobInfo[]>;
  history(id: string, limit: number, caller?: ToolContext): Promise<JobRun[]>;
  pause(id: string, caller?: ToolContext): Promise<JobInfo>;
  resume(id: string, caller?: ToolContext): Promise<JobInfo>;
  /** A repeated `requestId` is the same run. */
  run(id: string, caller?: ToolContext, requestId?: string): Promise<Receipt>;
  remove(id: string, caller?: ToolContext): Promise<void>;
  /** Whether a process is there to start jobs when they are due. */
  isAttended(): Promise<boolean>;
}
