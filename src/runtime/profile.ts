import { hash } from "node:crypto";
import { join } from "node:path";
import type { AgentConfig, Config } from "../core/config.ts";
import { HoldfastError, NO_MODEL } from "../core/errors.ts";
import type { TurnOptions } from "../core/inbox.ts";
import type { ModelRef, ReasoningLevel } from "../core/model.ts";
import { nearest } from "../core/nearest.ts";
import { restrictsReading } from "../core/policy/rules.ts";
import { agentInKey, type NewSession, OWNER } from "../core/session.ts";

/** Who answers a turn, and where. The message's choices come first, then the session's, then the configuration's. */
export interface Profile {
  agent: AgentConfig;
  model: ModelRef | undefined;
  reasoning: ReasoningLevel | undefined;
  workspace: string;
}

export function agentIdOf(config: Config, session: NewSession, options: TurnOptions = {}): string {
  const named = options.agentId === session.settings.replacedAgent ? undefined : options.agentId;
  return named ?? session.settings.agentId ?? agentInKey(session.key) ?? config.defaultAgent.id;
}

export function findProfile(config: Config, session: NewSession, options: TurnOptions = {}): Profile | undefined {
  const id = agentIdOf(config, session, options);
  const agent = config.agents.find((candidate) => candidate.id === id);
  if (!agent) return undefined;
  const sandbox = session.sandboxed ? join(config.home, "sandboxes", hash("sha1", session.key)) : undefined;
  return {
    agent,
    model: options.model ?? session.settings.model ?? agent.model,
    reasoning: session.settings.reasoning ?? agent.reasoning,
    workspace: sandbox ?? session.cwd ?? agent.workspace,
  };
}

/** The profile of a turn that can be taken. Otherwise the error says what is missing. */
export function readyProfile(config: Config, session: NewSession, options: TurnOptions): Profile & { model: ModelRef } {
  const profile = findProfile(config, session, options);
  if (!profile) throw unknownAgent(config, agentIdOf(config, session, options));
  const { agent, model } = profile;
  if (!model) throw new HoldfastError("no_model", NO_MODEL);
  if (agent.runtime !== "embedded") {
    checkDelegable(agent, session, model);
    checkReading(config, agent, options);
  }
  return { ...profile, model };
}

function checkDelegable({ id, runtime, model: own }: AgentConfig, { sandboxed }: NewSession, model: ModelRef): void {
  const refuse = (text: string): HoldfastError => new HoldfastError("invalid_request", `The agent ${id} ${text}`);
  if (sandboxed) {
    throw refuse(`has runtime: ${runtime} and can read files by itself, so no sandbox holds it. Use an embedded one.`);
  }
  if (model.provider !== own?.provider) throw refuse(`brings its own models. Name one as ${own?.provider}/MODEL.`);
}

/** An external agent reads without asking, so it would read for another what that one may not. */
function checkReading({ policy, acp }: Config, { id }: AgentConfig, { onBehalfOf = [], asker }: TurnOptions): void {
  if (acp.agents?.readFreely?.includes(id)) return;
  for (const agentId of onBehalfOf) {
    const at = policy.rules.findIndex((rule) => restrictsReading(rule, { agentId, sender: asker?.sender ?? OWNER }));
    if (at === -1) continue;
    throw new HoldfastError(
      "invalid_request",
      `The agent ${id} can read files by itself, and policy.rules.${at} restricts what ${agentId} reads. Use an embedded agent, or have the owner add ${id} to acp.agents.readFreely.`,
    );
  }
}

export function checkAgent(config: Config, id: string): void {
  if (!config.agents.some((agent) => agent.id === id)) throw unknownAgent(config, id);
}

function unknownAgent({ agents }: Config, id: string): HoldfastError {
  const ids = agents.map((agent) => agent.id);
  const others = ids.length > 1 ? ` The agents are ${ids.join(", ")}.` : "";
  return new HoldfastError("unknown_agent", `There is no agent "${id}". Did you mean ${nearest(id, ids)}?${others}`);
}
