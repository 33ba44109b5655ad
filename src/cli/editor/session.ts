import type * as acp from "@agentclientprotocol/sdk";
import { type Approval, DECISIONS, describeGrant } from "../../core/approval.ts";
import { messageOf } from "../../core/errors.ts";
import type { Outcome, SessionEvent, StopReason } from "../../core/events.ts";
import { endsErrand, errandOf } from "../../core/family.ts";
import { newId } from "../../core/ids.ts";
import type { Client, MessageRequest, SessionInfo } from "../../core/protocol.ts";
import { describeRequest } from "../describe.ts";
import { note } from "../output.ts";
import { diffsIn, plain, toolCallOf, updateFor } from "./content.ts";

const STOP_REASONS: Partial<Record<StopReason, acp.StopReason>> = {
  cancelled: "cancelled",
  superseded: "cancelled",
  max_tokens: "max_tokens",
  max_steps: "max_turn_requests",
  no_progress: "max_turn_requests",
  budget: "max_turn_requests",
};

const OPTIONS: acp.PermissionOption[] = [
  { optionId: "once", name: "Allow", kind: "allow_once" },
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

/** Shows one session in an editor, whoever writes to it, and brings the editor's answers back. */
export class EditorSession {
  readonly #client: Client;
  readonly #editor: acp.AgentContext;
  readonly #key: string;
  readonly #cwd: string;
  /** The editor has shown its own messages already. */
  readonly #ownRequests = new Set<string>();
  readonly #prompts = new Set<{ errand: string; end(outcome: Outcome): void }>();
  #cancels = 0;
  readonly #questions = new Map<string, AbortController>();
  #accepted: Promise<unknown> = Promise.resolve();
  #sent: Promise<unknown> = Promise.resolve();

  constructor(client: Client, editor: acp.AgentContext, { key, workspace }: SessionInfo) {
    this.#client = client;
    this.#editor = editor;
    this.#key = key;
    this.#cwd = workspace ?? "/";
  }

  async open(replays: boolean): Promise<void> {
    const sessionKey = this.#key;
    const pages = replays ? [await this.#client.request("session.history", { sessionKey })] : [];
    for (let before = pages[0]?.earlier; before; before = pages[0]?.earlier) {
      pages.unshift(await this.#client.request("session.history", { sessionKey, before }));
    }
    for (const event of pages.flatMap(({ events }) => events)) this.#show(event);
    await this.#client.request("session.subscribe", { sessionKey, cursor: pages.at(-1)?.cursor });
    const { approvals } = await this.#client.request("approval.list", {});
    await this.#sent;
    const pending = approvals.filter((approval) => (approval.origin ?? approval).sessionKey === sessionKey);
    for (const approval of pending) setImmediate(() => this.#ask(approval));
  }

  /** It is answered when all that follows from it has ended, the turns that its subagents wake included. */
  async prompt(message: Pick<MessageRequest, "text" | "attachments">): Promise<acp.PromptResponse> {
    const [requestId, cancels] = [newId("req"), this.#cancels];
    this.#ownRequests.add(requestId);
    const receipt = this.#client.request("message.send", { ...message, sessionKey: this.#key, requestId });
    this.#accepted = receipt.catch(() => {});
    const errand = errandOf((await receipt).runId);
    const outcome = await new Promise<Outcome>((end) => this.#prompts.add({ errand, end }));
    await this.#sent;
    // The protocol wants this answer even if the turn ended otherwise before the cancel reached it.
    if (this.#cancels > cancels) return { stopReason: "cancelled" };
    if (outcome.type === "error") throw new Error(outcome.message);
    return { stopReason: STOP_REASONS[outcome.stopReason] ?? "end_turn" };
  }

  /** The last first, so that none begins because the one before it has ended. */
  async cancel(): Promise<void> {
    this.#cancels++;
    await this.#accepted;
    await new Promise(setImmediate);
    const runs = [...this.#prompts].map(({ errand }) => errand).reverse();
    for (const runId of runs.length > 0 ? runs : [undefined]) {
      await this.#client.request("turn.cancel", { sessionKey: this.#key, runId });
    }
  }

  close(): void {
    for (const question of this.#questions.values()) question.abort();
    this.#end({ type: "done", stopReason: "cancelled" });
  }

  onEvent(event: SessionEvent): void {
    const ending = endsErrand(event) && (event.payload as Outcome);
    if (event.event === "approval") void this.#ask(event.payload);
    else if (event.event === "approval.resolved") this.#questions.get(event.payload.id)?.abort();
    else if (event.event === "session.reset") this.#end({ type: "error", message: event.payload.reason });
    else if (!(ending && this.#end(ending, errandOf(event.runId)))) this.#show(event);
  }

  send(update: acp.SessionUpdate): void {
    this.#sent = this.#editor.notify("session/update", { sessionId: this.#key, update }).catch(() => {});
  }

  /** Answers the prompts of one errand, or all, and tells whether there were any. */
  #end(outcome: Outcome, errand?: string): boolean {
    const prompts = [...this.#prompts].filter((prompt) => errand === undefined || prompt.errand === errand);
    for (const prompt of prompts) if (this.#prompts.delete(prompt)) prompt.end(outcome);
    return prompts.length > 0;
  }

  #show(event: SessionEvent): void {
    const update = event.event === "agent" && updateFor(event.runId, event.payload, this.#cwd);
    if (update) this.send(update);
    if (event.event !== "message" || event.payload.fromAgent || this.#ownRequests.delete(event.payload.requestId))
      return;
    this.send({ sessionUpdate: "user_message_chunk", content: { type: "text", text: event.payload.text } });
  }

  /** An answer from elsewhere withdraws the question. An editor that gives none leaves it pending. */
  async #ask(approval: Approval): Promise<void> {
    const { id, runId, tool, args, preview, grant, origin } = approval;
    if (this.#questions.has(id)) return;
    const withdrawn = new AbortController();
    this.#questions.set(id, withdrawn);
    const diffs = tool.startsWith("fs.") ? diffsIn(preview, this.#cwd) : [];
    const terms = plain(`${describeRequest(approval)}\nAlways would allow: ${describeGrant(grant)}`);
    const call = toolCallOf(runId, { type: "tool_call", id: approval.callId, name: tool, args }, this.#cwd);
    const toolCall = {
      ...call,
      status: "pending" as const,
      content: [...(diffs.length > 0 ? diffs : [plain(preview)]), terms],
    };
    // A subagent's call is in its own session, so this is all that the editor will see of it.
    if (origin) this.send({ sessionUpdate: "tool_call", ...toolCall });
    let allowed = false;
    try {
      const { outcome } = await this.#editor.request(
        "session/request_permission",
        { sessionId: this.#key, toolCall, options: OPTIONS },
        { cancellationSignal: withdrawn.signal, stopWaitingOnCancel: true },
      );
      if (withdrawn.signal.aborted) return;
      if (outcome.outcome === "cancelled") {
        await this.#client.request("turn.cancel", { sessionKey: this.#key, runId: origin?.runId ?? runId });
        return;
      }
      const decision = DECISIONS.find((it) => it === outcome.optionId) ?? "deny";
      allowed = decision !== "deny";
      if (allowed) this.send({ sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, status: "in_progress" });
      await this.#client.request("approval.resolve", { id, decision });
    } catch (error) {
      if (!withdrawn.signal.aborted) note(`The approval ${id} was not answered here: ${messageOf(error)}`);
    } finally {
      this.#questions.delete(id);
      const status = allowed ? "completed" : "failed";
      if (origin) this.send({ sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, status });
    }
  }
}
