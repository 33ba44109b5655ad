/** Where the loop would call the model, an agent of another runtime takes this one long step. */
import { once } from "node:events";
import { atMost } from "../../core/at-most.ts";
import { bound, stepLimit, tidy } from "../../core/decide.ts";
import type { Fact } from "../../core/entries.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { isOutcome, type Outcome } from "../../core/events.ts";
import { isMessage } from "../../core/inbox.ts";
import { type ContentBlock, textOf } from "../../core/messages.ts";
import type { AgentRuntime, Capabilities, Handle, TurnInput } from "../../core/runtime.ts";
import { redact } from "../../core/secrets.ts";
import { checkBudget } from "../model/meter.ts";
import type { Step } from "../step.ts";
import { checkEvent } from "./events.ts";
import { type Attendant, Host } from "./host.ts";
import { Transcript } from "./transcript.ts";

/** How long a runtime has to end its turn once it has been told to. */
const WIND_DOWN_MS = 8000;

interface Delegate {
  runtime: AgentRuntime;
  handle: Handle;
  capabilities: Capabilities;
  step: Step;
  transcript: Transcript;
}

export async function delegate(step: Step, attendant: Attendant): Promise<void> {
  const { key, mode } = step.journal.session;
  await checkBudget(step);
  try {
    await handOver(step, attendant);
  } finally {
    if (mode === "oneshot") void step.services.runtimes.release(key, "Its task is done.");
  }
}

async function handOver(given: Step, attendant: Attendant): Promise<void> {
  const over = new AbortController();
  const step = { ...given, signal: AbortSignal.any([given.signal, over.signal]) };
  const { turn } = step;
  const transcript = new Transcript(step);
  const host = new Host(step, transcript, attendant);
  const prepared = await Promise.race([prepare(step, host), abortOf(step.signal)]);
  if (!prepared || step.signal.aborted) return;
  const other = { ...prepared, step, transcript };

  const input = { ...messageFrom(turn.unsent), requestId: `${turn.runId}:${turn.steps}`, host };
  await transcript.record([{ type: "handed_over" }]);
  const stop = (): void => over.abort("stopped");
  const attending = attend(other, attendant, stop).catch(stop);
  const turnTaken = host
    .watch()
    .then(() => takeTurn(other, input, stop))
    .catch((error: unknown): Outcome => ({ type: "error", code: "runtime_failed", message: messageOf(error) }));
  const outcome = await endOf(other, turnTaken);
  // A cancel waits in the inbox, and a bound has left its halt, so neither needs an ending from here.
  const ending = step.signal.aborted || turn.halt ? undefined : outcome;
  stop();
  attendant.bell.ring();
  await Promise.all([atMost(WIND_DOWN_MS, attending), host.close()]);
  // Left as it is, the turn is found cut short, as it would be after a crash.
  await transcript.close(given.signal.reason === "parked" && !ending ? [] : factsOf(ending, step));
}

async function prepare(
  { services: { runtimes }, journal: { session }, profile: { agent, model, reasoning } }: Step,
  { workspace, readOnly }: Host,
): Promise<Omit<Delegate, "step" | "transcript">> {
  const runtime = await runtimes.get(agent.runtime);
  const place = { sessionKey: session.key, agent: agent.id, mode: session.mode, cwd: workspace };
  const handle = await runtimes.open(agent.runtime, place);
  const capabilities = await runtimes.capabilities(agent.runtime, handle);
  if (readOnly && !capabilities.modes.includes("read-only")) {
    const message = `This session is read-only, and the agent ${agent.id} cannot be held to that. Use an embedded one.`;
    throw new HoldfastError("invalid_request", message);
  }
  await runtime.setMode?.({ handle, mode: readOnly ? "read-only" : "default" });
  for (const [key, value] of Object.entries({ model: model.model, reasoning })) {
    if (value && capabilities.configOptions.includes(key)) await runtime.setConfigOption?.({ handle, key, value });
  }
  return { runtime, handle, capabilities };
}

async function takeTurn(
  { runtime, handle, step, transcript }: Delegate,
  input: Omit<TurnInput, "handle" | "mode">,
  stop: () => void,
): Promise<Outcome | undefined> {
  const { turn, profile, signal } = step;
  if (signal.aborted) return undefined;
  for await (const event of runtime.runTurn({ ...input, handle, mode: "prompt", signal })) {
    checkEvent(profile.agent.runtime, event);
    if (isOutcome(event)) return event;
    const beginsStep = event.type === "tool_call" && turn.open.length === 0;
    const spent = beginsStep && !turn.halt && turn.steps >= profile.agent.maxSteps;
    await transcript.event(event);
    if (!spent) continue;
    transcript.stage(stepLimit(profile.agent.maxSteps));
    stop();
  }
  throw new Error(`The runtime ${profile.agent.runtime} ended its events without done or error.`);
}

/** Passes a stop on, and gives up on a runtime that goes on regardless. */
async function endOf(
  { runtime, handle, step }: Delegate,
  turnTaken: Promise<Outcome | undefined>,
): Promise<Outcome | undefined> {
  const outcome = await Promise.race([abortOf(step.signal), turnTaken]);
  const cancel = async (): Promise<void> => runtime.cancel({ handle });
  if (!outcome) await atMost(WIND_DOWN_MS, Promise.allSettled([cancel(), turnTaken]));
  return outcome;
}

async function abortOf(signal: AbortSignal): Promise<undefined> {
  if (!signal.aborted) await once(signal, "abort");
}

/** Looks after the inbox meanwhile. A steer that the runtime does not take stays there, and is its next prompt. */
async function attend(other: Delegate, { bell }: Attendant, stop: () => void): Promise<void> {
  const { step, transcript, capabilities } = other;
  const { journal, turn, signal } = step;
  let takesSteers = capabilities.steer;
  while (!signal.aborted) {
    const tidying = tidy(turn, journal.inbox);
    const steer = journal.inbox.filter(isMessage).find(({ runId }) => runId === turn.runId);
    if (turn.halt) return stop();
    if (tidying?.type === "record") await transcript.record(tidying.facts, tidying.consumed, tidying.runId);
    else if (steer && takesSteers && !turn.waiting) {
      const { requestId, input } = steer;
      const { content, options } = input;
      takesSteers = await isTaken(other, { ...messageFrom(content), requestId });
      if (takesSteers) await transcript.record([{ type: "steer", requestId, content, options }], [steer]);
    } else await bell.next();
  }
}

async function isTaken({ runtime, handle }: Delegate, input: Omit<TurnInput, "handle" | "mode">): Promise<boolean> {
  for await (const { type } of runtime.runTurn({ ...input, handle, mode: "steer" })) if (type === "done") return true;
  return false;
}

function messageFrom(content: ContentBlock[]): Pick<TurnInput, "text" | "attachments"> {
  const images = content.filter((block) => block.type === "image");
  return {
    text: textOf(content).replace(/^\n\n/, ""),
    attachments: images.map(({ mimeType, data }) => ({ mimeType, data })),
  };
}

function factsOf(outcome: Outcome | undefined, { services, turn }: Step): Fact[] {
  const back: Fact = { type: "handed_back", answered: outcome?.type === "done" };
  if (!outcome) return [back];
  if (outcome.type === "error") {
    const message = redact(outcome.message, services.config.current.secrets);
    return [back, { type: "halt", outcome: { ...outcome, message } }];
  }
  if (outcome.stopReason === "end_turn") {
    return turn.delegation?.said
      ? [back]
      : [back, { type: "notice", text: "The agent ended its turn without an answer." }];
  }
  const text = `The agent ended its turn early (${outcome.stopReason}). Send a message to go on.`;
  return [back, ...bound(outcome.stopReason, text)];
}
