import { type Approval, msUntilExpiry } from "../../core/approval.ts";
import { atMost } from "../../core/at-most.ts";
import { answerTo, expiry } from "../../core/decide.ts";
import type { Fact } from "../../core/entries.ts";
import { messageOf } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { type Message, type ToolCall, textOf } from "../../core/messages.ts";
import type { HostCall, TurnHost } from "../../core/runtime.ts";
import { redact, redactValues } from "../../core/secrets.ts";
import type { ToolResult } from "../../core/tool.ts";
import type { Bell } from "../bell.ts";
import { pinnedRules, turnInstructions } from "../model/prompt.ts";
import { standingOf } from "../standing.ts";
import type { Step } from "../step.ts";
import { failed } from "../tools/output.ts";
import { applyPolicy, asResult, type Clearance, clear } from "../tools/pipeline.ts";
import { watchChanges } from "../tools/undoable.ts";
import type { Transcript } from "./transcript.ts";

/** After this long, other sessions take an unfinished watch for a dead one. */
const WATCH_MS = 24 * 60 * 60_000;
const WITHDRAWN = "Not run: the turn was stopped first.";

/** The runner's side of a step that lasts a whole turn. */
export interface Attendant {
  /** Rings when something arrives in the inbox. */
  bell: Bell;
  setWaiting(waiting: boolean): void;
}

/** Holdfast's policy, approvals and undo, lent to another runtime for one turn. */
export class Host implements TurnHost {
  readonly instructions: string;
  readonly history: readonly Message[];
  readonly kept: unknown;
  readonly workspace: string;
  readonly readOnly: boolean;
  readonly #step: Step;
  readonly #transcript: Transcript;
  readonly #attendant: Attendant;
  readonly #closedPaths: string[];
  /** A turn has one request for approval at a time. */
  #cleared: Promise<unknown> = Promise.resolve();
  readonly #running = new Set<Promise<unknown>>();
  #finishWatch: (() => Promise<void>) | undefined;

  constructor(step: Step, transcript: Transcript, attendant: Attendant) {
    const { services, journal, profile, turn } = step;
    const { session, state } = journal;
    const config = services.config.current;
    const standing = standingOf(config, { session, state, profile, options: turn.options });
    const instructions = [profile.agent.systemPrompt, ...turnInstructions(turn.options), pinnedRules(state.settings)]
      .filter(Boolean)
      .join("\n\n");
    const messages = state.context.flatMap((exchange) => exchange.messages);
    this.instructions = redact(instructions, config.secrets);
    this.history = messages.slice(0, messages.findLastIndex(({ role }) => role !== "user") + 1);
    this.kept = state.kept?.agentId === profile.agent.id ? state.kept.value : undefined;
    this.workspace = standing.workspace;
    this.readOnly = standing.readOnly;
    this.#closedPaths = standing.statePaths;
    this.#step = step;
    this.#transcript = transcript;
    this.#attendant = attendant;
  }

  keep(value: unknown): Promise<void> {
    return this.#transcript.record([{ type: "kept", agentId: this.#step.profile.agent.id, value }]);
  }

  async call(request: HostCall): Promise<ToolResult> {
    const { secrets } = this.#step.services.config.current;
    const clearing = this.#cleared
      .then(() => this.#clear(request))
      .catch((error: unknown) => refusal(`Tool execution failed: ${redact(messageOf(error), secrets)}`));
    this.#cleared = clearing;
    const running = clearing.then((clearance) => (clearance.rule === "run" ? clearance.run() : clearance.output));
    this.#running.add(running);
    return asResult(await running.finally(() => this.#running.delete(running)));
  }

  /** From here on, whatever changes in the workspace is taken for the runtime's work, and can be undone. */
  async watch(): Promise<void> {
    const scope = {
      workspace: this.workspace,
      paths: undefined,
      closedPaths: this.#closedPaths,
      background: false,
      unconfined: false,
    };
    this.#finishWatch = await watchChanges(this.#step, {
      ...scope,
      tool: this.#step.profile.agent.id,
      limitMs: WATCH_MS,
    });
  }

  /** For when the step's signal has fired. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#running);
    await this.#unwatch();
  }

  async #unwatch(): Promise<void> {
    const finish = this.#finishWatch;
    this.#finishWatch = undefined;
    await finish?.();
  }

  async #clear(request: HostCall): Promise<Exclude<Clearance, { rule: "ask" }>> {
    const { tool, args, id = newId("call") } = request;
    const name = typeof tool === "string" ? tool : tool.name;
    const call: ToolCall = { type: "tool_call", id: this.#transcript.idOf(id), name, args };
    const signal = AbortSignal.any([this.#step.signal, request.signal ?? []].flat());
    // Judged again after each answer, so that a link that was changed meanwhile asks anew.
    for (let approved: Approval | undefined; !signal.aborted; ) {
      const step = { ...this.#step, signal, turn: { ...this.#step.turn, approved } };
      const clearance = await (typeof tool === "string" ? clear(step, call) : applyPolicy(step, tool, call));
      if (clearance.rule !== "ask") return clearance;
      approved = clearance.approval;
      const denial = request.approved ? undefined : await this.#ask(approved, call, signal);
      if (denial) return refusal(denial);
    }
    return refusal(WITHDRAWN);
  }

  /** Gives the reason unless it is allowed. What the person edits while they think it over is not the turn's work. */
  async #ask(approval: Approval, call: ToolCall, signal: AbortSignal): Promise<string | undefined> {
    const { journal, services } = this.#step;
    await this.#unwatch();
    await journal.readInbox();
    const waiting = { approval: redactValues(approval, services.config.current.secrets), inboxSeen: journal.inboxSeen };
    await this.#transcript.record([{ type: "approval", ...waiting }]);
    const { facts, consumed } = await this.#answerTo(waiting, call, signal);
    if (facts.some((fact) => fact.type === "decision" && fact.decision === "always")) {
      await services.store.addGrant(waiting.approval.grant);
    }
    await this.#transcript.record(
      facts.filter(({ type }) => type !== "tool_result"),
      consumed,
    );
    this.#attendant.bell.ring();
    if (signal.aborted) return WITHDRAWN;
    await this.watch();
    const denial = facts.find((fact) => fact.type === "tool_result");
    return denial && textOf(denial.content);
  }

  async #answerTo(
    waiting: Parameters<typeof answerTo>[1],
    call: ToolCall,
    signal: AbortSignal,
  ): Promise<NonNullable<ReturnType<typeof answerTo>>> {
    const { journal, turn } = this.#step;
    const { bell, setWaiting } = this.#attendant;
    const { approval } = waiting;
    const asking = { ...turn, open: [call] };
    const ring = (): void => bell.ring();
    signal.addEventListener("abort", ring);
    try {
      while (!signal.aborted) {
        const inbox = journal.inbox.filter(
          ({ input }) => input.type !== "decision" || input.approvalId === approval.id,
        );
        const answer = answerTo(asking, waiting, call, inbox);
        if (answer) return answer;
        if (msUntilExpiry(approval) <= 0) return { facts: expiry(asking, approval), consumed: [] };
        setWaiting(true);
        await atMost(msUntilExpiry(approval), bell.next());
      }
      const withdrawal: Fact = { type: "decision", approvalId: approval.id, decision: "deny" };
      return { facts: [withdrawal], consumed: [] };
    } finally {
      setWaiting(false);
      signal.removeEventListener("abort", ring);
    }
  }
}

function refusal(text: string): Extract<Clearance, { rule: "refuse" }> {
  return { rule: "refuse", output: failed(text) };
}
