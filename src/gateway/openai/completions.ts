import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { approvalIdsIn } from "../../core/approval.ts";
import { parseCommand } from "../../core/commands.ts";
import { messageOf } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { textOf } from "../../core/messages.ts";
import type { Inbound } from "../../runtime/intake.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { HttpError, readJson } from "../http.ts";
import { keepMark, markAfter } from "./marks.ts";
import { modelNamed } from "./models.ts";
import { Narrator } from "./narrator.ts";
import { type ChatRequest, readChatRequest } from "./request.ts";
import { streamedCompletion, wholeCompletion } from "./responses.ts";

/** Starts the key of the session that a request without `user` gets. */
const STATELESS = "api:";

export async function completeChat(
  runtime: Runtime,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const gone = new AbortController();
  response.once("close", () => response.writableEnded || gone.abort("gone"));
  const chat = readChatRequest(await readJson(request));
  const { agentId, text, attachments, instructions } = chat;
  modelNamed(runtime.services.config.current, agentId);
  const requestId = request.headers["idempotency-key"]?.toString();
  const destination = await destinationOf(runtime, chat, requestId);
  const receipt = await runtime.send({ ...destination, agentId, text, attachments, instructions, requestId });

  const heading = { id: `chatcmpl-${receipt.runId}`, created: Math.floor(Date.now() / 1000), model: agentId };
  const completion = chat.stream
    ? streamedCompletion(response, heading, chat.includeUsage, gone.signal)
    : wholeCompletion(response, heading);
  const narrator = new Narrator(chat.stream);
  let answer = "";
  for await (const event of runtime.follow(receipt, gone.signal)) {
    const piece = narrator.tell(event);
    answer += piece.content ?? "";
    await completion.add(piece);
    if (narrator.ending) break;
  }
  if (chat.user === undefined) await keepMark(runtime.services.store, receipt.sessionKey, chat, answer);
  const { ending } = narrator;
  if (ending && "finishReason" in ending) completion.finish(ending.finishReason, narrator.usage);
  else if (ending)
    completion.fail(
      new HttpError(ending.code?.startsWith("model_") ? 502 : 503, ending.code ?? "error", ending.message),
    );

  // A client that kept its own history cannot come back for the answer, unless it named the request.
  if (destination.sessionMode !== "oneshot" || requestId !== undefined || receipt.place === "answered") return;
  const held = ending && "code" in ending && (ending.code === "unavailable" || ending.code === "store_failed");
  if (!held && !narrator.asked) await discard(runtime, receipt.sessionKey, narrator.usedTools);
}

async function destinationOf(
  runtime: Runtime,
  chat: ChatRequest,
  requestId: string | undefined,
): Promise<Partial<Inbound>> {
  if (chat.user !== undefined) return { sessionKey: `openai:${chat.user}` };
  const history = chat.history();
  const previous = history.at(-1);
  const askedId = previous?.role === "assistant" ? approvalIdsIn(textOf(previous.content)).at(-1) : undefined;
  const pending = askedId === undefined ? [] : await runtime.services.store.pendingApprovals();
  const asked = pending.find(({ id, sessionKey }) => id === askedId && sessionKey.startsWith(STATELESS));
  const parked = (asked?.origin ?? asked)?.sessionKey;
  if (parked && parseCommand(chat.text)) return { sessionKey: parked };
  if (parked) await runtime.intake.cancel(parked);
  const handedDown = await markAfter(runtime.services.store, history, chat.text);
  const name = requestId === undefined ? newId("oneshot") : hash("sha1", requestId);
  return { sessionKey: STATELESS + name, sessionMode: "oneshot", history, handedDown };
}

/** A session in which tools were called stays, as the record of what was done. */
async function discard(runtime: Runtime, sessionKey: string, usedTools: boolean): Promise<void> {
  try {
    await (usedTools ? runtime.intake.cancel(sessionKey) : runtime.deleteSession(sessionKey));
  } catch (error) {
    runtime.services.logs.gateway.warn("A one-off session was left behind", {
      session: sessionKey,
      error: messageOf(error),
    });
  }
}
