import type { Hub } from "../channels/hub.ts";
import type { Channel } from "../core/channel.ts";
import { type ChatChannel, isChatChannel } from "../core/chat.ts";
import type { AgentConfig } from "../core/config.ts";
import { formatModelRef, type Models } from "../core/model.ts";
import type { Plugin } from "../core/plugin.ts";
import type { Tool } from "../core/tool.ts";
import { createModels } from "../models/models.ts";
import { notesTools } from "../notes/tools.ts";
import type { Registry } from "../plugins/registry.ts";
import { RuntimeRegistry } from "../runtime/delegate/registry.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Services } from "../runtime/services.ts";
import { lazyWorkspaces } from "../workspace/lazy.ts";
import { setConfig } from "./administration.ts";
import { mcpSupplies } from "./mcp.ts";
import { configSource, type StartOptions, VERSION } from "./options.ts";
import { builtInParts } from "./parts.ts";
import { installPlugins } from "./plugins.ts";
import { openShared, openStorage, type Shared, type Storage } from "./storage.ts";

export interface Assembly extends StartOptions {
  logLevel: "warn" | "info";
  /** Laid over every configured agent. */
  agent?: Partial<AgentConfig>;
  /** Chooses the tools, given the built-in ones and the plugins'. */
  tools?(builtIn: Tool[]): Tool[];
  channels?: readonly (Channel | ChatChannel)[];
  plugins?: readonly Plugin[];
  /** Keeps nothing on disk. */
  inMemory?: boolean;
  tellsTime?: boolean;
  briefs?: boolean;
}

export interface Assembled {
  runtime: Runtime;
  hub: Hub;
  /** Stops the runtime, runs `beforeClosing`, and closes the store. */
  stop(graceMs: number, beforeClosing?: () => Promise<void>): Promise<void>;
}

export async function assemble(assembly: Assembly, opened?: Shared): Promise<Assembled> {
  const [{ openConfig }, { loadConfig }, { createLogs }, { Runtime }, { ToolRegistry }, { builtInTools, createMcp }] =
    await Promise.all([
      import("../config/live.ts"),
      import("../config/load.ts"),
      import("../config/logs.ts"),
      import("../runtime/runtime.ts"),
      import("../runtime/tools/registry.ts"),
      import("../tools/index.ts"),
    ]);
  const { customModel, inMemory, tellsTime = true, briefs = true } = assembly;
  const source = configSource(assembly);
  let live: Services["config"] | undefined;
  const logs = createLogs(assembly.env, assembly.logLevel, () => live?.current.secrets ?? []);
  live = inMemory
    ? { current: await loadConfig(source), problem: undefined, async refresh() {} }
    : await openConfig(source, logs.config);
  const parts: Plugin = builtInParts(() => config.current, logs.acp);
  const plugins = await installPlugins(source, live.current, logs.config, assembly.plugins, parts);
  const config = withAgentSettings(live, { ...assembly.agent, ...(customModel && { model: customModel.ref }) });

  const home = opened ?? (await openShared(inMemory ? undefined : config.current.home));
  const storage: Storage = inMemory ? home : await openStorage(() => config.current, plugins, logs.store, home);
  const { store, peers, cluster, undo } = storage;
  const tools = new ToolRegistry();
  const models = withOwnModels(
    createModels(() => config.current),
    plugins,
    customModel,
  );
  const workspaces = lazyWorkspaces(() => config.current);
  const runtimes = new RuntimeRegistry(plugins.runtimes);
  const supplies = mcpSupplies(() => config.current, logs.tools);
  const mcp = createMcp(supplies);
  const channels = [...(assembly.channels ?? []), ...plugins.channels.values()];
  const { traces: collector } = config.current;
  const traces =
    collector &&
    (await import("../telemetry/traces.ts")).startTraces(collector, VERSION, logs.gateway, () =>
      supplies.agentFor(new URL(collector.url)),
    );
  const observers = traces ? [traces.observe] : [];
  const runtime = new Runtime(
    {
      config,
      store,
      home,
      peers,
      cluster,
      plugins,
      observers,
      mcp,
      models,
      tools,
      runtimes,
      undo,
      workspaces,
      briefs,
      logs,
      tellsTime,
    },
    channels.filter((channel): channel is Channel => !isChatChannel(channel)),
  );
  const hub = new (await import("../channels/hub.ts")).Hub({
    runtime,
    channels: channels.filter(isChatChannel),
    loadProxies: () =>
      import("../models/agents.ts").then(
        ({ proxyFor }) =>
          (url) =>
            proxyFor(url, config.current.env),
      ),
  });
  const toolClosers: (() => Promise<void>)[] = [];
  const stop: Assembled["stop"] = async (graceMs, beforeClosing) => {
    await hub.stopReceiving();
    await runtime.stop(graceMs);
    await Promise.all(toolClosers.map((close) => close()));
    await Promise.all([mcp.close(), beforeClosing?.()]);
    await Promise.all([plugins.run("stop", {}), traces?.stop(), undo?.close()]);
    await storage.close();
  };
  try {
    const builtIn = builtInTools({
      config: () => config.current,
      store,
      workspaces,
      relay: (...message) => import("../runtime/subagents/relay.ts").then(({ relay }) => relay(runtime, ...message)),
      spawn: (...request) => import("../runtime/subagents/spawn.ts").then(({ spawn }) => spawn(runtime, ...request)),
      jobs: () => runtime.jobs(),
      post: hub.post,
      setConfig: (key, value) => setConfig(assembly, key, value).then(() => config.refresh()),
      proxyFor: async (url) => (await import("../models/agents.ts")).proxyFor(url, config.current.env),
      tenure: () => cluster?.tenure,
      onStop: (close) => toolClosers.push(close),
    });
    builtIn.push(...notesTools(() => config.current, toolClosers), ...mcp.tools);
    await plugins.installFirst((holdfast) => builtIn.forEach(holdfast.addTool));
    const onOffer = [...plugins.tools.values()];
    for (const tool of assembly.tools?.(onOffer) ?? onOffer) tools.register(tool);
  } catch (error) {
    await stop(0);
    throw error;
  }
  return { runtime, hub, stop };
}

function withAgentSettings(live: Services["config"], settings: Partial<AgentConfig>): Services["config"] {
  if (Object.keys(settings).length === 0) return live;
  const adjust = (agent: AgentConfig): AgentConfig => ({ ...agent, ...settings });
  return {
    get current() {
      const { current } = live;
      return { ...current, agents: current.agents.map(adjust), defaultAgent: adjust(current.defaultAgent) };
    },
    get problem() {
      return live.problem;
    },
    refresh: () => live.refresh(),
  };
}

function withOwnModels(models: Models, { providers }: Registry, custom: StartOptions["customModel"]): Models {
  return {
    async get(ref) {
      if (custom && formatModelRef(ref) === formatModelRef(custom.ref)) return custom.model;
      return (await providers.get(ref.provider)?.(ref.model)) ?? models.get(ref);
    },
  };
}
