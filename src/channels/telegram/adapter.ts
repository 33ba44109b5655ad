import type { CallbackQuery } from "grammy/types";
import { Api, type ApiClientOptions, GrammyError, HttpError, InputFile, type Transformer } from "grammy/web";
import {
  type ChatAdapter,
  ChatError,
  type ChatHost,
  type ChatSupplies,
  failureOf,
  type Outgoing,
} from "../../core/chat.ts";
import { messageOf } from "../../core/errors.ts";
import { pause } from "../../runtime/waiting.ts";
import { bytesOf, networkError, REQUEST_TIMEOUT_MS, TRANSFER_TIMEOUT_MS } from "../network.ts";
import { incomingIn } from "./incoming.ts";
import { markup } from "./markup.ts";

const POLL_SECONDS = 20;
/** A server that does not hold a poll open is not asked again sooner. */
const SHORTEST_POLL_MS = 250;
/** How long the next picture of an album is waited for. */
const ALBUM_GAP_MS = 700;
const MESSAGE_CHARS = 4096;
const TOPIC_CHARS = 128;
const TOAST_CHARS = 200;

export interface TelegramSettings {
  token: string;
  apiRoot?: string;
}

/** An address is a chat's id, with a slash and the topic's id if there is one. */
export function createAdapter(settings: TelegramSettings, { fetch, log }: ChatSupplies): ChatAdapter {
  const { token } = settings;
  const apiRoot = (settings.apiRoot ?? "https://api.telegram.org").replace(/\/+$/, "");
  // grammY's web build uses the standard fetch and signals, but has the types of its Node build.
  const transport = { apiRoot, fetch, baseFetchConfig: { duplex: "half" } } as unknown as ApiClientOptions;
  const client = (timeoutMs: number): Api => new Api(token, { ...transport, timeoutSeconds: timeoutMs / 1000 });
  const [api, uploads] = [client(REQUEST_TIMEOUT_MS), client(TRANSFER_TIMEOUT_MS)];
  for (const { config } of [api, uploads]) config.use(followMigration);

  async function download(fileId: string): Promise<Uint8Array> {
    const { file_path } = await api.getFile(fileId).catch(translate);
    const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
    return bytesOf(await fetch(`${apiRoot}/file/bot${token}/${file_path}`, { signal }));
  }

  async function press(query: CallbackQuery, host: ChatHost): Promise<void> {
    if (!query.data) return;
    const text = (await host.press({ senderId: String(query.from.id), value: query.data })).slice(0, TOAST_CHARS);
    api.answerCallbackQuery(query.id, { text }).catch((error: unknown) => log.debug(messageOf(error)));
  }

  return {
    markup,
    hasButtons: true,
    fits: (text) => text.length <= MESSAGE_CHARS,
    // A group takes 20 messages or edits a minute.
    editIntervalMs: 3000,

    /** Telegram keeps an update until a poll names a later one, so the offset moves only once they are stored. */
    async receive(host) {
      const { signal } = host;
      const bot = await api.getMe(signal as never).catch(translate);
      let albumEnd: number | undefined;
      for (let offset: number | undefined, timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
        const askedAt = Date.now();
        const poll = { offset, timeout, allowed_updates: ["message", "callback_query"] as const };
        const updates = await api.getUpdates(poll, signal as never).catch(translate);
        host.connected();
        const last = updates.at(-1);
        if (last?.message?.media_group_id && last.update_id !== albumEnd) {
          albumEnd = last.update_id;
          await pause(ALBUM_GAP_MS, signal);
          continue;
        }
        const messages = updates.flatMap(({ message }) => message ?? []);
        await Promise.all([
          ...incomingIn(messages, bot, download).map((incoming) => host.message(incoming)),
          ...updates.map(({ callback_query: query }) => query && press(query, host)),
        ]);
        // After a quiet week the ids start anew, and an old offset would hide them.
        offset = last && last.update_id + 1;
        if (!last && timeout > 0) await pause(Math.max(0, askedAt + SHORTEST_POLL_MS - Date.now()), signal);
      }
    },

    async send(address, message) {
      const { chat, topic } = placeOf(address);
      const sent = await api.sendMessage(chat, message.text, { ...topic, ...optionsOf(message) }).catch(translate);
      return String(sent.message_id);
    },

    async edit(address, id, message) {
      await api.editMessageText(placeOf(address).chat, Number(id), message.text, optionsOf(message)).catch((error) => {
        if (!messageOf(error).includes("message is not modified")) translate(error);
      });
    },

    async typing(address, { active }) {
      const { chat, topic } = placeOf(address);
      if (active) await api.sendChatAction(chat, "typing", topic).catch(translate);
    },

    async sendFile(address, { name, data, imageType }) {
      const { chat, topic } = placeOf(address);
      const asDocument = (): Promise<unknown> =>
        uploads.sendDocument(chat, new InputFile(data, name), topic).catch(translate);
      if (imageType !== "image/png" && imageType !== "image/jpeg") return void (await asDocument());
      // A picture that is too large or too narrow is refused as a photo.
      await uploads
        .sendPhoto(chat, new InputFile(data, name), topic)
        .catch(translate)
        .catch((error) => (failureOf(error) === "refused" ? asDocument() : Promise.reject(error)));
    },

    async openThread(address, title) {
      const { chat } = placeOf(address);
      const name = [...title].slice(0, TOPIC_CHARS).join("");
      return `${chat}/${(await api.createForumTopic(chat, name).catch(translate)).message_thread_id}`;
    },

    async diagnose() {
      const [bot, { url }] = await Promise.all([api.getMe(), api.getWebhookInfo()]).catch(translate);
      if (url) throw new Error(WEBHOOK_IS_SET);
      const privacy =
        " Privacy mode is on, so in groups it gets only commands and replies; BotFather's /setprivacy ends that.";
      return `Signed in as @${bot.username}.${bot.can_read_all_group_messages ? "" : privacy}`;
    },
  };
}

const WEBHOOK_IS_SET =
  "The bot can send but not receive, because a webhook takes its messages. Call the Bot API's deleteWebhook, or use another bot.";
const POLLED_ELSEWHERE =
  "The bot can send but not receive, because another program polls with the same token. Stop that one, or use another bot.";

/** A group gets a new id when it becomes a supergroup. Its messages get new ones too, so an edit must not follow. */
const followMigration: Transformer = async (call, method, payload, signal) => {
  const response = await call(method, payload, signal);
  const chat_id = response.ok || !method.startsWith("send") ? undefined : response.parameters?.migrate_to_chat_id;
  return chat_id ? call(method, { ...payload, chat_id }, signal) : response;
};

function placeOf(address: string): { chat: number | string; topic: { message_thread_id?: number } } {
  const [chat = "", topic] = address.split("/");
  return { chat: Number(chat) || chat, topic: topic ? { message_thread_id: Number(topic) } : {} };
}

function optionsOf({ plain, buttons }: Outgoing): object {
  const keys = buttons?.map(({ label, value }) => ({ text: label, callback_data: value }));
  return {
    parse_mode: plain ? undefined : "HTML",
    link_preview_options: { is_disabled: true },
    reply_markup: keys && { inline_keyboard: [keys] },
  };
}

function translate(error: unknown): never {
  if (error instanceof HttpError) throw networkError("Telegram", error.error);
  if (!(error instanceof GrammyError)) throw error;
  const { error_code: code, description, parameters } = error;
  if (code === 401 || code === 404)
    throw new ChatError("later", "Telegram does not accept the token. Set channels.telegram.token to BotFather's.");
  if (code === 409) throw new ChatError("later", /webhook/i.test(description) ? WEBHOOK_IS_SET : POLLED_ELSEWHERE);
  const waitMs = code === 429 ? (parameters.retry_after ?? 1) * 1000 : undefined;
  throw new ChatError(code === 429 || code >= 500 ? "later" : "refused", `Telegram answered: ${description}`, waitMs);
}
