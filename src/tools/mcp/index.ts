/**
 * MCP as a model sees it: one tool finds a server's tools, and another calls them. So the prompt depends on the
 * configuration alone, however many tools there are and however they change.
 */
import { obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Loan, McpServerConfig, McpServers } from "../../core/mcp.ts";
import type { Tool } from "../../core/tool.ts";
import type { Hub } from "./hub.ts";
import type { McpSupplies } from "./supplies.ts";

export interface Mcp extends McpServers {
  tools: Tool[];
  close(): Promise<void>;
}

const SEARCH_MS = 60_000;

const searchSchema = obj({
  query: opt(str({ description: "Keywords, or a tool's name. Without it, all names are listed" })),
  server: opt(str({ description: "Look only at this server" })),
});
const callSchema = obj({
  tool: str({ description: "Its full name" }),
  arguments: opt(obj({}, { open: true, description: "As its schema says" })),
});

/** The servers that a pair of tools reaches. */
interface Reach {
  servers(): McpServerConfig[];
  /** Absent until it is needed. */
  hub(): Hub | undefined;
  open(): Promise<Hub>;
}

export function createMcp(supplies: McpSupplies): Mcp {
  let hub: Hub | undefined;
  const loans = new Set<Hub>();
  const servers = (): McpServerConfig[] => supplies.config().mcpServers;
  const unused = (): boolean => !hub && servers().length === 0;

  async function open(): Promise<Hub> {
    const { Hub } = await import("./hub.ts");
    hub ??= new Hub(supplies);
    hub.followConfiguration();
    return hub;
  }

  /** Nothing about these servers is saved. They start at once, before the model can change what they would load. */
  async function borrow(loan: Loan): Promise<Tool[]> {
    const [{ Hub }, base, { mcpServers, secrets }] = await Promise.all([
      import("./hub.ts"),
      open(),
      supplies.read(loan),
    ]);
    if (loan.ended.aborted) return [];
    const config = () => ({ ...supplies.config(), mcpServers, secrets: [...secrets, ...supplies.config().secrets] });
    const lent = new Hub({ ...supplies, config, save: async () => {} }, base);
    loans.add(lent);
    loan.ended.addEventListener("abort", () => void lent.close().then(() => loans.delete(lent)));
    lent.start();
    return toolsFor({
      servers: () => [...servers(), ...mcpServers],
      hub: () => lent,
      open: () => open().then(() => lent),
    });
  }

  return {
    tools: toolsFor({ servers, hub: () => hub, open }),
    status: async () => (unused() ? [] : (await open()).status()),
    check: async (name) => (unused() && name === undefined ? [] : (await open()).check(name)),
    borrow,
    close: async () => void (await Promise.all([hub, ...loans].map((it) => it?.close()))),
  };
}

function toolsFor({ servers, hub, open }: Reach): Tool[] {
  const enabled = (): McpServerConfig[] => servers().filter(({ disabled }) => !disabled);
  const offered = (): boolean => enabled().length > 0;

  const search: Tool<Static<typeof searchSchema>> = {
    name: "mcp.search",
    get description() {
      const names = enabled().map(({ name, description }) => (description ? `${name} (${description})` : name));
      return `Find more tools, with their schemas, on these MCP servers: ${names.join(", ")}.`;
    },
    inputSchema: searchSchema,
    repeatable: true,
    offered,
    effects: () => [],
    timeoutMs: () => SEARCH_MS,
    handler: async ({ query = "", server }, { abortSignal }) => (await open()).search(query, server, abortSignal),
    source: {
      prepare: async (signal, name) => (hub() || offered() ? (await open()).prepare(signal, name) : undefined),
      find: (name) => hub()?.find(name),
      offered: () => hub()?.alwaysLoaded() ?? [],
    },
  };

  const call: Tool<Static<typeof callSchema>> = {
    name: "mcp.call",
    description: "Call a tool that mcp_search found.",
    inputSchema: callSchema,
    forwards: true,
    offered,
    effects: () => [],
    handler: ({ tool, arguments: args = {} }, { executeTool }) => executeTool(tool, args),
  };

  return [search, call];
}
