import { stat } from "node:fs/promises";
import { LIMITS } from "../../core/limits.ts";
import type { OutsideText } from "../../core/outside.ts";
import type { ToolContext, ToolResult } from "../../core/tool.ts";
import type { ToolSettings } from "../settings.ts";
import { formatDuration, withNotes } from "../text.ts";
import type { Enclosure } from "./confine/index.ts";
import { commandEnvironment } from "./environment.ts";
import { interpreterFor, type Language, shell } from "./interpreters.ts";
import { type Ending, type Launch, launch, type Running } from "./launch.ts";
import { type Manner, mannerOf, outsideTextOf, type Wishes } from "./manner.ts";
import { Output } from "./output.ts";

/** Leaves room for the notes within the pipeline's cap. */
const OUTPUT_BYTES = LIMITS.toolOutputChars - 1000;
/** Of longer output, this much goes into a file. */
const WHOLE_BYTES = 4 * 1024 * 1024;

export interface CommandRequest extends Omit<Launch, "wrapper" | "interpreter" | "env" | "signal" | "onOutput"> {
  context: ToolContext;
  settings: ToolSettings;
  wishes: Wishes;
  /** Default: the shell. */
  language?: Language;
  variables?: Record<string, string>;
  encoding?: string;
  outputBytes?: number;
  wholeBytes?: number;
}

export interface Command extends Running {
  output: Output;
  outside: OutsideText | undefined;
  /** For the person, once: the protected files that were put right when the command ended. */
  takeWarning(): string | undefined;
  /** What confinement has to say about a command that has ended with this output. */
  confinementNotes(ending: Ending, output: string): string[];
}

export async function startCommand(request: CommandRequest): Promise<Command> {
  const { context, settings, language } = request;
  // A shell drops NUL, and would run something other than what was approved.
  if (request.source.includes("\0")) throw new Error("The command contains a NUL character. Write it as an escape.");
  const output = new Output(request.outputBytes ?? OUTPUT_BYTES, request.encoding, request.wholeBytes);
  const folder = await stat(request.cwd).catch(() => undefined);
  if (!folder?.isDirectory()) throw new Error(`There is no folder ${request.cwd} to run in. Create it or change cwd.`);
  const manner = await mannerOf(request.wishes);
  const enclosure = await enclosureFor(request, manner);
  const env = { ...(enclosure?.env ?? commandEnvironment(settings.secrets)), ...request.variables };
  let repairs: string[] = [];
  let untold: string[] = [];
  const close = (): void => {
    untold = enclosure?.close() ?? [];
    repairs = untold.map((repair) => `[${repair}\nTo make such a change yourself, use fs_write, which asks.]`);
  };
  try {
    const { ended, stop } = await launch({
      ...request,
      wrapper: enclosure?.wrapper,
      interpreter: language ? interpreterFor(language, env.PATH) : shell(env.PATH),
      env,
      signal: context.abortSignal,
      onOutput: (chunk) => output.add(chunk),
    });
    const confinementNotes = (ending: Ending, text: string): string[] =>
      enclosure && !succeeded(ending) ? [...repairs, ...enclosure.explainFailure(text)] : repairs;
    const takeWarning = (): string | undefined => untold.splice(0).join("\n") || undefined;
    return { ended: ended.finally(close), stop, output, outside: outsideTextOf(manner), confinementNotes, takeWarning };
  } catch (error) {
    close();
    throw error;
  }
}

async function enclosureFor(
  { context, settings, cwd }: CommandRequest,
  { confinement, obstacle = "" }: Manner,
): Promise<Enclosure | undefined> {
  if (confinement === "unconfined") {
    if (context.sandboxed) throw new Error(`A sandboxed session runs only confined commands. ${obstacle}`.trim());
    return undefined;
  }
  const { enclose } = await import("./confine/index.ts");
  return enclose(context, settings, { cwd, network: confinement === "network" });
}

export async function runCommand(request: CommandRequest): Promise<ToolResult> {
  const { ended, output, outside, confinementNotes, takeWarning } = await startCommand({
    ...request,
    wholeBytes: WHOLE_BYTES,
  });
  const ending = await ended;
  const whole = output.whole();
  const text = output.take({ last: true });
  const content = withNotes(
    text,
    !succeeded(ending) && `[The command ${describeEnding(ending)}.]`,
    ending.kind === "timeout" && "[Raise timeoutMs, or use shell_exec with background=true.]",
    leftoverNote(ending),
    ...confinementNotes(ending, text),
  );
  const exit = ending.kind === "exited" && ending.code !== 0 && { exitCode: ending.code };
  return {
    content: content || "[No output.]",
    isError: !succeeded(ending),
    ...exit,
    whole,
    outside,
    warning: takeWarning(),
  };
}

export function succeeded(ending: Ending): boolean {
  return ending.kind === "exited" && ending.code === 0;
}

export function describeEnding(ending: Ending): string {
  switch (ending.kind) {
    case "exited":
      return `exited with code ${ending.code}`;
    case "timeout":
      return `timed out after ${formatDuration(ending.afterMs)}`;
    case "unstarted":
      return `did not run, because its confinement could not be set up (${ending.reason})`;
    default:
      return `was ${ending.kind}`;
  }
}

export function leftoverNote(ending: Ending): string | undefined {
  if (ending.kind !== "exited" || !ending.leftProcesses) return undefined;
  return "[Processes that it left behind were ended. To keep one running, use shell_exec with background=true and no &.]";
}
