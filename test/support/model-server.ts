import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropic } from "./model-server/anthropic.ts";
import { completions } from "./model-server/completions.ts";
import { gemini } from "./model-server/gemini.ts";
import { answerOf, play } from "./model-server/playback.ts";
import { responses } from "./model-server/responses.ts";
import { checkConversation, Refusal } from "./model-server/rules.ts";
import type { Api, Format, Script, SeenRequest, ServerOptions } from "./model-server/types.ts";

export type { Reply, Script, SeenMessage, SeenRequest, ServerOptions } from "./model-server/types.ts";

const FORMATS = [completions, responses, anthropic, gemini];

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;

/** A scripted model on loopback that speaks four wire formats and refuses what the real services refuse. */
export async function startModelServer(script: Script, options: ServerOptions = {}) {
  const http = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    serve(incoming, response).catch((error) => {
      server.violations.push(`The script or the server failed: ${error.stack}`);
      response.destroy();
    });
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

  const server = {
    url,
    script,
    /** The requests that reached the script. */
    requests: [] as SeenRequest[],
    /** Why each of the others was refused. A wrong key is not counted. */
    violations: [] as string[],
    connections: 0,
    baseUrl: (api: Api = "openai-completions") => url + FORMATS.find((format) => format.api === api)?.basePath,
    async close() {
      http.close();
      http.closeAllConnections();
      await once(http, "close");
    },
  };
  http.on("connection", () => server.connections++);

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const closed = new Promise<void>((resolve) => response.once("close", resolve));
    const raw = await textOf(incoming);
    const { headers, url: path = "" } = incoming;
    if (incoming.method === "GET" && /^\/v1(beta)?\/models$/.test(path)) return list(incoming, response);
    const format = FORMATS.find(({ route }) => route.test(path));
    if (!format) {
      server.violations.push(`No such endpoint: ${path}`);
      return fail(response, completions, 404, `Unknown request URL: ${path}`);
    }
    if (options.key && format.keyOf(headers) !== options.key) {
      return fail(response, format, 401, `Incorrect API key provided: ${format.keyOf(headers)}`);
    }

    let request: SeenRequest;
    try {
      const body = JSON.parse(raw);
      const seen = format.read(body, path);
      checkConversation(seen, format, options);
      request = { api: format.api, ...seen, last: seen.messages[seen.messages.length - 1], raw, body, headers, closed };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      server.violations.push(`${format.api}: ${error.message}`);
      return fail(response, format, 400, error.message);
    }
    if (options.record !== false) server.requests.push(request);

    const reply = await server.script(request);
    if (reply.firstTokenDelayMs) await sleep(reply.firstTokenDelayMs, undefined, { ref: false });
    if (reply.error || (reply.status ?? 200) !== 200) {
      return fail(response, format, reply.status ?? 500, reply.error ?? "Scripted failure", reply.headers);
    }
    response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
    await play(format.stream(answerOf(reply, request, format), request), reply, format, response);
  }

  function list({ headers }: IncomingMessage, response: ServerResponse) {
    const [key] = FORMATS.flatMap((format) => format.keyOf(headers) || []);
    if (options.key && key !== options.key)
      return fail(response, completions, 401, `Incorrect API key provided: ${key}`);
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ object: "list", data: ["m", "second", "third"].map((id) => ({ id })) }));
  }

  return server;
}

/** Never settles for a client that dies while sending, which is no fault of the request. */
function textOf(incoming: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  return new Promise((resolve) => {
    incoming.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks).toString()));
  });
}

function fail(response: ServerResponse, format: Format, status: number, message: string, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(format.errorBody(status, message)));
}
