import type { AssistantBlock, Author, Message } from "./messages.ts";
import type { ToolSpec } from "./tool.ts";

export interface ModelRef {
  provider: string;
  model: string;
}

/** Stands for whichever model an external agent picks by itself. */
export const OWN_MODEL = "default";

export const REASONING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ReasoningLevel = (typeof REASONING_LEVELS)[number];

export type TextStream = "output" | "thought";

export interface Usage {
  /** Prompt tokens that were neither read from a cache nor written to one. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** US dollars. Null when the price is unknown, which is not the same as free. */
  cost: number | null;
}

export interface ModelRequest {
  system: string;
  /** Every call has its result, directly after the message that made it. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  reasoning?: ReasoningLevel;
  /** The same for every request of a session, so that providers can route to a warm cache. */
  cacheKey: string;
  signal: AbortSignal;
  /** The pieces of each stream add up to the text and reasoning blocks of the reply. */
  onText(text: string, stream: TextStream): void;
  /** Called at most once, with an estimate, when the provider bills for tokens that no reply reports. */
  onBilled?(usage: Usage): void;
}

/** A complete answer. Anything less is a `ModelError`. */
export interface ModelReply {
  /** Calls carry the names that the model wrote, which have no dots. */
  content: AssistantBlock[];
  author: Author;
  usage: Usage;
  /** The output limit cut the answer short. */
  truncated: boolean;
  /** Something about this model that the user should hear once. */
  warning?: string;
}

export interface Model {
  contextWindow: number;
  /** The window comes from the user's configuration, so the server may disagree. */
  selfDescribed: boolean;
  generate(request: ModelRequest): Promise<ModelReply>;
  /** For `doctor`: tests the address and the key without generating. It rejects with the cause and the remedy. */
  diagnose?(): Promise<string>;
}

export interface Models {
  /** Rejects with a `ModelError` when the provider is unknown or has no key. */
  get(ref: ModelRef): Promise<Model>;
}

export type ModelFault =
  /** Worth repeating as it is: rate limits, overload, timeouts, broken connections. */
  | "transient"
  /** The request does not fit the context window. */
  | "overflow"
  /** The provider objects to something in the conversation. */
  | "refused"
  /** No request will do until someone acts: key, credit, model name, missing tool support. */
  | "unusable";

/** The words in which a wrong or revoked key is reported. */
export const KEY_REFUSED = "did not accept the key";

export class ModelError extends Error {
  readonly fault: ModelFault;
  readonly retryAfterMs: number | undefined;

  constructor(fault: ModelFault, message: string, retryAfterMs?: number) {
    super(message);
    this.name = "ModelError";
    this.fault = fault;
    this.retryAfterMs = retryAfterMs;
  }
}

export function formatModelRef({ provider, model }: ModelRef): string {
  return `${provider}/${model}`;
}

/** Splits at the first slash, since model ids may hold more. */
export function parseModelRef(text: string): ModelRef | undefined {
  const slash = text.indexOf("/");
  if (slash < 1 || slash === text.length - 1) return undefined;
  return { provider: text.slice(0, slash), model: text.slice(slash + 1) };
}

export function promptTokens(usage: Omit<Usage, "cost">): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}
