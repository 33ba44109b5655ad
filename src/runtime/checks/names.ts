/** Settings that name a tool, a channel or a folder. Loading cannot tell whether it exists, and a slip does nothing. */
import { existsSync } from "node:fs";
import { nearest } from "../../core/nearest.ts";
import { fits } from "../../core/policy/rules.ts";
import type { Services } from "../services.ts";

/** The tools of MCP servers and of external agents are known only while those run. */
const NAMED_LATER = /^(\*|acp\.|mcp\.(\*|[^.]*\*))/;

export function danglingNames({ config, tools, plugins }: Services): string[] {
  const { policy, sandbox, bindings, webhooks, channels, mcpServers } = config.current;
  const toolNames = tools.all().map(({ name }) => name);
  const isTool = (pattern: string): boolean =>
    NAMED_LATER.test(pattern) ||
    mcpServers.some(({ name }) => pattern.startsWith(`mcp.${name}.`)) ||
    toolNames.some((name) => fits(pattern, name));
  const toolChoices = [...toolNames, ...mcpServers.map(({ name }) => `mcp.${name}.*`)];
  const channelNames = [...plugins.channels.keys()];
  const unknown = (key: string, kind: string, name: string, choices: string[]): string =>
    `${key}: there is no ${kind} "${name}". Did you mean ${nearest(name, choices)}?`;
  return [
    ...policy.rules.flatMap(({ tool }, at) =>
      tool && !isTool(tool) ? unknown(`policy.rules.${at}.tool`, "tool", tool, toolChoices) : [],
    ),
    ...sandbox.allowedTools.flatMap((tool) => {
      if (tool.includes("*")) return `sandbox.allowedTools: "${tool}" is a pattern. List each tool.`;
      return isTool(tool) ? [] : unknown("sandbox.allowedTools", "tool", tool, toolChoices);
    }),
    ...sandbox.sharedFolders.flatMap((folder) =>
      existsSync(folder) ? [] : `sandbox.sharedFolders: there is no ${folder}. Create it, or take it off the list.`,
    ),
    ...bindings.flatMap(({ channel }, at) =>
      channelNames.includes(channel) ? [] : unknown(`bindings.${at}.channel`, "channel", channel, channelNames),
    ),
    ...Object.entries(webhooks).flatMap(([name, { deliverTo }]) =>
      deliverTo === undefined || Object.hasOwn(channels, deliverTo)
        ? []
        : `webhooks.${name}.deliverTo: the channel ${deliverTo} is not enabled. Set it up, or name another.`,
    ),
  ];
}
