import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { arr, obj, oneOf, opt } from "@earendil-works/pi-schema";
import type { Environment } from "../../core/config.ts";
import { CONFINEMENTS, EFFECT_KINDS } from "../../core/effects.ts";
import { nearest } from "../../core/nearest.ts";
import { ACTIONS, type Policy, type Rule } from "../../core/policy/types.ts";
import { expandTilde } from "../files.ts";
import type { Report } from "../problems.ts";
import { milliseconds, text } from "./fields.ts";

const rule = obj({
  action: oneOf(ACTIONS, { description: "What becomes of a call that fits all the other keys." }),
  tool: opt(text("A tool's dotted name. * stands for anything.")),
  effect: opt(oneOf(EFFECT_KINDS, { description: "What the call does. `recall` reads other sessions or jobs." })),
  path: opt(
    text(
      "A file, or a folder with all in it: absolute, under ~, or relative to the workspace. ** spans folders. A bare name fits at any depth. ask and deny ignore letter case.",
    ),
  ),
  command: opt(text("The words of one program's call in a bash command. A last * stands for any further words.")),
  confinement: opt(oneOf(CONFINEMENTS, { description: "How loosely an allowed command may run. Default: confined." })),
  host: opt(text("A host's name, such as *.example.com. A deny also holds for redirects and for what a page loads.")),
  agent: opt(text("An agent's id.")),
  sender: opt(text("owner, others, or a sender's id.")),
});

export const policy = obj(
  {
    rules: opt(arr(rule, { description: "The first rule that fits a call decides it.", default: [] })),
    confinedCommands: opt(
      oneOf(["ask", "allow"], { description: "Commands that run confined, with no network.", default: "ask" }),
    ),
    approvalTimeoutMs: opt(milliseconds("How long an approval can be answered.", 86_400_000)),
  },
  { description: "What runs, what asks and what is refused. No tool can change it." },
);

/** A rule that could never fit must not pass for protection. */
export function checkRules(rules: (Partial<Rule> | undefined)[], agentIds: string[], report: Report): void {
  rules.forEach((rule = {}, at) => {
    const { agent, host, path, command } = rule;
    const object = (key: keyof Rule, message: string, suggestion?: string): void =>
      report({ path: ["policy", "rules", at, key], message, suggestion });
    if (agent && !agent.includes("*") && !agentIds.includes(agent))
      object("agent", `unknown agent "${agent}"`, nearest(agent, agentIds));
    if (host && !/^([\w*.-]+|\[[\da-f:]+\])$/i.test(host))
      object("host", "expected a host's name alone, in ASCII, such as *.example.com");
    if (host && (path ?? command)) object("host", "no call has both a host and a path or command; write two rules");
    if (path && /[?[{]|(^|\/)\.\.(\/|$)/.test(path))
      object("path", "only * and ** are patterns here, and .. is not allowed");
    if (command && /["'|;&]/.test(command))
      object("command", "expected the bare words of one program's call, without quotes or operators");
  });
}

/** Calls are judged on real paths, so the rules' paths are made real too. */
export function resolvePolicy(stated: Policy, env: Environment): Policy {
  const resolved = (path: string): string => (isAbsolute(path) ? realAsFarAsItGoes(path) : path);
  const rules = stated.rules.map((it) => (it.path ? { ...it, path: resolved(expandTilde(it.path, env)) } : it));
  return { ...stated, rules };
}

export function realAsFarAsItGoes(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return join(realAsFarAsItGoes(dirname(path)), basename(path));
  }
}
