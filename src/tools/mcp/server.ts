import type { CallToolResult } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/errors.ts";
import type { McpServerConfig, McpServerStatus } from "../../core/mcp.ts";
import { redact } from "../../core/secrets.ts";

import type { Connection } from "./connection.ts";
import { LoginNeeded, SessionLost, Unreachable } from "./failures.ts";
import { ServerRecord } from "./records.ts";
import type { McpSupplies } from "./supplies.ts";
import { type ListedTool, type Listing, type McpTool, type ToolServer, toolsOf } from "./tool.ts";

/** How long anyone waits for a list. The server may go on starting after that. */
const PATIENCE_MS = 20_000;
const LISTING_LIFE_MS = 24 * 3_600_000;

/** One configured server. It is opened when needed, and closed when idle. What it last listed outlives both. */
export class Server implements ToolServer {
  readonly config: McpServerConfig;
  readonly prefix: string;
  readonly #supplies: McpSupplies;
  readonly #record: ServerRecord<Listing>;
  readonly #work = new Set<Promise<unknown>>();
  #known: { listing: Listing; tools: McpTool[] } | undefined;
  #link: { opened: Promise<Connection>; ending: AbortController; ready: boolean } | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #failure: unknown;
  #idleTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(config: McpServerConfig, supplies: McpSupplies) {
    this.config = config;
    this.prefix = `mcp.${config.name}.`;
    this.#supplies = supplies;
    this.#record = new ServerRecord(supplies, `${config.name}.tools`, config.endpoint);
    const listing = this.#record.read();
    if (listing) this.#known = { listing, tools: toolsOf(this, listing) };
  }

  get tools(): McpTool[] | undefined {
    return this.#known?.tools;
  }

  get listing(): Listing | undefined {
    return this.#known?.listing;
  }

  get isStale(): boolean {
    return Date.now() - (this.listing?.listedAt ?? 0) > LISTING_LIFE_MS;
  }

  status(): McpServerStatus {
    const { name, endpoint } = this.config;
    const problem = this.#failure ? redact(messageOf(this.#failure), this.#supplies.config().secrets) : null;
    const tools = this.tools?.map((tool) => tool.name) ?? null;
    return { name, type: endpoint.type, state: this.#state(), tools, problem };
  }

  /** Lists the tools afresh. It never rejects: `status` tells how it went. */
  refresh(signal?: AbortSignal): Promise<void> {
    const wasOpen = this.#link?.ready;
    const listed = this.#use(async (connection) => wasOpen && this.#list(connection)).catch((error: unknown) => {
      if (!this.#closed) this.#failure = error;
    });
    return new Promise((resolve) => {
      const timer = setTimeout(finish, signal?.aborted ? 0 : PATIENCE_MS);
      signal?.addEventListener("abort", finish);
      void listed.then(finish);
      function finish(): void {
        clearTimeout(timer);
        signal?.removeEventListener("abort", finish);
        resolve();
      }
    });
  }

  call(tool: ListedTool, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    return new Promise((resolve, reject) => {
      // A start is shared with other calls, so this one only stops waiting for it.
      signal.addEventListener("abort", () => reject(signal.reason), { once: true });
      this.#use((connection) => connection.call(tool, args, signal)).then(resolve, reject);
    });
  }

  async retire(): Promise<void> {
    if (this.#link?.ready) await Promise.allSettled(this.#work);
    await this.close();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#disconnect();
    await this.#closing;
  }

  #state(): McpServerStatus["state"] {
    if (this.config.disabled) return "disabled";
    if (this.#failure) return this.#failure instanceof LoginNeeded ? "needs_login" : "failed";
    if (!this.#link) return "stopped";
    return this.#link.ready ? "running" : "starting";
  }

  async #use<Result>(use: (connection: Connection) => Promise<Result>): Promise<Result> {
    // A server that has forgotten the session did not act on the request, so it is safe to send again.
    const work = this.#attempt(use).catch((error: unknown) => {
      if (error instanceof SessionLost) return this.#attempt(use);
      throw error;
    });
    clearTimeout(this.#idleTimer);
    this.#work.add(work);
    return work.finally(() => {
      this.#work.delete(work);
      if (this.#work.size > 0 || !this.#link) return;
      this.#idleTimer = setTimeout(() => this.#disconnect(), this.config.idleMs).unref();
    });
  }

  async #attempt<Result>(use: (connection: Connection) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Error(`The MCP server ${this.config.name} was closed or reconfigured. Try again.`);
    if (!this.#link) {
      const ending = new AbortController();
      this.#failure = undefined;
      this.#link = { opened: this.#open(ending), ending, ready: false };
    }
    const link = this.#link;
    try {
      const connection = await link.opened;
      link.ready = true;
      const result = await use(connection);
      if (link === this.#link) this.#failure = undefined;
      return result;
    } catch (error) {
      if (!link.ready || error instanceof Unreachable) this.#fail(link.ending, error);
      else if (error instanceof LoginNeeded) this.#failure = error;
      throw error;
    }
  }

  async #open(ending: AbortController): Promise<Connection> {
    // The old process may hold a lock or a port that the new one needs.
    const [{ connect }] = await Promise.all([import("./connection.ts"), this.#closing]);
    const connection = await connect(this.config, this.#supplies, {
      signal: ending.signal,
      onToolsChanged: () => void (ending.signal.aborted || this.#use((it) => this.#list(it)).catch(() => {})),
      onLost: (failure) => this.#fail(ending, failure),
    });
    await this.#list(connection).catch(async (error: unknown) => {
      await connection.close();
      throw error;
    });
    return connection;
  }

  async #list(connection: Connection): Promise<void> {
    const listing = await connection.list();
    this.#known = { listing, tools: toolsOf(this, listing) };
    await this.#record.write(listing).catch((error: unknown) => {
      this.#supplies.log.warn("A list of MCP tools could not be saved", { error: messageOf(error) });
    });
  }

  /** Only the current connection's failure counts. */
  #fail(ending: AbortController, failure: unknown): void {
    if (ending !== this.#link?.ending) return;
    this.#supplies.log.info("An MCP server failed", { server: this.config.name, error: messageOf(failure) });
    this.#failure = failure;
    this.#disconnect();
  }

  #disconnect(): void {
    const link = this.#link;
    this.#link = undefined;
    clearTimeout(this.#idleTimer);
    if (!link) return;
    link.ending.abort();
    this.#closing = Promise.allSettled([this.#closing, link.opened.then((connection) => connection.close())]);
  }
}
