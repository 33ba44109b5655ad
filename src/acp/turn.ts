import * as acp from "@agentclientprotocol/sdk";
import type { Usage } from "@agentclientprotocol/sdk/unstable";
import type { Config } from "../core/config.ts";
import { messageOf } from "../core/errors.ts";
import type { Outcome } from "../core/events.ts";
import type { RuntimeEvent, TurnHost } from "../core/runtime.ts";
import { argsOf, type Call, diffOf, isSpeltOut, merged, nameOf, resultOf, textOfBlock } from "./calls.ts";
import { type BackendProcess, RESOURCE_NOT_FOUND } from "./process.ts";
import { type Job, Requests } from "./requests.ts";
import type { Terminal } from "./terminal.ts";

/** How long a backend has to honour a cancel before it is killed. */
const CANCEL_MS = 3000;

interface Place {
  process: BackendProcess;
  hello: acp.InitializeResponse;
  host: TurnHost;
  sessionId: string;
  cwd: string;
  /** Of the session before this turn. */
  cost: number;
  /** Takes what the user says when denying a call. */
  remarks: string[];
}

/** One prompt. The backend's updates and requests are dealt with one by one, in the order that it sent them. */
export class Turn {
  asking = false;
  /** The backend has made a call or a request, so the prompt must not be sent again. */
  acted = false;
  cost: number;
  readonly #place: Place;
  readonly #config: () => Config;
  readonly #requests: Requests;
  readonly #over = new AbortController();
  readonly #jobs: (() => Job<void>)[] = [];
  readonly #calls = new Map<string, Call>();
  readonly #announced = new Set<string>();
  /** Calls that were refused. Whatever the backend says of them afterwards is passed over. */
  readonly #refused = new Set<string>();
  #wake = (): void => {};
  #answer: Promise<unknown> = Promise.resolve();
  #cancelled = false;
  #priced = false;

  constructor(config: () => Config, place: Place) {
    this.#config = config;
    this.#place = place;
    this.cost = place.cost;
    this.#requests = new Requests({
      ...place,
      config,
      signal: AbortSignal.any([this.#over.signal, place.process.gone]),
      openCall: () => [...this.#announced].at(-1),
      emit: (event) =>
        this.#enqueue(async function* () {
          yield event;
        }),
    });
  }

  async *take(prompt: acp.ContentBlock[], signal: AbortSignal | undefined): Job<Outcome> {
    if (signal?.aborted) return { type: "done", stopReason: "cancelled" };
    const { process, sessionId } = this.#place;
    let response: (acp.PromptResponse & { usage?: Usage }) | Error | undefined;
    this.#answer = process
      .request("session/prompt", { sessionId, prompt })
      .catch((error: unknown) => new Error(messageOf(error)))
      .then(async (given) => {
        // Updates that came just before the answer are still on their way to their handler.
        await new Promise(setImmediate);
        response = given;
        this.#over.abort();
        this.#wake();
      });
    const cancel = (): void => this.cancel();
    signal?.addEventListener("abort", cancel);
    try {
      while (!response || this.#jobs.length > 0) yield* this.#jobs.shift()?.() ?? this.#awaitJob();
    } finally {
      signal?.removeEventListener("abort", cancel);
      if (!response) cancel();
      // Nobody reads on, but the backend may be waiting for answers.
      while (!response || this.#jobs.length > 0) for await (const _ of this.#jobs.shift()?.() ?? this.#awaitJob());
    }
    if (!(response instanceof Error) && (response.usage || this.#priced)) yield this.#usageOf(response.usage);
    if (this.#cancelled) return { type: "done", stopReason: "cancelled" };
    if (response instanceof Error) return { type: "error", code: "backend_failed", message: response.message };
    const { stopReason } = response;
    // Codex takes a refusal for a cancel.
    if (stopReason === "cancelled" && this.#refused.size > 0) return { type: "done", stopReason: "end_turn" };
    return { type: "done", stopReason: stopReason === "max_turn_requests" ? "max_steps" : stopReason };
  }

  cancel(): void {
    if (this.#over.signal.aborted) return;
    const { process, sessionId } = this.#place;
    this.#cancelled = true;
    process.cancel(sessionId);
    this.#over.abort();
    const timer = setTimeout(() => process.kill("did not stop when it was told to."), CANCEL_MS);
    void this.#answer.then(() => clearTimeout(timer));
  }

  update(update: acp.SessionUpdate): void {
    this.#enqueue(() => this.#eventsOf(update));
  }

  permit(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionResponse> {
    return this.#inOrder(() => this.#permit(request, signal));
  }

  read(request: acp.ReadTextFileRequest): Promise<acp.ReadTextFileResponse> {
    return this.#inOrder(() => after(this.#requests.read(request)));
  }

  write(request: acp.WriteTextFileRequest): Promise<object> {
    return this.#inOrder(() => this.#requests.write(request));
  }

  run(request: acp.CreateTerminalRequest): Promise<acp.CreateTerminalResponse> {
    return this.#inOrder(() => this.#requests.run(request));
  }

  terminal({ terminalId }: { terminalId: string }): Terminal {
    const terminal = this.#requests.terminals.get(terminalId);
    if (terminal && !terminal.released) return terminal;
    throw new acp.RequestError(RESOURCE_NOT_FOUND, `There is no terminal ${terminalId}. Each ends with its turn.`);
  }

  /** Its output is kept for the call that shows it. */
  release(request: acp.ReleaseTerminalRequest): Promise<object> {
    const terminal = this.terminal(request);
    terminal.released = true;
    return terminal.kill();
  }

  #enqueue(job: () => Job<void>): void {
    this.#jobs.push(job);
    this.#wake();
  }

  #inOrder<Result>(job: () => Job<Result>): Promise<Result> {
    this.acted = true;
    return new Promise((resolve, reject) =>
      this.#enqueue(async function* () {
        try {
          resolve(yield* job());
        } catch (error) {
          reject(error);
        } finally {
          reject(acp.RequestError.requestCancelled());
        }
      }),
    );
  }

  /** A call or a command that is under way may rightly take long. */
  #awaitJob(): Job<void> {
    const limitMs = this.#config().acp.stallTimeoutMs;
    const stalled = (): void => this.#place.process.kill(`was silent for ${limitMs / 1000} s (acp.stallTimeoutMs).`);
    const busy = this.#announced.size > 0 || [...this.#requests.terminals.values()].some(({ running }) => running);
    // Set either way, since nothing else keeps Node running for a backend.
    const timer = setTimeout(busy ? () => this.#wake() : stalled, limitMs);
    const woken = new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    return after(woken.finally(() => clearTimeout(timer)));
  }

  async *#eventsOf(update: acp.SessionUpdate): Job<void> {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return yield { type: "text_delta", text: textOfBlock(update.content), stream: "output" };
      case "agent_thought_chunk":
        return yield { type: "text_delta", text: textOfBlock(update.content), stream: "thought" };
      case "tool_call":
      case "tool_call_update":
        return yield* this.#progress(update);
      case "plan": {
        const steps = update.entries.map(
          ({ status, content }) => `- [${status === "completed" ? "x" : " "}] ${content}`,
        );
        return yield { type: "text_delta", text: `\n${steps.join("\n")}\n`, stream: "thought" };
      }
      case "usage_update": {
        const { used, size, cost } = update;
        this.#priced ||= cost?.currency === "USD";
        if (cost?.currency === "USD") this.cost = cost.amount;
        return yield { type: "status", text: `${used} of ${size} tokens used`, used, size };
      }
    }
  }

  async *#progress(update: Call): Job<void> {
    const { toolCallId: id } = update;
    this.acted = true;
    const call = this.#note(update);
    if (this.#refused.has(id) || !this.#calls.has(id)) return;
    if (isSpeltOut(call)) yield* this.#announce(call);
    if (call.status !== "completed" && call.status !== "failed") return;
    const isError = call.status === "failed";
    const terminals = (call.content ?? []).map(
      (it) => it.type === "terminal" && this.#requests.terminals.get(it.terminalId),
    );
    const result = terminals.find((terminal) => !!terminal)?.output().output || resultOf(call);
    const online = call.kind === "fetch" || (call.kind === "execute" && this.#requests.isAllowed(id));
    const outside = online ? { source: "an external agent's use of the network" } : undefined;
    this.#close(id);
    yield {
      type: "tool_result",
      id,
      result,
      isError,
      diff: isError ? undefined : await diffOf(call, this.#place.cwd),
      outside,
    };
  }

  async *#permit(
    { toolCall, options }: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Job<acp.RequestPermissionResponse> {
    const { toolCallId: id } = toolCall;
    const call = merged(this.#calls.get(id), toolCall);
    this.#calls.set(id, call);
    yield* this.#announce(call);
    // Never "always": the backend would stop asking, and its own idea of the same call is wider than ours.
    const yes = options.find(({ kind }) => kind === "allow_once");
    this.asking = true;
    const refusal = yes ? await this.#requests.permit(call, signal) : "Not run: it could not be allowed just once.";
    this.asking = false;
    const chosen = refusal === undefined ? yes : options.find(({ kind }) => kind === "reject_once");
    if (refusal !== undefined) {
      this.#refused.add(id);
      this.#close(id);
      if (refusal.includes(", saying: ")) this.#place.remarks.push(`[About your call "${call.title}". ${refusal}]`);
      yield { type: "tool_result", id, result: refusal, isError: true };
    }
    return {
      outcome:
        chosen && !this.#cancelled ? { outcome: "selected", optionId: chosen.optionId } : { outcome: "cancelled" },
    };
  }

  /** An update for a call that has ended, or was never begun, starts no new one unless it says what it is. */
  #note(update: Call): Call {
    const known = this.#calls.get(update.toolCallId);
    const call = merged(known, update);
    if (known || (update.title && !this.#refused.has(update.toolCallId))) this.#calls.set(update.toolCallId, call);
    return call;
  }

  *#announce(call: Call): Generator<RuntimeEvent> {
    if (this.#announced.has(call.toolCallId)) return;
    this.#announced.add(call.toolCallId);
    yield { type: "tool_call", id: call.toolCallId, name: nameOf(call), args: argsOf(call) };
  }

  #close(id: string): void {
    this.#calls.delete(id);
    this.#announced.delete(id);
    this.#requests.finish(id);
  }

  /** The protocol says that these count the whole session, but every agent that we tried counts the turn. */
  #usageOf(usage: Usage | undefined): RuntimeEvent {
    const [cacheRead, cacheWrite] = [usage?.cachedReadTokens ?? 0, usage?.cachedWriteTokens ?? 0];
    // A backend may count from nothing again after a restart.
    const cost = this.cost >= this.#place.cost ? this.cost - this.#place.cost : this.cost;
    const input = (usage?.inputTokens ?? 0) + cacheRead + cacheWrite;
    const output = usage?.outputTokens ?? 0;
    return { type: "usage_update", input, output, cacheRead, cacheWrite, cost: this.#priced ? cost : null };
  }
}

// biome-ignore lint/correctness/useYield: it is a job that has no events
async function* after<Result>(work: Promise<Result>): Job<Result> {
  return await work;
}
