import { hash } from "node:crypto";
import { join } from "node:path";
import type { Channel } from "../../core/channel.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { ancestorsOf, childKey, errandOf } from "../../core/family.ts";
import type { SpawnRequest, SpawnResult } from "../../core/subagents.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { Intake } from "../intake.ts";
import type { Mailroom } from "../mailroom.ts";
import { checkAgent, readyProfile } from "../profile.ts";
import type { Services } from "../services.ts";
import { handedDown } from "./inheritance.ts";

export interface Nursery {
  services: Services;
  intake: Intake;
  mailroom: Mailroom;
}

/** Starts a child. Made again after a crash, the same call finds the same child. */
export async function spawn(nursery: Nursery, request: SpawnRequest, context: ToolContext): Promise<SpawnResult> {
  const { config, logs } = nursery.services;
  const agentId = request.agentId ?? context.agentId;
  let result: SpawnResult;
  try {
    if (config.current.acp.enabled) checkAgent(config.current, agentId);
    const error = objectionTo(nursery.services, agentId, context);
    result = error ? { status: "forbidden", error } : await start(nursery, { ...request, agentId }, context);
  } catch (error) {
    const capped = error instanceof HoldfastError && error.code === "queue_full";
    result = { status: capped ? "forbidden" : "error", error: messageOf(error) };
  }
  logs.spawn.debug("Decided a spawn", { parent: context.sessionKey, agent: agentId, ...result });
  return result;
}

function objectionTo({ config, logs }: Services, agentId: string, { sessionKey }: ToolContext): string | undefined {
  const { enabled, agents, maxDepth } = config.current.acp;
  const depth = ancestorsOf(sessionKey).length;
  logs.acp.debug("Checking a spawn", { agent: agentId, enabled, allowed: agents?.allowed ?? "all", depth, maxDepth });
  if (!enabled) return "ACP is disabled by policy";
  if (agents?.allowed?.includes(agentId) === false) return `The agent ${agentId} is not in acp.agents.allowed.`;
  return depth >= maxDepth ? `Subagents may go ${maxDepth} deep (acp.maxDepth). Do this work yourself.` : undefined;
}

async function start(
  nursery: Nursery,
  request: SpawnRequest & { agentId: string },
  context: ToolContext,
): Promise<SpawnResult> {
  const { config, store } = nursery.services;
  const { acp, home } = config.current;
  const { task, agentId, thread, mode = thread ? "session" : "run" } = request;
  if (thread && mode === "run") throw new Error('A thread needs mode "session".');
  const id = hash("sha1", `${context.runId}:${context.callId}`).slice(0, 12);
  const key = childKey(context.sessionKey, agentId, id);
  const sandboxed = context.sandboxed || acp.sandbox.mode === "require" || request.sandbox === "require";
  const parent = await store.getSession(context.sessionKey);
  const streamLogPath = request.streamTo ? join(home, "streams", `${id}.jsonl`) : undefined;
  const options = handedDown(context, task, { log: streamLogPath });
  const session = {
    key,
    // A child that is sandboxed for safety's sake must not see its owner's other sessions.
    owner: sandboxed === context.sandboxed && parent ? parent.owner : key,
    mode: mode === "run" ? ("oneshot" as const) : ("persistent" as const),
    sandboxed,
    // Another agent's own workspace would be more than the parent can reach.
    cwd: sandboxed ? undefined : context.cwd,
    settings: {
      agentId,
      ...(agentId === context.agentId && context.lineage.settings),
      inGroup: options.inGroup,
      pins: sandboxed === context.sandboxed ? context.lineage.settings.pins : undefined,
    },
  };
  readyProfile(config.current, session, options);

  const route = thread
    ? ((await store.getSession(key))?.thread ?? (await openThread(nursery, task, context)))
    : undefined;
  const tree = {
    cause: context.cause,
    rootKey: ancestorsOf(key).at(-1) as string,
    parent: { sessionKey: context.sessionKey, runId: context.runId },
    maxChildren: acp.maxChildren,
  };
  const { runId } = await nursery.intake.message(
    { ...session, thread: route },
    { text: task, requestId: `spawn:${id}`, replyTo: route, handedDown: options, spawn: tree },
  );
  return { status: "accepted", childSessionKey: key, runId: errandOf(runId), mode, streamLogPath };
}

function openThread(
  { mailroom }: Nursery,
  task: string,
  { lineage }: ToolContext,
): ReturnType<NonNullable<Channel["openThread"]>> {
  const route = lineage.options.replyTo;
  const channel = mailroom.channels.find(({ name }) => name === route?.channel);
  if (!route || !channel?.openThread)
    throw new Error("This conversation is not in a chat that has threads. Leave thread out.");
  return channel.openThread(route, task.trim().split("\n", 1)[0]?.slice(0, 80) ?? "");
}
