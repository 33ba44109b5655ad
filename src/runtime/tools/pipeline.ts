/** The one way to a tool: look up, validate, policy, approval, run with a time limit, cap the output. */

import type { Approval } from "../../core/approval.ts";
import { messageOf } from "../../core/errors.ts";
import { originOf } from "../../core/family.ts";
import { newId } from "../../core/ids.ts";
import { chatsThatApprove } from "../../core/jobs/news.ts";
import type { ToolCall } from "../../core/messages.ts";
import { redact } from "../../core/secrets.ts";
import { OWNER } from "../../core/session.ts";
import { noteSighting } from "../../core/sightings.ts";
import type { Tool, ToolContext, ToolResult } from "../../core/tool.ts";
import { violationsOf } from "../../core/validation.ts";
import type { Services } from "../services.ts";
import type { Step } from "../step.ts";
import { assess } from "./assessment.ts";
import { execute } from "./execute.ts";
import { failed, type Output, toOutput } from "./output.ts";

const MAX_NESTING = 8;

export type Clearance =
  | { rule: "refuse"; output: Output }
  | { rule: "ask"; approval: Approval }
  | { rule: "run"; repeatable: boolean; run(): Promise<Output> };

/** Never rejects: whatever goes wrong is a result for the model. */
export async function clear(step: Step, call: ToolCall, nesting = 0): Promise<Clearance> {
  try {
    const { tools, config } = step.services;
    // Looking for a tool may start its server, which is not for a sandboxed session to bring about.
    const mayLook = !step.journal.session.sandboxed || config.current.sandbox.allowedTools.includes(call.name);
    if (mayLook) await tools.prepare(step.signal, call.name);
    const tool = lookUp(step.services, step.journal.session.sandboxed, call);
    return typeof tool === "string" ? refuse(tool) : await applyPolicy(step, tool, call, nesting);
  } catch (error) {
    return refuse(`Tool execution failed: ${redact(messageOf(error), step.services.config.current.secrets)}`);
  }
}

/** The tool for a sound call, or else the refusal. */
export function lookUp(
  { tools, config, logs }: Services,
  sandboxed: boolean,
  call: Omit<ToolCall, "type" | "id">,
): Tool | string {
  const tool = tools.find(call.name);
  if (!tool) {
    logs.validation.debug("Unknown tool", { tool: call.name });
    return `Unknown tool: ${call.name}`;
  }
  if (sandboxed && !config.current.sandbox.allowedTools.includes(tool.name)) {
    logs.policy.debug("Judged a call", { tool: tool.name, action: "deny", rule: "sandbox.allowedTools" });
    return `Tool ${tool.name} is not allowed in sandbox mode`;
  }
  const violations = call.argsError ?? violationsOf(tool.inputSchema, call.args);
  if (violations === undefined) return tool;
  logs.validation.debug("Invalid arguments", { tool: tool.name, violations });
  return `Invalid arguments: ${violations}`;
}

export async function applyPolicy(step: Step, tool: Tool, call: ToolCall, nesting = 0): Promise<Clearance> {
  const { services, journal, turn, profile, signal } = step;
  const { session, state } = journal;
  // A copy, so that no handler can change the history.
  const args = structuredClone(call.args);
  const nested: Output[] = [];
  let { files } = step;
  const under = (abortSignal: AbortSignal): Pick<ToolContext, "abortSignal" | "executeTool"> => ({
    abortSignal,
    async executeTool(name, args) {
      files ??= new Map(state.files);
      const output = await executeNested({ ...step, signal: abortSignal, files }, name, args, nesting + 1);
      if (output.seen) noteSighting(files, output.seen);
      if (output.outside) nested.push(output);
      return asResult(output);
    },
  });
  const origin = { runId: turn.runId, callId: call.id, cause: turn.options.cause ?? turn.runId, ...under(signal) };
  const caller = { session, state, profile, options: turn.options, files };
  const { verdict, effects, grant, context, withholdsDiff } = await assess(services, caller, tool, args, origin);

  services.logs.policy.debug("Judged a call", { tool: tool.name, ...verdict });
  if (verdict.action === "deny") return refuse(`Tool ${tool.name} is not allowed: ${verdict.reason}`);
  const { plugins } = services;
  const facts = { sessionKey: session.key, agentId: profile.agent.id, runId: turn.runId, tool: tool.name, args };
  const objection = plugins.has("beforeTool") ? (await plugins.run("beforeTool", facts)).refuse : undefined;
  if (objection) return refuse(`Tool ${tool.name} is not allowed: ${objection}`);
  // The effects are worked out again after the answer, so a link that was changed meanwhile asks anew.
  if (grant && !(turn.approved?.callId === call.id && turn.approved.grant.id === grant.id)) {
    const { secrets, policy } = services.config.current;
    const preview = (withholdsDiff ? undefined : await tool.preview?.(args, context)) ?? JSON.stringify(args, null, 2);
    const place = { id: newId("ap"), sessionKey: session.key, runId: turn.runId, callId: call.id };
    const shown = { tool: tool.name, args: call.args, reason: verdict.reason, preview: redact(preview, secrets) };
    const terms = { grant, approver: OWNER, expiresAt: new Date(Date.now() + policy.approvalTimeoutMs).toISOString() };
    const above = originOf(turn.options);
    const origin = above && { sessionKey: above.sessionKey, runId: above.runId };
    const askedIn = turn.options.job && chatsThatApprove(turn.options.job).map(({ session }) => session.key);
    return { rule: "ask", approval: { origin, askedIn, ...place, ...shown, ...terms } };
  }

  async function run(): Promise<Output> {
    const output = await execute(step, { tool, args, effects }, (abortSignal) => ({
      ...context,
      ...under(abortSignal),
    }));
    const changed = plugins.has("afterTool")
      ? await plugins.run("afterTool", { ...facts, result: asResult(output) })
      : {};
    if (changed.content !== undefined)
      output.content = contentOrRefusal(changed.content, services.config.current.secrets);
    // What a tool read through another tool may be in its own result.
    return { ...output, outside: output.outside ?? nested[0]?.outside };
  }
  return { rule: "run", repeatable: tool.repeatable === true, run };
}

async function executeNested(step: Step, name: string, args: ToolCall["args"], nesting: number): Promise<Output> {
  if (nesting > MAX_NESTING)
    return failed(`Tool execution failed: tools call each other more than ${MAX_NESTING} deep.`);
  const clearance = await clear(step, { type: "tool_call", id: newId("call"), name, args }, nesting);
  if (clearance.rule === "ask") return failed(`Tool ${name} needs an approval, so another tool cannot call it.`);
  return clearance.rule === "run" ? clearance.run() : clearance.output;
}

/** A lone text is given back as the string that it most likely was. */
export function asResult(output: Output): ToolResult {
  const [block, ...others] = output.content;
  return block?.type === "text" && others.length === 0 ? { ...output, content: block.text } : output;
}

/** What a hook meant to replace must not get through because its replacement is malformed. */
function contentOrRefusal(content: ToolResult["content"], secrets: readonly string[]): Output["content"] {
  try {
    return toOutput({ content }, secrets).content;
  } catch {
    return failed("A plugin's afterTool hook gave content that is neither text nor blocks.").content;
  }
}

function refuse(text: string): Clearance {
  return { rule: "refuse", output: failed(text) };
}
