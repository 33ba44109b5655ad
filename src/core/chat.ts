/** What a chat platform's adapter is, and what the shared layer in src/channels does for it. */
import type { Logger } from "./logger.ts";

export interface IncomingFile {
  name: string;
  /** In bytes, if the platform says. */
  size?: number;
  /** Called only once the sender is admitted. */
  read(): Promise<Uint8Array>;
}

/** Text from other messages. It is `foreign` if anyone but the sender may have had a hand in it. */
export interface Quote {
  text: string;
  foreign: boolean;
  /** The bot wrote it, so an agent may have composed the addresses in it. */
  byBot?: boolean;
}

export interface Incoming {
  /** The same whenever the platform reports this message, and unique within the channel. */
  id: string;
  /** Where the answer goes: the chat and its thread, in the adapter's own notation. It must not start with "@". */
  address: string;
  /** As the platform verified them. */
  sender: { id: string; name?: string };
  /** Without the mention of the bot. */
  text: string;
  /** Absent in a direct chat. */
  group?: { id: string; mentioned: boolean };
  files?: IncomingFile[];
  /** A message that this one answers or forwards. */
  quote?: Quote;
  /** What was said before it in its thread, unheard by the agent. Called only for an owner's message. */
  earlier?(): Promise<Quote | undefined>;
}

export interface Button {
  label: string;
  /** At most 64 ASCII characters. It comes back in `press`. */
  value: string;
  style?: "primary" | "danger";
}

export interface Outgoing {
  /** The same on every attempt to send this message. */
  key: string;
  /** In the adapter's markup, or Markdown if it has none. It must ping nobody, and its links must get no preview. */
  text: string;
  /** The platform refused the markup, so `text` is only escaped. */
  plain: boolean;
  /** An edit without them removes them. */
  buttons?: Button[];
}

export interface OutgoingFile {
  key: string;
  name: string;
  data: Buffer;
  /** Set for a picture. */
  imageType?: string;
}

/** One connection's way into Holdfast. */
export interface ChatHost {
  /** Fires when the connection is to be closed. */
  signal: AbortSignal;
  /** To be called once messages can arrive. */
  connected(): void;
  /** Resolves once the message is on disk or needs no answer. Acknowledge it only then. Repeats are dropped. */
  message(incoming: Incoming): Promise<void>;
  /** Resolves, once the answer is on disk, to a short text for whoever pressed. */
  press(pressed: { senderId: string; value: string }): Promise<string>;
}

/** Only `receive` and `send` are needed. A method that fails should throw a `ChatError`. */
export interface ChatAdapter {
  /** Holds one connection, and settles once that is closed or lost. It is then called again, with backoff. */
  receive(host: ChatHost): Promise<void>;
  /** Gives the message's id, which `edit` takes. */
  send(address: string, message: Outgoing): Promise<string | undefined> | Promise<void>;

  markup?: { render(markdown: string): string; escape(text: string): string };
  /** Whether such a text makes one message. Default: any does. */
  fits?(text: string): boolean;
  /** With it, answers are streamed. It must succeed when nothing changes. */
  edit?(address: string, id: string, message: Outgoing): Promise<void>;
  /** The least time between two edits. Default: 1500. */
  editIntervalMs?: number;
  /** Called every few seconds while the agent works on a message, and once with `active: false` afterwards. */
  typing?(address: string, state: { messageId: string; active: boolean }): Promise<void>;
  hasButtons?: boolean;
  sendFile?(address: string, file: OutgoingFile): Promise<void>;
  /** The platform drops a second message with the same `key`, so one whose outcome is unknown is sent again. */
  dropsRepeats?: boolean;
  /** Otherwise: the id of the message that was sent with this key, at `since` or later, if it arrived. */
  find?(address: string, key: string, since: number): Promise<string | undefined>;
  /** The address of the direct chat with a person. Default: their id. */
  directAddress?(personId: string): Promise<string>;
  /** Starts a thread in the same chat, and gives its address. */
  openThread?(address: string, title: string): Promise<string>;
  /** Whoever can write here is the owner, as in a folder of theirs. */
  ownerOnly?: boolean;
  /** For `doctor`. It takes no message, needs no `receive`, and rejects with the cause and the remedy. */
  diagnose?(): Promise<string>;
}

/** A program's own channel. */
export interface ChatChannel extends ChatAdapter {
  name: string;
  owners?: string[];
}

/** A channel whose code is loaded only when it starts, as the built-in ones' is. */
export interface LazyChannel {
  name: string;
  owners?: string[];
  load(): Promise<ChannelModule>;
  /** It runs only while `channels.NAME` is enabled. Only the built-in platforms have such a section. */
  needsSettings?: boolean;
}

export interface ChannelModule {
  /** `settings` is the platform's section of the configuration, which the schema has checked, or else the channel. */
  createAdapter(settings: never, supplies: ChatSupplies): ChatAdapter;
}

export function isChatChannel(channel: object): channel is ChatChannel | LazyChannel {
  return "receive" in channel || "load" in channel;
}

/** What a lazy channel's adapter is made with, apart from its settings. */
export interface ChatSupplies {
  log: Logger;
  /** Goes through the environment's proxy. */
  fetch: typeof fetch;
  proxyFor(url: URL): URL | undefined;
  /** Small JSON values that survive restarts, such as a position in the platform's history. */
  recall<Value>(key: string): Promise<Value | undefined>;
  /** `undefined` removes it. Without `keepMs`, it is kept for good. */
  remember(key: string, value: unknown, keepMs?: number): Promise<void>;
}

/**
 * `refused`: it will never be taken as it is. `unknown`: it may have been taken.
 * `later`: it was not taken, and may be next time. Any other error counts as this.
 */
export type Failure = "refused" | "unknown" | "later";

export class ChatError extends Error {
  readonly failure: Failure;
  /** A rate limit's wait. The whole channel honours it. */
  readonly retryAfterMs: number | undefined;

  constructor(failure: Failure, message: string, retryAfterMs?: number) {
    super(message);
    this.name = "ChatError";
    this.failure = failure;
    this.retryAfterMs = retryAfterMs;
  }
}

export function failureOf(error: unknown): Failure {
  return error instanceof ChatError ? error.failure : "later";
}
