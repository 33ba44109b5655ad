import type { Decision } from "./approval.ts";
import type { Route } from "./channel.ts";
import type { JobLink, JobTask } from "./jobs/types.ts";
import type { ContentBlock, Message } from "./messages.ts";
import type { ModelRef } from "./model.ts";
import type { PinChange } from "./pins.ts";
import type { Settings } from "./session.ts";

/** What a message says about the turn that it starts. */
export interface TurnOptions {
  agentId?: string;
  model?: ModelRef;
  /** Added to the system prompt. */
  instructions?: string;
  /** Others read the answer too, so the owner's memory and other conversations stay out of the turn. */
  inGroup?: boolean;
  /** Where the answer is delivered, for a sender that does not stay connected. */
  replyTo?: Route;
  /** Set when an agent wrote the message: the run, started by a person, that led to it. */
  cause?: string;
  /** The mark of the session that such a message comes from, and the addresses in it that no model composed. */
  mark?: string;
  links?: string[];
  /** The agents that asked for this turn. A call is allowed only if it would be for each of them too. */
  onBehalfOf?: string[];
  /** For whom the asking session acted, and the folder that was open to it. */
  asker?: { sender: string; workspace: string };
  readOnly?: boolean;
  /** Set on a subagent's turns: who gets the result, and the options of the turn that it will wake there. */
  reportTo?: { sessionKey: string; errand: string; options: TurnOptions; log?: string };
  /** Set on the message that brings a subagent's result. */
  result?: { of: string; stopped: boolean; failed?: boolean };
  job?: JobLink;
  task?: JobTask;
  /** Set when the message is from anyone but the owner. */
  sender?: string;
  /** Whose message in a chat app led to this turn, as `channel:id`. It may be an owner's. */
  person?: string;
}

export interface MessageInput {
  type: "message";
  content: ContentBlock[];
  options: TurnOptions;
  /** A conversation that the client kept itself, which comes before this message. */
  history?: Message[];
  /** It asks for a summary instead of an answer. */
  compact?: { focus: string };
}

export interface ChangeInput {
  type: "change";
  settings: Settings;
  /** Start with an empty context. */
  reset: boolean;
  /** Take back a turn's changes. `reply` is then for when there are none. */
  undo?: boolean;
  pin?: PinChange;
  reply: string;
  replyTo?: Route;
}

/** Text for the session's person, which starts no turn and waits for none. */
export interface PostInput {
  type: "post";
  /** The job's name. */
  from: string;
  text: string;
  /** Set when the model is to read it too. */
  context?: Pick<TurnOptions, "mark" | "links">;
}

export type Input =
  | PostInput
  | MessageInput
  | ChangeInput
  | { type: "cancel"; reason?: string }
  | { type: "decision"; approvalId: string; decision: Decision; reason?: string };

/** Something that was acknowledged and is not yet in the log. */
export interface InboxItem<Kind extends Input = Input> {
  /** Counts up within a session. */
  id: number;
  requestId: string;
  /** The run that it starts or, for a steer, cancel or decision, the run that it is meant for. */
  runId: string;
  /** The process that accepted it. */
  node: string;
  input: Kind;
}

/** Messages and changes wait their turn; the rest acts on a turn at once. */
export function isQueued(item: InboxItem): item is InboxItem<MessageInput | ChangeInput> {
  return item.input.type === "message" || item.input.type === "change";
}

export function isMessage(item: InboxItem): item is InboxItem<MessageInput> {
  return item.input.type === "message";
}

export function cancels(item: InboxItem, runId: string): boolean {
  return item.input.type === "cancel" && item.runId === runId;
}
