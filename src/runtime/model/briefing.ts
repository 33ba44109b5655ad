import type { Fact } from "../../core/entries.ts";
import { ancestorsOf } from "../../core/family.ts";
import { judgeDeed } from "../../core/policy/judge.ts";
import type { Case } from "../../core/policy/types.ts";
import { type Briefing, newsBetween, originIn, type Reader } from "../../core/workspace.ts";
import type { Services } from "../services.ts";
import { type Caller, standingOf } from "../standing.ts";

/** Nothing reaches the model from a workspace that the agent could not have read itself, unasked. */
export function readerFor({ config }: Services, caller: Caller): Reader {
  let call: Case | undefined;
  return {
    workspace: caller.profile.workspace,
    agentId: caller.profile.agent.id,
    barred(path, purpose) {
      call ??= { ...standingOf(config.current, caller), tool: "fs.read", policy: config.current.policy };
      const { action, reason } = judgeDeed({ kind: "read", path, purpose }, call);
      return action === "allow" ? undefined : reason;
    },
  };
}

/** What brings a session up to date with its workspace. A change of memory alone is told at the end of the request. */
export async function briefingFacts(services: Services, caller: Caller, window: number): Promise<Fact[]> {
  const { session, state } = caller;
  if (session.sandboxed || !services.briefs) return [];
  const inGroup = caller.options.inGroup ?? session.settings.inGroup;
  const company = ancestorsOf(session.key).length > 0 ? "subagent" : inGroup ? "group" : "owner";
  const briefing = await (await services.workspaces()).brief(readerFor(services, caller), { window, company });
  const known = state.briefing.latest;
  if (isSame(known, briefing)) return [];
  // Before the first answer, no provider has anything cached.
  const news = known.basis === briefing.basis && state.measured ? newsBetween(known, briefing) : undefined;
  const outside = briefing.parts.map(({ text }) => originIn(text)).find(Boolean);
  const problems = briefing.problems.filter((problem) => !known.problems.includes(problem));
  return [{ type: "briefing", briefing, news, outside }, ...problems.map((text): Fact => ({ type: "notice", text }))];
}

function isSame(known: Briefing, { basis, parts, problems }: Briefing): boolean {
  const sameParts =
    parts.length === known.parts.length && parts.every(({ text }, at) => text === known.parts[at]?.text);
  return basis === known.basis && sameParts && problems.join() === known.problems.join();
}
