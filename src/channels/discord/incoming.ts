import type { APIMessage } from "discord-api-types/v10";
import type { Incoming, Quote } from "../../core/chat.ts";
import { bytesOf, TRANSFER_TIMEOUT_MS } from "../network.ts";
import { withCommandSlash } from "../typed.ts";
import { type Discord, unlessRefused } from "./api.ts";

/** An ordinary message, and a reply. */
const WRITTEN = [0, 19];
const EARLIER_CHARS = 20_000;
/** Without the Message Content intent, only a mention of the bot itself comes with its text. */
const WITHHELD =
  "[Discord withheld this message, because it mentions your role and not you. " +
  "Ask them to pick the app from the list of mentions, or to have Message Content Intent turned on.]";

export interface Bot {
  id: string;
  /** Each server gives a bot a role of the same name, which people often pick when they mention it. */
  roles: Set<string>;
}

/** Nothing for what no person wrote. */
export async function incomingOf(
  message: APIMessage,
  inServer: boolean,
  bot: Bot,
  discord: Discord,
): Promise<Incoming | undefined> {
  const { id, author, channel_id: channelId, referenced_message: answered } = message;
  if (author.bot || message.webhook_id || !WRITTEN.includes(message.type)) return undefined;
  const address = inServer ? await discord.addressOf(message) : channelId;
  const forwarded = message.message_snapshots?.[0]?.message;
  const mentioned = mentions(message, bot);
  const isWithheld = mentioned && message.content === "" && !message.mentions.some((user) => user.id === bot.id);
  const text = isWithheld ? WITHHELD : withCommandSlash(typedText(message, bot) || extrasOf(message));
  const quoted = forwarded ?? answered;
  const quote = quoted && {
    text: [quoted.content, ...(quoted.embeds ?? []).flatMap((it) => [it.title, it.description])]
      .filter(Boolean)
      .join("\n"),
    foreign: !!forwarded || answered?.author.id !== author.id || !!answered.message_snapshots,
    byBot: answered?.author.id === bot.id,
  };
  const attached = message.attachments.length > 0 ? message.attachments : (quoted?.attachments ?? []);
  const files = attached.map(({ filename, size, url }) => ({
    name: filename,
    size,
    read: async () => bytesOf(await discord.supplies.fetch(url, { signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS) })),
  }));
  if (message.content === "" && text === "" && files.length === 0 && !quote?.text) return undefined;
  return {
    id,
    address,
    sender: { id: author.id, name: author.global_name ?? author.username },
    text,
    group: inServer ? { id: address.replace(/\/.*/, ""), mentioned } : undefined,
    files,
    quote: quote ?? undefined,
    earlier: address.endsWith(`/${channelId}`) ? () => earlier(message, bot, discord) : undefined,
  };
}

function mentions(message: APIMessage, bot: Bot): boolean {
  return message.mentions.some(({ id }) => id === bot.id) || message.mention_roles.some((id) => bot.roles.has(id));
}

function typedText({ content, mentions }: APIMessage, bot: Bot): string {
  const named = content.replace(/<@[!&]?(\d+)>/g, (_, id: string) =>
    id === bot.id || bot.roles.has(id) ? "" : `@${mentions.find((user) => user.id === id)?.username ?? id}`,
  );
  return named.trim();
}

function extrasOf({ sticker_items: [sticker] = [], poll }: APIMessage): string {
  return sticker ? `[A sticker: ${sticker.name}]` : poll ? `[poll] ${JSON.stringify(poll)}` : "";
}

/** What people wrote in a thread since the sender last mentioned the bot there. */
async function earlier({ id, channel_id, author }: APIMessage, bot: Bot, discord: Discord): Promise<Quote | undefined> {
  const newestFirst = (await discord.messages(channel_id, { before: id }).catch(unlessRefused)) ?? [];
  const thread = newestFirst.map((it) => (WRITTEN.includes(it.type) ? it : (it.referenced_message ?? it))).reverse();
  const heard = thread.findLastIndex((it) => it.author.id === author.id && mentions(it, bot));
  const unheard = thread.slice(heard + 1).filter((it) => it.content && it.author.id !== bot.id);
  const text = unheard.map((it) => `@${it.author.username}: ${typedText(it, bot)}`).join("\n");
  const foreign = unheard.some((it) => it.author.id !== author.id);
  return text ? { text: text.slice(-EARLIER_CHARS), foreign } : undefined;
}
