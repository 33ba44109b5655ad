import { messageOf } from "../core/errors.ts";
import { isOutcome, type SessionEvent } from "../core/events.ts";
import { paced } from "../core/pace.ts";
import type { Receipt } from "../core/protocol.ts";
import type { Follower } from "../runtime/follower.ts";
import { replyEvents, resetEvent } from "../runtime/run-events.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** The oldest is dropped beyond this, unless a run of the connection's own is open in it. */
const MAX_SUBSCRIPTIONS = 10_000;

interface Subscription {
  follower: Follower;
  /** Of the last event that was sent. */
  cursor: string;
  /** Runs that this connection started and has not seen end. */
  openRuns: Set<string>;
  pumped: Promise<void>;
}

export interface Outlet {
  /** Gives a promise when the receiver is behind, which holds the next event back. */
  send(event: SessionEvent): Promise<void> | undefined;
  /** Events can no longer be read. The client may come back with its cursor. */
  fail(reason: string): void;
}

/** The sessions that one connection follows. */
export class Subscriptions {
  readonly #runtime: Runtime;
  readonly #outlet: Outlet;
  readonly #bySession = new Map<string, Subscription>();
  #closed = false;

  constructor(runtime: Runtime, outlet: Outlet) {
    this.#runtime = runtime;
    this.#outlet = outlet;
  }

  add(sessionKey: string, cursor: string): Subscription {
    const follower = this.#runtime.feed.follow(sessionKey, cursor);
    const openRuns = this.#bySession.get(sessionKey)?.openRuns ?? new Set();
    this.remove(sessionKey);
    this.#makeRoom();
    // Events begin after the response to the request that asked for them.
    const pumped = new Promise(setImmediate).then(() => this.#pump(sessionKey, subscription));
    const subscription: Subscription = { follower, cursor, openRuns, pumped };
    this.#bySession.set(sessionKey, subscription);
    if (this.#closed) this.remove(sessionKey);
    return subscription;
  }

  /** Sees that the events of a receipt's run reach the connection. */
  expect(receipt: Receipt): Receipt {
    const known = this.#bySession.get(receipt.sessionKey);
    const subscription = known ?? this.add(receipt.sessionKey, receipt.cursor);
    if (!known) this.#runtime.resumeSubagents();
    if (receipt.place === "answered") {
      setImmediate(() => {
        for (const event of replyEvents({ ...receipt, cursor: subscription.cursor })) this.#outlet.send(event);
      });
    } else if (receipt.place !== "duplicate") subscription.openRuns.add(receipt.runId);
    return receipt;
  }

  remove(sessionKey: string): void {
    this.#bySession.get(sessionKey)?.follower.close();
    this.#bySession.delete(sessionKey);
  }

  /** Once the runtime has stopped: resolves when its last events have been sent. */
  async drained(): Promise<void> {
    await Promise.all([...this.#bySession.values()].map(({ pumped }) => pumped));
  }

  close(): void {
    this.#closed = true;
    for (const sessionKey of this.#bySession.keys()) this.remove(sessionKey);
  }

  #makeRoom(): void {
    for (const [sessionKey, { openRuns }] of this.#bySession) {
      if (this.#bySession.size < MAX_SUBSCRIPTIONS) return;
      if (openRuns.size === 0) this.remove(sessionKey);
    }
  }

  async #pump(sessionKey: string, subscription: Subscription): Promise<void> {
    const current = (): boolean => this.#bySession.get(sessionKey) === subscription;
    try {
      for await (const event of subscription.follower) {
        // One event may go to thousands of connections, and one connection may be owed a long log.
        await paced(() => (current() ? this.#send(event, subscription) : undefined));
        if (!current()) return;
      }
    } catch (error) {
      if (current()) this.#outlet.fail(messageOf(error));
    }
  }

  #send(event: SessionEvent, subscription: Subscription): Promise<void> | undefined {
    const { openRuns } = subscription;
    subscription.cursor = event.cursor;
    if (event.event === "agent" && isOutcome(event.payload)) openRuns.delete(event.runId);
    if (event.event === "session.reset") {
      for (const runId of openRuns) this.#outlet.send(resetEvent({ ...event, runId }, event.payload.reason));
      openRuns.clear();
    }
    return this.#outlet.send(event);
  }
}
