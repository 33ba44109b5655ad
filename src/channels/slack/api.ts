import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  type WebClientOptions,
} from "@slack/web-api";
import { ChatError, type ChatSupplies } from "../../core/chat.ts";
import { networkError, REQUEST_TIMEOUT_MS } from "../network.ts";

export interface SlackSettings {
  botToken: string;
  appToken: string;
  apiRoot?: string;
}

const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired|not_allowed_token_type)$/;
const PASSING = /^(ratelimited|rate_limited|service_unavailable|request_timeout|team_added_to_org)$/;
/** Slack says of these that part of the operation may have succeeded. */
const HALF_DONE = /^(internal_error|fatal_error)$/;

/** The SDK must neither wait nor repeat by itself: the shared layer does both, knowing what has arrived. */
export function clientOptions(
  { apiRoot }: SlackSettings,
  { fetch, log }: ChatSupplies,
): WebClientOptions & { logger: Logger } {
  const debug = (...words: unknown[]): void => log.debug(words.join(" "));
  return {
    slackApiUrl: apiRoot ?? "https://slack.com/api/",
    fetch: fetch as WebClientOptions["fetch"],
    timeout: REQUEST_TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logger: {
      debug() {},
      info: debug,
      warn: debug,
      error: debug,
      setLevel() {},
      setName() {},
      getLevel: () => LogLevel.INFO,
    },
  };
}

export function translate(error: unknown, token: "botToken" | "appToken" = "botToken"): never {
  if (error instanceof WebAPIRateLimitedError)
    throw new ChatError("later", "Slack's rate limit is reached.", error.retryAfter * 1000);
  if (error instanceof WebAPIRequestError) throw networkError("Slack", error.original);
  if (error instanceof WebAPIHTTPError)
    throw new ChatError(error.statusCode === 413 ? "refused" : "later", `Slack answered ${error.statusCode}.`);
  if (!(error instanceof WebAPIPlatformError)) throw error;
  const { error: code, needed } = error.data as { error: string; needed?: string };
  if (BAD_TOKEN.test(code))
    throw new ChatError(
      "later",
      `Slack does not accept channels.slack.${token} (${code}). Copy it again from the app's settings.`,
    );
  const failure = PASSING.test(code) ? "later" : HALF_DONE.test(code) ? "unknown" : "refused";
  throw new ChatError(failure, `Slack answered: ${code}.${needed ? ` The app needs the scope ${needed}.` : ""}`);
}

/** An address is a conversation's id, with a slash and the thread's timestamp if there is one. */
export function placeOf(address: string): { channel: string; thread_ts?: string } {
  const [channel = "", thread_ts] = address.split("/");
  return { channel, thread_ts };
}
