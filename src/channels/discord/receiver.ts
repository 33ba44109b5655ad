import type { SessionInfo } from "@discordjs/ws";
import type {
  APIApplication,
  APIGatewayBotInfo,
  APIInteraction,
  APIMessage,
  GatewayDispatchPayload,
} from "discord-api-types/v10";
import type { ChatHost } from "../../core/chat.ts";
import { messageOf } from "../../core/errors.ts";
import { Bookmark } from "../bookmark.ts";
import { DirectChats } from "../direct-chats.ts";
import { type Discord, readsAllMessages, unlessRefused } from "./api.ts";
import { type Connection, holdConnection } from "./gateway.ts";
import { type Bot, incomingOf } from "./incoming.ts";
import { useProxies } from "./socket.ts";

/** Servers, their messages, and direct messages. None of them is privileged. */
const INTENTS = (1 << 0) | (1 << 9) | (1 << 12);
const MESSAGE_CONTENT = 1 << 15;
const SNOWFLAKE_EPOCH_MS = 1_420_070_400_000;
const PAGE = 100;
/** Discord resets the token of a bot that uses up its daily sign-ins. */
const SPARE_SIGN_INS = 10;
const BUTTON_PRESS = 3;
const ANSWER_WITH_MESSAGE = 4;
const EPHEMERAL = 1 << 6;

interface Listed {
  id: string;
  last_message_id?: string | null;
}

/** Connections to the gateway, one after another, and the messages that were missed between them. */
export class Receiver {
  readonly #discord: Discord;
  readonly #owners: string[];
  readonly #bot: Bot = { id: "", roles: new Set() };
  /** Only a session whose every event was stored is resumed. After any other, the history is read. */
  #session: SessionInfo | null = null;
  #directChats: DirectChats | undefined;

  constructor(discord: Discord, owners: string[]) {
    this.#discord = discord;
    this.#owners = owners;
    useProxies(discord.supplies.proxyFor);
  }

  async run(host: ChatHost): Promise<void> {
    const discord = this.#discord;
    const application = await discord.call<APIApplication>("get", "/oauth2/applications/@me");
    const gateway = await discord.call<APIGatewayBotInfo>("get", "/gateway/bot");
    if (!this.#session && gateway.session_start_limit.remaining < SPARE_SIGN_INS)
      throw new Error("The bot has nearly used up today's sign-ins at Discord. Is another program using its token?");
    this.#directChats = await DirectChats.open(discord.supplies);
    const bookmark = await Bookmark.open(discord.supplies);
    let [unstored, complete] = [0, false];

    const connection: Connection = {
      token: discord.token,
      intents: INTENTS | (readsAllMessages(application) ? MESSAGE_CONTENT : 0),
      gateway,
      session: this.#session,
      signal: host.signal,
      handle: async (event) => {
        unstored++;
        await this.#handle(event, host, bookmark);
        unstored--;
        complete ||= ["READY", "RESUMED"].includes(event.t);
        if (complete && unstored === 0 && !host.signal.aborted) await bookmark.advance();
      },
    };
    try {
      if (!host.signal.aborted) await holdConnection(connection);
    } finally {
      this.#session = complete && unstored === 0 ? connection.session : null;
    }
  }

  async #handle({ t: type, d: data }: GatewayDispatchPayload, host: ChatHost, bookmark: Bookmark): Promise<void> {
    if (type === "RESUMED") host.connected();
    if (type === "MESSAGE_CREATE") await this.#take(data, data.guild_id !== undefined, host);
    if (type === "INTERACTION_CREATE") await this.#press(data, host);
    if (type === "GUILD_CREATE")
      for (const { id, tags } of data.roles ?? []) if (tags?.bot_id === this.#bot.id) this.#bot.roles.add(id);
    if (type !== "READY") return;
    this.#bot.id = data.user.id;
    host.connected();
    if (bookmark.missedSince !== undefined) await this.#catchUp(data.guilds, bookmark.missedSince, host);
  }

  async #catchUp(servers: { id: string }[], sinceMs: number, host: ChatHost): Promise<void> {
    const discord = this.#discord;
    const since = BigInt(Math.floor(sinceMs) - SNOWFLAKE_EPOCH_MS) << 22n;
    const owners = await Promise.all(this.#owners.map((id) => discord.directChatWith(id).catch(unlessRefused)));
    for (const id of new Set([...owners, ...(this.#directChats?.ids ?? [])]))
      if (id) await this.#read(id, since, false, host);
    for (const { id } of servers) {
      const channels = await discord.call<Listed[]>("get", `/guilds/${id}/channels`).catch(unlessRefused);
      const active = await discord
        .call<{ threads: Listed[] }>("get", `/guilds/${id}/threads/active`)
        .catch(unlessRefused);
      for (const channel of [...(channels ?? []), ...(active?.threads ?? [])])
        if (BigInt(channel.last_message_id ?? 0) > since) await this.#read(channel.id, since, true, host);
    }
  }

  async #read(channelId: string, since: bigint, inServer: boolean, host: ChatHost): Promise<void> {
    for (let after: string | undefined = String(since); after; ) {
      host.signal.throwIfAborted();
      const query: Record<string, string> = { after, limit: String(PAGE) };
      const page = (await this.#discord.messages(channelId, query).catch(unlessRefused)) ?? [];
      page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
      for (const message of page) await this.#take(message, inServer, host);
      after = page[PAGE - 1]?.id;
    }
  }

  async #take(message: APIMessage, inServer: boolean, host: ChatHost): Promise<void> {
    const incoming = await incomingOf(message, inServer, this.#bot, this.#discord);
    if (!incoming) return;
    await host.message(incoming);
    if (!inServer) await this.#directChats?.note(message.channel_id);
  }

  async #press(interaction: APIInteraction, host: ChatHost): Promise<void> {
    const { id, token, member, user = member?.user } = interaction;
    if (interaction.type !== BUTTON_PRESS || !user) return;
    const content = await host.press({ senderId: user.id, value: interaction.data.custom_id });
    const body = { type: ANSWER_WITH_MESSAGE, data: { content, flags: EPHEMERAL, allowed_mentions: { parse: [] } } };
    await this.#discord
      .call("post", `/interactions/${id}/${token}/callback`, { body, auth: false })
      .catch((error: unknown) => this.#discord.supplies.log.debug(messageOf(error)));
  }
}
