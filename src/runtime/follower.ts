import type { SessionEvent } from "../core/events.ts";
import type { Update } from "../core/peers.ts";
import { type Delta, Playhead } from "../core/playhead.ts";
import { PAGE_BYTES, type Store } from "../core/store.ts";
import { Bell } from "./bell.ts";

/** Beyond this, updates are dropped, and the follower reads them from the store when it is ready. */
const MAX_BACKLOG = 64;
const PAGE = 32;

export interface Source {
  store: Store;
  /** The text that the model has written so far in this step. */
  draft(): Delta[];
  onClose(): void;
}

/** One subscriber's events from a cursor on. They are pulled, so a slow reader holds up nobody and costs no memory. */
export class Follower implements AsyncIterable<SessionEvent> {
  readonly #sessionKey: string;
  readonly #playhead: Playhead;
  readonly #source: Source;
  readonly #bell = new Bell();
  #backlog: Update[] = [];
  /** Kept apart, since the log cannot bring them back. */
  #asides: Extract<Update, { type: "aside" }>[] = [];
  /** Subagents' approvals that have been shown. */
  readonly #asked = new Set<string>();
  #behind = true;
  #reset: string | undefined;
  #closed = false;

  constructor(sessionKey: string, cursor: string, source: Source) {
    this.#sessionKey = sessionKey;
    this.#playhead = new Playhead(sessionKey, cursor);
    this.#source = source;
  }

  push(update: Update): void {
    if (update.type === "reset") this.#reset = update.reason;
    else if (update.type === "aside") {
      // Only progress is dropped for a slow reader. Approvals cannot pile up, since each holds its subagent still.
      if (this.#asides.length < MAX_BACKLOG || update.happening.event !== "agent") this.#asides.push(update);
    } else if (this.#backlog.push(update) > MAX_BACKLOG) this.#fallBehind();
    this.#bell.ring();
  }

  /** For when updates may have been missed. */
  resync(): void {
    this.#behind = true;
    this.#bell.ring();
  }

  /** What has already arrived can still be read. */
  close(): void {
    this.#closed = true;
    this.#source.onClose();
    this.#bell.ring();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<SessionEvent> {
    try {
      for (;;) {
        if (this.#reset !== undefined && (this.#behind || this.#backlog.length === 0)) yield await this.#startOver();
        else if (this.#behind) yield* this.#catchUp();
        else if (this.#backlog.length > 0) yield* this.#apply(this.#backlog.shift() as Update);
        else if (this.#asides.length > 0) yield* this.#showAsides();
        else if (this.#closed) return;
        else await this.#bell.next();
      }
    } finally {
      this.close();
    }
  }

  #fallBehind(): void {
    this.#backlog = [];
    this.#behind = true;
  }

  #apply(update: Update): SessionEvent[] {
    const playhead = this.#playhead;
    if (update.type === "delta") return playhead.delta(update.delta);
    if (update.type === "trouble") {
      const payload = { type: "status", code: "store_failed", text: update.text } as const;
      return [playhead.event(update.runId, { event: "agent", payload })];
    }
    if (update.type === "entries" && (update.entries[0]?.seq ?? 0) <= playhead.seq + 1) {
      return update.entries.flatMap((entry) => playhead.entry(entry));
    }
    this.#behind = true;
    return [];
  }

  async *#catchUp(): AsyncGenerator<SessionEvent> {
    const playhead = this.#playhead;
    this.#behind = false;
    const head = await this.#head();
    if (head < playhead.seq) this.#reset ??= "The session was deleted or restored after that cursor was given.";
    while (playhead.seq < head && this.#reset === undefined) {
      const range = { after: playhead.seq, limit: PAGE, bytes: PAGE_BYTES, from: "start" } as const;
      const entries = await this.#source.store.entries(this.#sessionKey, range);
      if (entries.length === 0) return this.resync();
      for (const entry of entries) yield* playhead.entry(entry);
    }
    for (const delta of this.#source.draft()) yield* playhead.delta(delta);
    for (const approval of head > 0 ? await this.#source.store.pendingApprovals(this.#sessionKey) : []) {
      if (approval.origin?.sessionKey !== this.#sessionKey) continue;
      this.#asides.push({
        type: "aside",
        runId: approval.origin.runId,
        happening: { event: "approval", payload: approval },
      });
    }
  }

  *#showAsides(): Generator<SessionEvent> {
    for (const { runId, happening } of this.#asides.splice(0)) {
      if (happening.event === "approval" && this.#asked.has(happening.payload.id)) continue;
      if (happening.event === "approval") this.#asked.add(happening.payload.id);
      yield this.#playhead.event(runId, happening);
    }
  }

  async #startOver(): Promise<SessionEvent> {
    const reason = this.#reset ?? "";
    this.#reset = undefined;
    this.#fallBehind();
    this.#playhead.moveTo(await this.#head());
    return this.#playhead.event("", { event: "session.reset", payload: { reason } });
  }

  async #head(): Promise<number> {
    return (await this.#source.store.getSession(this.#sessionKey))?.head ?? 0;
  }
}
