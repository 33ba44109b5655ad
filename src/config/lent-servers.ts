import type { Config } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import { type Loan, mcpServerName } from "../core/mcp.ts";
import { checkMcpServers } from "./mcp.ts";
import { findSecrets } from "./secrets.ts";
import { resolveMcpServers } from "./sections/mcp.ts";

/** The longest that a timer takes. */
const NEVER_MS = 2 ** 31 - 1;

export function readLoan({ servers, cwd }: Loan, config: Config): Pick<Config, "mcpServers" | "secrets"> {
  // Under a configured server's name, it would get what the owner allowed that one.
  const isTaken = (key: string): boolean => config.mcpServers.some(({ name }) => name === mcpServerName(key));
  const entries = Object.entries(servers).map(([key, server]) => [
    isTaken(key) ? `lent-${key}` : key,
    { ...server, idleMs: NEVER_MS },
  ]);
  const mcpServers = Object.fromEntries(entries);
  checkMcpServers(mcpServers, ({ path, message }) => {
    throw new HoldfastError("invalid_request", `The MCP server ${path[1]} cannot be used: ${message}.`);
  });
  return {
    mcpServers: resolveMcpServers(mcpServers, config.env, () => cwd),
    secrets: findSecrets([{ mcpServers }], [], {}, { ids: [], keyVariables: () => [] }).values,
  };
}
