import { isDeepStrictEqual } from "node:util";
import type { McpServerStatus } from "../../core/mcp.ts";
import { type Tool, type ToolResult, wireName } from "../../core/tool.ts";
import { namedServer } from "./names.ts";
import { searchResult } from "./search.ts";
import { Server } from "./server.ts";
import type { McpSupplies } from "./supplies.ts";
import { standIn } from "./tool.ts";

/** The configured servers of one process, or those lent to one session on top of them. */
export class Hub {
  readonly #supplies: McpSupplies;
  readonly #base: Hub | undefined;
  #servers: Server[] = [];
  /** Those that an edit replaced, until their last calls end. */
  readonly #retiring = new Set<Server>();

  constructor(supplies: McpSupplies, base?: Hub) {
    this.#supplies = supplies;
    this.#base = base;
  }

  followConfiguration(): void {
    const before = this.#servers;
    this.#servers = this.#supplies
      .config()
      .mcpServers.map(
        (config) => before.find((it) => isDeepStrictEqual(it.config, config)) ?? new Server(config, this.#supplies),
      );
    for (const server of before.filter((it) => !this.#servers.includes(it))) {
      this.#retiring.add(server);
      void server.retire().then(() => this.#retiring.delete(server));
    }
  }

  /** Does not wait for them. */
  start(): void {
    this.followConfiguration();
    for (const server of this.#servers) void server.refresh();
  }

  /** Lists what a call to `name` needs, or else what a request to the model does. */
  async prepare(signal: AbortSignal, name?: string): Promise<void> {
    const needed =
      name === undefined
        ? this.#enabled().filter((it) => it.config.alwaysLoad && !it.tools && it.status().state === "stopped")
        : this.#ownersOf(name).filter(() => !this.#listed(name));
    await Promise.all(needed.map((server) => server.refresh(signal)));
  }

  find(name: string): Tool | undefined {
    const [owner] = this.#ownersOf(name);
    return this.#listed(name) ?? (owner && standIn(owner, name));
  }

  alwaysLoaded(): Tool[] {
    const tools = this.#enabled().flatMap((server) => (server.config.alwaysLoad && server.tools) || []);
    // Two servers may yield names that differ only in dots. Those are left to `mcp.call`.
    const names = tools.map(({ name }) => wireName(name));
    return tools.filter((_, at) => names.indexOf(names[at] ?? "") === names.lastIndexOf(names[at] ?? ""));
  }

  async search(query: string, name: string | undefined, signal: AbortSignal): Promise<ToolResult> {
    const servers = this.#chosen(name);
    await Promise.all(servers.filter((server) => server.isStale).map((server) => server.refresh(signal)));
    return searchResult(servers, query);
  }

  status(): McpServerStatus[] {
    return this.#servers.map((server) => server.status());
  }

  async check(name: string | undefined): Promise<McpServerStatus[]> {
    const servers = this.#chosen(name);
    await Promise.all(servers.map((server) => server.refresh()));
    return name === undefined ? this.status() : servers.map((server) => server.status());
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers, ...this.#retiring].map((server) => server.close()));
  }

  #all(): Server[] {
    return [...(this.#base ? this.#base.#all() : []), ...this.#servers];
  }

  #enabled(): Server[] {
    return this.#all().filter(({ config }) => !config.disabled);
  }

  #chosen(name: string | undefined): Server[] {
    if (name === undefined) return this.#enabled();
    const config = namedServer(
      this.#all().map((server) => server.config),
      name,
    );
    return this.#all().filter((server) => server.config === config);
  }

  #ownersOf(name: string): Server[] {
    const servers = this.#enabled();
    const exact = servers.filter(({ prefix }) => name.startsWith(prefix));
    return exact.length > 0 ? exact : servers.filter(({ prefix }) => wireName(name).startsWith(wireName(prefix)));
  }

  #listed(name: string): Tool | undefined {
    const wanted = wireName(name);
    return this.#ownersOf(name)
      .flatMap(({ tools }) => tools ?? [])
      .find((tool) => wireName(tool.name) === wanted);
  }
}
