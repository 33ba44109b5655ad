import { rm } from "node:fs/promises";
import { atMost } from "../core/at-most.ts";
import type { Channel } from "../core/channel.ts";
import { parseCommand } from "../core/commands.ts";
import { HoldfastError, messageOf } from "../core/errors.ts";
import type { SessionEvent } from "../core/events.ts";
import type { Receipt } from "../core/protocol.ts";
import type { Session } from "../core/session.ts";
import { runCommand } from "./chat-commands.ts";
import { Feed } from "./feed.ts";
import { type Destination, type Inbound, Intake } from "./intake.ts";
import type { Desk } from "./jobs/desk.ts";
import { Scheduler } from "./jobs/scheduler.ts";
import { Lookout } from "./lookout.ts";
import { Mailroom } from "./mailroom.ts";
import { announceLeaving } from "./placement.ts";
import { runEvents } from "./run-events.ts";
import type { Services } from "./services.ts";
import { outputFolder } from "./standing.ts";
import { stopRuns } from "./stop-runs.ts";
import { Supervisor } from "./supervisor.ts";

/** One process's share of the work: it takes messages in, runs turns and gives their events out. */
export class Runtime {
  readonly services: Services;
  readonly intake: Intake;
  readonly feed: Feed;
  readonly mailroom: Mailroom;
  readonly #supervisor: Supervisor;
  readonly #lookout: Lookout;
  #scheduler: Scheduler | undefined;
  #desk: Promise<Desk> | undefined;
  readonly #closing = new AbortController();
  #drained = false;
  #stopped: Promise<void> | undefined;

  constructor(services: Services, channels: readonly Channel[] = []) {
    this.services = services;
    this.feed = new Feed(services.store, services.peers);
    this.mailroom = new Mailroom(services, channels, (sessionKey) => this.#supervisor.announce(sessionKey));
    this.#supervisor = new Supervisor(services, this.feed, (posts) => this.mailroom.dispatch(posts));
    this.intake = new Intake(services, this.#supervisor);
    const { feed, mailroom } = this;
    this.#lookout = new Lookout({ services, supervisor: this.#supervisor, feed, mailroom }, this.#closing.signal);
  }

  /** Resumes every unfinished session, now and whenever another process dies. Otherwise only followed ones are. */
  async serveAll(): Promise<void> {
    this.#scheduler = new Scheduler(this.services, async () => (await this.jobs()).fireDue());
    await this.#lookout.serveAll(this.#scheduler);
    void this.sweep();
    if (Object.keys(this.services.config.current.retention).length === 0) return;
    void (await import("./retention.ts")).keepPruning(this, this.#closing.signal);
  }

  jobs(): Promise<Desk> {
    const { services, intake } = this;
    this.#desk ??= import("./jobs/desk.ts").then(
      ({ Desk }) =>
        new Desk({
          services,
          intake,
          schedules: () => this.#lookout.servesAll,
          onChange: () => {
            services.peers.broadcast({ type: "jobs" });
            this.#scheduler?.look();
          },
          wake: (sessionKey) => this.#supervisor.announce(sessionKey),
          deleteSession: (sessionKey) => this.deleteSession(sessionKey),
        }),
    );
    return this.#desk;
  }

  /** Takes a message or a chat command from a person. */
  async send(inbound: Inbound): Promise<Receipt> {
    const { services, intake } = this;
    const bound = await this.#boundSession(inbound);
    if (bound && bound !== inbound.sessionKey) return this.send({ ...inbound, sessionKey: bound, agentId: undefined });
    const session = await intake.sessionFor(inbound);
    const command = parseCommand(inbound.text);
    if (!command) return intake.message(session, inbound);
    if (command.name !== "steer" && inbound.attachments?.length) {
      throw new HoldfastError(
        "invalid_request",
        `/${command.name} takes no attachments. Send them in a message of their own.`,
      );
    }
    return runCommand(command, { services, intake, inbound, session });
  }

  async ensureSession(destination: Destination): Promise<Session> {
    return this.services.store.ensureSession(await this.intake.sessionFor(destination));
  }

  /** Takes up whatever a dead process left unfinished in this session and its subagents'. */
  resume(sessionKey: string): void {
    this.#supervisor.wake(sessionKey);
    this.resumeSubagents();
  }

  /** Those of every session that is followed here. A gateway has them all going already. */
  resumeSubagents(): void {
    if (!this.#lookout.servesAll) void this.#lookout.recover();
  }

  /** The events of one run, up to its `done` or `error`. */
  follow(receipt: Receipt, until?: AbortSignal): AsyncGenerator<SessionEvent> {
    return runEvents(this.feed, receipt, until);
  }

  /** Cancels the running turn and those that wait, and returns when their senders have been told. */
  stopSession(sessionKey: string, reason: string): Promise<void> {
    return stopRuns(this, sessionKey, reason);
  }

  async deleteSession(sessionKey: string): Promise<void> {
    const reason = "The session was deleted.";
    await this.stopSession(sessionKey, reason);
    for (const key of [...(await this.services.store.descendants(sessionKey)), sessionKey])
      await this.discard(key, reason);
    await this.sweep();
  }

  /** What a failure leaves is out of sight, and goes with the next sweep. */
  async sweep(): Promise<void> {
    const { store, logs } = this.services;
    await store.sweep().catch((error: unknown) => this.stopping || logs.store.error(messageOf(error)));
  }

  /**
   * Deletes one session without stopping it first, and gives it if it did. The caller sweeps when it has done all else,
   * since by the end of a sweep the key may belong to a new session.
   */
  async discard(key: string, reason: string, idleSince?: number): Promise<Session | undefined> {
    const { store, undo, runtimes, logs, config } = this.services;
    const session = await store.getSession(key);
    if (!(await store.deleteSession(key, idleSince)) && idleSince !== undefined) return undefined;
    this.#supervisor.abandon(key);
    await runtimes.release(key, reason);
    this.feed.publish(key, { type: "reset", reason });
    await rm(outputFolder(config.current.home, key), { recursive: true, force: true });
    if (session) await undo?.forget(session.id).catch((error: unknown) => logs.store.error(messageOf(error)));
    return session;
  }

  settled(): Promise<void> {
    return this.#supervisor.settled();
  }

  get stopping(): boolean {
    return this.services.cluster?.duty === "leaving" || this.#stopped !== undefined;
  }

  /**
   * Passes each turn on to the other gateways as its step ends, while still taking messages and serving `clients`.
   * False if there is no other gateway.
   */
  async drain(clients: () => Promise<void>): Promise<boolean> {
    const { cluster, config } = this.services;
    if (cluster?.duty !== "serving" || !(await announceLeaving(cluster))) return false;
    await atMost(config.current.gateway.drainMs, this.#supervisor.park().then(clients));
    this.#drained = true;
    return true;
  }

  /** Stops intake, lets steps under way finish for `graceMs`, parks what is left and releases it. */
  stop(graceMs: number): Promise<void> {
    this.#stopped ??= (async () => {
      // What a drained gateway still accepts, the others run.
      if (!this.#drained) this.intake.close();
      this.#closing.abort();
      await Promise.all([this.#scheduler?.stop(), this.#supervisor.stop(graceMs)]);
      await this.services.runtimes.stop();
      await this.mailroom.stop(graceMs);
      this.feed.close();
    })();
    return this.#stopped;
  }

  /** The subagent whose thread a message is in. A guest reaches only one that they set going themselves. */
  async #boundSession({ replyTo, sender }: Inbound): Promise<string | undefined> {
    const { store } = this.services;
    const key = replyTo && (await store.sessionInThread(replyTo));
    if (!key || sender === undefined) return key;
    const [first] = await store.entries(key, { limit: 1, from: "start" });
    return first?.type === "prompt" && first.options.sender === sender ? key : undefined;
  }
}
