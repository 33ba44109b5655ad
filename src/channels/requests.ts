import { ChatError, type ChatSupplies, failureOf } from "../core/chat.ts";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { pause } from "../runtime/waiting.ts";
import { networkError, REQUEST_TIMEOUT_MS, TRANSFER_TIMEOUT_MS } from "./network.ts";

const EXPIRY_MARGIN_SECONDS = 300;

export interface Answer<Body> {
  status: number;
  headers: Headers;
  /** Empty if it is not JSON, as from a proxy's error page. */
  body: Partial<Body>;
}

/** One request whose answer is JSON. It follows no redirect, so its credentials go nowhere else. */
export async function exchange<Body>(
  fetch: ChatSupplies["fetch"],
  platform: string,
  url: string,
  init: RequestInit = {},
): Promise<Answer<Body>> {
  try {
    const response = await fetch(url, { ...init, redirect: "manual", signal: deadlineFor(init.body) });
    const { status, headers } = response;
    const text = await response.text();
    return { status, headers, body: text && headers.get("content-type")?.includes("json") ? JSON.parse(text) : {} };
  } catch (error) {
    throw networkError(platform, error);
  }
}

/** Waits out rate limits. Gives nothing for what the app may not read, which `doctor` explains. */
export async function pageOfHistory<Page>(
  read: () => Promise<Page>,
  { signal, log, about }: { signal: AbortSignal; log: Logger; about: object },
): Promise<Page | undefined> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await read();
    } catch (error) {
      if (failureOf(error) === "refused")
        return void log.warn("The history cannot be read", { ...about, error: messageOf(error) });
      if (!(error instanceof ChatError) || error.retryAfterMs === undefined) throw error;
      await pause(error.retryAfterMs, signal);
    }
  }
}

export function deadlineFor(body: unknown): AbortSignal {
  const isUpload = body instanceof FormData || body instanceof Uint8Array;
  return AbortSignal.timeout(isUpload ? TRANSFER_TIMEOUT_MS : REQUEST_TIMEOUT_MS);
}

/** An access token, which is asked for anew shortly before it expires. */
export class AccessToken {
  readonly #obtain: () => Promise<{ token: string; seconds: number }>;
  #token: Promise<string> | undefined;
  #renewAt = 0;

  constructor(obtain: () => Promise<{ token: string; seconds: number }>) {
    this.#obtain = obtain;
  }

  async header(): Promise<{ authorization: string }> {
    if (Date.now() >= this.#renewAt) this.#token = this.#renew();
    return { authorization: `Bearer ${await this.#token}` };
  }

  forget(): void {
    this.#renewAt = 0;
  }

  async #renew(): Promise<string> {
    this.#renewAt = Number.POSITIVE_INFINITY;
    try {
      const { token, seconds } = await this.#obtain();
      this.#renewAt = Date.now() + (seconds - EXPIRY_MARGIN_SECONDS) * 1000;
      return token;
    } catch (error) {
      this.forget();
      throw error;
    }
  }
}
