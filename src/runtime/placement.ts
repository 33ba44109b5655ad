/** Which process runs what. */
import { dirname } from "node:path";
import { atMost } from "../core/at-most.ts";
import type { Cluster, SharedFolder } from "../core/cluster.ts";
import type { AgentConfig } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import type { ChangeInput, InboxItem, MessageInput, TurnOptions } from "../core/inbox.ts";
import type { NewSession } from "../core/session.ts";
import { findProfile } from "./profile.ts";
import type { Services } from "./services.ts";

const ROSTER_WAIT_MS = 3000;

/**
 * The process that should start this, if it is another. A message is run by the one that accepted it, which has its
 * sender's environment and keys. The gateways of a cluster are all alike, except for what each can undo.
 */
export async function betterNode(
  { peers, cluster }: Services,
  sessionId: string,
  { node, input }: InboxItem<MessageInput | ChangeInput>,
): Promise<string | undefined> {
  if (cluster && input.type === "change" && input.undo) return cluster.undoNode(sessionId);
  if (node === peers.id) return undefined;
  if (!cluster) return (await peers.isAlive(node)) ? node : undefined;
  const duty = (await cluster.nodes()).find(({ id }) => id === node)?.duty;
  return duty === "guest" || (duty === "serving" && cluster.duty === "guest") ? node : undefined;
}

/** Tells whether another gateway is known to serve on. */
export async function announceLeaving(cluster: Cluster): Promise<boolean> {
  const others = cluster.become("leaving").then(() => cluster.nodes());
  const nodes = await atMost(ROSTER_WAIT_MS, others).catch(() => undefined);
  return nodes?.some(({ duty }) => duty === "serving") ?? false;
}

/** Why this node cannot work in the session's folder, if it cannot. */
export async function workspaceProblem(
  { cluster, config }: Services,
  session: NewSession,
  options?: TurnOptions,
): Promise<string | undefined> {
  const profile = cluster && findProfile(config.current, session, options);
  if (!cluster || !profile) return undefined;
  const { workspace: path, agent } = profile;
  if (session.sandboxed) return cluster.folderProblem({ name: "folder of sandboxes", path: dirname(path) });
  return cluster.folderProblem(session.cwd === undefined ? workspaceOf(agent) : { name: `folder ${path}`, path });
}

export async function checkWorkspace(services: Services, session: NewSession, options?: TurnOptions): Promise<void> {
  const problem = await workspaceProblem(services, session, options);
  if (problem) throw new HoldfastError("invalid_config", problem);
}

/** One for each agent whose turns this node refuses. */
export async function workspaceProblems({ cluster, config }: Services): Promise<string[]> {
  const problems = await Promise.all(config.current.agents.map((agent) => cluster?.folderProblem(workspaceOf(agent))));
  return problems.filter((problem) => problem !== undefined);
}

function workspaceOf({ id, workspace }: AgentConfig): SharedFolder {
  return { name: `workspace of the agent ${id}`, path: workspace };
}
