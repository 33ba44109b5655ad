/** Messages on their way. Each is kept, with its request id, until the gateway has it on disk. */
import { signal } from "@preact/signals";
import { parseCommand } from "../../src/core/commands.ts";
import { messageOf } from "../../src/core/errors.ts";
import { newId } from "../../src/core/ids.ts";
import type { Attachment, MessageRequest } from "../../src/core/protocol.ts";
import { request } from "../gateway/client.ts";
import { refresh } from "../gateway/query.ts";
import { keep } from "./keep.ts";

const STORED = "holdfast.outbox";

export interface Outgoing {
  message: MessageRequest & { sessionKey: string; requestId: string };
  /** Once it is acknowledged. It stays on show until it is in the history. */
  runId?: string;
  /** Why it was refused. */
  error?: string;
}

export const outbox = signal<Outgoing[]>(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));

outbox.subscribe((items) => keep(STORED, JSON.stringify(items.filter(({ runId }) => runId === undefined))));

export function send(
  sessionKey: string,
  text: string,
  more: { attachments?: Attachment[]; mode?: "steer" } = {},
): void {
  const message = { sessionKey, text, requestId: newId("req"), ...more };
  outbox.value = [...outbox.value, { message }];
  void deliver(message);
}

export function isSending(sessionKey: string): boolean {
  return outbox.value.some(({ message, error }) => message.sessionKey === sessionKey && error === undefined);
}

/** After a reload. The gateway takes a request id only once. */
export function resend(): void {
  for (const { message, error } of outbox.value) if (error === undefined) void deliver(message);
}

export function forget(isOver: (item: Outgoing) => boolean): void {
  if (outbox.peek().some(isOver)) outbox.value = outbox.peek().filter((item) => !isOver(item));
}

async function deliver(message: Outgoing["message"]): Promise<void> {
  const note = (news: Partial<Outgoing>): void => {
    outbox.value = outbox.value.map((item) => (item.message === message ? { message, ...news } : item));
  };
  try {
    const { runId, place } = await request("message.send", message);
    if (place === "duplicate" || parseCommand(message.text)) forget((item) => item.message === message);
    else note({ runId });
  } catch (error) {
    note({ error: messageOf(error) });
  }
  refresh();
}
