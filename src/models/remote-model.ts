import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { Environment, ProviderConfig } from "../core/config.ts";
import {
  formatModelRef,
  type Model,
  ModelError,
  type ModelRef,
  type ModelReply,
  type ModelRequest,
  promptTokens,
} from "../core/model.ts";
import { rest } from "../core/pace.ts";
import { untilAborted } from "./abort.ts";
import { Answer } from "./answer.ts";
import { estimateBill } from "./bill.ts";
import { separateSharedIds } from "./call-ids.ts";
import { type Dialect, dialectOf, learnFromRefusal } from "./dialect.ts";
import { type Evidence, fetchFor } from "./exchange.ts";
import { explainFailure } from "./failures.ts";
import { type Finish, takeFinishReason } from "./finish-reasons.ts";
import { History } from "./history.ts";
import { estimatePrompt, outputLimit } from "./output-limit.ts";
import { replyOf } from "./reply.ts";
import { requestOptions } from "./request-options.ts";
import { findTarget, type Target } from "./target.ts";
import { Watchdog } from "./watchdog.ts";

export async function openModel(ref: ModelRef, settings: ProviderConfig | undefined, env: Environment): Promise<Model> {
  return new RemoteModel(await findTarget({ provider: ref.provider, model: ref.model }, settings ?? {}, env));
}

/** As much of an answer as has arrived. */
interface Received {
  message?: AssistantMessage;
}

/** A model behind the provider library. Each `generate` is one request: what to do after a failure is not decided here. */
class RemoteModel implements Model {
  readonly contextWindow: number;
  readonly selfDescribed: boolean;
  readonly #target: Target;
  readonly #dialect: Dialect;
  readonly #history: History;

  constructor(target: Target) {
    this.contextWindow = target.model.contextWindow;
    this.selfDescribed = target.selfDescribed;
    this.#target = target;
    this.#dialect = dialectOf(target);
    this.#history = new History(target, this.#dialect);
  }

  async generate(request: ModelRequest): Promise<ModelReply> {
    // Of many turns that come here in one tick, a few go on at a time.
    await rest();
    request.signal.throwIfAborted();
    const sent = this.#target.takesTools ? request : { ...request, tools: [] };
    const watchdog = new Watchdog(this.#target, request.signal);
    const received: Received = {};
    const estimate = (): void => {
      const usage = received.message && estimateBill(this.#target.model, sent, received.message);
      if (usage) request.onBilled?.(usage);
    };
    try {
      const reply = await untilAborted(watchdog.signal, () => this.#ask(sent, watchdog, received));
      if (promptTokens(reply.usage) + reply.usage.output === 0 && reply.usage.cost === null) estimate();
      return reply;
    } catch (error) {
      estimate();
      watchdog.abort(error);
      throw error;
    } finally {
      watchdog.stop();
    }
  }

  async diagnose(): Promise<string> {
    return (await import("./probe.ts")).probe(this.#target);
  }

  async #ask(request: ModelRequest, watchdog: Watchdog, received: Received): Promise<ModelReply> {
    const target = this.#target;
    const { signal } = watchdog;
    const maxTokens = outputLimit(request, target.model);
    const evidence: Evidence = {};
    const separateCalls = separateSharedIds();
    let finish: Finish | undefined;
    let isOllama = false;
    // Given a window, the library keeps 4,096 tokens of it free, which leaves a small one no output at all.
    const model = { ...target.model, contextWindow: 0, maxTokens };
    const stream = target.streams.streamSimple(model, this.#history.contextFor(request), {
      ...requestOptions(target, this.#dialect, request, maxTokens),
      signal,
      // The AWS SDK has a transport of its own.
      fetch: model.api === "bedrock-converse-stream" ? undefined : fetchFor(target, signal, evidence),
      onResponse: ({ status, headers }) => {
        if (status >= 400) Object.assign(evidence, { status, headers });
      },
      onProviderStreamEvent: (event) => {
        separateCalls(event);
        isOllama ||= (event as { system_fingerprint?: string } | null)?.system_fingerprint === "fp_ollama";
        finish = takeFinishReason(event) ?? finish;
      },
    });

    const answer = new Answer(request.onText);
    for await (const event of stream) {
      signal.throwIfAborted();
      if (("delta" in event && event.delta) || event.type === "toolcall_start") watchdog.progress();
      if ("partial" in event) received.message = event.partial;
      answer.take(event);
    }
    const message = await stream.result();
    received.message = message;
    signal.throwIfAborted();
    if (message.stopReason === "error" || message.stopReason === "aborted") {
      throw this.#failure(evidence, message.errorMessage ?? "no reason given");
    }
    const reply = replyOf(target, request.tools, { message, content: answer.finish(message), finish });
    if (!isOllama) return reply;
    const { checkWindow } = await import("./ollama.ts");
    const warning = await checkWindow(target, Math.max(estimatePrompt(request), promptTokens(reply.usage)));
    return warning ? { warning, ...reply } : reply;
  }

  #failure(evidence: Evidence, reported: string): ModelError {
    const error = explainFailure(this.#target, evidence, reported);
    if (error.fault !== "refused" || !learnFromRefusal(this.#dialect, evidence.body ?? reported)) return error;
    const name = formatModelRef(this.#target.ref);
    return new ModelError(
      "transient",
      `${name} wants earlier tool calls in another form. The next request will use it.`,
      0,
    );
  }
}
