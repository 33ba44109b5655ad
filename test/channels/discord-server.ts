/** Discord's REST API and gateway, as strict as their documentation. */
import { type WebSocket, WebSocketServer } from "ws";
import { until } from "../support/holdfast.ts";
import type { Json } from "../support/model-server/types.ts";
import { reply, type StandIn, startScene } from "./stand-in.ts";

export const TOKEN = "a-discord.token.for-tests";
export const BOT = { id: "42", username: "holdfast", bot: true };
export const [SERVER, CHANNEL, BOT_ROLE] = ["500", "501", "502"];

/** Discord's Markdown as people see it. */
export function parseDiscord(content: string): string {
  return content.replace(
    /```\w*\n(.*?)\n```|`(.+?)`|\\(.)|\*\*/gs,
    (_, block, code, mark) => block ?? code ?? mark ?? "",
  );
}

export async function startDiscord() {
  let serial = 0n;
  const snowflake = () => String((BigInt(Date.now() - 1_420_070_400_000) << 22n) + ++serial);
  const channels = new Map<string, Json>([[CHANNEL, { id: CHANNEL, type: 0, guild_id: SERVER }]]);
  const history: Json[] = [];
  const files = new Map<string, Buffer>();
  const nonces = new Map<string, Json>();
  const told = new Map<string, string>();
  const state = {
    gateway: undefined as string | undefined,
    socket: undefined as WebSocket | undefined,
    /** The events of the session that can be resumed. */
    events: [] as Json[],
    signIns: [] as string[],
    closesOnResume: false,
    mayStartThreads: true,
    heartbeatMs: 45_000,
    application: { id: BOT.id, flags: 1 << 19 } as Json,
  };
  const directPlace = (person: string) => `9${person}`;

  function dispatch(t: string, d: Json) {
    state.events.push({ op: 0, t, d, s: state.events.length + 1 });
    state.socket?.send(JSON.stringify(state.events.at(-1)));
  }
  function contentOf({ content = "", allowed_mentions, flags, components = [] }: Json) {
    scene.demand(content.trim() !== "" && content.length <= 2000, "content is empty or over 2000 characters");
    scene.demand(allowed_mentions?.parse?.length === 0, "the message could ping someone");
    scene.demand(flags & 4, "a link could get a preview");
    const buttons = components.flatMap((row) => row.components).map((it) => ({ label: it.label, value: it.custom_id }));
    return { text: parseDiscord(content), raw: content, buttons };
  }
  function post(place: string, params: Json) {
    const { nonce, enforce_nonce, ...body } = params.payload_json ? JSON.parse(params.payload_json) : params;
    scene.demand(nonce.length <= 25, "the nonce is too long");
    if (enforce_nonce && nonces.has(nonce)) return nonces.get(nonce);
    const file = params["files[0]"];
    const content = file ? { text: "", raw: "", buttons: [], file } : contentOf(body);
    const message = { id: snowflake(), place, edits: 0, ...content };
    scene.shown.push(message);
    return nonces.set(nonce, message).get(nonce);
  }
  const listed = (types: number[]) =>
    [...channels.values()]
      .filter(({ type }) => types.includes(type))
      .map((it) => ({ ...it, last_message_id: history.findLast(({ channel_id }) => channel_id === it.id)?.id }));
  const startThread = (parent_id: string, id: string, { name }: Json) => {
    scene.demand(name.length > 0 && name.length <= 100 && !channels.has(id), "the thread cannot be started");
    return channels.set(id, { id, type: 11, parent_id, guild_id: SERVER }).get(id);
  };

  const routes: Record<string, (ids: string[], params: Json, query: Json) => unknown> = {
    "GET users/@me": () => BOT,
    "GET oauth2/applications/@me": () => state.application,
    "GET gateway/bot": () => ({
      url: state.gateway ?? scene.url.replace("http", "ws"),
      session_start_limit: { remaining: 999 },
    }),
    "POST users/@me/channels": (_, { recipient_id }) => ({ id: directPlace(recipient_id) }),
    "GET guilds/#/channels": () => listed([0]),
    "GET guilds/#/threads/active": () => ({ threads: listed([11]) }),
    "GET channels/#": ([id]) => channels.get(id),
    "POST channels/#/typing": ([id]) => scene.typing.push(id),
    "POST channels/#/messages": ([id], params) => post(id, params),
    "GET channels/#/messages/#": ([, id]) => history.find((it) => it.id === id),
    "POST channels/#/messages/#/threads": ([parent, id], params) => startThread(parent, id, params),
    "GET channels/#/messages": ([id], _, { after = 0, before = snowflake(), limit = 50 }) => {
      const all = history.filter((it) => it.channel_id === id && BigInt(it.id) > BigInt(after) && it.id < before);
      return (after ? all.slice(0, Number(limit)) : all.slice(-limit)).reverse();
    },
    "PATCH channels/#/messages/#": ([place, id], params) => {
      const message = scene.shown.find((it) => it.id === id && it.place === place);
      return message && Object.assign(message, contentOf(params), { edits: message.edits + 1 });
    },
    "POST interactions/#/token/callback": ([id], { type, data }) => {
      scene.demand(type === 4 && data.flags === 64, "the answer to a press is not ephemeral");
      return told.set(id, data.content);
    },
  };

  const scene = await startScene(async ({ url, method, headers }, params, response) => {
    const { pathname, searchParams } = new URL(url, scene.url);
    const fail = (status: number, code: number, message: string, more = {}) =>
      reply(response, status, { code, message }, more);
    if (files.has(pathname)) {
      scene.demand(!headers.authorization, "the token went to the CDN");
      return void response.end(files.get(pathname));
    }
    const path = pathname.replace("/api/v10/", "");
    const [route, ids] = [`${method} ${path.replace(/\/\d+/g, "/#")}`, path.match(/(?<=\/)\d+/g) ?? []];
    if (headers.authorization !== `Bot ${TOKEN}` && !path.startsWith("interactions"))
      return fail(401, 0, "Unauthorized");
    if (path.startsWith("channels") && !channels.has(ids[0]) && !ids[0].startsWith("9"))
      return fail(404, 10003, "Unknown Channel");
    if (path.endsWith("/threads") && !state.mayStartThreads) return fail(403, 50013, "Missing Permissions");
    const kind = method === "PATCH" ? "edit" : route === "POST channels/#/messages" ? "send" : undefined;
    const fault = kind && scene.faultFor(kind);
    if (fault === "limit") return fail(429, 0, "You are being rate limited.", { "retry-after": "1" });
    if (fault === "down") return fail(502, 0, "Bad Gateway");
    if (fault === "refuse") return fail(403, 50013, "Missing Permissions");
    if (fault === "markup" && params.content?.startsWith("**")) return fail(400, 50035, "Invalid Form Body");
    const result = routes[route](ids, params, Object.fromEntries(searchParams));
    if (fault === "drop") response.destroy();
    else if (result) reply(response, 200, result);
    else fail(404, 10008, "Unknown Message");
  });

  const sockets = new WebSocketServer({ server: scene.http }).on("connection", (socket) => {
    socket.on("error", () => {}).send(JSON.stringify({ op: 10, d: { heartbeat_interval: state.heartbeatMs } }));
    socket.on("message", (frame) => {
      const { op, d } = JSON.parse(String(frame));
      if (op === 1) return socket === state.socket && socket.send('{"op":11}');
      state.signIns.push(op === 6 ? "resume" : "identify");
      if (sockets.clients.size > 1) scene.violations.push("The old connection is still open.");
      if (d.token !== TOKEN) return socket.close(4004);
      if (op === 6 && state.closesOnResume) return socket.close(4000);
      if (op === 2 && d.intents & (1 << 15) && !state.application.flags) return socket.close(4014);
      state.socket = socket;
      if (op === 6) {
        for (const event of state.events.slice(d.seq)) socket.send(JSON.stringify(event));
        return dispatch("RESUMED", {});
      }
      state.events = [];
      const resume_gateway_url = scene.url.replace("http", "ws");
      dispatch("READY", { user: BOT, session_id: "session", resume_gateway_url, guilds: [{ id: SERVER }] });
      dispatch("GUILD_CREATE", { id: SERVER, roles: [{ id: BOT_ROLE, tags: { bot_id: BOT.id } }] });
    });
  });

  /** Only the gateway says which server a message is in. */
  function create(from: string, channel_id: string, fields: Json) {
    const author = { id: from, username: `person${from}` };
    const usual = { id: snowflake(), type: 0, channel_id, author, mentions: [], mention_roles: [], attachments: [] };
    const message = { ...usual, ...fields };
    // Without the intent, a server's message has content only if it mentions the bot itself.
    if (!state.application.flags && channels.has(channel_id) && !message.mentions.includes(BOT))
      Object.assign(message, { content: "", attachments: [] });
    const repeat = async () => dispatch("MESSAGE_CREATE", { ...message, guild_id: channels.get(channel_id)?.guild_id });
    history.push(message);
    void repeat();
    return { id: message.id as string, repeat };
  }

  const standIn: StandIn = Object.assign(scene, {
    name: "discord",
    settings: { token: TOKEN, apiRoot: `${scene.url}/api` },
    people: { owner: "1001", guest: "1002", stranger: "1003" },
    markup: { bold: "**bold**", link: "[site](<https://example.com/a>)" },
    pings: "@everyone <@1002> <@&7>",
    directPlace,
    async write({ from, text, group, mention = true, file }) {
      const path = `/attachments/${snowflake()}`;
      if (file) files.set(path, file.data);
      const channel = group === true ? CHANNEL : (group ?? directPlace(from));
      const { id, repeat } = create(from, channel, {
        content: group && mention ? `<@${BOT.id}> ${text}` : text,
        mentions: group && mention ? [BOT] : [],
        attachments: file ? [{ filename: file.name, size: file.data.length, url: scene.url + path }] : [],
      });
      return { place: group === true ? id : channel, acknowledged: () => true, repeat };
    },
    press(person, { buttons }, label) {
      const [id, data] = [snowflake(), { custom_id: buttons.find((it) => it.label === label)?.value }];
      dispatch("INTERACTION_CREATE", { id, type: 3, token: "token", member: { user: { id: person } }, data });
      return until(() => told.get(id));
    },
    dropConnection: () => state.socket?.terminate(),
  });
  return Object.assign(standIn, { state, create });
}
