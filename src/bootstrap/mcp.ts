/** The part of the wiring that the MCP client shares with `holdfast mcp login`, which needs no runtime. */
import manifest from "../../package.json" with { type: "json" };
import type { Config } from "../core/config.ts";
import type { Logger } from "../core/logger.ts";
import type { Guide } from "../tools/mcp/login.ts";
import type { McpSupplies } from "../tools/mcp/supplies.ts";

export interface McpLogins {
  logIn(server: string, guide: Guide): Promise<void>;
  logOut(server: string): Promise<boolean>;
}

export function mcpSupplies(config: () => Config, log: Logger): McpSupplies {
  return {
    config,
    log,
    version: manifest.version,
    save: async (file, text) => (await import("../config/save.ts")).saveFile(file, text, 0o600),
    agentFor: async (url) =>
      (await import("../models/agents.ts")).agentFor(url, config().env as Record<string, string>),
    read: async (loan) => (await import("../config/lent-servers.ts")).readLoan(loan, config()),
  };
}

export async function mcpLogins(config: Config): Promise<McpLogins> {
  const logs = (await import("../config/logs.ts")).createLogs(config.env, "warn", () => config.secrets);
  const { logIn, logOut } = await import("../tools/mcp/login.ts");
  const supplies = mcpSupplies(() => config, logs.tools);
  return { logIn: logIn.bind(null, supplies), logOut: logOut.bind(null, supplies) };
}
