import { bool, obj, oneOf, opt, str } from "@earendil-works/pi-schema";
import type { Config } from "../core/config.ts";
import type { SpawnRequest, SpawnResult } from "../core/subagents.ts";
import type { Tool, ToolContext } from "../core/tool.ts";

const choice = (values: string[], description: string) => opt({ ...oneOf(values, { description }), type: "string" });

const schema = obj({
  task: str({ description: "The whole task; it sees nothing else", minLength: 1 }),
  agentId: opt(str({ description: "Default: you" })),
  mode: choice(["run", "session"], "session stays open for sessions_send"),
  thread: opt(bool({ description: "Give it a chat thread of its own" })),
  sandbox: choice(["inherit", "require"], "require: few tools, in an empty folder"),
  streamTo: choice(["parent"], "Show the user its progress"),
});

export type Spawner = (request: SpawnRequest, context: ToolContext) => Promise<SpawnResult>;

export function spawnTool(config: () => Pick<Config, "acp" | "agents">, spawn: Spawner): Tool<SpawnRequest> {
  return {
    name: "sessions.spawn",
    get description() {
      const { agents, acp } = config();
      const allowed = agents.filter(({ id }) => acp.agents?.allowed?.includes(id) ?? true);
      const named = allowed.map(({ id, name }) => (name === id ? id : `${id} (${name})`));
      const base =
        "Hand a task to a subagent that works in parallel. Its result comes as a message after your turn, so do not poll.";
      return agents.length > 1 ? `${base} Agents: ${named.join(", ")}.` : base;
    },
    inputSchema: schema,
    offered: () => config().acp.enabled,
    // The child's key follows from the call, and it can do no more than its parent.
    repeatable: true,
    effects: () => [],
    async handler(request, context) {
      const result = await spawn(request, context);
      return { content: JSON.stringify(result), isError: result.status !== "accepted", awaits: result.runId };
    },
  };
}
