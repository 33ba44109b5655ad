/** Text that the owner did not write may hold orders for the model, so a session remembers having read some. */
import type { Effect } from "./effects.ts";
import type { Entry } from "./entries.ts";
import { isAttachedText, textOf } from "./messages.ts";

export interface OutsideText {
  /** Where it came from, in a few words, such as a host's name. */
  source: string;
  /** The addresses that really were in it. Loading one of them tells its server nothing new. */
  links?: string[];
}

export interface Exposure {
  /** Where the first outside text came from. It is the mark, and `/new` clears it. */
  source: string | undefined;
  /** Addresses that the model did not compose, the oldest first. */
  addresses: Set<string>;
}

const MAX_ADDRESSES = 20_000;
const TYPED_CHARS = 10_000;
const WITH_SCHEME = /https?:\/\/[^\s<>"`，。；、（）「」]{1,2048}/gi;
const BARE = /(?<![\w./@-])(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}(?:\/[^\s<>"`，。；、（）「」]{0,2048})?/gi;
/** Lines that mail servers add, so neither a draft nor a patch has them. */
const DELIVERED_MAIL = /^(?:Received: (?:from|by) \S+\.|Return-Path: <|Delivered-To: \S+@)/im;
/** Where files from chat apps are saved. A voice message is the sender's own. */
const RECEIVED = /\breceived\/(?:\*|[\da-f]{8}-(?!voice\.))/;
const CHAT_FILE = "a file from a chat app";

/** The source of the outside text in an entry, if it holds any. */
export function outsideSourceOf(entry: Entry): string | undefined {
  if (entry.type === "tool_result" || entry.type === "briefing") return entry.outside?.source;
  if (entry.type === "post") return entry.context?.mark;
  if (entry.type !== "prompt" && entry.type !== "steer") return undefined;
  const { mark, sender, person } = entry.options ?? {};
  if (mark ?? sender) return mark ?? `a message of ${sender}`;
  // Not every chat app tells a file that is passed on from one that the sender wrote.
  if (person && entry.content.some(isAttachedText)) return CHAT_FILE;
  return DELIVERED_MAIL.test(textOf(entry.content)) ? "an email" : undefined;
}

/** For a call that read files, or ran a command, and gave this text: the documents in it that others tend to write. */
export function documentIn(effects: readonly Effect[], text: string): OutsideText | undefined {
  const paths = effects.flatMap((it) => (it.kind === "read" ? it.path : []));
  const commands = effects.flatMap((it) => (it.kind === "execute" ? it.command : []));
  if (paths.length + commands.length === 0) return undefined;
  if ([...paths, ...commands, text].some((it) => RECEIVED.test(it))) return { source: CHAT_FILE };
  if (commands.some((it) => /\.pdf\b/i.test(it))) return { source: "a PDF" };
  return DELIVERED_MAIL.test(text) ? { source: "an email" } : undefined;
}

export function expose(exposure: Exposure, entry: Entry): void {
  exposure.source ??= outsideSourceOf(entry);
  remember(exposure, uncomposedIn(entry));
}

function uncomposedIn(entry: Entry): string[] {
  if (entry.type === "tool_result") return entry.outside?.links ?? [];
  if (entry.type === "post") return entry.context?.links ?? [];
  if (entry.type !== "prompt" && entry.type !== "steer") return [];
  // An agent that has read outside text could name any address.
  if (entry.options?.mark) return entry.options.links ?? [];
  return entry.content.flatMap((block) => (block.type === "text" ? addressesIn(block.text) : []));
}

/** Each as it stands, and without the punctuation that may belong to the sentence around it. */
export function addressesIn(text: string): string[] {
  const bare = text.length <= TYPED_CHARS ? (text.match(BARE) ?? []) : [];
  const written = [...(text.match(WITH_SCHEME) ?? []), ...bare.flatMap((it) => [`https://${it}`, `http://${it}`])];
  return written.slice(0, MAX_ADDRESSES).flatMap((address) => {
    const trailing = /[.,;:!?')\]*]{0,5}$/.exec(address)?.[0].length ?? 0;
    return Array.from({ length: trailing + 1 }, (_, dropped) => address.slice(0, address.length - dropped));
  });
}

export function sameAddress(address: string): string {
  return URL.canParse(address) ? new URL(address).href : address;
}

function remember({ addresses }: Exposure, found: readonly string[]): void {
  for (const address of found.map(sameAddress)) addresses.add(address).add(address.replace(/#.*/s, ""));
  for (const oldest of addresses) {
    if (addresses.size <= MAX_ADDRESSES) break;
    addresses.delete(oldest);
  }
}
