/** Turns a request into a job, which can do no more than its maker could. */
import { hash } from "node:crypto";
import { directRoute, type Person } from "../../core/channel.ts";
import { HoldfastError } from "../../core/errors.ts";
import { originOf } from "../../core/family.ts";
import { newId } from "../../core/ids.ts";
import type { TurnOptions } from "../../core/inbox.ts";
import { MAIN_CHAT } from "../../core/jobs/news.ts";
import type { Allowance, Chat, Job, JobRequest } from "../../core/jobs/types.ts";
import { LIMITS } from "../../core/limits.ts";
import { hostOf } from "../../core/policy/rules.ts";
import { redactValues } from "../../core/secrets.ts";
import { channelOf, type NewSession } from "../../core/session.ts";
import { hostTimeZone, localTime } from "../../core/time.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { Intake } from "../intake.ts";
import { agentIdOf, readyProfile } from "../profile.ts";
import type { Services } from "../services.ts";
import { handedDown } from "../subagents/inheritance.ts";
import { parseSchedule, repeatsWithinMinute, slotAfter } from "./timetable.ts";

/** A time that has only just passed was meant as "now". */
const GRACE_MS = 60_000;
const NAME_CHARS = 60;

export interface Office {
  services: Services;
  intake: Intake;
}

/** Where a job reports, whose rights it has, and what limits its turns. */
interface Maker {
  chat: Chat;
  session: NewSession;
  options: TurnOptions;
}

export async function draftJob(office: Office, given: JobRequest, caller?: ToolContext): Promise<Job> {
  const config = office.services.config.current;
  const request = redactValues(given, config.secrets);
  const { id = idFor("job", request.requestId), message, precondition, paused = false } = request;
  const timeZone = request.timeZone ?? config.timeZone ?? hostTimeZone();
  const now = Date.now();
  const schedule = parseSchedule(request, timeZone, now);
  if (!/^[\w-]{1,64}$/.test(id)) throw invalid("A job's id needs 1 to 64 letters, digits, hyphens and underscores.");
  if (message.trim() === "" || JSON.stringify(request).length > LIMITS.jobChars) {
    throw invalid(`A job needs a message, and holds ${LIMITS.jobChars} characters. Put a longer task in a file.`);
  }
  if (schedule.kind === "at" && schedule.at < now - GRACE_MS && !paused) {
    throw invalid(`${localTime(schedule.at, timeZone)} has passed. It is now ${localTime(now, timeZone)}.`);
  }
  if (caller && repeatsWithinMinute(schedule)) throw invalid("A job that an agent makes runs at most once a minute.");
  const parent = caller?.lineage.options.job;
  if (parent?.offspring || (parent && schedule.kind !== "at")) {
    throw invalid("A job's run can add only jobs that run once, and those can add none. Ask the user instead.");
  }

  const maker = await (caller ? agentAsMaker(office, message, caller) : ownerAsMaker(office, request));
  const { owner, sandboxed, cwd } = maker.session;
  const settings = { pins: caller?.lineage.settings.pins };
  const session: NewSession = { key: `cron:${id}`, owner, mode: "persistent", sandboxed, cwd, settings };
  if (!paused && !request.verbatim) readyProfile(config, session, maker.options);
  const words = [...(request.name?.trim() || message).replace(/[\s\p{Cc}]+/gu, " ").trim()];
  const name = words.slice(0, NAME_CHARS).join("") + (words.length > NAME_CHARS ? "…" : "");
  const options = {
    ...maker.options,
    job: { id, name, chat: maker.chat, offspring: parent !== undefined, allowance: allowanceOf(request) },
    task: { precondition, verbatim: request.verbatim ? message : undefined },
  };
  const job = { id, schedule, timeZone, message, session, options, createdAt: now, paused };
  return { ...job, nextAt: paused ? null : firstSlot(job, now) };
}

/** A request that is sent again gets the same id, and so cannot take effect twice. */
export function idFor(prefix: string, requestId: string | undefined): string {
  return requestId ? `${prefix}_${hash("sha1", requestId).slice(0, 16)}` : newId(prefix);
}

/** A job that runs once does so even if its time has passed. */
export function firstSlot(job: Pick<Job, "schedule" | "timeZone">, now: number): number | null {
  return job.schedule.kind === "at" ? job.schedule.at : slotAfter(job, now);
}

async function ownerAsMaker({ services, intake }: Office, request: JobRequest): Promise<Maker> {
  const { sessionKey = MAIN_CHAT.session.key, agentId, cwd, replyTo } = request;
  const target = await intake.sessionFor({ sessionKey });
  // This checks the agent and the folder.
  const own = await intake.sessionFor({ sessionKey: newId("cron"), agentId, cwd });
  const model = request.model === undefined ? undefined : await intake.usableModel(request.model);
  const named = replyTo ?? target.thread;
  const { replyTo: route, inGroup } = named
    ? { replyTo: named, inGroup: request.inGroup }
    : await lastWrittenIn(services, sessionKey);
  return {
    chat: { session: asNew(target), route },
    session: { ...own, cwd: cwd ?? target.cwd },
    options: {
      agentId: agentId ?? agentIdOf(services.config.current, target),
      model,
      inGroup: inGroup || target.settings.inGroup,
    },
  };
}

/** The options of the last message from the session's person, which say where they wrote. */
async function lastWrittenIn({ store, config }: Services, sessionKey: string): Promise<TurnOptions> {
  const channel = channelOf(sessionKey);
  if (!Object.hasOwn(config.current.channels, channel)) return {};
  const entries = await store.entries(sessionKey, { limit: 500, from: "end" });
  const last = entries
    .flatMap((entry) => (entry.type === "prompt" && entry.options.replyTo ? entry.options : []))
    .at(-1);
  if (last) return last;
  // An owner's direct chat can be reached before its first turn, as it is just after pairing.
  const id = sessionKey.slice(channel.length + 1);
  const paired = await store.ledger.get<Person>({ channel, kind: "person", key: id });
  if (paired?.role === "owner" || config.current.channels[channel]?.owners?.includes(id))
    return { replyTo: directRoute(channel, id) };
  throw invalid(`Nobody has written in the chat ${sessionKey} lately. Write there first, or ask for the job there.`);
}

async function agentAsMaker({ intake }: Office, message: string, caller: ToolContext): Promise<Maker> {
  const { options, settings } = caller.lineage;
  const session = await intake.sessionFor({ sessionKey: caller.sessionKey });
  const origin = originOf(options);
  const asking = origin ? await intake.sessionFor({ sessionKey: origin.sessionKey }) : session;
  const route = (origin ? origin.route : options.replyTo) ?? asking.thread;
  // Nobody comes back to a session that was made for one request.
  const passing = asking.mode === "oneshot" && !asking.sandboxed;
  return {
    chat: options.job?.chat ?? (passing ? MAIN_CHAT : { session: asNew(asking), route }),
    session,
    options: {
      ...handedDown(caller, message),
      agentId: caller.agentId,
      model: settings.model ?? undefined,
      inGroup: options.inGroup,
    },
  };
}

function asNew({ key, owner, mode, sandboxed, cwd, settings }: NewSession): NewSession {
  return { key, owner, mode, sandboxed, cwd, settings };
}

function allowanceOf({ hosts = [], commands = [], precondition, network = false }: JobRequest): Allowance | undefined {
  const all = precondition === undefined ? commands : [precondition, ...commands];
  if (all.some((command) => command.trim() === "")) throw invalid("A job's command or precondition cannot be empty.");
  return hosts.length + all.length > 0 ? { hosts: hosts.map(hostNamed), commands: all, network } : undefined;
}

function hostNamed(text: string): string {
  const url = text.includes("://") ? text : `https://${text}`;
  if (URL.canParse(url) && /^([\w.-]+|\[[\da-f:]+\])$/.test(hostOf(url))) return hostOf(url);
  throw invalid(`"${text}" is not a host. Name each in full, such as api.example.com.`);
}

function invalid(message: string): HoldfastError {
  return new HoldfastError("invalid_request", message);
}
