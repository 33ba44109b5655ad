import { atMost } from "../core/at-most.ts";
import type { Channel, Delivery } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import { contendFor } from "./roles.ts";
import type { Services } from "./services.ts";
import { backoffMs, pause } from "./waiting.ts";

const LONGEST_WAIT_MS = 5 * 60_000;
const FAILURES_TO_TELL = 3;

/** Delivers one channel's stored replies: in order for each address, and again until the channel has taken them. */
export class Dispatcher {
  readonly #services: Services;
  readonly #channel: Channel;
  readonly #onRefused: (delivery: Delivery, error: string) => void;
  readonly #sending = new Map<string, Promise<void>>();
  readonly #stopped = new AbortController();
  /** Only one of the processes that have this channel sends, and only under the name that it took the role with. */
  #inChargeAs: string | undefined;
  #looking = false;
  #again = false;

  constructor(services: Services, channel: Channel, onRefused: (delivery: Delivery, error: string) => void) {
    this.#onRefused = onRefused;
    this.#services = services;
    this.#channel = channel;
  }

  wake(): void {
    this.#again = true;
    if (!this.#looking) void this.#look();
  }

  async stop(graceMs: number): Promise<void> {
    this.#stopped.abort();
    await atMost(graceMs, Promise.all(this.#sending.values()));
  }

  get #inCharge(): boolean {
    return this.#inChargeAs === this.#services.peers.id;
  }

  /** One read at a time, since a slower one could bring back what a quicker one has had delivered. */
  async #look(): Promise<void> {
    this.#looking = true;
    while (this.#again && !this.#stopped.signal.aborted) {
      this.#again = false;
      await this.#persevere(() => this.#dispatch());
    }
    this.#looking = false;
  }

  async #dispatch(): Promise<void> {
    const { name } = this.#channel;
    const { id } = this.#services.peers;
    if (!this.#inCharge && !(await contendFor(this.#services, `outbox:${name}`, null))) this.#inChargeAs = id;
    if (!this.#inCharge) return;
    // What was being sent when the read began may be in its result, though it has gone out since.
    const busy = new Set(this.#sending.keys());
    for (const delivery of await this.#services.store.nextDeliveries(name)) {
      if (this.#stopped.signal.aborted || !this.#inCharge) return;
      if (busy.has(delivery.address) || this.#sending.has(delivery.address)) continue;
      this.#sending.set(delivery.address, this.#deliver(delivery));
    }
  }

  async #deliver(delivery: Delivery): Promise<void> {
    let failures = 0;
    let sent = false;
    const { id } = this.#services.peers;
    const send = async (): Promise<void> => {
      if (id !== this.#services.peers.id) return;
      try {
        await this.#channel.send(delivery);
        sent = true;
      } catch (error) {
        if (++failures === FAILURES_TO_TELL) this.#onRefused(delivery, messageOf(error));
        throw error;
      }
    };
    if ((await this.#persevere(send)) && sent) {
      await this.#persevere(() => this.#services.store.finishDelivery(delivery.id));
    }
    this.#sending.delete(delivery.address);
    this.wake();
  }

  /** False when the dispatcher was stopped first. */
  async #persevere(work: () => Promise<void>): Promise<boolean> {
    const { signal } = this.#stopped;
    for (let attempt = 0; attempt === 0 || !signal.aborted; attempt++) {
      try {
        await work();
        return true;
      } catch (error) {
        const fields = { channel: this.#channel.name, error: messageOf(error) };
        this.#services.logs.gateway.warn("A reply is not delivered yet", fields);
        await pause(backoffMs(attempt, LONGEST_WAIT_MS), signal);
      }
    }
    return false;
  }
}
