/**
 * Signing a browser in. Browsers send a cookie to every port of a host, so any other local server would see it. It
 * therefore counts only together with a page key, which the page keeps where no other origin can read it.
 */
import { createHmac } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { HoldfastError } from "../../core/errors.ts";
import type { Ledger, LedgerKey } from "../../core/ledger.ts";
import { LINK_MINUTES, PAGE_KEY_HEADER } from "../../core/page.ts";
import { sameSecret } from "../access.ts";
import { HttpError, sendJson } from "../http.ts";
import { newToken } from "../token.ts";

const COOKIE_SECONDS = 30 * 24 * 60 * 60;
const RECHECK_MS = 15_000;
const NEW_LINK = "Run `holdfast gateway link` for a new one.";

export class SignIn {
  /** Holds the unused links and the sign-ins, so that they outlive a restart and count on any node of a cluster. */
  readonly #ledger: Ledger;
  readonly #token: () => string;
  readonly #checks = new Set<() => Promise<void>>();

  constructor(ledger: Ledger, token: () => string) {
    this.#ledger = ledger;
    this.#token = token;
  }

  /** The code is in the fragment, so that it reaches no proxy's log and a link preview does not use it up. */
  async link(base: string): Promise<string> {
    const url = /^https?:\/\//i.test(base) ? URL.parse(base) : null;
    if (!url) throw new HoldfastError("invalid_request", "The address must start with http:// or https://.");
    const code = newToken();
    await this.#ledger.write([{ ...this.#recordOf("link", code), value: true, keepMs: LINK_MINUTES * 60_000 }]);
    return `${url.origin}${url.pathname.replace(/\/?$/, "/")}#code=${code}`;
  }

  async admits(request: IncomingMessage): Promise<boolean> {
    const key = keyIn(request);
    const prefix = `${cookieName(request)}=`;
    const fits = (pair: string): boolean =>
      pair.startsWith(prefix) && sameSecret(key, this.#keyOf(pair.slice(prefix.length)));
    if (!request.headers.cookie?.split(/; */).some(fits)) return false;
    return (await this.#ledger.get(this.#recordOf("browser", key))) !== undefined;
  }

  /** Ends an admitted request's connection when its sign-in ends: at once here, and soon if that was on another node. */
  bind(request: IncomingMessage, stream: Duplex): void {
    if (stream.destroyed) return;
    const check = async (): Promise<void> => {
      if (!(await this.admits(request).catch(() => true))) stream.destroy();
    };
    const timer = setInterval(check, RECHECK_MS).unref();
    this.#checks.add(check);
    stream.once("close", () => {
      clearInterval(timer);
      this.#checks.delete(check);
    });
  }

  /** POST trades a link's code for the cookie and the key, DELETE signs out, and GET tells whether one is signed in. */
  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader("cache-control", "no-store");
    if (request.method === "POST") {
      await this.#redeem(String(request.headers[PAGE_KEY_HEADER]));
      const value = newToken();
      const key = this.#keyOf(value);
      await this.#ledger.write([{ ...this.#recordOf("browser", key), value: true, keepMs: COOKIE_SECONDS * 1000 }]);
      setCookie(request, response, value, COOKIE_SECONDS);
      sendJson(response, 200, { key });
      return;
    }
    if (!(await this.admits(request))) throw new HttpError(401, "unauthorized", "This browser is not signed in.");
    if (request.method === "DELETE") {
      await this.#ledger.take(this.#recordOf("browser", keyIn(request)));
      await Promise.all([...this.#checks].map((check) => check()));
      setCookie(request, response, "", 0);
    }
    sendJson(response, 200, {});
  }

  async #redeem(code: string): Promise<void> {
    if (await this.#ledger.take(this.#recordOf("link", code))) return;
    throw new HttpError(401, "unauthorized", `That link was used or has run out. ${NEW_LINK}`);
  }

  /** The store has only a signature, so neither it nor a backup gives a link or a key away. */
  #recordOf(what: "link" | "browser", secret: string): LedgerKey {
    return { channel: "web", kind: "sign-in", key: this.#sign(`${what} ${secret}`) };
  }

  /** A new token ends all sign-ins. */
  #keyOf(cookieValue: string): string {
    return this.#sign(`page key ${cookieValue}`);
  }

  #sign(text: string): string {
    return createHmac("sha256", this.#token()).update(text).digest("base64url");
  }
}

function keyIn({ headers }: IncomingMessage): string {
  return String(headers[PAGE_KEY_HEADER] ?? headers["sec-websocket-protocol"]?.split(",").at(-1)).trim();
}

/** Gateways on one host must not overwrite each other's. */
function cookieName({ socket }: IncomingMessage): string {
  return `holdfast-${socket.localPort}`;
}

function setCookie(request: IncomingMessage, response: ServerResponse, value: string, seconds: number): void {
  const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
  const attributes = `Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Strict${secure}`;
  response.setHeader("set-cookie", `${cookieName(request)}=${value}; ${attributes}`);
}
