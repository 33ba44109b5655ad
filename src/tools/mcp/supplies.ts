import type { Agent } from "node:http";
import type { Config } from "../../core/config.ts";
import type { Logger } from "../../core/logger.ts";
import type { Loan } from "../../core/mcp.ts";

/** What the MCP client needs from the rest of Holdfast. */
export interface McpSupplies {
  config(): Config;
  version: string;
  log: Logger;
  /** Replaces a file whole, for its owner alone. */
  save(file: string, text: string): Promise<void>;
  /** The pool of connections for an address, through the proxy if there is one. */
  agentFor(url: URL): Promise<Agent>;
  /** Checks a loan's servers as configured ones are checked, and finds their secrets. */
  read(loan: Loan): Promise<Pick<Config, "mcpServers" | "secrets">>;
}
