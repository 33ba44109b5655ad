import type { ErrorEvent } from "../../core/events.ts";
import { formatModelRef, type ModelRef } from "../../core/model.ts";
import type { Step } from "../step.ts";
import { backoffMs, pause } from "../waiting.ts";
import { announce, Consultation } from "./consultation.ts";
import { LONGEST_WAIT_MS, type ModelHealth } from "./health.ts";

const LONGEST_BACKOFF_MS = 30_000;

/** Gets one answer: from the first model that gives it, waiting and going round again while there is hope. */
export async function callModel(step: Step, health: ModelHealth): Promise<void> {
  const { journal, turn, profile, signal } = step;
  const { fallbacks, maxRetries } = profile.agent;
  await step.services.tools.prepare(signal);
  const chain = health.inOrder(distinct([profile.model, ...fallbacks])).map((ref) => new Consultation(step, ref));
  let hopeful = chain;

  for (let retries = 0; ; ) {
    const ready = hopeful.filter(({ ref }) => health.owedMs(ref) === 0);
    if ((await askInTurn(step, ready, health)) || signal.aborted) return;

    hopeful = hopeful.filter(isWorthWaitingFor);
    const waits = hopeful.map((consultation) => ({ consultation, ms: waitFor(consultation, health, retries) }));
    const [soonest] = waits.sort((a, b) => a.ms - b.ms);
    // Waiting for a model that another turn has found busy is not a retry.
    if (ready.length > 0) retries++;
    if (!soonest || (retries > maxRetries && soonest.consultation.failure)) {
      return journal.stage(turn.runId, [{ type: "halt", outcome: failureOf(chain, retries - 1) }]);
    }
    const { trouble, failure } = soonest.consultation;
    const count = failure ? ` (retry ${retries} of ${maxRetries})` : "";
    await announce(step, `${trouble} Trying again in ${seconds(soonest.ms)}${count}.`);
    // Timers may fire a millisecond early, which would leave the wait still owed.
    await pause(soonest.ms + 2, signal);
  }
}

/** True once an answer or a summary is staged. */
async function askInTurn(step: Step, consultations: Consultation[], health: ModelHealth): Promise<boolean> {
  for (const [index, consultation] of consultations.entries()) {
    const facts = await consultation.ask();
    const { ref, name, failure } = consultation;
    if (facts) {
      health.answered(ref);
      step.journal.stage(step.turn.runId, facts);
      return true;
    }
    if (step.signal.aborted || !failure) break;
    health.failed(ref, failure);
    step.services.logs.agent.info("A model failed", { model: name, fault: failure.fault, error: failure.message });
    const next = consultations[index + 1];
    if (next) await announce(step, `${consultation.trouble} Trying ${next.name}.`);
  }
  return false;
}

function isWorthWaitingFor({ failure }: Consultation): boolean {
  return !failure || (failure.fault === "transient" && (failure.retryAfterMs ?? 0) <= LONGEST_WAIT_MS);
}

function waitFor({ ref, failure }: Consultation, health: ModelHealth, retries: number): number {
  const owed = health.owedMs(ref);
  return owed > 0 || !failure || failure.retryAfterMs !== undefined ? owed : backoffMs(retries, LONGEST_BACKOFF_MS);
}

function failureOf(chain: Consultation[], retries: number): ErrorEvent {
  const failed = chain.flatMap(({ trouble, failure }) => (failure ? [{ trouble, failure }] : []));
  const lines = failed.map(({ trouble, failure: { retryAfterMs = 0 } }) => {
    const wait =
      retryAfterMs > LONGEST_WAIT_MS ? ` It asks for a pause of ${Math.ceil(retryAfterMs / 60_000)} min.` : "";
    return trouble + wait;
  });
  const retryable = failed.some(({ failure }) => failure.fault === "transient");
  const gaveUp = retries > 0 ? ` Gave up after ${retries} ${retries === 1 ? "retry" : "retries"} (maxRetries).` : "";
  const code = retryable ? "model_unavailable" : `model_${failed[0]?.failure.fault}`;
  return { type: "error", code, retryable, message: lines.join("\n") + gaveUp };
}

function distinct(refs: ModelRef[]): ModelRef[] {
  return [...new Map(refs.map((ref) => [formatModelRef(ref), ref])).values()];
}

function seconds(ms: number): string {
  return `${Math.max(1, Math.round(ms / 1000))} s`;
}
