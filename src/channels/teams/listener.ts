import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { createRemoteJWKSet, customFetch, errors, jwtVerify } from "jose";
import type { ChatHost } from "../../core/chat.ts";
import { messageOf } from "../../core/errors.ts";
import { DAY_MS } from "../../core/ledger.ts";
import { bytesOf, networkError, REQUEST_TIMEOUT_MS } from "../network.ts";
import { exchange } from "../requests.ts";
import type { Microsoft } from "./api.ts";
import type { Activity } from "./incoming.ts";

const PATH = "/api/messages";
const ISSUER = "https://api.botframework.com";
const CLOCK_SKEW_SECONDS = 300;
/** By this `doctor` knows that the public address leads here. */
const CHALLENGE = 'Bearer realm="teams"';

class Unauthorized extends Error {}

/** The one route that Teams calls, on a port of its own. */
export class Listener {
  readonly #microsoft: Microsoft;
  readonly #keys: ReturnType<typeof createRemoteJWKSet>;
  readonly #host: string;
  readonly #port: number;
  #listening = false;
  #heard = false;
  #heardForAnotherApp = false;

  constructor(microsoft: Microsoft) {
    this.#microsoft = microsoft;
    this.#host = microsoft.settings.host ?? "127.0.0.1";
    this.#port = microsoft.settings.port ?? 3978;
    this.#keys = createRemoteJWKSet(new URL(microsoft.url("keys", "/v1/.well-known/keys")), {
      [customFetch]: microsoft.supplies.fetch,
      cacheMaxAge: DAY_MS,
      timeoutDuration: REQUEST_TIMEOUT_MS,
    });
  }

  /** What `handle` resolves to is the response, so nothing is acknowledged before it is stored. */
  async run({ signal, connected }: ChatHost, handle: (activity: Activity) => Promise<unknown>): Promise<void> {
    if (!this.#keys.fresh) await this.#loadKeys();
    const server = createServer(async (request, response) => {
      if (request.method !== "POST" || request.url?.split("?")[0] !== PATH) return void response.writeHead(404).end();
      try {
        const answer = await handle(await this.#verified(request));
        response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer ?? {}));
      } catch (error) {
        const refused = error instanceof Unauthorized;
        this.#microsoft.supplies.log[refused ? "debug" : "warn"]("A request failed", { error: messageOf(error) });
        response.writeHead(refused ? 403 : 503, refused ? { "www-authenticate": CHALLENGE } : {}).end();
      }
    });
    try {
      await once(server.listen(this.#port, this.#host), "listening").catch((error) => {
        throw new Error(`It cannot listen: ${messageOf(error)}. Change channels.teams.port or channels.teams.host.`);
      });
      this.#listening = true;
      connected();
      await once(server, "error", { signal }).then(
        ([error]) => Promise.reject(error),
        () => {},
      );
    } finally {
      this.#listening = false;
      server.close();
    }
  }

  async diagnose(): Promise<string> {
    const { settings, supplies } = this.#microsoft;
    const local = `${this.#host}:${this.#port}${PATH}`;
    const deaf = (cause: string): Error => new Error(`The bot can send but not receive. ${cause}`);
    await this.#loadKeys().catch((error) => Promise.reject(deaf(messageOf(error))));
    if (this.#heardForAnotherApp && !this.#heard)
      throw deaf("The requests that arrive are for another app. Set channels.teams.appId to the Azure Bot's.");
    if (this.#listening && settings.publicUrl) {
      const url = new URL(settings.publicUrl);
      if (url.pathname === "/") url.pathname = PATH;
      const probe = exchange(supplies.fetch, url.href, url.href, { method: "POST" });
      const { status, headers } = await probe.catch((error) => Promise.reject(deaf(messageOf(error))));
      if (headers.get("www-authenticate") !== CHALLENGE)
        throw deaf(`${url} answers ${status}, and does not lead to ${local}. Check the tunnel or reverse proxy.`);
    }
    if (this.#heard) return `Teams reaches ${local}.`;
    return `Nothing has come from Teams since the start. The bot's messaging endpoint must lead to ${local}.`;
  }

  #loadKeys(): Promise<void> {
    return this.#keys.reload().catch((error) => Promise.reject(networkError("Teams' key server", error)));
  }

  /**
   * The checks of the Bot Connector's authentication guide. The Teams SDK's own validator is not used: it also takes
   * Entra tokens of any tenant, which vouch for no service URL.
   */
  async #verified(request: IncomingMessage): Promise<Activity> {
    const token = /^Bearer (\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    const { payload, protectedHeader } = await jwtVerify(token, this.#keys, {
      algorithms: ["RS256"],
      issuer: ISSUER,
      audience: this.#microsoft.settings.appId.toLowerCase(),
      requiredClaims: ["exp", "serviceurl"],
      clockTolerance: CLOCK_SKEW_SECONDS,
    }).catch((error) => {
      this.#heardForAnotherApp ||= error instanceof errors.JWTClaimValidationFailed && error.claim === "aud";
      // Trouble with the key server is no verdict on the request.
      const isVerdict = error instanceof errors.JOSEError && !/GENERIC|JWKS_TIMEOUT|JWKS_INVALID/.test(error.code);
      throw isVerdict ? new Unauthorized(error.message) : error;
    });
    const activity: Activity = JSON.parse((await bytesOf(new Response(request))).toString());
    const key = this.#keys.jwks()?.keys.find(({ kid }) => kid === protectedHeader.kid) as { endorsements?: string[] };
    // Microsoft has at times published its keys without endorsements.
    const isEndorsed = !key.endorsements?.length || key.endorsements.includes("msteams");
    // In Web Chat and Direct Line, which a bot also has, the sender chooses their own id.
    if (activity.channelId !== "msteams" || !isEndorsed) throw new Unauthorized("It is not from Teams.");
    const [stated, vouched] = [activity.serviceUrl, payload.serviceurl].map((url) => String(url).replace(/\/$/, ""));
    if (stated !== vouched) throw new Unauthorized("The token does not vouch for the service URL.");
    this.#heard = true;
    return activity;
  }
}
