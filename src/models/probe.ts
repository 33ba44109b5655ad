/** Tests an address and a key by asking for the list of models, which costs nothing. */
import { WIRE_APIS, type WireApi } from "../core/config.ts";
import { type Evidence, ownHeaders } from "./exchange.ts";
import { explainFailure, refusesKey } from "./failures.ts";
import { errorTextOf, send } from "./http.ts";
import type { Target } from "./target.ts";

const PROBE_MS = 10_000;
/** The built-in providers that are known to list their models in the usual way. */
const LISTING = ["anthropic", "openai", "google", "openrouter", "deepseek", "xai", "groq"];
/** A restricted key may be allowed to use models but not to list them. */
const ONLY_NOT_LISTING = /scope|permission/i;

export async function probe(target: Target): Promise<string> {
  const { ref, model, ownServer, credentials } = target;
  const key = credentials.apiKey ? `the key in ${credentials.place}` : "no key of its own";
  if (!WIRE_APIS.includes(model.api as WireApi) || !(ownServer || LISTING.includes(ref.provider))) {
    return `not contacted; it has ${key}`;
  }
  const evidence = await get(target, model.api === "anthropic-messages" ? "/v1/models" : "/models");
  const { status = 0, body = "", origin, headers } = evidence;
  if (status === 404 && model.api.startsWith("openai") && (await get(target, "/v1/models")).status === 200) {
    throw new Error(`The server's API is under /v1. Add that to providers.${ref.provider}.baseUrl.`);
  }
  const isPage = status === 200 && headers?.["content-type"]?.startsWith("text/html");
  const refused = status !== 200 && status !== 403 && refusesKey(status, body) && !ONLY_NOT_LISTING.test(body);
  if (evidence.error || refused || isPage || headers?.location || status === 407) {
    throw explainFailure(target, evidence, "");
  }
  if (status !== 200) return `${origin} answers, but lists no models (HTTP ${status}), so no key was tested`;
  const doubt = ownServer && !body.includes(ref.model) ? `. It does not list ${ref.model}, so check that name.` : "";
  return `${origin} answers with ${key}${doubt}`;
}

export async function get(target: Target, path: string): Promise<Evidence> {
  const url = new URL(target.model.baseUrl + path);
  const version = target.model.api === "anthropic-messages" && { "anthropic-version": "2023-06-01" };
  const headers = { ...version, ...ownHeaders(target) };
  const signal = AbortSignal.timeout(PROBE_MS);
  try {
    const incoming = await send({ url, headers, env: target.credentials.env, signal });
    const body = await errorTextOf(incoming);
    return { origin: url.origin, status: incoming.statusCode, headers: incoming.headers, body };
  } catch (error) {
    return { origin: url.origin, error: signal.aborted ? new Error(`no answer in ${PROBE_MS / 1000} s`) : error };
  }
}
