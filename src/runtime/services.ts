import type { Observer } from "../core/activity.ts";
import type { Cluster } from "../core/cluster.ts";
import type { Config } from "../core/config.ts";
import type { Logs } from "../core/logger.ts";
import type { McpServers } from "../core/mcp.ts";
import type { Model, ModelRef } from "../core/model.ts";
import type { Peers } from "../core/peers.ts";
import type { Extensions } from "../core/plugin.ts";
import type { Store } from "../core/store.ts";
import type { Undo } from "../core/undo.ts";
import type { Workspaces } from "../core/workspace.ts";
import type { RuntimeRegistry } from "./delegate/registry.ts";
import type { ToolRegistry } from "./tools/registry.ts";

/** The replaceable parts that the runtime is made from. */
export interface Services {
  config: { readonly current: Config; readonly problem: string | undefined; refresh(): Promise<void> };
  store: Store;
  /** For the duties that are held once for each home folder, wherever the store is. */
  home: { store: Pick<Store, "getRole" | "takeRole">; peers: Peers };
  peers: Peers;
  /** The same as `peers`, when they may be on other hosts. */
  cluster: Cluster | undefined;
  plugins: Extensions;
  observers: Observer[];
  mcp: McpServers;
  /** For looking a model up. Calling one takes `meteredModel`, so that no call escapes the budgets. */
  models: { get(ref: ModelRef): Promise<Omit<Model, "generate">> };
  tools: ToolRegistry;
  /** What runs the agents that are not embedded. */
  runtimes: RuntimeRegistry;
  /** Absent when nothing is kept on disk. */
  undo: Undo | undefined;
  workspaces(): Promise<Workspaces>;
  /** Whether the workspace's files and skills go into the prompt. */
  briefs: boolean;
  logs: Logs;
  /** Whether messages tell the model when they were sent. */
  tellsTime: boolean;
}
