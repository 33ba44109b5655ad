import { setTimeout as sleep } from "node:timers/promises";
import type * as acp from "@agentclientprotocol/sdk";
import { type Message, textOf } from "../core/messages.ts";
import { type BackendProcess, RESOURCE_NOT_FOUND, Rejection } from "./process.ts";

const ATTEMPTS = 3;
const RETRY_MS = 300;
const RECAP_CHARS = 40_000;
/** Only Claude answers with the protocol's code. These are the words of Codex and Gemini, and the usual ones. */
const UNKNOWN_SESSION =
  /no rollout found|invalid session identifier|no previous sessions|unknown session|no such session|(session|thread)\b.{0,80}not found/i;

/** Gives nothing when the backend cannot resume or no longer knows the session. Any other failure may pass. */
export async function resume(
  process: BackendProcess,
  { loadSession, sessionCapabilities }: acp.AgentCapabilities,
  session: { sessionId: string; cwd: string },
): Promise<acp.LoadSessionResponse | undefined> {
  const method = sessionCapabilities?.resume ? "session/resume" : loadSession && "session/load";
  if (!method) return undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      return (await process.request(method, { ...session, mcpServers: [] })) ?? {};
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      if (error.code === RESOURCE_NOT_FOUND || saysUnknownSession(error.message)) return undefined;
      if (attempt < ATTEMPTS) await sleep(RETRY_MS * attempt);
      else if (sessionCapabilities?.list && (await isUnlisted(process, session))) return undefined;
      else throw new Error(`${error.message} Its session is kept: send the message again, or /new to start afresh.`);
    }
  }
}

export function saysUnknownSession(message: string): boolean {
  return UNKNOWN_SESSION.test(message);
}

/** OpenCode gives the same error for every failure. */
async function isUnlisted(
  process: BackendProcess,
  { sessionId, cwd }: { sessionId: string; cwd: string },
): Promise<boolean> {
  const listed = await process.request("session/list", { cwd }).catch(() => undefined);
  return !!listed && !listed.nextCursor && !listed.sessions.some((session) => session.sessionId === sessionId);
}

/** What was said so far, for a backend that starts in the middle of a conversation. */
export function recapOf(history: readonly Message[]): string | undefined {
  const said = history.flatMap(({ role, content }) =>
    role !== "tool" && textOf(content) ? `${role}: ${textOf(content)}` : [],
  );
  const whole = said.join("\n\n");
  const latest = whole.length > RECAP_CHARS ? `…${whole.slice(-RECAP_CHARS).replace(/^[\udc00-\udfff]/, "")}` : whole;
  return latest ? `<earlier-conversation>\n${latest}\n</earlier-conversation>` : undefined;
}
