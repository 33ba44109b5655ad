import type { Channel, Delivery } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { JobPost } from "../core/jobs/types.ts";
import type { LedgerRecord } from "../core/ledger.ts";
import { redact } from "../core/secrets.ts";
import { MAIN_SESSION } from "../core/session.ts";
import { Dispatcher } from "./outbox.ts";
import type { Services } from "./services.ts";

/** The way out: it keeps a dispatcher going for each channel, and reports what none can deliver. */
export class Mailroom {
  /** The channels that are there without being configured. */
  readonly ownChannels: Set<string>;
  readonly #services: Services;
  readonly #dispatchers: Map<Channel, Dispatcher>;
  readonly #wakeSession: (sessionKey: string) => void;

  constructor(services: Services, channels: readonly Channel[], wakeSession: (sessionKey: string) => void) {
    this.#services = services;
    this.#wakeSession = wakeSession;
    this.ownChannels = new Set(channels.map(({ name }) => name));
    this.#dispatchers = new Map(channels.map((channel) => [channel, this.#dispatcherFor(channel)]));
  }

  get channels(): Channel[] {
    return [...this.#dispatchers.keys()];
  }

  /** Has the outbox deliver to a channel. Gives the function that ends that. */
  attach(channel: Channel): (graceMs: number) => Promise<void> {
    const dispatcher = this.#dispatcherFor(channel);
    this.#dispatchers.set(channel, dispatcher);
    dispatcher.wake();
    return (graceMs) => dispatcher.stop(graceMs).then(() => void this.#dispatchers.delete(channel));
  }

  /** Puts messages that are no turn's reply into the outbox, in one write with the records. */
  async post(deliveries: Delivery[], records: LedgerRecord[] = []): Promise<void> {
    await this.#services.store.ledger.write(records, deliveries);
    if (deliveries.length === 0) return;
    this.dispatch();
    this.#services.peers.broadcast({ type: "outbox" });
  }

  /** Sends what is in the outbox. A job may outlive its channel, and then no dispatcher is there to fail its `posts`. */
  dispatch(posts: readonly JobPost[] = []): void {
    for (const dispatcher of this.#dispatchers.values()) dispatcher.wake();
    const { channels } = this.#services.config.current;
    for (const { id, route } of posts) {
      if (!route || Object.hasOwn(channels, route.channel) || this.ownChannels.has(route.channel)) continue;
      this.#heldUp({ id }, `The channel ${route.channel} is not enabled. Enable it, or remove the job.`);
    }
  }

  /** If it is a job's report, its history says so and the owner is told. With `final`, it is not tried again. */
  async undelivered({ id }: Pick<Delivery, "id">, error: string, final: boolean): Promise<void> {
    const { store, peers, config } = this.#services;
    const failure = { error: redact(error, config.current.secrets), final };
    if (await store.jobs.deliveryFailed(id, failure, peers.id)) this.#wakeSession(MAIN_SESSION);
  }

  async stop(graceMs: number): Promise<void> {
    await Promise.all([...this.#dispatchers.values()].map((dispatcher) => dispatcher.stop(graceMs)));
  }

  #dispatcherFor(channel: Channel): Dispatcher {
    return new Dispatcher(this.#services, channel, (delivery, error) => this.#heldUp(delivery, error));
  }

  #heldUp(delivery: Pick<Delivery, "id">, error: string): void {
    this.undelivered(delivery, error, false).catch((failure) => this.#services.logs.store.error(messageOf(failure)));
  }
}
