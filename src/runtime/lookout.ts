import { messageOf } from "../core/errors.ts";
import { ancestorsOf } from "../core/family.ts";
import type { Notice } from "../core/peers.ts";
import type { Feed } from "./feed.ts";
import type { Scheduler } from "./jobs/scheduler.ts";
import type { Mailroom } from "./mailroom.ts";
import type { Services } from "./services.ts";
import type { Supervisor } from "./supervisor.ts";

interface Parts {
  services: Services;
  supervisor: Supervisor;
  feed: Feed;
  mailroom: Mailroom;
}

/** Acts on what the other processes tell this one, and takes up the work of those that have died. */
export class Lookout {
  readonly #parts: Parts;
  readonly #closing: AbortSignal;
  /** Only a process that serves all sessions has one. Any other resumes just the sessions that it follows. */
  #scheduler: Scheduler | undefined;

  constructor(parts: Parts, closing: AbortSignal) {
    this.#parts = parts;
    this.#closing = closing;
    parts.services.peers.listen((notice) => this.#onNotice(notice));
  }

  get servesAll(): boolean {
    return this.#scheduler !== undefined;
  }

  async serveAll(scheduler: Scheduler): Promise<void> {
    this.#scheduler = scheduler;
    await this.#parts.services.cluster?.become("serving");
    await this.#recover();
  }

  /** Never rejects. */
  recover(): Promise<void> {
    return this.#recover().catch((error: unknown) => this.#parts.services.logs.store.error(messageOf(error)));
  }

  #onNotice(notice: Notice): void {
    const { services, supervisor, feed, mailroom } = this.#parts;
    if (notice.type === "inbox") supervisor.nudge(notice.sessionKey);
    else if (notice.type === "jobs") this.#scheduler?.look();
    else if (notice.type === "outbox") mailroom.dispatch();
    else if (notice.type === "deposed") for (const key of supervisor.activeSessions()) supervisor.abandon(key);
    else if (notice.type === "offer") {
      if (this.servesAll) supervisor.takeOffer(notice.sessionKey).catch(() => this.recover());
    } else if (notice.type === "handover") {
      if (notice.node === services.peers.id) supervisor.takeHandover(notice.sessionKey);
    } else if (notice.type === "update") {
      const { sessionKey, update } = notice;
      if (update.type === "reset") supervisor.abandon(sessionKey);
      if (update.type === "entries" || update.type === "stale") mailroom.dispatch();
      feed.deliver(sessionKey, update);
    } else {
      if (notice.type === "restored") this.#startOver();
      // Turns that nobody runs come before followers that may have missed something.
      void this.recover().then(() => feed.resync());
    }
  }

  #startOver(): void {
    const { supervisor, feed } = this.#parts;
    for (const key of supervisor.activeSessions()) supervisor.abandon(key);
    const update = { type: "reset", reason: "The store was restored from a backup." } as const;
    for (const key of feed.followedSessions()) feed.deliver(key, update);
  }

  async #recover(): Promise<void> {
    if (this.#closing.aborted) return;
    const { services, supervisor, feed, mailroom } = this.#parts;
    this.#scheduler?.look();
    const active = supervisor.activeSessions();
    const ours = new Set([...feed.followedSessions(), ...active]);
    if (!this.servesAll && ours.size === 0) return;
    const { store, cluster } = services;
    const unfinished = await (cluster?.orphans() ?? store.unfinishedSessions());
    const isOurs = (key: string): boolean => [key, ...ancestorsOf(key)].some((kin) => ours.has(kin));
    for (const key of unfinished) if (this.servesAll || isOurs(key)) supervisor.wake(key);
    if (cluster) for (const key of active) supervisor.nudge(key);
    mailroom.dispatch();
  }
}
