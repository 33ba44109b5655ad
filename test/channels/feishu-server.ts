/** Feishu's Open API and long connection, as strict as their documentation. */
import protobuf from "protobufjs";
import { type WebSocket, WebSocketServer } from "ws";
import { SCOPE_LIST } from "../../src/channels/feishu/manifest.ts";
import { until } from "../support/holdfast.ts";
import type { Json } from "../support/model-server/types.ts";
import { reply, type Shown, type StandIn, startScene } from "./stand-in.ts";

export const APP = { appId: "cli_0123456789abcdef", appSecret: "a-feishu-secret-for-tests" };
const BOT = { open_id: "ou_bot", app_name: "Holdfast", activate_status: 2 };
const GROUP = "oc_group";
const Frame = protobuf
  .parse(`
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint64 SeqID = 1; required uint64 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`)
  .root.lookupType("Frame");

/** A card's Markdown as people see it. */
export function parseCardMarkdown(content: string): string {
  const pieces = /^(`{3,})\w*\n(.*?)\n\1$|`(.+?)`|&#(\d+);|\*\*/gms;
  return content.replace(
    pieces,
    (_, __, block, code, point) => block ?? code ?? (point ? String.fromCharCode(point) : ""),
  );
}

export async function startFeishu() {
  let next = 100;
  const written = new Map<string, Json>();
  const places = new Map<string, string>();
  const files = new Map<string, { name: string; data: Buffer }>();
  const uuids = new Map<string, Json>();
  const unacknowledged = new Map<string, Uint8Array>();
  const answers = new Map<string, Json>();
  const state = {
    socket: undefined as WebSocket | undefined,
    scopes: SCOPE_LIST.scopes.tenant,
    limitsHistory: false,
    token: "t-1",
    reactions: 0,
    connections: 0,
    answersPings: true,
  };

  function cardContent(content: string): Partial<Shown> {
    const { schema, config, body, elements = body.elements } = JSON.parse(content);
    const [words, row] = elements;
    const raw = words.content ?? words.text.content;
    scene.demand(config.update_multi && (schema === "2.0") === !!body, "the card is malformed, or cannot be updated");
    scene.demand(Buffer.byteLength(JSON.stringify(content)) <= 30_000, "the card is over 30 KB");
    scene.demand(!/<at\b/i.test(raw), "the card pings someone");
    scene.demand((raw.match(/^\|[-:| ]+\|$/gm) ?? []).length <= 3, "card table number over limit");
    const buttons = row?.columns.map(({ elements: [it] }) => ({
      label: it.text.content,
      value: it.behaviors[0].value,
    }));
    return { raw, text: words.tag === "markdown" ? parseCardMarkdown(raw) : raw, buttons: buttons ?? [] };
  }
  function post(place: string, { msg_type, content, uuid }: Json) {
    scene.demand(uuid.length <= 50, "the uuid is too long");
    if (uuids.has(uuid)) return uuids.get(uuid);
    const shown =
      msg_type === "interactive" ? cardContent(content) : { file: files.get(JSON.parse(content)[`${msg_type}_key`]) };
    scene.shown.push({ id: `om_${++next}`, place, text: "", raw: "", buttons: [], edits: 0, ...shown });
    return uuids.set(uuid, { message_id: `om_${next}` }).get(uuid);
  }
  function keep(kind: string, file: { name: string; data: Buffer }) {
    files.set(`${kind}_${++next}`, file);
    return { [`${kind}_key`]: `${kind}_${next}` };
  }

  const routes: Record<string, (id: string, params: Json, query: URLSearchParams) => unknown> = {
    "GET application/v6/scopes": () => ({
      scopes: state.scopes.map((scope_name) => ({ scope_name, grant_status: 1 })),
    }),
    "POST im/v1/messages": (_, params, query) => {
      const kind = params.receive_id.startsWith("ou_") ? "open_id" : "chat_id";
      scene.demand(query.get("receive_id_type") === kind, "invalid receive_id");
      return post(params.receive_id, params);
    },
    "GET im/v1/chats": () => ({ items: [{ chat_id: GROUP }], has_more: false }),
    "GET im/v1/messages"(_, __, query) {
      const { container_id_type: type, container_id: id, ...more } = Object.fromEntries(query);
      scene.demand(Number(more.page_size) <= 50 && !(type === "thread" && more.start_time), "invalid params");
      // A chat has only the first message of each thread.
      const all = [...written.values()].filter((it) =>
        type === "thread" ? it.thread_id === id : it.chat_id === id && !(it.thread_id && it.root_id),
      );
      if (more.sort_type === "ByCreateTimeDesc") all.reverse();
      const at = Number(more.page_token ?? 0);
      return { items: all.slice(at, at + 2), has_more: at + 2 < all.length, page_token: String(at + 2) };
    },
    "POST im/v1/messages/#/reply": (id, params) => post(params.reply_in_thread ? `${GROUP}/${id}` : GROUP, params),
    "GET im/v1/messages/#": (id) => ({ items: [written.get(id)] }),
    "PATCH im/v1/messages/#": (id, { content }) => {
      const message = scene.shown.find((it) => it.id === id);
      return Object.assign(message, cardContent(content), { edits: message.edits + 1 });
    },
    "POST im/v1/messages/#/reactions": (id) => {
      state.reactions++;
      return { reaction_id: "reaction", at: scene.typing.push(places.get(id)) };
    },
    "DELETE im/v1/messages/#/reactions/reaction": () => state.reactions--,
    "POST im/v1/images": (_, { image, image_type }) => image_type === "message" && keep("image", image),
    "POST im/v1/files": (_, { file, file_name }) => keep("file", { ...file, name: file_name }),
  };

  const scene = await startScene(async ({ url, method, headers }, params, response) => {
    const { pathname, searchParams } = new URL(url, scene.url);
    const fail = (status: number, code: number, msg: string, more = {}) => reply(response, status, { code, msg }, more);
    const path = pathname.replace("/open-apis/", "");
    if (path === "auth/v3/tenant_access_token/internal")
      return params.app_secret === APP.appSecret
        ? reply(response, 200, { code: 0, tenant_access_token: state.token, expire: 7200 })
        : fail(200, 10014, "app secret invalid");
    if (path === "/callback/ws/endpoint") {
      const ClientConfig = { PingInterval: 120, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };
      const data = { URL: `${scene.url.replace("http", "ws")}/?device_id=1&service_id=1`, ClientConfig };
      return reply(response, 200, { code: 0, data });
    }
    if (headers.authorization !== `Bearer ${state.token}`) return fail(400, 99991663, "Invalid access token");
    if (path === "bot/v3/info") return reply(response, 200, { code: 0, bot: BOT });
    const [, key] = /\/resources\/(.+)/.exec(path) ?? [];
    if (key?.startsWith(searchParams.get("type"))) return void response.end(files.get(key).data);
    if (searchParams.get("container_id") === GROUP && !state.scopes.includes("im:message.group_msg"))
      return fail(400, 230027, "Lack of necessary permissions, ext=need scope: im:message.group_msg");
    if (searchParams.has("page_token") && state.limitsHistory) {
      state.limitsHistory = false;
      return fail(429, 99991400, "request trigger frequency limit", { "x-ogw-ratelimit-reset": "1" });
    }
    const kind = method === "PATCH" ? "edit" : method === "POST" && /messages$|reply$/.test(path) ? "send" : undefined;
    const fault = kind && scene.faultFor(kind);
    if (fault === "limit")
      return fail(429, 99991400, "request trigger frequency limit", { "x-ogw-ratelimit-reset": "1" });
    if (fault === "down") return fail(400, 2200, "internal error");
    if (fault === "refuse") return fail(400, 230002, "The bot can not be outside the group.");
    if (fault === "markup" && params.content.includes('"markdown"')) return fail(400, 230099, "Failed to create card");
    const data = routes[`${method} ${path.replace(/om_\d+/, "#")}`](/om_\d+/.exec(path)?.[0], params, searchParams);
    if (fault === "drop") response.destroy();
    else reply(response, 200, { code: 0, data });
  });

  new WebSocketServer({ server: scene.http }).on("connection", (socket) => {
    state.socket = socket.on("error", () => {});
    state.connections++;
    socket.on("message", (bytes: Buffer) => {
      const { method, headers, payload } = Frame.decode(bytes) as Json;
      if (method === 0) return state.answersPings && socket.send(encode(0, { type: "pong" }));
      const [id, answer] = [headers.find(({ key }) => key === "message_id").value, JSON.parse(String(payload))];
      if (answer.code === 200 && unacknowledged.delete(id)) answers.set(id, answer);
    });
    // Feishu repeats on a timer. Here it is at the first ping, since the SDK hears nothing during its handshake.
    socket.once("message", () => {
      for (const frame of unacknowledged.values()) socket.send(frame);
    });
  });

  function encode(method: number, fields: Json, payload?: Json) {
    const headers = Object.entries(fields).map(([key, value]) => ({ key, value }));
    const frame = {
      SeqID: 0,
      LogID: 0,
      service: 1,
      method,
      headers,
      payload: payload && Buffer.from(JSON.stringify(payload)),
    };
    return Frame.encode(frame).finish();
  }
  /** Gives a function that gives the acknowledgement. Until that comes, the event is sent to each new connection. */
  function push(event_type: string, event: Json) {
    const id = `event${++next}`;
    const payload = { schema: "2.0", header: { event_id: id, event_type }, event };
    unacknowledged.set(id, encode(1, { type: "event", message_id: id, sum: "1", seq: "0" }, payload));
    state.socket?.send(unacknowledged.get(id));
    return () => answers.get(id);
  }
  function create(from: string, message_type: string, content: Json, more: Json = {}) {
    const chat = { message_id: `om_${++next}`, chat_id: `oc_${from}`, chat_type: "p2p" };
    const message = { ...chat, message_type, content: JSON.stringify(content), ...more };
    const event = { sender: { sender_type: "user", sender_id: { open_id: from } }, message };
    const send = () => push("im.message.receive_v1", event);
    written.set(message.message_id, {
      message_id: message.message_id,
      chat_id: message.chat_id,
      root_id: more.root_id,
      thread_id: more.thread_id,
      create_time: String(Date.now()),
      mentions: more.mentions?.map((mention: Json) => ({ ...mention, id: APP.appId, id_type: "app_id" })),
      msg_type: message_type,
      sender: { id: from, sender_type: "user" },
      body: { content: message.content },
    });
    if (more.thread_id) Object.assign(written.get(more.root_id) ?? {}, { thread_id: more.thread_id });
    return { id: message.message_id, acknowledged: send(), repeat: async () => void (await until(send())) };
  }

  const standIn: StandIn = Object.assign(scene, {
    name: "feishu",
    settings: { ...APP, apiRoot: scene.url },
    people: { owner: "ou_owner", guest: "ou_guest", stranger: "ou_stranger" },
    markup: { bold: "**bold**", link: "[site](https://example.com/a)" },
    pings: "<at id=all></at> `<at id=all></at>`",
    directPlace: (person) => person,
    async write({ from, text, group, mention = true, file }) {
      const root = typeof group === "string" ? group.split("/")[1] : undefined;
      const mentions = group && mention ? [{ key: "@_user_1", name: BOT.app_name, id: { open_id: BOT.open_id } }] : [];
      const thread = root && { root_id: root, parent_id: root, thread_id: `omt_${root}` };
      const more = { mentions, ...(group && { chat_id: GROUP, chat_type: "group" }), ...thread };
      const isPicture = file?.name.endsWith(".png");
      // A picture can be part of a rich text, but a file is a message of its own.
      const { id, ...sent } = isPicture
        ? create(from, "post", { content: [[{ tag: "text", text }], [{ tag: "img", ...keep("image", file) }]] }, more)
        : file
          ? create(from, "file", { ...keep("file", file), file_name: file.name }, more)
          : create(from, "text", { text: mentions.length ? `@_user_1 ${text}` : text }, more);
      places.set(id, group ? `${GROUP}/${root ?? id}` : from);
      return { place: places.get(id), ...sent };
    },
    async press(person, { buttons }, label) {
      const action = { tag: "button", value: buttons.find((it) => it.label === label)?.value };
      const { data } = await until(push("card.action.trigger", { operator: { open_id: person }, action }));
      return JSON.parse(Buffer.from(data, "base64").toString()).toast.content;
    },
    dropConnection: () => state.socket?.terminate(),
  });
  return Object.assign(standIn, { state, create, unacknowledged });
}
