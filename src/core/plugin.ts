import type { Channel } from "./channel.ts";
import type { ChatChannel, LazyChannel } from "./chat.ts";
import type { Outcome } from "./events.ts";
import type { Logger } from "./logger.ts";
import type { Model } from "./model.ts";
import type { AgentRuntime, RuntimeLoader } from "./runtime.ts";
import type { Store } from "./store.ts";
import type { Tool, ToolResult } from "./tool.ts";

/** A module's default export. It only declares things: whatever has to run or connect waits until it is used. */
export type Plugin<Options = Record<string, unknown>> = (holdfast: PluginApi, options: Options) => void | Promise<void>;

export interface PluginApi {
  addTool(tool: Tool): void;
  addChannel(channel: Channel | ChatChannel | LazyChannel): void;
  /** Its models are then named `name/model`. */
  addProvider(name: string, modelFor: (model: string) => Model | Promise<Model>): void;
  /** For agents with `runtime: name`. A function is called when the runtime is first needed. */
  addRuntime(name: string, runtime: AgentRuntime | RuntimeLoader): void;
  /** For `store.type: name`. */
  addStore(name: string, open: () => Store | Promise<Store>): void;
  on<Name extends keyof Hooks>(hook: Name, handler: Hooks[Name]): void;
  log: Logger;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that only looks returns nothing
type Answer<Change> = Change | void | Promise<Change | void>;

export interface TurnFacts {
  sessionKey: string;
  agentId: string;
}

export interface CallFacts extends TurnFacts {
  runId: string;
  tool: string;
  args: Record<string, unknown>;
}

/** A hook can refuse what policy allows, but never allow what it refuses. */
export interface Hooks {
  /** Before a message is accepted. */
  beforeTurn(turn: TurnFacts & { text: string; sender: string }): Answer<{ text?: string; refuse?: string }>;
  /** Once its end is on disk. A crash in between skips it. */
  afterTurn(turn: TurnFacts & { runId: string; outcome: Outcome; answer: string | undefined }): Answer<never>;
  /** Before anyone is asked, and again after an approval. */
  beforeTool(call: CallFacts): Answer<{ refuse?: string }>;
  afterTool(call: CallFacts & { result: ToolResult }): Answer<{ content?: ToolResult["content"] }>;
  stop(): Answer<never>;
}

export interface PluginConfig {
  module: string;
  options: Record<string, unknown>;
}

type FactsFor<Name extends keyof Hooks> = Name extends "stop" ? object : Parameters<Hooks[Name]>[0];
export type ChangeBy<Name extends keyof Hooks> = Exclude<Awaited<ReturnType<Hooks[Name]>>, void>;

/** The plugins, as the runtime sees them. */
export interface Extensions {
  readonly channels: ReadonlyMap<string, unknown>;
  has(hook: keyof Hooks): boolean;
  /** Runs a hook's handlers in order, each seeing the changes before it. It never rejects. */
  run<Name extends keyof Hooks>(hook: Name, facts: FactsFor<Name>): Promise<Partial<ChangeBy<Name>>>;
  /** How each has fared. */
  readonly health: ReadonlyMap<string, { problem?: string }>;
  readonly problems: string[];
}
