import { ChatError, type ChatSupplies } from "../../core/chat.ts";
import { bytesOf, TRANSFER_TIMEOUT_MS } from "../network.ts";
import { AccessToken, exchange } from "../requests.ts";

export interface FeishuSettings {
  appId: string;
  appSecret: string;
  apiRoot?: string;
}

const RATE_LIMITS = [99991400, 230020, 11232];
const STALE_TOKEN = [99991661, 99991663, 99991664];
/** An internal error, and a message that is still being sent. */
const PASSING = [2200, 230049];
const USUAL_WAIT_SECONDS = 1;

export class Refused extends ChatError {
  readonly code: number | undefined;

  constructor(code: number | undefined, message: string) {
    super("refused", message);
    this.code = code;
  }
}

/** The Open API. The SDK's client for it would add 1.5 MB to the bundle, for a handful of routes. */
export class Feishu {
  readonly settings: FeishuSettings;
  readonly supplies: ChatSupplies;
  readonly root: string;
  readonly #token = new AccessToken(() => this.#signIn());

  constructor(settings: FeishuSettings, supplies: ChatSupplies) {
    this.settings = settings;
    this.supplies = supplies;
    this.root = (settings.apiRoot ?? "https://open.feishu.cn").replace(/(\/open-apis)?\/*$/, "");
  }

  /** The outcome is in the body's `code`, whatever the status. */
  async call<Body>(method: string, path: string, data?: object): Promise<Body> {
    const { body: sent, headers: type } = data instanceof FormData ? { body: data, headers: {} } : asJson(data);
    const init = { method, body: sent, headers: { ...type, ...(await this.#token.header()) } };
    const url = `${this.root}/open-apis${path}`;
    const { status, headers, body } = await exchange<{ code: number; msg: string }>(
      this.supplies.fetch,
      "Feishu",
      url,
      init,
    );
    const { code = Number.NaN, msg = "no reason" } = body;
    if (code === 0) return body as Body;
    const problem = `Feishu answered ${code || status}: ${msg}`;
    if (status === 429 || RATE_LIMITS.includes(code))
      throw new ChatError(
        "later",
        problem,
        (Number(headers.get("x-ogw-ratelimit-reset")) || USUAL_WAIT_SECONDS) * 1000,
      );
    if (STALE_TOKEN.includes(code)) this.#token.forget();
    if (status >= 500 || STALE_TOKEN.includes(code) || PASSING.includes(code)) throw new ChatError("later", problem);
    throw new Refused(code, problem);
  }

  async bot(): Promise<{ open_id: string; app_name: string; activate_status?: number }> {
    return (await this.call<{ bot: { open_id: string; app_name: string } }>("GET", "/bot/v3/info")).bot;
  }

  async download(messageId: string, key: string, type: "image" | "file"): Promise<Uint8Array> {
    const url = `${this.root}/open-apis${messagePath(messageId)}/resources/${encodeURIComponent(key)}?type=${type}`;
    const init = { headers: await this.#token.header(), signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS) };
    return bytesOf(await this.supplies.fetch(url, init));
  }

  async #signIn(): Promise<{ token: string; seconds: number }> {
    const { appId: app_id, appSecret: app_secret } = this.settings;
    const url = `${this.root}/open-apis/auth/v3/tenant_access_token/internal`;
    const init = { method: "POST", ...asJson({ app_id, app_secret }) };
    type Grant = { tenant_access_token: string; expire: number; msg: string };
    const { status, body } = await exchange<Grant>(this.supplies.fetch, "Feishu", url, init);
    if (body.tenant_access_token) return { token: body.tenant_access_token, seconds: body.expire ?? 0 };
    const remedy = "Check appId and appSecret under channels.feishu. Lark needs apiRoot: https://open.larksuite.com";
    throw new ChatError("later", `Feishu does not sign the app in (${body.msg ?? status}). ${remedy}`);
  }
}

export function messagePath(id: string): string {
  return `/im/v1/messages/${encodeURIComponent(id)}`;
}

export function asJson(data: unknown): { body?: string; headers: Record<string, string> } {
  return { body: JSON.stringify(data), headers: { "content-type": "application/json; charset=utf-8" } };
}
