import type { SessionEvent } from "../core/events.ts";
import { Bell } from "../runtime/bell.ts";
import { pause } from "../runtime/waiting.ts";

/** More than the first message of any platform holds. */
const DRAFT_CHARS = 40_000;

/** What a turn is doing now. */
export class LiveTurn {
  readonly runId: string;
  readonly signal: AbortSignal;
  /** What the model has written in its latest step. */
  text = "";
  /** How many approvals it has asked for. */
  requests = 0;
  begun = false;
  #asks = false;
  #stepIsOver = false;
  readonly #bell = new Bell();

  constructor(runId: string, signal: AbortSignal) {
    this.runId = runId;
    this.signal = signal;
    signal.addEventListener("abort", () => this.#bell.ring(), { once: true });
  }

  get working(): boolean {
    return this.begun && !this.#asks;
  }

  async follow(events: AsyncIterable<SessionEvent>): Promise<void> {
    for await (const event of events) {
      if (event.runId !== this.runId) continue;
      this.#note(event);
      this.#bell.ring();
    }
  }

  /** False if the watch ends first. */
  async until(condition: () => boolean): Promise<boolean> {
    while (!this.signal.aborted && !condition()) await this.#bell.next();
    return !this.signal.aborted;
  }

  async outlasts(ms: number): Promise<boolean> {
    await pause(ms, this.signal);
    return !this.signal.aborted;
  }

  #note({ event, payload }: SessionEvent): void {
    this.begun = true;
    if (event === "approval") this.requests++;
    if (event === "approval" || event === "approval.resolved") this.#asks = event === "approval";
    if (event !== "agent") return;
    if (payload.type === "usage_update" || (payload.type === "status" && payload.code === "discard"))
      this.#stepIsOver = true;
    if (payload.type !== "text_delta" || payload.stream === "thought") return;
    if (this.#stepIsOver) this.text = "";
    if (this.text.length < DRAFT_CHARS) this.text += payload.text;
    this.#stepIsOver = false;
  }
}
