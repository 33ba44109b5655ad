import { type Approval, type Decision, describeApproval } from "../core/approval.ts";
import { CHAT_COMMANDS, type ChatCommand, type CommandName } from "../core/commands.ts";
import { newId } from "../core/ids.ts";
import type { ChangeInput } from "../core/inbox.ts";
import { formatModelRef } from "../core/model.ts";
import type { Receipt } from "../core/protocol.ts";
import type { NewSession, Session } from "../core/session.ts";
import { describeUsage } from "../core/usage.ts";
import type { Inbound, Intake } from "./intake.ts";
import { compact, pin, unpin } from "./memory-commands.ts";
import { agentIdOf, checkAgent, findProfile } from "./profile.ts";
import type { Services } from "./services.ts";
import { describeWindow, reportWindow } from "./window.ts";

export interface Invocation {
  services: Services;
  intake: Intake;
  inbound: Inbound;
  /** It has only the fields of a `NewSession` when nothing has been said in it yet. */
  session: NewSession & Partial<Session>;
  argument: string;
}

/** A command either answers on the spot or puts something in the inbox. */
type Handler = (invocation: Invocation) => Promise<string | Receipt>;

const FOR_EVERYONE: readonly CommandName[] = ["new", "stop", "steer", "help"];

export async function runCommand(
  { name, argument }: ChatCommand,
  context: Omit<Invocation, "argument">,
): Promise<Receipt> {
  const permitted = context.inbound.sender === undefined || FOR_EVERYONE.includes(name);
  const result = permitted ? await HANDLERS[name]({ ...context, argument }) : `Only the owner can use /${name}.`;
  if (typeof result !== "string") return result;
  const { key: sessionKey, head = 0 } = context.session;
  return { sessionKey, runId: newId("run"), place: "answered", cursor: String(head), reply: result };
}

const changing =
  (decide: (invocation: Invocation) => string | Parameters<typeof change>[1]): Handler =>
  async (invocation) => {
    const what = decide(invocation);
    return typeof what === "string" ? what : change(invocation, what);
  };

const HANDLERS: Record<CommandName, Handler> = {
  async new(invocation) {
    if (invocation.argument) return "/new takes no text. Send it by itself, and then your message.";
    return change(invocation, {
      reset: true,
      reply: "Starting afresh. The earlier history is kept, but the model no longer sees it.",
    });
  },

  async stop({ intake, session, inbound }) {
    return (await intake.cancel(session.key, { requestId: inbound.requestId })) ?? "Nothing is running.";
  },

  async steer({ intake, session, inbound, argument }) {
    if (!argument) return "Say what to add: /steer TEXT";
    return intake.message(session, { ...inbound, text: argument, mode: "steer" });
  },

  async undo(invocation) {
    if (invocation.argument) return "/undo takes no text. It takes back one turn; send it again to go further back.";
    if (!invocation.services.undo) return "There is no undo here, since nothing is kept on disk.";
    return change(invocation, {
      undo: true,
      reply: "Nothing to undo: no turn of this session has changes left to take back.",
    });
  },

  async approve(invocation) {
    const approval = await approvalMeant(invocation);
    if (typeof approval === "string") return approval;
    const words = invocation.argument.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.some((word) => ![approval.id, "once", "always"].includes(word))) {
      return `The pending request is ${approval.id}. Reply /approve, /approve always or /deny.`;
    }
    return resolve(invocation, approval, words.includes("always") ? "always" : "once");
  },

  async deny(invocation) {
    const approval = await approvalMeant(invocation);
    if (typeof approval === "string") return approval;
    const reason = invocation.argument.replace(approval.id, "").trim();
    return resolve(invocation, approval, "deny", reason ? `the user denied this call, saying: ${reason}` : undefined);
  },

  async model(invocation) {
    const { intake, argument } = invocation;
    if (!argument)
      return `The model is ${modelOf(invocation)}. Change it with /model PROVIDER/MODEL, or go back with /model default.`;
    if (argument === "default")
      return change(invocation, { settings: { model: null }, reply: "Using the agent's own model." });
    const model = await intake.usableModel(argument);
    return change(invocation, { settings: { model }, reply: `Using ${argument} in this session.` });
  },

  async agent(invocation) {
    const { services, session, argument } = invocation;
    const config = services.config.current;
    if (!argument) {
      const ids = config.agents.map(({ id }) => id).join(", ");
      return `The agent is ${agentIdOf(config, session, chosenIn(invocation))}. Change it with /agent ID, one of: ${ids}.`;
    }
    checkAgent(config, argument);
    return change(invocation, {
      settings: { agentId: argument, replacedAgent: invocation.inbound.agentId ?? null, model: null },
      reply: `Talking to ${argument} in this session.`,
    });
  },

  async status(invocation) {
    const { services, intake, session } = invocation;
    const config = services.config.current;
    const runs = session.id ? await intake.openRuns(session as Session) : [];
    const doing = session.approval
      ? `waiting for approval of ${session.approval.tool}`
      : runs.length > 0
        ? "working"
        : "idle";
    return [
      `- Session: ${session.key}, ${doing}${runs.length > 1 ? `, ${runs.length - 1} queued` : ""}`,
      `- Agent: ${agentIdOf(config, session, chosenIn(invocation))}`,
      `- Model: ${modelOf(invocation)}`,
      `- Workspace: ${findProfile(config, session, chosenIn(invocation))?.workspace ?? "none"}`,
      ...(findProfile(config, session, chosenIn(invocation))?.agent.runtime === "embedded"
        ? describeWindow(await reportWindow(services, session, chosenIn(invocation)))
        : []),
      ...(services.config.problem
        ? [`- The last edit of the configuration was rejected: ${services.config.problem}`]
        : []),
    ].join("\n");
  },

  async usage({ services, session }) {
    const rows = await services.store.usage({ sessionKey: session.key });
    return rows.map((row) => `- ${row.model}: ${describeUsage(row)}`).join("\n") || "This session has used no tokens.";
  },

  async help() {
    const line = ([name, { takes, does }]: [string, { takes: string; does: string }]): string =>
      `- \`${`/${name} ${takes}`.trim()}\`: ${does}`;
    return Object.entries(CHAT_COMMANDS).map(line).join("\n");
  },

  compact,
  pin: changing(pin),
  unpin: changing(unpin),
};

/** The session's own request, a subagent's or a job's, or else why none can be told. */
async function approvalMeant({ services, session, argument }: Invocation): Promise<Approval | string> {
  const all = await services.store.pendingApprovals();
  const pending = all.filter(({ sessionKey, origin, askedIn = [] }) =>
    [sessionKey, origin?.sessionKey, ...askedIn].includes(session.key),
  );
  // The owner may be answering for a guest or a webhook.
  const meant = all.find(({ id }) => argument.includes(id)) ?? (pending.length === 1 ? pending[0] : undefined);
  if (meant || pending.length === 0) return meant ?? "No approval is pending.";
  return [
    ...pending.map((it) => describeApproval(it)),
    "Several requests are pending, so add the id: /approve ID",
  ].join("\n\n");
}

/** A job's working notes are not for the chat that answers it. */
async function resolve(
  { intake, session }: Invocation,
  { id, askedIn }: Approval,
  decision: Decision,
  reason?: string,
): Promise<string | Receipt> {
  const receipt = await intake.resolve(id, decision, reason);
  if (!askedIn || receipt.sessionKey === session.key) return receipt;
  return `${decision === "deny" ? "Denied" : "Allowed"}. The job goes on.`;
}

async function change(
  { intake, session, inbound }: Invocation,
  what: Partial<ChangeInput> & { reply: string },
): Promise<string | Receipt> {
  if (session.mode === "oneshot" && !session.id && (what.settings || what.pin)) {
    return "This request has no session that could keep that. Give it a `user`.";
  }
  return intake.change(session, { settings: {}, reset: false, replyTo: inbound.replyTo, ...what }, inbound.requestId);
}

/** The agent that the message itself names, as one does that a binding routes. */
function chosenIn({ inbound }: Invocation): { agentId?: string } {
  return { agentId: inbound.agentId };
}

function modelOf(invocation: Invocation): string {
  const model = findProfile(invocation.services.config.current, invocation.session, chosenIn(invocation))?.model;
  return model ? formatModelRef(model) : "not set";
}
