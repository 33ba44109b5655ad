import type { Incoming, IncomingFile, Quote } from "../../core/chat.ts";
import { withCommandSlash } from "../typed.ts";
import type { Microsoft } from "./api.ts";
import { chatOf } from "./api.ts";
import { download } from "./files.ts";
import { textOf } from "./markup.ts";

const SHARED_FILE = "application/vnd.microsoft.teams.file.download.info";
const QUOTED = /<blockquote[^>]*schema\.skype\.com\/(?:Reply|Forward)[^>]*>(.*)<\/blockquote>/s;

interface QuotedReply {
  preview?: string;
  senderId?: string;
}

/** The parts of an activity that are read. */
export interface Activity {
  type: string;
  id: string;
  name?: string;
  channelId: string;
  serviceUrl: string;
  replyToId?: string;
  from: { id: string; name?: string; aadObjectId?: string };
  recipient: { id: string };
  conversation: { id: string; conversationType?: string };
  channelData?: { team?: { id: string } };
  text?: string;
  value?: unknown;
  entities?: { type: string; text?: string; mentioned?: { id: string }; quotedReply?: QuotedReply }[];
  attachments?: { contentType: string; contentUrl?: string; name?: string; content?: unknown }[];
}

/** The Entra object id, which an owner can look up, unlike the id that Teams gives each bot for a person. */
export function senderOf({ from }: Activity): string {
  return from.aadObjectId ?? from.id;
}

export function incomingOf(activity: Activity, microsoft: Microsoft): Incoming | undefined {
  const { conversation, from, recipient, entities = [] } = activity;
  const mentions = entities.filter(({ type, mentioned }) => type === "mention" && mentioned?.id === recipient.id);
  const text = mentions
    .reduce((rest, mention) => rest.replace(mention.text ?? "", ""), activity.text ?? "")
    .replace(/<at>([^<]*)<\/at>/g, "@$1")
    .replace(/<quoted [^<>]*>/g, "")
    .replaceAll("&nbsp;", " ")
    .trim();
  const [files, quote] = [filesOf(activity, microsoft), quoteOf(activity)];
  // Bots' ids start with 28.
  if (from.id.startsWith("28:") || (text === "" && files.length === 0 && !quote && mentions.length === 0))
    return undefined;
  const chat = chatOf(conversation.id);
  return {
    id: `${chat}/${activity.id}`,
    address: conversation.id,
    sender: { id: senderOf(activity), name: from.name },
    text: withCommandSlash(text),
    group: conversation.conversationType === "personal" ? undefined : { id: chat, mentioned: mentions.length > 0 },
    files,
    quote,
  };
}

function filesOf({ attachments = [], serviceUrl }: Activity, microsoft: Microsoft): IncomingFile[] {
  return attachments.flatMap(({ contentType, contentUrl, name = "picture", content }) => {
    const shared = contentType === SHARED_FILE ? (content as { downloadUrl?: string }).downloadUrl : undefined;
    const url = shared ?? (contentType.startsWith("image/") ? contentUrl : undefined);
    return url ? { name, read: () => download(microsoft, url, shared ? undefined : serviceUrl) } : [];
  });
}

function quoteOf({ entities = [], attachments = [], recipient }: Activity): Quote | undefined {
  const html = attachments.find(({ contentType }) => contentType === "text/html")?.content;
  const previews = entities.flatMap(({ quotedReply }) => quotedReply?.preview ?? []);
  const quoted = QUOTED.exec(String(html))?.[1] ?? "";
  const text = previews.join("\n") || textOf(quoted).trim();
  const byBot = quoted.includes(recipient.id) || entities.some((it) => it.quotedReply?.senderId === recipient.id);
  return text ? { text, foreign: true, byBot } : undefined;
}
