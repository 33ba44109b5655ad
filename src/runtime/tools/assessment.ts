import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Grant } from "../../core/approval.ts";
import type { Confinement, Effect } from "../../core/effects.ts";
import type { Allowance } from "../../core/jobs/types.ts";
import { grantFor, grantsForSteps } from "../../core/policy/grants.ts";
import { PERSONAL } from "../../core/policy/guarded.ts";
import { guisesOf, isStricter, judge, judgeDeed } from "../../core/policy/judge.ts";
import { appliesApartFromCommand } from "../../core/policy/rules.ts";
import type { Case, Deed, Verdict } from "../../core/policy/types.ts";
import type { Tool, ToolContext } from "../../core/tool.ts";
import type { Services } from "../services.ts";
import { type Caller, standingOf } from "../standing.ts";

export type Origin = Pick<ToolContext, "runId" | "callId" | "cause" | "abortSignal" | "executeTool">;

/** What policy makes of one call. Nothing has run yet. */
export interface Assessment {
  verdict: Verdict;
  effects: Effect[] | undefined;
  /** What "always" would allow. It is there when the verdict is to ask. */
  grant?: Grant;
  context: ToolContext;
  /** The request goes to a group chat, where a diff would show lines that nobody has agreed to have read. */
  withholdsDiff?: boolean;
}

export async function assess(
  services: Services,
  caller: Caller,
  tool: Tool,
  args: object,
  origin: Origin,
): Promise<Assessment> {
  const config = services.config.current;
  const { statePaths, ...standing } = standingOf(config, caller);
  const call: Case = { ...standing, tool: tool.name, policy: config.policy };
  let deeds: Deed[] = [];
  const context: ToolContext = {
    ...origin,
    sessionKey: caller.session.key,
    agentId: call.agentId,
    sandboxed: call.sandboxed,
    cwd: call.workspace,
    mark: call.mark,
    lineage: {
      options: caller.options,
      settings: {
        model: caller.options.model ?? caller.state.settings.model,
        reasoning: caller.state.settings.reasoning,
        pins: caller.state.settings.pins,
      },
      asker: { sender: call.askedBy ?? call.sender, workspace: call.askedFrom ?? call.workspace },
      readOnly: call.readOnly,
      knowsAddress: call.knowsAddress,
    },
    knownFile: (path) => (caller.files ?? caller.state.files).get(path),
    closedPaths: [...statePaths, ...pathsDenied("read", call), ...memoryWithheld(call)],
    frozenPaths: pathsDenied("write", call).concat(config.notes?.channelFolder ?? []),
    isClosed: (path) => isBeyond(deeds, path, call),
    denies(url) {
      const { action, reason } = judgeDeed({ kind: "fetch", url }, call);
      return action === "deny" ? reason : undefined;
    },
  };

  const effects = await tool.effects?.(args, context);
  deeds = await deedsOf(effects);
  const verdict = judge(deeds, call);
  if (verdict.action !== "ask") return { verdict, effects, context };

  const asking = deeds.filter((deed) => judgeDeed(deed, call).action === "ask");
  const grant = grantFor(asking, args, call);
  const request = { effects, grant, context, withholdsDiff: call.overheard && changesUnreadable(deeds, call) };
  const ofJob = await grantsOfJob(caller.options.job?.allowance, call);
  for (const grants of [[grant], grantsForSteps(asking, call)]) {
    const held = await Promise.all(grants.map(({ id }) => ofJob.includes(id) || services.store.hasGrant(id)));
    if (held.length === 0 || held.includes(false)) continue;
    if (await runsChangedSkill(services, asking)) {
      const reason = `${verdict.reason} The skill that it uses has changed since you added it.`;
      return { ...request, verdict: { ...verdict, reason } };
    }
    const reason = `you answered "always" to: ${grants.map(({ covers }) => covers).join("; ")}`;
    return { verdict: { action: "allow", rule: grants.map(({ id }) => id).join(", "), reason }, effects, context };
  }
  return { ...request, verdict };
}

function changesUnreadable(deeds: Deed[], call: Case): boolean {
  return deeds.some((it) => it.kind === "write" && judgeDeed({ kind: "read", path: it.path }, call).action !== "allow");
}

/** "Always" was said of the skill's files as they were. */
async function runsChangedSkill({ workspaces }: Services, deeds: Deed[]): Promise<boolean> {
  const deed = deeds.find((it) => it.kind === "execute");
  return deed !== undefined && (await workspaces()).runsChangedSkill(deed.command, deed.cwd);
}

/** The ids of the grants that "always" would have given, so that a job's own cover exactly as much. */
async function grantsOfJob(allowance: Allowance | undefined, call: Case): Promise<string[]> {
  if (!allowance) return [];
  const manners: Confinement[] = allowance.network ? ["confined", "network"] : ["confined"];
  const deeds = await deedsOf([
    ...allowance.hosts.map((host): Effect => ({ kind: "fetch", url: `https://${host}` })),
    ...allowance.commands.flatMap((command) =>
      manners.map(
        (confinement): Effect => ({ kind: "execute", command, language: "bash", cwd: call.workspace, confinement }),
      ),
    ),
  ]);
  return deeds.map((deed) => grantFor([deed], {}, call).id);
}

async function deedsOf(effects: Effect[] | undefined): Promise<Deed[]> {
  if (!effects?.length) return [{ kind: effects ? "none" : "undeclared" }];
  return Promise.all(
    effects.map(async (effect) => {
      if (effect.kind !== "execute") return effect;
      const { command, cwd, language, confinement = "unconfined" } = effect;
      if (language !== "bash") return { ...effect, confinement, canonical: command, programs: [], steps: undefined };
      const { readCommand } = await import("../../core/policy/command.ts");
      return { ...effect, confinement, ...readCommand(command, cwd) };
    }),
  );
}

/** A call on a folder reaches nothing in it that policy guards more closely than the folder. */
function isBeyond(deeds: Deed[], path: string, call: Case): boolean {
  const deed = deeds.find((it) => "path" in it);
  if (!deed) return call.isState(path);
  const [inner, outer] = [judgeDeed({ ...deed, path }, call), judgeDeed(deed, call)];
  return isStricter(inner, outer) || (deed.kind === "read" && inner.action === "ask" && inner.rule !== outer.rule);
}

/** Approving a command in a group chat is no leave to show the group what is remembered. */
function memoryWithheld(call: Case): string[] {
  const paths = call.overheard ? PERSONAL.map((name) => resolve(call.workspace, name)) : [];
  return paths.filter((path) => existsSync(path) && judgeDeed({ kind: "read", path }, call).action !== "allow");
}

/** The paths that the owner's rules deny by name, so that confinement can keep commands from them too. */
function pathsDenied(kind: "read" | "write", call: Case): string[] {
  return call.policy.rules.flatMap((rule) => {
    if (rule.action !== "deny" || rule.path === undefined || rule.command !== undefined) return [];
    const named = rule.path.replace(/\/\*\*$/, "");
    const path = isAbsolute(named) ? named : resolve(call.workspace, named);
    const holdsFor = (guise: Case): boolean => appliesApartFromCommand(rule, { kind, path }, guise);
    return !named.includes("*") && guisesOf(call).some(holdsFor) ? [path] : [];
  });
}
