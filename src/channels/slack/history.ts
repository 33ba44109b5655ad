import type { WebClient } from "@slack/web-api";
import type { Logger } from "../../core/logger.ts";
import { pageOfHistory } from "../requests.ts";
import { translate } from "./api.ts";

/** The most that all three lists take. */
const PAGE = 999;
/** A new reply shows only on its thread's first message, so this many older messages are looked through. */
const LOOK_BACK = 10_000;

export interface SlackFile {
  id: string;
  name?: string;
  size?: number;
  url_private_download?: string;
}

export interface SlackMessage {
  ts: string;
  thread_ts?: string;
  latest_reply?: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  files?: SlackFile[];
  attachments?: { is_share?: boolean; author_id?: string; text?: string; files?: SlackFile[] }[];
}

export class History {
  readonly #web: WebClient;
  readonly #signal: AbortSignal;
  readonly #log: Logger;

  constructor(web: WebClient, signal: AbortSignal, log: Logger) {
    this.#web = web;
    this.#signal = signal;
    this.#log = log;
  }

  /** Conversation by conversation, the oldest first. `since` is in seconds. */
  async *writtenSince(since: number): AsyncGenerator<[channel: string, message: SlackMessage]> {
    // Direct chats come first, since a busy channel takes a while.
    for (const types of ["im", "public_channel,private_channel,mpim"]) {
      for await (const { id } of this.#list<{ id: string }>("users.conversations", "channels", { types })) {
        for (const message of await this.#missedIn(id, since)) yield [id, message];
      }
    }
  }

  async thread(channel: string, ts: string | undefined, oldest?: string): Promise<SlackMessage[]> {
    const messages: SlackMessage[] = [];
    for await (const message of this.#list<SlackMessage>("conversations.replies", "messages", { channel, ts, oldest }))
      messages.push(message);
    return messages;
  }

  async #missedIn(channel: string, since: number): Promise<SlackMessage[]> {
    const found: SlackMessage[] = [];
    let older = 0;
    for await (const message of this.#list<SlackMessage>("conversations.history", "messages", { channel })) {
      if (Number(message.ts) > since) found.push(message);
      else if (++older > LOOK_BACK) {
        this.#log.warn("Missed replies are not looked for in older threads", { channel, olderThan: message.ts });
        break;
      }
      if (Number(message.latest_reply) > since)
        found.push(...(await this.thread(channel, message.ts, since.toFixed(6))));
    }
    return found.filter(({ ts }) => Number(ts) > since).sort((a, b) => Number(a.ts) - Number(b.ts));
  }

  async *#list<Item>(method: string, field: string, query: object): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const read = () => this.#web.apiCall(method, { ...query, cursor, limit: PAGE }).catch(translate);
      const page = await pageOfHistory(read, { signal: this.#signal, log: this.#log, about: query });
      yield* (page as Record<string, Item[]> | undefined)?.[field] ?? [];
      cursor = page?.response_metadata?.next_cursor;
    } while (cursor);
  }
}
