import type { Fact } from "../../core/entries.ts";
import { messageOf } from "../../core/errors.ts";
import { formatModelRef, type Model, ModelError, type ModelRef, promptTokens } from "../../core/model.ts";
import {
  applyTrim,
  describeTrim,
  type Exchange,
  nextRemedy,
  shortenResults,
  slideWindow,
  type Trim,
  tokensIn,
} from "../../core/trim.ts";
import { Scale, THRESHOLD } from "../../core/window.ts";
import { LeaseLost } from "../journal.ts";
import type { Caller } from "../standing.ts";
import type { Step } from "../step.ts";
import { type Answer, factsOf } from "./answer.ts";
import { briefingFacts } from "./briefing.ts";
import { discreetly, withoutSecrets } from "./discretion.ts";
import { Draft } from "./draft.ts";
import { BudgetSpent, meteredModel } from "./meter.ts";
import { type Preamble, preambleOf } from "./prompt.ts";

/** Summaries that may fail in one turn, and those that one overflow may lead to. */
const SUMMARY_TRIES = 3;
/** A conversation that cannot be summarised goes on as it is up to this share of the window. */
const BRIM = 0.95;
/** However much of the window the preamble takes, the conversation gets this share. */
const LEAST_ROOM = 0.05;
/** After an overflow the window is not known, only that the conversation must shrink. */
const AFTER_OVERFLOW = 0.7;

/** Tells the user. It is saved at once, which also takes back any text of a broken answer. */
export async function announce({ journal, turn }: Step, text: string): Promise<void> {
  journal.stage(turn.runId, [{ type: "notice", text }]);
  await journal.save();
}

/** One step's dealings with one model. What the model will not accept is left out, a little more each time. */
export class Consultation {
  readonly ref: ModelRef;
  readonly name: string;
  failure: ModelError | undefined;
  readonly #step: Step;
  readonly #caller: Caller;
  readonly #trims: Trim[] = [];

  constructor(step: Step, ref: ModelRef) {
    const { journal, profile, turn } = step;
    this.ref = ref;
    this.name = formatModelRef(ref);
    this.#step = step;
    this.#caller = { session: journal.session, state: journal.state, profile, options: turn.options };
  }

  /** Why it has not answered, in a sentence that names the model once. */
  get trouble(): string {
    const cause = this.failure?.message ?? "The provider asked for a pause.";
    return cause.startsWith(`${this.name} `) ? cause : `${this.name}: ${cause}`;
  }

  /** Gives an answer, or a summary that must come first. Nothing if it was interrupted, or `failure` says why. */
  async ask(): Promise<Fact[] | undefined> {
    const { services, journal, turn } = this.#step;
    const model = await meteredModel(this.#step, this.ref).catch((error: unknown) => this.#fail(error));
    if (!model) return undefined;
    if (turn.steps === 0) {
      journal.stage(turn.runId, await briefingFacts(services, this.#caller, model.contextWindow));
      await journal.save();
    }
    try {
      return (await this.#fit(model)) ?? (await this.#answer(model));
    } catch (error) {
      return this.#fail(error);
    }
  }

  async #answer(model: Model): Promise<Fact[] | undefined> {
    const { signal, turn } = this.#step;
    while (!signal.aborted) {
      const answer = await this.#generate(model).catch((error: unknown) => this.#fail(error));
      if (answer) return factsOf(answer, this.#step);
      const fault = this.failure?.fault;
      if (signal.aborted || (fault !== "refused" && fault !== "overflow")) break;
      const summarises = fault === "overflow" && this.#summarises();
      if (summarises && turn.summaries.inRow < SUMMARY_TRIES) {
        const summary = await this.#summarise(
          model,
          Math.min(this.#room(model), tokensIn(this.#context) * AFTER_OVERFLOW),
        );
        if (summary) return summary;
      }
      const remedy = nextRemedy(this.#context, fault, this.#trims, !summarises);
      if (!remedy) break;
      this.#trims.push(remedy);
      await announce(this.#step, `${this.trouble} Trying again ${describeTrim(remedy)}.`);
    }
    return undefined;
  }

  get #context(): readonly Exchange[] {
    return this.#trims.reduce(applyTrim, this.#caller.state.context);
  }

  /** Once anything is left out, news of memory may have gone with it. */
  #preamble(): Preamble {
    const { prompted, latest } = this.#caller.state.briefing;
    return preambleOf(this.#step.services, this.#caller, this.#trims.length > 0 ? latest : prompted);
  }

  /** The estimated tokens that the conversation may take up within a share of the window. */
  #room({ contextWindow }: Model, share = THRESHOLD): number {
    const scale = new Scale(this.name, this.#caller.state.measured);
    return Math.max(scale.estimated(contextWindow * share) - this.#preamble().tokens, contextWindow * LEAST_ROOM);
  }

  #summarises(): boolean {
    return this.#step.profile.agent.memory.type === "summary";
  }

  #fail(error: unknown): undefined {
    if (error instanceof BudgetSpent || error instanceof LeaseLost) throw error;
    this.failure = error instanceof ModelError ? error : new ModelError("unusable", messageOf(error));
    return undefined;
  }

  /** Some servers cut an oversized prompt without a word, so it is made to fit beforehand. */
  async #fit(model: Model): Promise<Fact[] | undefined> {
    const { profile, turn } = this.#step;
    const { memory } = profile.agent;
    const room = this.#room(model);
    if (turn.compact) {
      const reply =
        turn.summaries.inRow > 0
          ? "Summarised the older messages."
          : "There is nothing to summarise: the conversation is short enough to stay whole.";
      return (await this.#summarise(model, room)) ?? this.#giveUp() ?? [{ type: "compacted", reply }];
    }
    const chosen = memory.type === "sliding_window" && slideWindow(this.#context, memory.maxTokens);
    if (chosen) this.#trims.push(chosen);
    if (tokensIn(this.#context) <= room) return undefined;

    await this.#makeDo(model, shortenResults(this.#context, room / 2));
    if (!this.#summarises()) return this.#makeDo(model, slideWindow(this.#context, room));
    if (tokensIn(this.#context) <= room) return undefined;
    const summary = await this.#summarise(model, room);
    return summary ?? (tokensIn(this.#context) > this.#room(model, BRIM) ? this.#giveUp() : undefined);
  }

  async #makeDo({ contextWindow }: Model, trim: Trim | undefined): Promise<undefined> {
    if (!trim) return;
    this.#trims.push(trim);
    const window = `the ${contextWindow}-token window of ${this.name}`;
    await announce(this.#step, `The conversation has outgrown ${window}. Going on ${describeTrim(trim)}.`);
  }

  async #summarise(model: Model, room: number): Promise<Fact[] | undefined> {
    if (this.#step.turn.summaries.failed >= SUMMARY_TRIES) return undefined;
    const { summarise } = await import("./summary.ts");
    // A summary is asked for without the preamble.
    const readable = room + this.#preamble().tokens / 2;
    return summarise(this.#step, { model, context: this.#context, trims: this.#trims, room, readable });
  }

  #giveUp(): Fact[] | undefined {
    if (this.#step.turn.summaries.failed < SUMMARY_TRIES) return undefined;
    const message =
      `${this.name} gave no usable summary in ${SUMMARY_TRIES} tries, so the conversation could not be shortened. ` +
      "Nothing was lost. Try again, choose another /model, start /new, or set memory.type to sliding_window.";
    return [{ type: "halt", outcome: { type: "error", code: "compaction_failed", message } }];
  }

  async #generate(model: Model): Promise<Answer> {
    const { services, journal, profile, turn, signal } = this.#step;
    const [{ system, tools, tokens: fixedTokens }, context] = [this.#preamble(), this.#context];
    const estimatedTokens = fixedTokens + tokensIn(context);
    const fields = { session: journal.session.key, model: this.name, step: turn.steps + 1 };
    services.logs.agent.debug("Calling the model", { ...fields, estimatedPromptTokens: estimatedTokens });
    const startedAt = performance.now();
    const { secrets } = services.config.current;
    const draft = new Draft(this.#step);
    try {
      const reply = await model.generate({
        system,
        messages: context.flatMap(({ messages }) => messages),
        tools,
        reasoning: profile.reasoning,
        cacheKey: journal.session.id,
        signal,
        onText: discreetly((text, stream) => draft.add(text, stream), secrets),
      });
      const tokens = { promptTokens: promptTokens(reply.usage), outputTokens: reply.usage.output };
      services.logs.agent.debug("The model answered", {
        ...fields,
        ...tokens,
        ms: Math.round(performance.now() - startedAt),
      });
      return {
        reply: { ...reply, content: withoutSecrets(reply.content, secrets) },
        model,
        trims: this.#trims,
        estimatedTokens,
      };
    } catch (error) {
      const text = draft.text.output;
      if (signal.reason === "stopped" && text.trim()) journal.stage(turn.runId, [{ type: "interrupted", text }]);
      throw error;
    } finally {
      draft.close();
    }
  }
}
