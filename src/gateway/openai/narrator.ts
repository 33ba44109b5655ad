import { describeApproval } from "../../core/approval.ts";
import type { AgentEvent, ErrorEvent, SessionEvent, StopReason } from "../../core/events.ts";

export interface Piece {
  content?: string;
  /** Thoughts and notices, which clients show apart from the answer or not at all. */
  reasoning_content?: string;
}

const STARTING_AGAIN = "\n\n[That answer was broken off. Here it is again.]\n\n";
const FINISH_REASONS: Partial<Record<StopReason, "length" | "content_filter">> = {
  max_tokens: "length",
  max_steps: "length",
  refusal: "content_filter",
};

/** Tells a run as one text that only ever grows, since an OpenAI client cannot take anything back. */
export class Narrator {
  readonly usage = {
    prompt_tokens: 0,
    completion_tokens: 0,
    total_tokens: 0,
    prompt_tokens_details: { cached_tokens: 0 },
  };
  /** Set once the reply is complete. */
  ending: { finishReason: "stop" | "length" | "content_filter" } | ErrorEvent | undefined;
  usedTools = false;
  /** The reply ends with a request for approval. */
  asked = false;
  readonly #streaming: boolean;
  /** What the model has written in this step, and what the client has been given of this or a broken attempt. */
  #written = "";
  #given = "";
  #inSync = true;
  #spoken = false;
  #notice = "";
  /** That notice holds subagents' results which the model did not pass on. */
  #results = false;

  constructor(streaming: boolean) {
    this.#streaming = streaming;
  }

  tell(event: SessionEvent): Piece {
    if (event.event === "agent") return this.#tellAgentEvent(event.payload);
    if (event.event !== "approval") return {};
    this.ending = { finishReason: "stop" };
    this.asked = true;
    return { content: this.#paragraph(describeApproval(event.payload)) };
  }

  #tellAgentEvent(event: AgentEvent): Piece {
    switch (event.type) {
      case "text_delta":
        return event.stream === "thought" ? { reasoning_content: event.text } : { content: this.#write(event.text) };
      case "status":
        if (event.code === "discard") {
          this.#written = "";
          this.#inSync = this.#given === "";
        }
        if (event.code === "discard" || event.used !== undefined) return {};
        this.#notice = event.text;
        this.#results = event.code === "results";
        return { reasoning_content: `[${event.text}]\n` };
      case "usage_update":
        this.usage.prompt_tokens += event.input;
        this.usage.completion_tokens += event.output;
        this.usage.total_tokens += event.input + event.output;
        this.usage.prompt_tokens_details.cached_tokens += event.cacheRead ?? 0;
        this.#notice = "";
        this.#results = false;
        return { content: this.#endStep() };
      case "tool_call":
      case "tool_result":
        this.usedTools = true;
        return {};
      case "error":
        this.ending = event;
        return {};
      case "done": {
        const { stopReason } = event;
        this.ending = { finishReason: FINISH_REASONS[stopReason] ?? "stop" };
        const rest = this.#endStep();
        const stopped = stopReason === "cancelled" || stopReason === "superseded";
        const explains = this.#results || ["max_steps", "no_progress", "budget"].includes(stopReason) || !this.#spoken;
        return { content: rest + this.#paragraph(stopped ? "Stopped." : explains ? this.#notice : "") };
      }
    }
  }

  /** A second attempt is held back for as long as it only repeats the first. */
  #write(text: string): string {
    this.#written += text;
    if (!this.#streaming) return "";
    if (!this.#inSync) return this.#given.startsWith(this.#written) ? "" : this.#catchUp();
    const piece = this.#given === "" ? this.#paragraph(text) : text;
    this.#given = this.#written;
    return piece;
  }

  #catchUp(): string {
    const [written, given] = [this.#written, this.#given];
    this.#given = written;
    this.#inSync = true;
    if (given === "") return this.#paragraph(written);
    if (written.startsWith(given)) return written.slice(given.length);
    return written === "" ? "" : STARTING_AGAIN + written;
  }

  #endStep(): string {
    const rest = this.#catchUp();
    this.#written = "";
    this.#given = "";
    return rest;
  }

  #paragraph(text: string): string {
    const separator = this.#spoken && text !== "" ? "\n\n" : "";
    this.#spoken ||= text !== "";
    return separator + text;
  }
}
