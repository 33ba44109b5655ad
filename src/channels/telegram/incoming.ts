import type { Message, User } from "grammy/types";
import type { Incoming, IncomingFile, Quote } from "../../core/chat.ts";
import { parseCommand } from "../../core/commands.ts";
import { writtenIn } from "./content.ts";

type Download = (fileId: string) => Promise<Uint8Array>;

/** Telegram reports each picture of an album as a message of its own. Here an album is one. */
export function incomingIn(messages: Message[], bot: User, download: Download): Incoming[] {
  const albums = new Map<string, Incoming>();
  for (const message of messages) {
    const part = incomingOf(message, bot, download);
    if (!part) continue;
    const key = `${message.chat.id}/${message.media_group_id ?? message.message_id}`;
    const album = albums.get(key);
    albums.set(key, album && album.id !== part.id ? joined(album, part) : part);
  }
  return [...albums.values()];
}

/** It has the id of its last part, so an album that has grown since it was stored is not dropped as a repeat. */
function joined(album: Incoming, part: Incoming): Incoming {
  return {
    ...part,
    text: [album.text, part.text].filter(Boolean).join("\n"),
    group: album.group?.mentioned ? album.group : part.group,
    files: [...(album.files ?? []), ...(part.files ?? [])],
    quote: album.quote?.text ? album.quote : (part.quote ?? album.quote),
  };
}

/** Nothing for what no person wrote: bots, channels, anonymous admins and service messages. */
function incomingOf(message: Message, bot: User, download: Download): Incoming | undefined {
  const { chat, from } = message;
  if (!from || from.is_bot || message.sender_chat) return undefined;
  const [written, files] = [writtenIn(message), filesIn(message, download)];
  if (written === undefined && files.length === 0) return undefined;

  const own = isPassedOn(message) ? "" : (written ?? "");
  const unnamed = own.replace(new RegExp(`(?<=^/\\w+|^|\\W)@${bot.username}\\b`, "gi"), "");
  const text = unnamed.trim().replace(/^\/start(\s.*)?$/s, "/help");
  // In a topic, every message counts as a reply to the one that opened it.
  const answered = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const mentioned = unnamed !== own || answered?.from?.id === bot.id || parseCommand(text) !== undefined;
  return {
    id: `${chat.id}/${message.message_id}`,
    address: message.is_topic_message ? `${chat.id}/${message.message_thread_id}` : String(chat.id),
    sender: { id: String(from.id), name: [from.first_name, from.last_name].filter(Boolean).join(" ") },
    text,
    group: chat.type === "private" ? undefined : { id: String(chat.id), mentioned },
    files: files.length > 0 || !answered ? files : filesIn(answered, download),
    quote: quoteOf(message, answered, bot),
  };
}

/** It was forwarded, or an inline bot wrote it. */
function isPassedOn({ forward_origin, via_bot }: Message): boolean {
  return !!(forward_origin ?? via_bot);
}

/** `quote` is the part that the sender picked, and all that a reply to another chat tells of its text. */
function quoteOf(message: Message, answered: Message | undefined, bot: User): Quote | undefined {
  const origin = message.forward_origin ?? message.external_reply?.origin ?? answered?.forward_origin;
  const byBot = answered?.from?.id === bot.id || (origin?.type === "user" && origin.sender_user.id === bot.id);
  if (isPassedOn(message)) return { text: writtenIn(message) ?? "", foreign: true, byBot };
  if (!answered && !message.quote) return undefined;
  const foreign = !answered || isPassedOn(answered) || answered.from?.id !== message.from?.id;
  return { text: message.quote?.text ?? (answered && writtenIn(answered)) ?? "", foreign, byBot };
}

function filesIn(message: Message, download: Download): IncomingFile[] {
  const { document, photo, voice, audio, video, video_note } = message;
  const media = document ?? photo?.at(-1) ?? voice ?? audio ?? video ?? video_note;
  const usualName = photo ? "photo.jpg" : voice ? "voice.ogg" : (video ?? video_note) ? "video.mp4" : "file";
  const name = (document ?? audio ?? video)?.file_name ?? usualName;
  return media ? [{ name, size: media.file_size, read: () => download(media.file_id) }] : [];
}
