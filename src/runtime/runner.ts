import { msUntilExpiry } from "../core/approval.ts";
import { atMost } from "../core/at-most.ts";
import { type Action, bound, decide, expiry } from "../core/decide.ts";
import type { Fact, FactOf } from "../core/entries.ts";
import { HoldfastError, messageOf } from "../core/errors.ts";
import { type ChangeInput, cancels, type InboxItem, type MessageInput } from "../core/inbox.ts";
import { redact } from "../core/secrets.ts";
import type { NewSession } from "../core/session.ts";
import type { SessionState, Turn } from "../core/state.ts";
import type { Claim } from "../core/store.ts";
import { clockReading } from "../core/time.ts";
import { Bell } from "./bell.ts";
import { Journal, type JournalOwner, LeaseLost } from "./journal.ts";
import { callModel } from "./model/call.ts";
import type { ModelHealth } from "./model/health.ts";
import { BudgetSpent } from "./model/meter.ts";
import { observe } from "./observe.ts";
import { betterNode, checkWorkspace } from "./placement.ts";
import { agentIdOf, findProfile, readyProfile } from "./profile.ts";
import type { Interruption, Step } from "./step.ts";
import { treeHalt } from "./subagents/budget.ts";
import { callTools } from "./tools/call.ts";

/** The time is told again only after this long, which keeps a quick exchange free of it. */
const CLOCK_INTERVAL_MS = 10 * 60_000;

export interface RunnerOwner extends Omit<JournalOwner, "onArrival"> {
  health: ModelHealth;
  onWaiting(): void;
}

/** The loop. It holds one session's lease, and does what `decide` says until nothing is left to do. */
export class Runner {
  /** An approval is pending, and nothing else is to be done. */
  waiting = false;
  readonly #journal: Journal;
  readonly #owner: RunnerOwner;
  readonly #bell = new Bell();
  #interrupter = new AbortController();
  #parking = false;
  #abandoned = false;

  constructor(claim: Claim, state: SessionState, owner: RunnerOwner) {
    this.#owner = owner;
    this.#journal = new Journal(claim, state, { ...owner, onArrival: () => this.#onArrival() });
    // Saved before the next step, so that a step that kills the process is still counted.
    const { turn } = state;
    if (turn && !turn.waiting && !turn.delegation)
      this.#journal.stage(turn.runId, [{ type: "resume", crashed: claim.abandoned }]);
  }

  /** Resolves once the lease is released. */
  async run(): Promise<void> {
    const journal = this.#journal;
    for (let released = false; !released; ) {
      if (this.#abandoned) throw new LeaseLost();
      released = await this.#perform(decide(journal.state, journal.inbox, this.#maxSteps()));
    }
  }

  readInbox(): Promise<void> {
    return this.#journal.readInbox();
  }

  /** Lets the current step finish, but begins no other. */
  park(): void {
    this.#parking = true;
    this.#bell.ring();
  }

  interrupt(reason: Interruption): void {
    this.#interrupter.abort(reason);
  }

  /** For when the session is no longer the one that was claimed. */
  abandon(): void {
    this.#abandoned = true;
    this.interrupt("parked");
    this.#bell.ring();
  }

  /** True when it released the lease. */
  async #perform(action: Action): Promise<boolean> {
    const journal = this.#journal;
    if (action.type === "end") return this.#end(action);
    if (action.type === "idle") return journal.release("idle");
    if (action.type === "record") await this.#record(action);
    else if (this.#parking) return journal.release("unfinished");
    else if (action.type === "start") return this.#startOrHandOver(action.item);
    // Saving may bring in a cancel or a steer, so the decision is made again afterwards.
    else if (journal.unsaved) await journal.save();
    else if (action.type === "wait") await this.#wait(action);
    else await this.#step(action.turn, action.type);
    return false;
  }

  async #end({ turn, outcome }: Extract<Action, { type: "end" }>): Promise<boolean> {
    const { services } = this.#owner;
    const released = await this.#journal.end(turn, outcome);
    if (this.#journal.state.turn === turn) return released;

    const sessionKey = this.#journal.session.key;
    const agentId = agentIdOf(services.config.current, this.#session(), turn.options);
    const failed = outcome.type === "error";
    const how = { outcome: failed ? (outcome.code ?? "error") : outcome.stopReason, failed };
    observe(services, sessionKey, turn, { kind: "turn", agentId, startedAt: turn.startedAt, ...how });
    if (services.plugins.has("afterTurn")) {
      await services.plugins.run("afterTurn", { sessionKey, agentId, runId: turn.runId, outcome, answer: turn.answer });
    }
    return released;
  }

  async #record({ runId, facts, consumed }: Extract<Action, { type: "record" }>): Promise<void> {
    const grant = this.#journal.state.turn?.waiting?.approval.grant;
    if (grant && facts.some((fact) => fact.type === "decision" && fact.decision === "always")) {
      await this.#owner.services.store.addGrant(grant);
    }
    this.#journal.stage(runId, facts, consumed);
  }

  async #startOrHandOver(item: InboxItem<MessageInput | ChangeInput>): Promise<boolean> {
    const { services } = this.#owner;
    const { id, key: sessionKey } = this.#journal.session;
    const node = await betterNode(services, id, item);
    if (node === undefined) {
      await this.#start(item);
      return false;
    }
    const released = await this.#journal.release("unfinished");
    if (released) services.peers.broadcast({ type: "handover", sessionKey, node });
    return released;
  }

  async #start(item: InboxItem<MessageInput | ChangeInput>): Promise<void> {
    const { runId, requestId, input } = item;
    const journal = this.#journal;
    if (input.type === "change") {
      const { settings, reset, reply, undo, pin } = input;
      const change = { type: "change", settings, reset, reply, pin } as const;
      journal.stage(runId, [undo ? await this.#undo(runId, change) : change], [item]);
      return;
    }
    const { content, options, history, compact } = input;
    const stale = options.task || Date.now() - journal.state.clockAt >= CLOCK_INTERVAL_MS;
    const due = this.#owner.services.tellsTime && stale;
    const clock = due ? clockReading(Date.now(), this.#owner.services.config.current.timeZone) : undefined;
    this.#interrupter = new AbortController();
    journal.stage(runId, [{ type: "prompt", requestId, content, options, history, clock, compact }], [item]);
  }

  /** The request stays in the inbox until its report is in the log, so a crash half-way only starts it again. */
  async #undo(runId: string, change: FactOf<"change">): Promise<Fact> {
    const { undo, config } = this.#owner.services;
    await this.#journal.save();
    try {
      const report = await undo?.revert(this.#journal.session.id, runId);
      return report ? { ...change, reply: redact(report, config.current.secrets), undone: true } : change;
    } catch (error) {
      return { type: "end", outcome: { type: "error", code: "undo_failed", message: messageOf(error) } };
    }
  }

  async #wait({ turn, approval }: Extract<Action, { type: "wait" }>): Promise<void> {
    const remainingMs = msUntilExpiry(approval);
    if (remainingMs <= 0) return this.#journal.stage(turn.runId, expiry(turn, approval));
    this.#setWaiting(true);
    await atMost(remainingMs, this.#bell.next());
    this.#setWaiting(false);
  }

  #setWaiting(waiting: boolean): void {
    this.waiting = waiting;
    if (waiting) this.#owner.onWaiting();
  }

  async #step(turn: Turn, kind: "call_model" | "call_tools"): Promise<void> {
    const { services: shared, feed, health } = this.#owner;
    const journal = this.#journal;
    const services = { ...shared, tools: shared.tools.of(journal.session.key) };
    try {
      const halt = turn.options.cause ? await treeHalt(services, turn.options) : undefined;
      if (halt) return journal.stage(turn.runId, halt);
      const profile = readyProfile(services.config.current, this.#session(), turn.options);
      if (services.cluster) await checkWorkspace(services, this.#session(), turn.options);
      if (this.#abandoned) return;
      const step: Step = { services, feed, journal, turn, profile, signal: this.#interrupter.signal };
      if (kind === "call_tools") await callTools(step);
      else if (profile.agent.runtime === "embedded") await callModel(step, health);
      else {
        const { delegate } = await import("./delegate/delegate.ts");
        await delegate(step, { bell: this.#bell, setWaiting: (waiting) => this.#setWaiting(waiting) });
      }
    } catch (error) {
      if (error instanceof LeaseLost) throw error;
      if (error instanceof BudgetSpent) return journal.stage(turn.runId, bound("budget", error.message));
      const code = error instanceof HoldfastError ? error.code : "internal";
      if (code === "internal") services.logs.agent.error("A step failed", { error: (error as Error).stack });
      journal.stage(turn.runId, [{ type: "halt", outcome: { type: "error", code, message: messageOf(error) } }]);
    }
  }

  #onArrival(): void {
    const { state, inbox } = this.#journal;
    const runId = state.turn?.runId;
    if (runId && inbox.some((item) => cancels(item, runId))) this.interrupt("stopped");
    this.waiting = false;
    this.#bell.ring();
  }

  #session(): NewSession {
    return { ...this.#journal.session, settings: this.#journal.state.settings };
  }

  #maxSteps(): number {
    const config = this.#owner.services.config.current;
    const profile = findProfile(config, this.#session(), this.#journal.state.turn?.options);
    return (profile?.agent ?? config.defaultAgent).maxSteps;
  }
}
