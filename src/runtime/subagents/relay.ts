import { chatKey } from "../../core/channel.ts";
import { ancestorsOf } from "../../core/family.ts";
import type { TurnOptions } from "../../core/inbox.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { Intake } from "../intake.ts";
import type { Services } from "../services.ts";
import { handedDown } from "./inheritance.ts";

/** Takes a message from an agent, which is never a command. Gives the run that will report back, if one will. */
export async function relay(
  { services, intake }: { services: Services; intake: Intake },
  sessionKey: string,
  text: string,
  context: ToolContext,
): Promise<string | undefined> {
  const session = await intake.sessionFor({ sessionKey });
  const [parent] = ancestorsOf(sessionKey);
  if (parent !== undefined && (session.mode === "oneshot" || !("id" in session))) {
    throw new Error(`${sessionKey} is not a subagent that takes further messages. Spawn one with mode "session".`);
  }
  const reports = parent === context.sessionKey;
  const requestId = `${context.runId}:${encodeURIComponent(context.callId).slice(-200)}`;
  const options = handedDown(context, text, reports ? {} : undefined);
  const chat = await services.store.ledger.get<TurnOptions>(chatKey(sessionKey));
  const { runId } = await intake.message(session, {
    text,
    requestId,
    replyTo: session.thread ?? chat?.replyTo,
    handedDown: { ...options, sender: options.sender ?? chat?.sender },
  });
  return reports ? runId : undefined;
}
