import type { IncomingHttpHeaders } from "node:http";
import { errorTextOf, send, streamOf } from "./http.ts";
import type { Target } from "./target.ts";

/** What went wrong on the wire. The library keeps only a sentence about it. */
export interface Evidence {
  status?: number;
  headers?: IncomingHttpHeaders;
  body?: string;
  /** Why no response came. */
  error?: unknown;
  origin?: string;
}

/** The SDKs add headers from their vendors' environment variables, which are not meant for another server. */
const HARMLESS_HEADER =
  /^(accept|content-type|user-agent|anthropic-(version|beta)|session[-_]id|x-(session-id|session-affinity|client-request-id))$/;

/** The `fetch` for one request. It goes through `node:http`, which needs less memory than the built-in one. */
export function fetchFor(target: Target, signal: AbortSignal, evidence: Evidence): typeof fetch {
  return async (input, init) => {
    const url = new URL(String(input));
    evidence.origin = url.origin;
    const headers = headersFor(target, init?.headers instanceof Headers ? init.headers : new Headers(init?.headers));
    const incoming = await send({ url, headers, body: String(init?.body), env: target.credentials.env, signal }).catch(
      (error) => {
        evidence.error = error;
        throw error;
      },
    );
    const type = incoming.headers["content-type"] ?? "text/event-stream";
    if (incoming.statusCode === 200 && !type.startsWith("text/html")) {
      return new Response(streamOf(incoming), { headers: { "content-type": type } });
    }
    Object.assign(evidence, {
      status: incoming.statusCode,
      headers: incoming.headers,
      body: await errorTextOf(incoming),
    });
    throw new Error(`HTTP ${incoming.statusCode}`);
  };
}

function headersFor(target: Target, given: Headers): Record<string, string> {
  if (!target.ownServer) return Object.fromEntries(given);
  return { ...Object.fromEntries([...given].filter(([name]) => HARMLESS_HEADER.test(name))), ...ownHeaders(target) };
}

/** The key and the configured headers. */
export function ownHeaders({ model, credentials }: Target): Record<string, string> {
  const chosen = Object.entries({
    ...model.headers,
    ...keyHeader(model.api, credentials.apiKey),
    ...credentials.headers,
  });
  return Object.fromEntries(chosen.flatMap(([name, value]) => (value === null ? [] : [[name.toLowerCase(), value]])));
}

function keyHeader(api: string, key: string | undefined): Record<string, string> {
  if (!key) return {};
  if (api === "anthropic-messages") return { "x-api-key": key };
  return api === "google-generative-ai" ? { "x-goog-api-key": key } : { authorization: `Bearer ${key}` };
}
