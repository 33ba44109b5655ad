import { unwatchFile, watchFile } from "node:fs";
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { atMost } from "../core/at-most.ts";
import { HoldfastError } from "../core/errors.ts";
import { GATEWAY_ROLE } from "../core/peers.ts";
import type { GatewayStatus } from "../core/protocol.ts";
import { workspaceProblems } from "../runtime/placement.ts";
import { contendFor } from "../runtime/roles.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { checkProvenance, checkToken, hostInUrl } from "./access.ts";
import type { Administration } from "./caller.ts";
import { HttpError, toHttpError } from "./http.ts";
import { listen } from "./listen.ts";
import { Metrics } from "./metrics.ts";
import { SignIn } from "./page/sign-in.ts";
import { type GatewayDetails, overridesIn } from "./role.ts";
import { pathOf, type Site, serveHttp } from "./routes.ts";
import { newToken, storedToken } from "./token.ts";
import type { Sockets } from "./websocket.ts";

const FAREWELL_MS = 1000;
/** Longer than the idle limits of common clients and proxies, so that they close first and no request meets a reset. */
const KEEP_ALIVE_MS = 120_000;
const CONFIG_POLL_MS = 2000;
const WILDCARDS: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** The long-running server: one for each home. */
export class Gateway implements Site {
  readonly runtime: Runtime;
  readonly signIn: SignIn;
  url = "";
  readonly #admin: Administration;
  readonly #version: string;
  readonly #http: Server;
  readonly #commandLineToken = newToken();
  readonly #requests = new Set<Promise<void>>();
  readonly #metrics = new Metrics();
  #storedToken: string | undefined;
  #sockets: Promise<Sockets> | undefined;

  constructor(runtime: Runtime, admin: Administration, process: { version: string; stop(): void }) {
    this.runtime = runtime;
    runtime.services.observers.push(this.#metrics.observe);
    this.#version = process.version;
    this.signIn = new SignIn(runtime.services.store.ledger, () => this.tokens()[0]);
    const link = (url = this.url): Promise<string> => this.signIn.link(url);
    this.#admin = { ...admin, gateway: { status: () => this.status(), stop: process.stop, link } };
    this.#http = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
      const served = serveHttp(this, request, response).then(() => void this.#requests.delete(served));
      this.#requests.add(served);
    });
    this.#http.on("upgrade", (request, stream, head) => void this.#upgrade(request, stream, head));
  }

  async start(): Promise<void> {
    const { services } = this.runtime;
    const { file, home, env } = services.config.current;
    const details: GatewayDetails = { pid: process.pid, configFile: file, overrides: overridesIn(env) };
    const rival = (await contendFor(services.home, GATEWAY_ROLE, details))?.details;
    if (rival) {
      const where = `pid ${rival.pid}${rival.address ? `, at ${rival.address.url}` : ""}`;
      throw new HoldfastError(
        "conflict",
        `A gateway is already running on ${home} (${where}). Stop it with \`holdfast gateway stop\`.`,
      );
    }
    this.tokens();
    await this.#listen();
    await contendFor(services.home, GATEWAY_ROLE, {
      ...details,
      address: { url: this.url, token: this.#commandLineToken },
    });
    // Requests take up edits by themselves. This is for the channels, and so that a bad one is reported at once.
    for (const path of [file, `${home}/.env`])
      watchFile(path, { interval: CONFIG_POLL_MS, persistent: false }, this.#refreshConfig);
  }

  tokens(): readonly [owner: string, commandLine: string] {
    const { gateway, home } = this.runtime.services.config.current;
    if (gateway.token) return [gateway.token, this.#commandLineToken];
    this.#storedToken ??= storedToken(home);
    return [this.#storedToken, this.#commandLineToken];
  }

  async metrics(): Promise<string> {
    return this.#metrics.render(await this.status());
  }

  async status(): Promise<GatewayStatus> {
    const { store, config, plugins, mcp, cluster } = this.runtime.services;
    return {
      pid: process.pid,
      url: this.url,
      version: this.#version,
      uptimeSeconds: Math.round(process.uptime()),
      connections: (await this.#sockets)?.count ?? 0,
      unfinishedSessions: (await store.unfinishedSessions()).length,
      pendingApprovals: await store.countPendingApprovals(),
      mcpServers: await mcp.status(),
      channels: await this.#admin.hub.status(),
      ...(cluster && { nodes: await cluster.nodes() }),
      problems: [
        ...(config.problem ? [config.problem] : []),
        ...config.current.warnings,
        ...plugins.problems,
        ...(await workspaceProblems(this.runtime.services)),
      ],
    };
  }

  /** Stops listening, and waits for the open HTTP requests, which cannot go on elsewhere as a WebSocket's client can. */
  async finishRequests(): Promise<void> {
    this.#http.close();
    while (this.#requests.size > 0) await Promise.all(this.#requests);
  }

  /** To be called once the runtime has stopped, so that clients get its last words. */
  async close(): Promise<void> {
    const { file, home } = this.runtime.services.config.current;
    for (const path of [file, `${home}/.env`]) unwatchFile(path, this.#refreshConfig);
    this.#http.close();
    await Promise.all([atMost(FAREWELL_MS, Promise.all(this.#requests)), (await this.#sockets)?.close(FAREWELL_MS)]);
    this.#http.closeAllConnections();
  }

  readonly #refreshConfig = (): void => void this.runtime.services.config.refresh().then(() => this.#admin.hub.sync());

  async #listen(): Promise<void> {
    await listen(this.#http, this.runtime.services.config.current.gateway);
    const bound = this.#http.address() as AddressInfo;
    this.url = `http://${hostInUrl(WILDCARDS[bound.address] ?? bound.address)}:${bound.port}`;
  }

  async #upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    const { config } = this.runtime.services;
    stream.on("error", () => stream.destroy());
    try {
      await config.refresh();
      checkProvenance(request, config.current.gateway);
      if (await this.signIn.admits(request)) this.signIn.bind(request, stream);
      else checkToken(request, this.tokens());
      if (pathOf(request) !== "/") throw new HttpError(404, "not_found", "The WebSocket is at /.");
      this.#sockets ??= import("./websocket.ts").then(({ Sockets }) => new Sockets(this.runtime, this.#admin));
      (await this.#sockets).upgrade(request, stream, head);
    } catch (error) {
      refuse(stream, toHttpError(error));
    }
  }
}

function refuse(stream: Duplex, { status, body }: HttpError): void {
  const text = JSON.stringify(body);
  const headers = ["connection: close", "content-type: application/json", `content-length: ${Buffer.byteLength(text)}`];
  stream.end([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers, "", text].join("\r\n"), () => stream.destroy());
}
