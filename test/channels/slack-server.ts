/** Slack's Web API and Socket Mode, as strict as their documentation. */
import { type WebSocket, WebSocketServer } from "ws";
import { BOT_SCOPES } from "../../src/channels/slack/manifest.ts";
import { until } from "../support/holdfast.ts";
import type { Json } from "../support/model-server/types.ts";
import { decodeEntities, Refusal, reply, type Shown, type StandIn, startScene } from "./stand-in.ts";

export const BOT_TOKEN = "xoxb-a-token-for-tests";
export const APP_TOKEN = "xapp-a-token-for-tests";
const BOT = "UBOT";
const GROUP = "CTEAM";

export async function startSlack() {
  const state = {
    scopes: BOT_SCOPES,
    socketMode: true,
    shared: false,
    historyReads: 0,
    connections: 0,
    socket: undefined as WebSocket | undefined,
  };
  const history: Json[] = [];
  const acked = new Set<string>();
  const files = new Map<string, { name: string; data?: Buffer }>();
  const whispers: Json[] = [];
  let last = 0;
  const newTs = () => {
    last = Math.max(last + 1, (Date.now() + 1) * 1000);
    return `${Math.floor(last / 1e6)}.${String(last % 1e6).padStart(6, "0")}`;
  };
  const placeOf = ({ channel, thread_ts }: Json) => [channel, thread_ts].filter(Boolean).join("/");

  function contentOf({ text, blocks = "[]", parse, link_names, unfurl_links, unfurl_media }: Json) {
    const [section, actions] = JSON.parse(blocks);
    scene.demand(text?.trim() && Buffer.byteLength(text) <= 4000, "msg_too_long");
    scene.demand(!section || (section.text.text.length <= 3000 && section.text.verbatim !== false), "invalid_blocks");
    scene.demand(unfurl_links === "false" && unfurl_media === "false", "a link could get a preview");
    scene.demand(!/<[!@#]/.test(text) && parse === "none" && link_names !== "true", "the text pings someone");
    const buttons = actions?.elements.map(({ text, value }) => ({ label: text.text, value })) ?? [];
    return {
      text: decodeEntities(text.replace(/<[^|>]*\|([^>]*)>/g, "$1").replace(/```\n?|\*/g, "")),
      raw: text,
      buttons,
    };
  }
  function show(params: Json, content: Partial<Shown>) {
    const { channel, thread_ts, metadata = "null" } = params;
    const ts = newTs();
    scene.demand(/^[CD]/.test(channel), "channel_not_found");
    scene.shown.push({ id: ts, place: placeOf(params), text: "", raw: "", buttons: [], edits: 0, ...content });
    post({ channel, thread_ts, ts, user: BOT, bot_id: "B1", text: content.raw, metadata: JSON.parse(metadata) });
    return { ts, channel };
  }
  function page(
    { channel, oldest = 0, include_all_metadata, cursor = 0, limit = 100, ts }: Json,
    belongs: (message: Json) => boolean,
  ) {
    state.historyReads++;
    scene.demand(Number(limit) < 1000, "invalid_limit");
    const all = history.filter((it) => it.channel === channel && Number(it.ts) > Number(oldest) && belongs(it));
    // A conversation comes with the newest first, and a thread with the oldest.
    all.sort((a, b) => (Number(a.ts) - Number(b.ts)) * (ts ? 1 : -1));
    const size = include_all_metadata ? all.length : 2;
    const end = Number(cursor) + size;
    const messages = all
      .slice(Number(cursor), end)
      .map((it) => ({ ...it, metadata: include_all_metadata && it.metadata }));
    return { messages, response_metadata: { next_cursor: end < all.length ? String(end) : "" } };
  }

  const methods: Record<string, (params: Json) => object> = {
    "auth.test": () => ({ user_id: BOT, user: "holdfast", team: "Testers" }),
    "apps.connections.open": () => ({ url: scene.url.replace("http", "ws") }),
    "users.info": ({ user }) => ({ user: { real_name: `Person ${user}` } }),
    "users.conversations": ({ types }) => ({
      channels: [...new Set(history.map(({ channel }) => channel))]
        .filter((id) => types.split(",").includes(id.startsWith("D") ? "im" : "public_channel"))
        .map((id) => ({ id })),
    }),
    "conversations.open": ({ users }) => ({ channel: { id: `D${users}` } }),
    "conversations.history": (params) => page(params, ({ thread_ts, ts }) => !thread_ts || thread_ts === ts),
    "conversations.replies": (params) => page(params, ({ thread_ts }) => thread_ts === params.ts),
    "chat.postMessage": (params) => show(params, contentOf(params)),
    "chat.postEphemeral": (params) => ({ message_ts: whispers.push(params) }),
    "chat.update"(params) {
      const message = scene.shown.find(({ id }) => id === params.ts) as Shown;
      scene.demand(message, "message_not_found");
      const kept = params.blocks === undefined && { buttons: message.buttons };
      Object.assign(message, contentOf(params), kept, { edits: message.edits + 1 });
      return { ts: params.ts };
    },
    "reactions.add": ({ channel, timestamp }) => ({
      count: scene.typing.push(channel === GROUP ? `${channel}/${timestamp}` : channel),
    }),
    "reactions.remove": () => ({}),
    "files.info": ({ file }) => ({ file: { url_private_download: `${scene.url}/files/${file}` } }),
    "files.getUploadURLExternal"({ filename }) {
      const file_id = `F${files.size}`;
      files.set(file_id, { name: filename });
      return { file_id, upload_url: `${scene.url}/upload/${file_id}` };
    },
    "files.completeUploadExternal": ({ files: list, channel_id: channel, thread_ts }) =>
      show({ channel, thread_ts }, { file: files.get(JSON.parse(list)[0].id) as Shown["file"] }),
  };

  const scene = await startScene(async ({ url = "", headers }, params, response) => {
    const [, area, name] = url.split("/");
    const answer = (body: object) => reply(response, 200, body, { "x-oauth-scopes": state.scopes.join() });
    const forApp = name === "apps.connections.open";
    if (area === "upload") return answer(Object.assign(files.get(name) ?? {}, { data: params.body.data }));
    if (headers.authorization !== `Bearer ${forApp ? APP_TOKEN : BOT_TOKEN}` || (forApp && !state.socketMode))
      return answer({ ok: false, error: "invalid_auth" });
    if (area === "files") return void response.end(files.get(name)?.data);
    const kind = name === "chat.update" ? "edit" : /postMessage|completeUpload/.test(name) ? "send" : undefined;
    const fault = kind && scene.faultFor(kind);
    if (fault === "limit") return reply(response, 429, { ok: false, error: "ratelimited" }, { "retry-after": "1" });
    if (fault === "down") return reply(response, 503, {});
    if (fault === "refuse") return answer({ ok: false, error: "is_archived" });
    if (fault === "markup" && params.mrkdwn !== "false") return answer({ ok: false, error: "invalid_blocks" });
    try {
      const result = methods[name](params);
      if (fault === "drop") response.destroy();
      else answer({ ok: true, ...result });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      answer({ ok: false, error: error.message });
    }
  });

  const sockets = new WebSocketServer({ server: scene.http }).on("connection", (socket) => {
    state.socket = socket;
    state.connections++;
    socket.on("error", () => {}).on("message", (data) => acked.add(JSON.parse(String(data)).envelope_id));
    socket.send(JSON.stringify({ type: "hello", num_connections: sockets.clients.size }));
  });

  /** With no socket open, the event is gone. Gives a function that tells whether it is acknowledged. */
  function emit(type: string, payload: object) {
    const envelope_id = newTs();
    state.socket?.send(JSON.stringify({ envelope_id, type, payload }), () => {});
    return () => acked.has(envelope_id);
  }
  function post(message: Json) {
    history.push(message);
    const parent = history.find(({ ts }) => ts === message.thread_ts);
    if (parent) Object.assign(parent, { thread_ts: parent.ts, latest_reply: message.ts });
    return emit("events_api", { event: { type: "message", ...message } });
  }

  const standIn: StandIn = Object.assign(scene, {
    name: "slack",
    settings: { botToken: BOT_TOKEN, appToken: APP_TOKEN, apiRoot: `${scene.url}/api` },
    people: { owner: "UOWNER", guest: "UGUEST", stranger: "USTRANGER" },
    markup: { bold: "*bold*", link: "<https://example.com/a|site>" },
    pings: "<!channel> @here <@UGUEST> [all](!everyone) `<!here>`",
    directPlace: (person) => `D${person}`,
    async write({ from, text, group, mention = true, file }) {
      const ts = newTs();
      const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replace(/^\//, "!");
      const thread_ts = typeof group === "string" ? group.split("/")[1] : undefined;
      const mentions = group && mention;
      const message: Json = { channel: group ? GROUP : `D${from}`, ts, thread_ts, user: from, text: escaped };
      if (mentions) message.text = `<@${BOT}> ${escaped}`;
      if (file) {
        files.set(ts, file);
        const url_private_download = `${scene.url}/files/${ts}`;
        const stated = state.shared ? { file_access: "check_file_info" } : { name: file.name, url_private_download };
        Object.assign(message, { subtype: "file_share", files: [{ id: ts, ...stated }] });
      }
      const acknowledged = post(message);
      if (mentions) emit("events_api", { event: { type: "app_mention", ...message } });
      const repeat = async () => void (await until(emit("events_api", { event: { type: "message", ...message } })));
      return { place: group ? `${GROUP}/${thread_ts ?? ts}` : message.channel, acknowledged, repeat };
    },
    async press(person, { place, id, buttons }, label) {
      const [channel, thread_ts] = place.split("/");
      const actions = [{ value: buttons.find((it) => it.label === label)?.value }];
      const click = { user: { id: person }, channel: { id: channel }, message: { ts: id, thread_ts }, actions };
      emit("interactive", { type: "block_actions", ...click });
      return (await until(() => whispers.shift())).text;
    },
    dropConnection: () => state.socket?.terminate(),
  });
  return Object.assign(standIn, { state, history });
}
