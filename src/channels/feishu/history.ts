import { failureOf } from "../../core/chat.ts";
import { messageOf } from "../../core/errors.ts";
import type { Feishu } from "./api.ts";
import type { MessageEvent } from "./incoming.ts";

/** The history has a message in another shape than an event. */
type Listed = Pick<MessageEvent["message"], "message_id" | "root_id" | "parent_id" | "thread_id"> & {
  msg_type: string;
  deleted?: boolean;
  sender: { id: string; sender_type: string };
  body: { content: string };
  mentions?: { key: string; name: string; id: string }[];
};

interface Page {
  data: { items?: Listed[]; has_more?: boolean; page_token?: string };
}

/** A direct chat's messages, the oldest first. A group's would need the right to read all that is said there. */
export async function* writtenSince(feishu: Feishu, chat: string, sinceMs: number): AsyncGenerator<MessageEvent> {
  const query = new URLSearchParams({
    container_id_type: "chat",
    container_id: chat,
    start_time: String(Math.floor(sinceMs / 1000)),
    sort_type: "ByCreateTimeAsc",
    page_size: "50",
  });
  for (;;) {
    const { data } = await feishu.call<Page>("GET", `/im/v1/messages?${query}`).catch((error): Page => {
      if (failureOf(error) !== "refused") throw error;
      feishu.supplies.log.warn("The history cannot be read", { chat, error: messageOf(error) });
      return { data: {} };
    });
    for (const listed of data.items ?? []) if (!listed.deleted) yield eventOf(listed, chat);
    if (!data.has_more || !data.page_token) return;
    query.set("page_token", data.page_token);
  }
}

function eventOf({ sender, msg_type, body, mentions, ...ids }: Listed, chat: string): MessageEvent {
  return {
    sender: { sender_type: sender.sender_type, sender_id: { open_id: sender.id } },
    message: {
      ...ids,
      chat_id: chat,
      chat_type: "p2p",
      message_type: msg_type,
      content: body.content,
      mentions: mentions?.map((mention) => ({ ...mention, id: { open_id: mention.id } })),
    },
  };
}
