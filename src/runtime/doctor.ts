import { existsSync } from "node:fs";
import { describeMcpServer, type McpServerStatus } from "../core/mcp.ts";
import type { Check } from "../core/protocol.ts";
import { redactValues } from "../core/secrets.ts";
import type { Store } from "../core/store.ts";
import { checkAgent, checkModels, checkWorkspace } from "./checks/agents.ts";
import { check, inTime, requireNone } from "./checks/check.ts";
import { checkHome } from "./checks/home.ts";
import { danglingNames } from "./checks/names.ts";
import { workspaceProblems } from "./placement.ts";
import type { Services } from "./services.ts";

/** Finds what would keep a turn from being answered. It has no model write anything. */
export async function diagnose(services: Services): Promise<Check[]> {
  const { config, store, cluster, runtimes, plugins, mcp, tools } = services;
  const { home, file, agents, warnings, secrets } = config.current;
  const checks = await Promise.all([
    check("configuration", () => {
      const kept = config.problem ? [config.problem, "Until that is mended, the last good configuration holds."] : [];
      requireNone([...kept, ...warnings, ...danglingNames(services)]);
      return existsSync(file) ? file : "no file; using the defaults";
    }),
    check("home", () => checkHome(home, file, secrets)),
    check("store", () => checkStore(store)),
    cluster ? check("cluster", () => checkCluster(services)) : [],
    ...checkModels(services),
    ...agents.map((agent) => check(`agent ${agent.id}`, () => checkAgent(services, agent))),
    ...agents.map((agent) => check(`workspace of ${agent.id}`, () => checkWorkspace(services, agent))),
    runtimes.diagnose(agents.map(({ runtime }) => runtime)),
    [...plugins.health].map(([name, { problem }]) => checkOfPlugin(name, problem)),
    mcp.check().then((servers) => servers.map(checkOfServer)),
    ...tools.all().map((tool) => {
      const examine = tool.diagnose?.bind(tool);
      return examine ? check(tool.name, () => inTime(examine())) : [];
    }),
  ]);
  return redactValues(checks.flat(), secrets);
}

export async function checkStore(store: Store): Promise<string> {
  await store.verify();
  return `sound; sessions with unfinished work: ${(await store.unfinishedSessions()).length}`;
}

async function checkCluster(services: Services): Promise<string> {
  requireNone(await workspaceProblems(services));
  const gateways = (await services.cluster?.nodes())?.filter(({ duty }) => duty === "serving") ?? [];
  return `gateways: ${gateways.map(({ home }) => home).join(", ") || "none"}`;
}

function checkOfPlugin(name: string, problem: string | undefined): Check {
  const detail = problem ? `${problem}\nMend it or remove it from plugins, then restart any gateway.` : "loaded";
  return { name: `plugin ${name}`, ok: !problem, detail };
}

function checkOfServer(server: McpServerStatus): Check {
  const { name, state, problem } = server;
  if (!problem && state !== "starting") return { name: `mcp ${name}`, ok: true, detail: describeMcpServer(server) };
  const cause = problem ?? "It has not answered yet. It may still be downloading, or be no MCP server.";
  const remedy = state === "needs_login" ? "" : `\nCheck its entry under mcpServers, or set disabled there.`;
  return { name: `mcp ${name}`, ok: false, detail: cause + remedy };
}
