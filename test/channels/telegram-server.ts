/** The Bot API, as strict as its documentation. */
import type { ServerResponse } from "node:http";
import { until } from "../support/holdfast.ts";
import type { Json } from "../support/model-server/types.ts";
import { decodeEntities, Refusal, reply, type Shown, type StandIn, startScene } from "./stand-in.ts";

const TOKEN = "42:a-telegram-token-for-tests";
const BOT = {
  id: 42,
  is_bot: true,
  first_name: "Holdfast",
  username: "holdfast_bot",
  can_read_all_group_messages: true,
};
const GROUP = -1001;
const TAGS = /^(b|i|s|pre|blockquote|code( class="language-[\w+#-]+")?|a href="(https?:|mailto:)[^"]*")$/i;

/** The text that Telegram's HTML stands for, and what of it is outside code. It throws where Telegram would. */
export function parseHtml(html: string): { text: string; prose: string } {
  const open: string[] = [];
  const parsed = { text: "", prose: "" };
  for (const [piece, tag] of html.matchAll(/<([^<>]*)>|[^<]+|</g)) {
    if (tag?.startsWith("/") && open.pop() === tag.slice(1)) continue;
    if (tag !== undefined && TAGS.test(tag)) open.push(tag.split(" ")[0]);
    else if (/[<>]|&(?!(lt|gt|amp|quot);)/.test(piece)) throw new Refusal(`can't parse entities: ${piece}`);
    else {
      parsed.text += decodeEntities(piece);
      if (!open.some((name) => ["code", "pre", "a"].includes(name))) parsed.prose += piece;
    }
  }
  if (open.length > 0) throw new Refusal(`can't parse entities: <${open[0]}> is not closed`);
  return parsed;
}

export async function startTelegram() {
  let updates: Json[] = [];
  let poll: (() => void) | undefined;
  let polling: ServerResponse | undefined;
  let next = 100;
  const files = new Map<string, Buffer>();
  const toasts = new Map<string, string>();
  const state = { webhook: "", polls: 0, hangs: false, migrated: {} as Record<string, number> };
  const placeOf = ({ chat_id, message_thread_id }: Json) => [chat_id, message_thread_id].filter(Boolean).join("/");

  function contentOf({ text, parse_mode, link_preview_options, reply_markup }: Json) {
    const parsed = parse_mode === "HTML" ? parseHtml(text) : { text, prose: "" };
    const buttons =
      reply_markup?.inline_keyboard.flat().map((key) => ({ label: key.text, value: key.callback_data })) ?? [];
    scene.demand(parsed.text.trim() !== "" && parsed.text.length <= 4096, "message is empty or too long");
    scene.demand(parsed.text.isWellFormed(), "text must be encoded in UTF-8");
    scene.demand(link_preview_options?.is_disabled, "a link could get a preview");
    scene.demand(!/(?<![\w/])@\w{4,}/.test(parsed.prose), "the text pings someone");
    scene.demand(
      buttons.every(({ value }) => Buffer.byteLength(value) <= 64),
      "BUTTON_DATA_INVALID",
    );
    return { text: parsed.text, raw: text, buttons };
  }
  function show(params: Json, content: Partial<Shown>) {
    scene.shown.push({
      id: String(++next),
      place: placeOf(params),
      text: "",
      raw: "",
      buttons: [],
      edits: 0,
      ...content,
    });
    return { message_id: next };
  }
  const upload = (field: string) => (params: Json) =>
    show(params, { file: params[params[field].replace("attach://", "")] });

  const methods: Record<string, (params: Json, response: ServerResponse) => unknown> = {
    getMe: () => BOT,
    getWebhookInfo: () => ({ url: state.webhook }),
    async getUpdates({ offset = 0, timeout }, response) {
      scene.demand(!polling || polling.destroyed || polling.writableEnded, "terminated by other getUpdates request");
      polling = response;
      state.polls++;
      updates = updates.filter(({ update_id }) => update_id >= offset);
      if (state.hangs) await new Promise(() => (state.hangs = false));
      if (timeout && updates.length === 0) await new Promise<void>((resolve) => (poll = resolve));
      return updates;
    },
    sendMessage: (params) => show(params, contentOf(params)),
    editMessageText(params) {
      const message = scene.shown.find(({ id }) => id === String(params.message_id)) as Shown;
      scene.demand(message, "message to edit not found");
      if (message.raw === params.text) throw new Refusal("message is not modified");
      return Object.assign(message, contentOf(params), { edits: message.edits + 1 });
    },
    sendChatAction: (params) => scene.typing.push(placeOf(params)) > 0,
    sendDocument: upload("document"),
    sendPhoto: upload("photo"),
    getFile: ({ file_id }) => ({ file_id, file_path: `documents/${file_id}` }),
    createForumTopic({ name }) {
      scene.demand(name.length > 0 && [...name].length <= 128, "TOPIC_TITLE_EMPTY, or too long");
      return { message_thread_id: ++next };
    },
    answerCallbackQuery: ({ callback_query_id, text }) => !!toasts.set(callback_query_id, text),
  };

  const scene = await startScene(async ({ url = "" }, params, response) => {
    const fail = (error_code: number, description: string, parameters = {}) =>
      reply(response, error_code, { ok: false, error_code, description, parameters });
    if (url.startsWith(`/file/bot${TOKEN}/documents/`)) return void response.end(files.get(url.split("/")[4]));
    if (!url.startsWith(`/bot${TOKEN}/`)) return fail(401, "Unauthorized");
    const method = url.split("/")[2];
    if (method === "getUpdates" && state.webhook)
      return fail(409, "Conflict: can't use getUpdates method while webhook is active");
    const migrate_to_chat_id = state.migrated[params.chat_id];
    if (migrate_to_chat_id)
      return fail(400, "Bad Request: group chat was upgraded to a supergroup chat", { migrate_to_chat_id });
    const kind =
      method === "editMessageText" ? "edit" : /^send(Message|Document|Photo)/.test(method) ? "send" : undefined;
    const fault = kind && scene.faultFor(kind);
    if (fault === "limit") return fail(429, "Too Many Requests: retry after 1", { retry_after: 1 });
    if (fault === "down") return fail(502, "Bad Gateway");
    if (fault === "refuse") return fail(403, "Forbidden: bot was blocked by the user");
    if (fault === "markup" && params.parse_mode) return fail(400, "Bad Request: can't parse entities");
    try {
      const result = await methods[method](params, response);
      if (fault === "drop") response.destroy();
      else reply(response, 200, { ok: true, result });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.message.startsWith("can't parse")) scene.violations.push(error.message);
      fail(400, `Bad Request: ${error.message}`);
    }
  });

  /** Gives a function that tells whether the update is confirmed. */
  function push(update: Json) {
    const queued = { update_id: ++next, ...update };
    updates.push(queued);
    poll?.();
    return () => !updates.includes(queued);
  }

  /** Any kind of message, from the owner in their direct chat unless it says otherwise. */
  function create(fields: Json) {
    const from = { id: 1001, is_bot: false, first_name: "Owner" };
    push({ message: { message_id: ++next, from, chat: { id: from.id, type: "private" }, ...fields } });
  }
  function photo(data: Buffer) {
    files.set(`f${++next}`, data);
    return [{ file_id: `f${next}` }];
  }

  const standIn: StandIn = Object.assign(scene, {
    name: "telegram",
    settings: { token: TOKEN, apiRoot: scene.url },
    people: { owner: "1001", guest: "1002", stranger: "1003" },
    markup: { bold: "<b>bold</b>", link: '<a href="https://example.com/a">site</a>' },
    pings: "@someone [you](tg://user?id=1002)",
    directPlace: (person) => person,
    async write({ from, text, group, mention = true, file }) {
      const topic = group && (group === true ? ++next : Number(group.split("/")[1]));
      const message: Json = {
        message_id: ++next,
        from: { id: Number(from), is_bot: false, first_name: `Person ${from}` },
        chat: group ? { id: GROUP, type: "supergroup", is_forum: true } : { id: Number(from), type: "private" },
        ...(topic && { is_topic_message: true, message_thread_id: topic }),
        [file ? "caption" : "text"]: group && mention ? `@${BOT.username} ${text}` : text,
        document: file && { file_id: `f${next}`, file_name: file.name, file_size: file.data.length },
      };
      if (file) files.set(`f${next}`, file.data);
      const repeat = async () => void (await until(push({ message })));
      return { place: topic ? `${GROUP}/${topic}` : from, acknowledged: push({ message }), repeat };
    },
    press(person, { buttons }, label) {
      const id = String(++next);
      push({
        callback_query: { id, from: { id: Number(person) }, data: buttons.find((it) => it.label === label)?.value },
      });
      return until(() => toasts.get(id));
    },
    dropConnection: () => void polling?.destroy(),
  });
  return Object.assign(standIn, { state, push, create, photo, bot: BOT });
}
