import { Client } from "@microsoft/teams.api";
import { ChatError, type ChatSupplies } from "../../core/chat.ts";
import { AccessToken, exchange } from "../requests.ts";

export interface TeamsSettings {
  appId: string;
  appSecret: string;
  tenantId: string;
  host?: string;
  port?: number;
  publicUrl?: string;
  /** Stands for each of Microsoft's servers. */
  apiRoot?: string;
}

/** What Microsoft has said of a conversation, in a request that it signed. */
export interface Place {
  serviceUrl: string;
  type?: string;
  teamId?: string;
}

const SERVERS = {
  login: "https://login.microsoftonline.com",
  keys: "https://login.botframework.com",
  service: "https://smba.trafficmanager.net",
  graph: "https://graph.microsoft.com",
};
const USUAL_WAIT_SECONDS = 2;
/** These are tried again. After any other 5xx, a gateway's timeout included, the message may have been posted. */
const PASSING = [401, 412, 502, 503];

/** A thread's id is its channel's, with ";messageid=" and the first message's id. */
export function chatOf(address: string): string {
  return address.replace(/;.*/, "");
}

/** Microsoft's services, as the bot. */
export class Microsoft {
  readonly settings: TeamsSettings;
  readonly supplies: ChatSupplies;
  readonly botToken = this.#tokenFor("https://api.botframework.com/.default");
  readonly graphToken = this.#tokenFor("https://graph.microsoft.com/.default");

  constructor(settings: TeamsSettings, supplies: ChatSupplies) {
    this.settings = settings;
    this.supplies = supplies;
  }

  url(server: keyof typeof SERVERS, path: string): string {
    return (this.settings.apiRoot?.replace(/\/+$/, "") ?? SERVERS[server]) + path;
  }

  /** A conversation that the bot has not heard from is reached through the global address. */
  async placeOf(address: string): Promise<Place> {
    const known = await this.supplies.recall<Place>(`place:${chatOf(address)}`);
    return known ?? { serviceUrl: this.url("service", "/teams") };
  }

  async vouchFor(address: string, place: Place): Promise<void> {
    const known = await this.placeOf(address);
    if (JSON.stringify(known) !== JSON.stringify(place))
      await this.supplies.remember(`place:${chatOf(address)}`, place);
  }

  /** The SDK's client for a conversation. Its requests take Holdfast's way out, with its proxy and time limits. */
  async clientFor(address: string): Promise<Client> {
    const adapter = async ({ url = "", method = "", data }: { url?: string; method?: string; data?: string }) => {
      const init = { method: method.toUpperCase(), body: data, headers: { "content-type": "application/json" } };
      return { data: await this.request(url, init, this.botToken) };
    };
    return new Client((await this.placeOf(address)).serviceUrl, {
      interceptors: [{ request: ({ config }) => ({ ...config, adapter: adapter as never }) }],
    });
  }

  /** Gives the message's id. */
  async post(address: string, activity: object): Promise<string> {
    const { conversations } = await this.clientFor(address);
    return (await conversations.createActivity(encodeURIComponent(address), { type: "message", ...activity })).id;
  }

  async request<Body>(url: string, init: RequestInit, token?: AccessToken): Promise<Partial<Body>> {
    const signed = { ...init, headers: { ...init.headers, ...(await token?.header()) } };
    type Failed = { error: { code?: string; message?: string }; message: string };
    const { status, headers, body } = await exchange<Body & Failed>(this.supplies.fetch, "Teams", url, signed);
    if (status < 300) return body;
    if (status === 401) token?.forget();
    const problem = `Teams answered ${status}: ${body.error?.message ?? body.error?.code ?? body.message ?? "no reason"}`;
    if (status === 429)
      throw new ChatError("later", problem, (Number(headers.get("retry-after")) || USUAL_WAIT_SECONDS) * 1000);
    // Graph answers 401 to an app without permissions, which waiting does not mend.
    const passes = PASSING.includes(status) && (status !== 401 || token === this.botToken);
    throw new ChatError(passes ? "later" : status >= 500 ? "unknown" : "refused", problem);
  }

  #tokenFor(scope: string): AccessToken {
    return new AccessToken(async () => {
      const { appId: client_id, appSecret: client_secret, tenantId } = this.settings;
      const url = this.url("login", `/${encodeURIComponent(tenantId)}/oauth2/v2.0/token`);
      const form = new URLSearchParams({ grant_type: "client_credentials", client_id, client_secret, scope });
      type Grant = { access_token: string; expires_in: number; error_description: string };
      const { status, body } = await exchange<Grant>(this.supplies.fetch, "Teams", url, {
        method: "POST",
        body: form,
      }).catch((error: Error) => Promise.reject(new ChatError("later", error.message)));
      if (body.access_token) return { token: body.access_token, seconds: body.expires_in ?? 0 };
      const reason = body.error_description?.split(/\s*Trace ID/)[0] ?? `It answered ${status}.`;
      const remedy = status < 500 ? " Check appId, appSecret and tenantId under channels.teams." : "";
      throw new ChatError("later", `Microsoft does not sign the bot in. ${reason}${remedy}`);
    });
  }
}
