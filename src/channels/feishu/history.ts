import { pageOfHistory } from "../requests.ts";
import type { Feishu } from "./api.ts";
import type { MessageEvent } from "./incoming.ts";

/** A chat lists only a thread's first message, with no sign of new replies. So each thread this far back is read. */
const LOOK_BACK = 500;

/** The history has a message in another shape than an event. */
type Listed = Pick<MessageEvent["message"], "message_id" | "root_id" | "parent_id" | "thread_id"> & {
  msg_type: string;
  /** In milliseconds. */
  create_time: string;
  deleted?: boolean;
  sender: { id: string; sender_type: string };
  body: { content: string };
  mentions?: { key: string; name: string; id: string }[];
};

interface Page<Item> {
  data: { items?: Item[]; has_more?: boolean; page_token?: string };
}

export class History {
  readonly #feishu: Feishu;
  readonly #botId: string;
  readonly #signal: AbortSignal;

  constructor(feishu: Feishu, botId: string, signal: AbortSignal) {
    this.#feishu = feishu;
    this.#botId = botId;
    this.#signal = signal;
  }

  /** Chat by chat, the oldest first. Feishu lists a bot's groups, but not its direct chats. */
  async *writtenSince(sinceMs: number, directChats: string[]): AsyncGenerator<MessageEvent> {
    for (const chat of directChats) yield* await this.#missedIn(chat, "p2p", sinceMs);
    for await (const { chat_id } of this.#list<{ chat_id: string }>("chats", {}))
      yield* await this.#missedIn(chat_id, "group", sinceMs);
  }

  async #missedIn(chat: string, type: string, sinceMs: number): Promise<MessageEvent[]> {
    const missed: Listed[] = [];
    const threads = new Set<string>();
    let older = 0;
    for await (const message of this.#newestIn("chat", chat)) {
      if (Number(message.create_time) >= sinceMs) missed.push(message);
      else if (++older > LOOK_BACK) break;
      if (message.thread_id) threads.add(message.thread_id);
    }
    for (const thread of threads) {
      for await (const message of this.#newestIn("thread", thread)) {
        if (Number(message.create_time) < sinceMs) break;
        missed.push(message);
      }
    }
    return missed
      .filter(({ deleted }) => !deleted)
      .reverse()
      .sort((a, b) => Number(a.create_time) - Number(b.create_time))
      .map((message) => this.#eventOf(message, chat, type));
  }

  #newestIn(container_id_type: string, container_id: string): AsyncGenerator<Listed> {
    return this.#list("messages", { container_id_type, container_id, sort_type: "ByCreateTimeDesc" });
  }

  async *#list<Item>(what: string, about: Record<string, string>): AsyncGenerator<Item> {
    const query = new URLSearchParams({ ...about, page_size: "50" });
    const read = (): Promise<Page<Item>> => this.#feishu.call("GET", `/im/v1/${what}?${query}`);
    for (;;) {
      const page = await pageOfHistory(read, { signal: this.#signal, log: this.#feishu.supplies.log, about });
      yield* page?.data.items ?? [];
      if (!page?.data.has_more || !page.data.page_token) return;
      query.set("page_token", page.data.page_token);
    }
  }

  #eventOf({ sender, msg_type, body, mentions, ...ids }: Listed, chat_id: string, chat_type: string): MessageEvent {
    // The history may name a bot by its app's id.
    const openIdOf = (id: string): string => (id === this.#feishu.settings.appId ? this.#botId : id);
    return {
      sender: { sender_type: sender.sender_type, sender_id: { open_id: sender.id } },
      message: {
        ...ids,
        chat_id,
        chat_type,
        message_type: msg_type,
        content: body.content,
        mentions: mentions?.map((mention) => ({ ...mention, id: { open_id: openIdOf(mention.id) } })),
      },
    };
  }
}
