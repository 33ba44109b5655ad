import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { type Approval, type Decision, msUntilExpiry } from "../core/approval.ts";
import { HoldfastError } from "../core/errors.ts";
import { descendsFrom, errandOf } from "../core/family.ts";
import { newId } from "../core/ids.ts";
import type { ChangeInput, Input, MessageInput, PostInput, TurnOptions } from "../core/inbox.ts";
import { type Message, textBlock } from "../core/messages.ts";
import { type ModelRef, parseModelRef } from "../core/model.ts";
import type { MessageRequest, Receipt, SessionChoice } from "../core/protocol.ts";
import { redact, redactValues } from "../core/secrets.ts";
import {
  agentInKey,
  checkName,
  MAIN_SESSION,
  type NewSession,
  OWNER,
  type Session,
  sessionKeyFor,
} from "../core/session.ts";
import type { Acceptance, Spawn, Submission } from "../core/store.ts";
import { contentOf } from "./attachments.ts";
import { checkWorkspace } from "./placement.ts";
import { agentIdOf, checkAgent, readyProfile } from "./profile.ts";
import type { Services } from "./services.ts";
import type { Supervisor } from "./supervisor.ts";

/** A session to use. `sessionMode`, `sandboxed` and `inGroup` matter only if it is new. */
export interface Destination extends SessionChoice {
  sessionMode?: NewSession["mode"];
  sandboxed?: boolean;
  inGroup?: boolean;
  /** Anyone but the owner, who can reach only a sandboxed session. */
  sender?: string;
}

export interface Inbound extends MessageRequest, Destination, Pick<TurnOptions, "instructions" | "person" | "replyTo"> {
  history?: Message[];
  compact?: MessageInput["compact"];
  /** What limits a message that an agent wrote, or the mark of one that holds outside text. */
  handedDown?: TurnOptions;
  spawn?: Spawn;
}

interface Stop {
  runId?: string;
  reason?: string;
  requestId?: string;
}

/** The way into the inbox. Each method returns only once its item is on disk. */
export class Intake {
  readonly #services: Services;
  readonly #supervisor: Supervisor;
  #closed = false;

  constructor(services: Services, supervisor: Supervisor) {
    this.#services = services;
    this.#supervisor = supervisor;
  }

  /** The session as it is stored, or as it would be created. */
  async sessionFor(destination: Destination): Promise<NewSession | Session> {
    const { config, store } = this.#services;
    await config.refresh();
    const { agentId, cwd, sender, inGroup } = destination;
    const sandboxed = destination.sandboxed === true || sender !== undefined;
    if (agentId !== undefined) checkAgent(config.current, agentId);
    const key = sessionKeyFor(destination, config.current.defaultAgent.id);
    checkName("session key", key);
    const stored = await store.getSession(key);
    if (stored) return checkFits(stored, { cwd, sandboxed });

    if (cwd !== undefined && !(isAbsolute(cwd) && statSync(cwd, { throwIfNoEntry: false })?.isDirectory())) {
      throw new HoldfastError("invalid_request", `cwd must be the absolute path of a folder, and ${cwd} is not.`);
    }
    const keyDecides = key === MAIN_SESSION || agentInKey(key) !== undefined;
    const settings = { ...(agentId !== undefined && !keyDecides && { agentId }), ...(inGroup && { inGroup }) };
    const mode = destination.sessionMode ?? "persistent";
    const session = { key, owner: sandboxed ? key : OWNER, mode, sandboxed, cwd, settings };
    checkAgent(config.current, agentIdOf(config.current, session));
    return session;
  }

  async message(session: NewSession, inbound: Inbound): Promise<Receipt> {
    const text = this.#services.plugins.has("beforeTurn") ? await this.#screened(session, inbound) : inbound.text;
    const { attachments, agentId, instructions, person, replyTo, sender, history, compact, handedDown, spawn } =
      inbound;
    const { secrets } = this.#services.config.current;
    const content = contentOf(text, attachments).map((block) =>
      block.type === "text" ? textBlock(redact(block.text, secrets)) : block,
    );
    const model = inbound.model === undefined ? undefined : await this.usableModel(inbound.model);
    const inGroup = inbound.inGroup || handedDown?.inGroup || session.settings.inGroup;
    const given = { agentId, model, instructions, person, replyTo, sender, ...handedDown, inGroup };
    const options = redactValues(given, secrets);
    readyProfile(this.#services.config.current, session, options);
    if (this.#services.cluster) await checkWorkspace(this.#services, session, options);
    const input = {
      type: "message",
      content,
      options,
      compact,
      history: history && redactValues(history, secrets),
    } as const;
    return this.#submit(session, input, { requestId: inbound.requestId, joins: inbound.mode === "steer", spawn });
  }

  change(session: NewSession, change: Omit<ChangeInput, "type">, requestId?: string): Promise<Receipt> {
    return this.#submit(session, { type: "change", ...change }, { requestId });
  }

  post(session: NewSession, post: Omit<PostInput, "type">, requestId: string): Promise<Receipt> {
    return this.#submit(session, { type: "post", ...post }, { requestId });
  }

  /**
   * Stops the run that is named, or else the running or next one, and the session's subagents with it. A message that
   * only waits is just withdrawn. Gives nothing when there is nothing to stop.
   */
  async cancel(sessionKey: string, { runId: named, reason, requestId }: Stop = {}): Promise<Receipt | undefined> {
    const session = await this.#services.store.getSession(sessionKey);
    if (!session) return undefined;
    const runs = await this.openRuns(session);
    const runId = named && runs.find((run) => run === named || errandOf(run) === named);
    const stopsOwn = named === undefined ? runs.length > 0 : runId !== undefined;
    const input = { type: "cancel", reason } as const;
    // The parent first, so that it starts no further child.
    const receipt = stopsOwn ? await this.#submit(session, input, { requestId, runId, joins: !runId }) : undefined;
    const withdrawn = runId !== undefined && runId !== runs[0] && runId === errandOf(runId);
    const stale = named !== undefined && !stopsOwn && !(await this.#services.store.tree(errandOf(named)));
    const children = withdrawn || stale ? 0 : await this.#stopSubagents(session, runs, reason);
    if (receipt && (runId !== undefined || receipt.place === "joined")) return receipt;
    const reply = `Stopped ${children === 1 ? "a subagent" : `${children} subagents`}.`;
    return children > 0
      ? { sessionKey, runId: newId("run"), place: "answered", cursor: String(session.head), reply }
      : undefined;
  }

  async #stopSubagents({ key }: Session, ownRuns: string[], reason: string | undefined): Promise<number> {
    const { store } = this.#services;
    const atWork = async (): Promise<string[]> =>
      (await store.unfinishedSessions()).filter((other) => descendsFrom(other, key));
    if ((await atWork()).length === 0 && ownRuns.every((run) => run === errandOf(run))) return 0;
    await store.stopTrees(key);
    const stopped = new Set<string>();
    // A child may have started one of its own meanwhile.
    for (let keys = await atWork(); keys.length > 0; keys = (await atWork()).filter((other) => !stopped.has(other))) {
      await Promise.all(
        keys.map(async (childKey) => {
          stopped.add(childKey);
          const child = await store.getSession(childKey);
          const runs = child ? await this.openRuns(child) : [];
          for (const runId of runs.reverse())
            await this.#submit(child as Session, { type: "cancel", reason }, { runId });
        }),
      );
    }
    return stopped.size;
  }

  /** The running turn, then those that wait. */
  async openRuns({ key, activeRun }: Session): Promise<string[]> {
    const waiting = await this.#services.store.waitingRuns(key);
    return [...new Set(activeRun ? [activeRun, ...waiting] : waiting)];
  }

  /** How many turns wait behind the running one. */
  async queued(session: Session): Promise<number> {
    return (await this.openRuns(session)).filter((runId) => runId !== session.activeRun).length;
  }

  async resolve(id: string, decision: Decision, reason?: string): Promise<Receipt> {
    const { store } = this.#services;
    const approval = (await store.pendingApprovals()).find((pending: Approval) => pending.id === id);
    const session = approval && (await store.getSession(approval.sessionKey));
    if (!approval || !session) {
      throw new HoldfastError("not_found", `No approval ${id} is pending. It may have been answered already.`);
    }
    if (msUntilExpiry(approval) <= 0) {
      this.#supervisor.wake(session.key);
      throw new HoldfastError("not_found", `The approval ${id} has expired. Ask the agent again.`);
    }
    // Whoever answers for a subagent wants to see what comes of it in their own session.
    const origin = approval.origin && (await store.getSession(approval.origin.sessionKey));
    // The request id is the approval's, so that the inbox takes only the first answer.
    const input = {
      type: "decision",
      approvalId: id,
      decision,
      reason: reason && redact(reason, this.#services.config.current.secrets),
    } as const;
    const receipt = await this.#submit(session, input, { requestId: `approval:${id}`, runId: approval.runId });
    if (receipt.place !== "joined") throw new HoldfastError("conflict", `The approval ${id} was answered already.`);
    return origin
      ? { ...receipt, sessionKey: origin.key, runId: approval.origin?.runId ?? "", cursor: String(origin.head) }
      : receipt;
  }

  async usableModel(text: string): Promise<ModelRef> {
    const ref = parseModelRef(text);
    if (!ref)
      throw new HoldfastError(
        "invalid_request",
        `Name a model as provider/model, such as openai/gpt-4, not "${text}".`,
      );
    const { agents } = this.#services.config.current;
    // Only the runtime itself knows its models.
    if (agents.some(({ runtime, model }) => runtime !== "embedded" && model?.provider === ref.provider)) return ref;
    await this.#services.models.get(ref).catch((error: Error) => {
      throw new HoldfastError("invalid_request", error.message);
    });
    return ref;
  }

  close(): void {
    this.#closed = true;
  }

  async #screened(session: NewSession, inbound: Inbound): Promise<string> {
    const { plugins, config } = this.#services;
    const agentId = agentIdOf(config.current, session, { agentId: inbound.agentId });
    const sender = inbound.sender ?? inbound.handedDown?.sender ?? OWNER;
    const { text = inbound.text, refuse } = await plugins.run("beforeTurn", {
      sessionKey: session.key,
      agentId,
      sender,
      text: inbound.text,
    });
    if (refuse) throw new HoldfastError("invalid_request", String(refuse));
    return String(text);
  }

  async #submit(
    session: NewSession,
    input: Input,
    { requestId = newId("req"), runId = newId("run"), joins = false, spawn }: Partial<Submission>,
  ): Promise<Receipt> {
    const { store, peers } = this.#services;
    const sessionKey = session.key;
    checkName("request id", requestId);
    if (this.#closed)
      throw new HoldfastError("unavailable", "Holdfast is shutting down. Send this again once it is back.");
    const accepted = await store.accept({ session, requestId, runId, joins, node: peers.id, input, spawn }, true);
    if (!accepted.claim) peers.broadcast({ type: "inbox", sessionKey });
    this.#supervisor.wake(sessionKey, accepted.claim);
    return receiptOf(sessionKey, accepted);
  }
}

export function receiptOf(sessionKey: string, { runId, place, head }: Acceptance): Receipt {
  return { sessionKey, runId, place, cursor: String(head) };
}

/** A session keeps the folder and the sandbox that it was made with, and must not seem to take others. */
function checkFits(session: Session, { cwd, sandboxed }: Destination): Session {
  const conflict = (fact: string): HoldfastError =>
    new HoldfastError("conflict", `The session ${session.key} ${fact}. Name another session.`);
  if (cwd !== undefined && cwd !== session.cwd)
    throw conflict(`works in ${session.cwd ?? "its agent's workspace"}, not in ${cwd}`);
  if (sandboxed && !session.sandboxed) throw conflict("is not sandboxed");
  return session;
}
