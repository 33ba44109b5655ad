/** What there is to know about agents and sessions, without changing anything. */
import type { Config } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import { formatModelRef } from "../core/model.ts";
import { Playhead } from "../core/playhead.ts";
import type { AgentInfo, History, SessionInfo } from "../core/protocol.ts";
import { channelOf, type Session } from "../core/session.ts";
import { PAGE_BYTES, type Store } from "../core/store.ts";
import { agentIdOf, findProfile } from "./profile.ts";

export async function existingSession(store: Store, key: string): Promise<Session> {
  const session = await store.getSession(key);
  if (session) return session;
  throw new HoldfastError("not_found", `There is no session "${key}". \`holdfast session list\` shows the keys.`);
}

export function describeSession(config: Config, session: Session): SessionInfo {
  const { key, owner, mode, sandboxed, settings, approval, activeRun } = session;
  const profile = findProfile(config, session);
  return {
    key,
    title: session.title ?? null,
    channel: channelOf(key),
    owner,
    agentId: agentIdOf(config, session),
    model: profile?.model ? formatModelRef(profile.model) : null,
    workspace: profile?.workspace ?? null,
    mode,
    sandboxed,
    permissions: settings.permissions ?? "default",
    state: approval ? "awaiting_approval" : activeRun ? "running" : "idle",
    runId: activeRun ?? null,
    approval: approval ?? null,
    entries: session.head,
    createdAt: new Date(session.createdAt).toISOString(),
    updatedAt: new Date(session.updatedAt).toISOString(),
  };
}

export function describeAgents({ agents, defaultAgent }: Config): AgentInfo[] {
  return agents.map(({ id, name, model, fallbacks, workspace, runtime }) => ({
    id,
    name,
    default: id === defaultAgent.id,
    model: model ? formatModelRef(model) : null,
    fallbacks: fallbacks.map(formatModelRef),
    workspace,
    runtime,
  }));
}

export async function historyOf(store: Store, key: string, page: { before?: number; limit: number }): Promise<History> {
  await existingSession(store, key);
  const entries = await store.entries(key, { ...page, bytes: PAGE_BYTES, from: "end" });
  const first = entries[0]?.seq ?? 1;
  const playhead = new Playhead(key, String(first - 1));
  const events = entries.flatMap((entry) => playhead.entry(entry));
  return { events, cursor: playhead.cursor, earlier: first > 1 ? first : null };
}
