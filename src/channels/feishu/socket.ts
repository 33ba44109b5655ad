import { EventDispatcher, type HttpInstance, LoggerLevel, WSClient } from "@larksuiteoapi/node-sdk";
import type { ChatHost } from "../../core/chat.ts";
import { Bookmark } from "../bookmark.ts";
import { DirectChats } from "../direct-chats.ts";
import { REQUEST_TIMEOUT_MS } from "../network.ts";
import { exchange } from "../requests.ts";
import { asJson, type Feishu } from "./api.ts";
import { History } from "./history.ts";
import { incomingOf, type MessageEvent } from "./incoming.ts";

const PONG_SECONDS = 20;

interface Press {
  operator: { open_id: string };
  action: { value?: { value?: string } };
}

/** Holds one long connection. The SDK acknowledges an event once its handler is done, and as failed if it throws. */
export async function holdConnection(feishu: Feishu, host: ChatHost): Promise<void> {
  const { settings, supplies, root } = feishu;
  const botId = (await feishu.bot()).open_id;
  const proxy = supplies.proxyFor(new URL(root));
  const agent = proxy && new (await import("https-proxy-agent")).HttpsProxyAgent(proxy);
  const request = async ({ url, data }: { url: string; data: object }): Promise<object> => ({
    data: {},
    ...(await exchange(supplies.fetch, "Feishu", url, { method: "POST", ...asJson(data) })).body,
  });
  let socket: WSClient | undefined;
  let [open, caughtUp] = [false, false];
  const [bookmark, directChats] = await Promise.all([Bookmark.open(supplies), DirectChats.open(supplies)]);

  async function take(event: MessageEvent): Promise<void> {
    const incoming = incomingOf(event, botId, feishu);
    if (!incoming) return;
    await host.message(incoming);
    if (!incoming.group) await directChats.note(event.message.chat_id);
    if (caughtUp) await bookmark.advance();
  }

  /** Feishu repeats an event only four times, hours apart. */
  async function catchUp(since: number | undefined): Promise<void> {
    const history = new History(feishu, botId, host.signal);
    if (since !== undefined)
      for await (const event of history.writtenSince(since, [...directChats.ids])) await take(event);
    caughtUp = true;
    await bookmark.advance();
  }

  await new Promise<void>((resolve, reject) => {
    if (host.signal.aborted) return resolve();
    host.signal.addEventListener("abort", () => resolve());
    // Only the log tells of a failed attempt, after which the SDK would try again by itself.
    const error = (...words: unknown[]): void => {
      const problem = words.flat().join(" ").replace("[ws] ", "");
      if (open) supplies.log.warn(problem);
      else reject(new Error(`The bot can send but not receive: Feishu's long connection fails (${problem}).`));
    };
    const logging = { loggerLevel: LoggerLevel.error, logger: { error, warn() {}, info() {}, debug() {}, trace() {} } };
    const eventDispatcher = new EventDispatcher(logging).register({
      "im.message.receive_v1": take,
      "card.action.trigger": async ({ operator, action }: Press) => {
        const content = await host.press({ senderId: operator.open_id, value: String(action.value?.value) });
        return { toast: { type: "info", content } };
      },
    });
    socket = new WSClient({
      ...logging,
      appId: settings.appId,
      appSecret: settings.appSecret,
      domain: root,
      agent,
      httpInstance: { request } as HttpInstance,
      handshakeTimeoutMs: REQUEST_TIMEOUT_MS,
      wsConfig: { pingTimeout: PONG_SECONDS },
      onReady() {
        open = true;
        host.connected();
        catchUp(bookmark.missedSince).catch(reject);
      },
      onReconnecting: resolve,
    });
    socket.start({ eventDispatcher }).catch(reject);
  }).finally(() => socket?.close({ force: true }));
}
