import { atMost } from "../../core/at-most.ts";
import type { Effect } from "../../core/effects.ts";
import { messageOf } from "../../core/errors.ts";
import { textBlock } from "../../core/messages.ts";
import { redact } from "../../core/secrets.ts";
import type { Tool, ToolContext } from "../../core/tool.ts";
import type { Step } from "../step.ts";
import { failed, type Output, toOutput, uncut } from "./output.ts";
import { type ReadyCall, undoably } from "./undoable.ts";

/** How long an interrupted tool has to end its processes and say how far it got. */
const WIND_DOWN_MS = 3500;

export interface ClearedCall {
  tool: Tool;
  args: object;
  effects: Effect[] | undefined;
}

/** Runs a call that has been cleared. It never rejects, and returns even if the handler does not. */
export async function execute(
  step: Step,
  { tool, args, effects }: ClearedCall,
  contextWith: (signal: AbortSignal) => ToolContext,
): Promise<Output> {
  if (step.signal.aborted) return failed(NOT_RUN);
  const limitMs = tool.timeoutMs?.(args) ?? step.services.config.current.tools.timeoutMs;
  const timeLimit = new AbortController();
  const context = contextWith(AbortSignal.any([step.signal, timeLimit.signal]));
  const call = { tool, args, effects, context, limitMs };
  return undoably(step, call, () => handle(step, call, timeLimit));
}

async function handle(
  step: Step,
  { tool, args, effects, context, limitMs }: ReadyCall,
  timeLimit: AbortController,
): Promise<Output> {
  const { services, journal, turn, signal } = step;
  // Saving the earlier versions may have taken a while.
  if (signal.aborted) return failed(NOT_RUN);
  const { secrets } = services.config.current;
  services.logs.tools.debug("Running a tool", { tool: tool.name, parameters: args });

  let finished = false;
  const handling = (async () => tool.handler(args, context))()
    .then(async (result) => {
      const output = toOutput(result, secrets, effects);
      // Without undo, nothing is kept on disk.
      const whole = services.undo && uncut(result);
      if (whole !== undefined) output.content.push(textBlock(await (await import("./spill.ts")).spill(step, whole)));
      if (result.warning && !finished) {
        journal.stage(turn.runId, [{ type: "notice", text: redact(result.warning, secrets) }]);
      }
      return output;
    })
    .catch((error: unknown) =>
      signal.aborted ? failed(INTERRUPTED) : failed(`Tool execution failed: ${redact(messageOf(error), secrets)}`),
    );
  let interrupt = (): void => {};
  const interruption = new Promise<void>((resolve) => {
    interrupt = resolve;
  });
  signal.addEventListener("abort", interrupt);
  const woundDown = interruption.then(async () => (await atMost(WIND_DOWN_MS, handling)) ?? failed(INTERRUPTED));

  const output = await atMost(limitMs, Promise.race([handling, woundDown]));
  finished = true;
  signal.removeEventListener("abort", interrupt);
  if (output) return output;
  timeLimit.abort();
  return failed(`Tool execution timed out after ${limitMs}ms`);
}

const NOT_RUN = "Not run: the turn was stopped first.";
const INTERRUPTED = "The call was interrupted: it may have done all, part or none of its work.";
