import { HoldfastError, messageOf } from "../../core/errors.ts";
import { nearest } from "../../core/nearest.ts";
import type { Explanation, Params } from "../../core/protocol.ts";
import type { NewSession, Session } from "../../core/session.ts";
import { findProfile, type Profile } from "../profile.ts";
import type { Services } from "../services.ts";
import { stateOf } from "../state-cache.ts";
import { assess } from "./assessment.ts";
import { lookUp } from "./pipeline.ts";

/** What would become of a call in a session as it stands now. Nothing runs. */
export async function explain(
  services: Services,
  session: NewSession | Session,
  { tool: name, args: given = {}, agentId, sender }: Params<"policy.explain">,
): Promise<Explanation> {
  const { tools, store, config } = services;
  await tools.prepare(AbortSignal.timeout(config.current.tools.timeoutMs), name);
  const known = tools.find(name);
  if (!known) {
    const names = tools.all().map((tool) => tool.name);
    throw new HoldfastError("invalid_request", `There is no tool ${name}. Did you mean ${nearest(name, names)}?`);
  }
  const [firstParameter = ""] = Object.keys(known.inputSchema.properties ?? {});
  const args = typeof given === "string" ? { [firstParameter]: given } : given;
  const tool = lookUp(services, session.sandboxed, { name, args });
  if (typeof tool === "string") {
    if (tool.startsWith("Invalid")) throw new HoldfastError("invalid_request", tool);
    return { action: "deny", rule: "sandbox.allowedTools", reason: "a sandboxed session does not have this tool." };
  }

  const state = await stateOf(store, session);
  const profile = findProfile(config.current, session, { agentId }) as Profile;
  const { verdict, grant } = await assess(services, { session, state, profile, options: { sender } }, tool, args, {
    runId: "",
    callId: "",
    cause: "",
    abortSignal: AbortSignal.timeout(config.current.tools.timeoutMs),
    executeTool: () => Promise.reject(new Error("No tool runs while a call is explained.")),
  }).catch((error: unknown) => {
    throw error instanceof HoldfastError ? error : new HoldfastError("invalid_request", messageOf(error));
  });
  return { ...verdict, always: grant?.covers };
}
