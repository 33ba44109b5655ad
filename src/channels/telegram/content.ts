import type { Message, MessageEntity } from "grammy/types";

/** Kinds of message that are only data. The model reads them as JSON. */
const STRUCTURED = ["venue", "location", "contact", "poll", "checklist", "dice", "story", "game"] as const;

/** The fields of a rich message, or of any block or span in it, that hold words. */
interface RichPart {
  summary?: unknown;
  text?: unknown;
  expression?: string;
  caption?: unknown;
  url?: string;
  blocks?: unknown[];
  items?: unknown[];
  cells?: unknown[][];
}

/** What a message says. Nothing for a bare file or a service message. */
export function writtenIn(message: Message): string | undefined {
  const text = message.text ?? message.caption;
  if (text !== undefined) return withAddresses(text, message.entities ?? message.caption_entities ?? []);
  if (message.rich_message) return wordsOf(message.rich_message);
  if (message.sticker) return message.sticker.emoji ?? "[A sticker]";
  const kind = STRUCTURED.find((it) => message[it]);
  return kind && `[${kind}] ${JSON.stringify(message[kind])}`;
}

/** The address behind a link's label is not in the text. Offsets count UTF-16 units, as JavaScript does. */
function withAddresses(text: string, entities: MessageEntity[]): string {
  return entities
    .filter((entity) => entity.type === "text_link")
    .sort((a, b) => b.offset - a.offset)
    .reduce(
      (all, { offset, length, url }) => `${all.slice(0, offset + length)} (${url})${all.slice(offset + length)}`,
      text,
    );
}

function wordsOf(part: unknown = ""): string {
  if (typeof part === "string") return part;
  if (Array.isArray(part)) return part.map(wordsOf).join("");
  const { summary, text, expression, caption, url, blocks = [], items = [], cells = [] } = part as RichPart;
  const own = wordsOf(summary ?? text ?? expression ?? caption) + (url ? ` (${url})` : "");
  const rows = cells.map((row) => row.map(wordsOf).join(" | "));
  return [own, ...[...blocks, ...items].map(wordsOf), ...rows].filter(Boolean).join("\n");
}
