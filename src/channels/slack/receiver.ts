import type { WebClient } from "@slack/web-api";
import { atMost } from "../../core/at-most.ts";
import type { ChatHost, ChatSupplies, Incoming, Quote } from "../../core/chat.ts";
import { messageOf } from "../../core/errors.ts";
import { Bookmark } from "../bookmark.ts";
import { bytesOf, dispatcherFor, REQUEST_TIMEOUT_MS, TRANSFER_TIMEOUT_MS } from "../network.ts";
import { withCommandSlash } from "../typed.ts";
import { clientOptions, type SlackSettings, translate } from "./api.ts";
import { History, type SlackFile, type SlackMessage } from "./history.ts";
import { typedText } from "./markup.ts";
import { RefreshingSocket } from "./socket.ts";

const EARLIER_CHARS = 20_000;
const WRITTEN = [undefined, "file_share", "thread_broadcast", "me_message"];

interface Envelope {
  ack(): Promise<void>;
  body: {
    event?: SlackMessage & { type: string; channel: string };
    actions?: { value?: string }[];
    user?: { id: string };
    channel?: { id: string };
    message?: SlackMessage;
  };
}

/** One Socket Mode connection, and the messages that were missed before it. */
export class Receiver {
  /** The state of the connection, for `doctor`. */
  readonly signs = { open: false, heard: false, sentAt: Number.POSITIVE_INFINITY };
  readonly #web: WebClient;
  readonly #settings: SlackSettings;
  readonly #supplies: ChatSupplies;
  readonly #host: ChatHost;
  readonly #history: History;
  readonly #names = new Map<string, Promise<string | undefined>>();
  #botId = "";
  /** Set once nothing before it is missing. */
  #bookmark: Bookmark | undefined;

  constructor(web: WebClient, settings: SlackSettings, supplies: ChatSupplies, host: ChatHost) {
    this.#web = web;
    this.#settings = settings;
    this.#supplies = supplies;
    this.#host = host;
    this.#history = new History(web, host.signal, supplies.log);
  }

  async run(): Promise<void> {
    const { signal } = this.#host;
    this.#botId = (await this.#web.auth.test().catch(translate)).user_id ?? "";
    const { logger, ...options } = clientOptions(this.#settings, this.#supplies);
    const dispatcher = await dispatcherFor(this.#supplies.proxyFor(new URL(this.#web.slackApiUrl)));
    const { appToken } = this.#settings;
    const socket = new RefreshingSocket({
      appToken,
      logger,
      dispatcher,
      autoReconnectEnabled: false,
      clientOptions: options,
    });
    const over = new Promise<void>((resolve, reject) => {
      signal.addEventListener("abort", () => resolve());
      socket.once("disconnected", () => resolve());
      socket.on("refresh", () => start(socket).catch(reject));
      // What could not be stored is fetched from the history by the next connection.
      socket.on("slack_event", (envelope: Envelope) => this.#handle(envelope).catch(reject));
    });
    try {
      if (!signal.aborted) await Promise.race([over, this.#open(socket).then(() => over)]);
    } finally {
      this.#bookmark = undefined;
      this.signs.open = false;
      await socket.removeAllListeners("refresh").disconnect();
    }
  }

  async #open(socket: RefreshingSocket): Promise<void> {
    const bookmark = await Bookmark.open(this.#supplies);
    await start(socket);
    this.signs.open = true;
    this.#host.connected();
    if (bookmark.missedSince !== undefined) await this.#catchUp(bookmark.missedSince / 1000);
    this.#bookmark = bookmark;
    await bookmark.advance();
  }

  async #handle({ ack, body }: Envelope): Promise<void> {
    const { event, actions: [{ value } = {}] = [], user, channel, message } = body;
    this.signs.heard ||= event !== undefined;
    if (event?.type === "message" || event?.type === "app_mention") await this.#take(event.channel, event);
    const text = value && user && (await this.#host.press({ senderId: user.id, value }));
    await ack();
    if (text && channel) {
      const note = { channel: channel.id, user: user.id, thread_ts: message?.thread_ts, text, parse: "none" as const };
      this.#web.chat.postEphemeral(note).catch((error: unknown) => this.#supplies.log.debug(messageOf(error)));
    }
    await this.#bookmark?.advance();
  }

  /** Slack repeats an event for only a few minutes. */
  async #catchUp(since: number): Promise<void> {
    for await (const [channel, message] of this.#history.writtenSince(since)) await this.#take(channel, message);
  }

  async #take(channel: string, message: SlackMessage): Promise<void> {
    const { ts, thread_ts, user, text = "", files = [] } = message;
    if (!user || user === this.#botId || user === "USLACKBOT" || message.bot_id || !WRITTEN.includes(message.subtype))
      return;
    const unnamed = text.replace(new RegExp(`<@${this.#botId}(\\|[^>]*)?>`, "g"), "");
    const typed = typedText(unnamed).trim();
    const isDirect = channel.startsWith("D");
    // The first message of a thread has its own timestamp as the thread's, but only once it has a reply.
    const thread = isDirect ? (thread_ts === ts ? undefined : thread_ts) : (thread_ts ?? ts);
    const shared = message.attachments?.find(({ is_share }) => is_share);
    const mentioned = unnamed !== text;
    const incoming: Incoming = {
      id: `${channel}/${ts}`,
      address: thread ? `${channel}/${thread}` : channel,
      sender: { id: user, name: isDirect || mentioned ? await this.#nameOf(user) : undefined },
      text: withCommandSlash(typed),
      group: isDirect ? undefined : { id: channel, mentioned },
      files: [...files, ...(shared?.files ?? [])].map((file) => ({
        name: file.name ?? "file",
        size: file.size,
        read: () => this.#download(file),
      })),
      quote: shared && { text: typedText(shared.text ?? ""), foreign: true, byBot: shared.author_id === this.#botId },
      earlier: !isDirect && thread !== ts ? () => this.#earlier(channel, message) : undefined,
    };
    await this.#host.message(incoming);
  }

  /** What people wrote in a thread since the sender last mentioned the bot there. */
  async #earlier(channel: string, { ts, thread_ts, user }: SlackMessage): Promise<Quote | undefined> {
    const thread = await this.#history.thread(channel, thread_ts);
    const before = thread.filter((message) => Number(message.ts) < Number(ts));
    const heard = before.findLastIndex((it) => it.user === user && it.text?.includes(`<@${this.#botId}`));
    const unheard = before.slice(heard + 1).filter((message) => heard < 0 || message.user !== this.#botId);
    const text = unheard.map((message) => `@${message.user ?? "app"}: ${typedText(message.text ?? "")}`).join("\n");
    const [foreign, byBot] = [unheard.some((it) => it.user !== user), unheard.some((it) => it.user === this.#botId)];
    return text ? { text: text.slice(-EARLIER_CHARS), foreign, byBot } : undefined;
  }

  /** One promise for each person, which also keeps their messages in order. */
  #nameOf(user: string): Promise<string | undefined> {
    const ask = (): Promise<string | undefined> =>
      this.#web.users.info({ user }).then(
        (found) => found.user?.real_name ?? found.user?.name,
        () => undefined,
      );
    const name = this.#names.get(user) ?? atMost(1000, ask());
    this.#names.set(user, name);
    return name;
  }

  /** The token goes only to Slack. */
  async #download({ id, url_private_download: address }: SlackFile): Promise<Uint8Array> {
    // In a channel that is shared with another organisation, an event gives only the file's id.
    address ??= (await this.#web.files.info({ file: id }).catch(translate)).file?.url_private_download;
    const url = URL.parse(address ?? "");
    const api = new URL(this.#web.slackApiUrl);
    if (!url || url.protocol !== api.protocol || !(url.host === api.host || url.host.endsWith(`.${api.host}`)))
      throw new Error("it is not stored in Slack");
    const headers = { authorization: `Bearer ${this.#settings.botToken}` };
    const response = await this.#supplies.fetch(url, { headers, signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS) });
    // Without the right to read it, Slack sends its sign-in page.
    if (response.redirected && response.headers.get("content-type")?.startsWith("text/html"))
      throw new Error("the app needs the scope files:read");
    return bytesOf(response);
  }
}

async function start(socket: RefreshingSocket): Promise<void> {
  const opening = socket
    .start()
    .catch((error) => translate(error ?? new Error("Slack closed the socket."), "appToken"));
  if (!(await atMost(REQUEST_TIMEOUT_MS, opening))) throw new Error("Slack's socket did not open in time.");
}
