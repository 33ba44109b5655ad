/** One conversation with a server, through the official client. */
import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../core/errors.ts";
import type { McpServerConfig } from "../../core/mcp.ts";
import { redact, redactValues } from "../../core/secrets.ts";
import { SessionLost, Unreachable } from "./failures.ts";
import { fetchThrough } from "./fetch.ts";
import { CUT_OFF, HttpTransport, SseTransport } from "./http.ts";
import { Credentials } from "./oauth.ts";
import { RESOURCE_TOOLS, useResources } from "./resources.ts";
import { StdioTransport } from "./stdio.ts";
import type { McpSupplies } from "./supplies.ts";
import type { ListedTool, Listing } from "./tool.ts";

/** Long enough for `npx` or `uvx` to download the server. */
const START_MS = 120_000;
const FAREWELL_MS = 1000;
const MAX_PAGES = 1000;
const DETAIL_CHARS = 2000;
/** The pipeline has the time limit, and reaches the server through the signal. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export interface Connection {
  list(): Promise<Listing>;
  call(tool: ListedTool, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult>;
  close(): Promise<void>;
}

export interface Watcher {
  /** Gives up starting and listing. */
  signal: AbortSignal;
  onToolsChanged(): void;
  onLost(failure: Error): void;
}

export async function connect(
  config: McpServerConfig,
  supplies: McpSupplies,
  watcher: Watcher,
  // Some local servers exit on a question about versions, so they are asked it only if they refuse the older greeting.
  mode: "auto" | "legacy" = config.endpoint.type === "http" ? "auto" : "legacy",
): Promise<Connection> {
  const { name, endpoint } = config;
  const { signal } = watcher;
  const { debug } = supplies.log;
  const credentials = endpoint.type === "stdio" ? undefined : new Credentials(name, endpoint, supplies);
  const transport = transportFor(config, supplies, credentials);
  const client = new Client(
    { name: "holdfast", version: supplies.version },
    {
      versionNegotiation: { mode },
      listMaxPages: MAX_PAGES,
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: watcher.onToolsChanged } },
      logger: { debug, warn: debug },
    },
  );
  const secrets = (): string[] => [...(credentials?.secrets() ?? []), ...supplies.config().secrets];

  async function explain(error: unknown): Promise<Error> {
    const refusal = await credentials?.explain(error);
    if (refusal) return refusal;
    const cause = (transport instanceof StdioTransport && transport.ending) || describe(error);
    const message = `The MCP server ${name} ${redact(cause, secrets()).slice(0, DETAIL_CHARS)}`;
    // The specification says 404, and the reference server 400.
    if (error instanceof SdkHttpError && transport.sessionId && [400, 404].includes(error.status)) {
      return new SessionLost(message);
    }
    const answered = error instanceof ProtocolError || error instanceof SdkHttpError;
    return answered ? new Error(message) : new Unreachable(message);
  }

  async function ask<Result>(signal: AbortSignal, request: () => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    try {
      return redactValues(await request(), secrets());
    } catch (error) {
      throw signal.aborted ? error : await explain(error);
    }
  }

  async function close(): Promise<void> {
    client.onclose = undefined;
    if (transport instanceof HttpTransport) {
      const timer = setTimeout(() => void transport.close(), FAREWELL_MS);
      await transport.terminateSession().catch(() => {});
      clearTimeout(timer);
    }
    await client.close();
    await transport.close();
  }

  signal.throwIfAborted();
  try {
    await new Promise((resolve, reject) => {
      signal.addEventListener("abort", reject, { once: true });
      client.connect(transport, { timeout: START_MS }).then(resolve, reject);
    });
  } catch (error) {
    const failure = await explain(error);
    await close();
    if (mode === "legacy" && error instanceof ProtocolError) return connect(config, supplies, watcher, "auto");
    throw failure;
  }
  client.onclose = () => void explain(new Error("the connection closed")).then(watcher.onLost);

  return {
    list: () =>
      ask(signal, async () => {
        const { tools } = await client.listTools(undefined, { signal, cacheMode: "bypass" });
        const own = tools.map(({ name, title, description = title, inputSchema }) => {
          return { name, description: description ?? "", inputSchema };
        });
        const added = client.getServerCapabilities()?.resources ? RESOURCE_TOOLS : [];
        return { listedAt: Date.now(), instructions: client.getInstructions(), tools: [...own, ...added] };
      }),
    call: (tool, args, signal) =>
      ask(signal, () => {
        const options = { signal, timeout: NO_TIMEOUT_MS };
        if (tool.ofResources) return useResources(client, args, options);
        // With no output schema: a result that departs from its schema still tells the model what was done.
        const toolDefinition = { name: tool.name, inputSchema: { ...tool.inputSchema, type: "object" as const } };
        return client.callTool({ name: tool.name, arguments: args }, { ...options, toolDefinition });
      }),
    close,
  };
}

function transportFor(
  { name, endpoint }: McpServerConfig,
  supplies: McpSupplies,
  credentials?: Credentials,
): Transport {
  if (endpoint.type === "stdio") {
    return new StdioTransport(endpoint, (text) =>
      supplies.log.debug("An MCP server said", { server: name, text: redact(text, supplies.config().secrets) }),
    );
  }
  const Remote = endpoint.type === "sse" ? SseTransport : HttpTransport;
  return new Remote(new URL(endpoint.url), {
    authProvider: credentials,
    fetch: fetchThrough(supplies),
    requestInit: { headers: endpoint.headers },
  });
}

/** The rest of a sentence about the server. */
function describe(error: unknown): string {
  const detail = messageOf(error);
  if (detail.endsWith(CUT_OFF)) return CUT_OFF;
  if (error instanceof ProtocolError) return `answered with an error: ${detail}`;
  if (error instanceof SdkHttpError) {
    const advice = [404, 405].includes(error.status) ? " Check its url, and whether it needs `type: sse`." : "";
    return `answered with HTTP ${error.status}.${advice} ${detail}`;
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
    return "did not answer in time. Check that its command or url is that of an MCP server.";
  }
  return `could not be used: ${detail}`;
}
