import type { Effect } from "./effects.ts";
import type { TurnOptions } from "./inbox.ts";
import type { ContentBlock } from "./messages.ts";
import type { OutsideText } from "./outside.ts";
import type { Settings } from "./session.ts";
import type { KnownFile, Sighting } from "./sightings.ts";

export type JSONSchema = { readonly [keyword: string]: unknown };

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: JSONSchema;
}

export interface ToolResult {
  content: string | ContentBlock[];
  isError?: boolean;
  /** The text that `content` is an excerpt of. It goes into a file that the session can read. */
  whole?: string;
  /** A unified diff of what changed. People see it; the model does not. */
  diff?: string;
  /** Something that the person has to be told, whatever the model makes of the result. */
  warning?: string;
  /** Set when the result holds text that the owner did not write, such as a page. It marks the session. */
  outside?: OutsideText;
  /** The run of a subagent that will report back. */
  awaits?: string;
  /** The version of a file that the call showed or wrote. */
  seen?: Sighting;
  /** Of a command that failed by its own account. */
  exitCode?: number;
  /** A rule to keep in every request of the session. */
  pinned?: string;
}

/** What is known of the session that tools are offered to. */
export interface Audience {
  hasSkills?: boolean;
}

export interface Lineage {
  options: TurnOptions;
  settings: Pick<Settings, "model" | "reasoning" | "pins">;
  asker: TurnOptions["asker"];
  readOnly: boolean;
  knowsAddress(url: string): boolean;
}

export interface ToolContext {
  sessionKey: string;
  agentId: string;
  runId: string;
  callId: string;
  /** The run, started by a person, that led to this one. */
  cause: string;
  sandboxed: boolean;
  /** What the turn hands down to the sessions that it writes to. */
  lineage: Lineage;
  /** Fires on stop, shutdown and the time limit. */
  abortSignal: AbortSignal;
  /** The real path of the workspace, which exists. */
  cwd: string;
  /** Where the outside text that this session has read came from, if it has read any. */
  mark: string | undefined;
  /** What this session has seen of the file at a real path. */
  knownFile(path: string): KnownFile | undefined;
  /** Whether this call must leave out a real path that it comes across: Holdfast's state, or one that policy guards. */
  isClosed(path: string): boolean;
  /** Real paths that a command must not see, unless the workspace itself is inside, and those it must not change. */
  closedPaths: readonly string[];
  frozenPaths: readonly string[];
  /** Why policy forbids an address that the call is led to, as by a redirect. */
  denies(url: string): string | undefined;
  /** Calls another tool through the same checks. A call that would need an approval of its own is refused. */
  executeTool(name: string, args: Record<string, unknown>): Promise<ToolResult>;
}

// biome-ignore lint/suspicious/noExplicitAny: a handler's parameters are whatever its own schema admits
export interface Tool<Params = any> extends ToolSpec {
  handler(params: Params, context: ToolContext): Promise<ToolResult>;
  /** Policy judges these. A tool that declares nothing is asked about every time. */
  effects?(params: Params, context: ToolContext): Effect[] | Promise<Effect[]>;
  /** What an approval shows, such as the command or a diff. Without it, the arguments are shown. */
  preview?(params: Params, context: ToolContext): string | Promise<string>;
  /** What the model is shown instead of `inputSchema`, which calls must still satisfy. */
  shownSchema?: JSONSchema;
  /** Whether the model is told of it now. Default: always. */
  offered?(audience: Audience): boolean;
  /** For `doctor`: the state of what it depends on. It rejects with the cause and the remedy. */
  diagnose?(): Promise<string>;
  /** Changes nothing, so it may run beside other such calls, and again after a crash. */
  repeatable?: boolean;
  /** Replaces `tools.timeoutMs` for one call. */
  timeoutMs?(params: Params): number | undefined;
  /** Further tools that come with this one, and may change while Holdfast runs. */
  source?: ToolSource;
  /** Its arguments are `{ tool, arguments }`, and a call to it is recorded and judged as the call that they name. */
  forwards?: boolean;
}

export interface ToolSource {
  /** Learns what a call to `name` needs, or without one, what a request to the model does. */
  prepare(signal: AbortSignal, name?: string): Promise<void>;
  find(name: string): Tool | undefined;
  /** Those that the model is told of. The others can be called all the same. */
  offered(): Tool[];
}

/** Providers reject dots in tool names. */
export function wireName(name: string): string {
  return name.replaceAll(".", "_");
}
