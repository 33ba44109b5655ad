import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { agentFor } from "./agents.ts";

export interface Outgoing {
  url: URL;
  headers: Record<string, string>;
  /** Without one, the request is a GET. */
  body?: string;
  env: Record<string, string>;
  signal: AbortSignal;
}

const MAX_ERROR_LENGTH = 64 * 1024;

/** Resolves once the response's headers are in. Redirects are not followed, since the key would go along. */
export async function send({ url, headers, body, env, signal }: Outgoing): Promise<IncomingMessage> {
  const agent = await agentFor(url, env);
  const open = url.protocol === "https:" ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    open(url, { method: body === undefined ? "GET" : "POST", agent, headers, signal }, resolve)
      .on("error", reject)
      .end(body);
  });
}

export function streamOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  let open = true;
  return new ReadableStream({
    start(controller) {
      incoming.on("data", (chunk) => (open ? controller.enqueue(chunk) : incoming.destroy()));
      incoming.on("end", () => open && controller.close());
      incoming.on("error", (error) => controller.error(error));
    },
    cancel() {
      open = false;
      if (incoming.complete) return;
      // OpenAI's SDK stops reading at the last event. The response's end follows it, and frees the connection.
      incoming.on("timeout", () => incoming.destroy()).socket.unref();
    },
  });
}

/** As much of an error's body as arrives. The status says enough when it breaks off. */
export function errorTextOf(incoming: IncomingMessage): Promise<string> {
  let text = "";
  incoming.setEncoding("utf8").on("data", (chunk: string) => {
    text += chunk;
    if (text.length > MAX_ERROR_LENGTH) incoming.destroy();
  });
  return new Promise((resolve) => incoming.on("close", () => resolve(text)));
}
