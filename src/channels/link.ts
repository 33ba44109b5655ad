import { atMost } from "../core/at-most.ts";
import type { ChannelStatus, Undelivered } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { Check } from "../core/protocol.ts";
import { redact } from "../core/secrets.ts";
import { contendFor } from "../runtime/roles.ts";
import { backoffMs, pause } from "../runtime/waiting.ts";
import { press } from "./approvals.ts";
import { Courier } from "./courier.ts";
import { Drafts } from "./drafts.ts";
import { TRANSFER_TIMEOUT_MS } from "./network.ts";
import { Reception } from "./reception.ts";
import type { Station } from "./station.ts";

const LONGEST_WAIT_MS = 60_000;
/** A connection that lasted this long was a good one, so the next attempt starts without the built-up wait. */
const STEADY_MS = 10_000;
const STANDBY_MS = 1000;
const CLOSE_MS = 3000;
const DIAGNOSIS_MS = 15_000;

/** One channel at work: it keeps a connection open, and knows how that is going. */
export class Link {
  readonly #station: Station;
  readonly #courier: Courier;
  readonly #reception: Reception;
  #state: ChannelStatus["state"] = "connecting";
  #problem: string | undefined;
  #lastMessageAt: string | null = null;
  #receiving: Promise<void> | undefined;
  #detach: ((graceMs: number) => Promise<void>) | undefined;

  constructor(station: Station) {
    const drafts = new Drafts(station);
    this.#station = station;
    this.#courier = new Courier(station, drafts);
    this.#reception = new Reception(station, drafts);
  }

  start(): void {
    this.#detach = this.#station.runtime.mailroom.attach(this.#courier);
    this.#receiving = this.#stayConnected();
  }

  async stopReceiving(): Promise<void> {
    this.#station.closing.abort();
    await atMost(CLOSE_MS, Promise.resolve(this.#receiving));
  }

  /** Waits for the sends under way, which a successor would repeat. */
  async stop(): Promise<void> {
    await Promise.all([this.stopReceiving(), this.#detach?.(TRANSFER_TIMEOUT_MS)]);
  }

  async status(): Promise<ChannelStatus> {
    const { name, runtime } = this.#station;
    const { store } = runtime.services;
    const waiting = (await store.nextDeliveries(name)).length;
    const problem = this.#problem ?? (waiting > 0 ? this.#courier.problem : undefined);
    return {
      name,
      state: this.#state,
      problem: problem === undefined ? null : this.#masked(problem),
      lastMessageAt: this.#lastMessageAt,
      waiting,
      undelivered: await store.ledger.list<Undelivered>("undelivered", name),
    };
  }

  async diagnose(): Promise<Check> {
    const name = `channel ${this.#station.name}`;
    try {
      return { name, ok: true, detail: await this.#examine() };
    } catch (error) {
      return { name, ok: false, detail: this.#masked(messageOf(error)) };
    }
  }

  async #examine(): Promise<string> {
    const { name, adapter, people } = this.#station;
    const found = await atMost(DIAGNOSIS_MS, adapter.diagnose?.() ?? Promise.resolve("It has no test of its own."));
    if (found === undefined) throw new Error(`The platform did not answer in ${DIAGNOSIS_MS / 1000} s.`);
    if (!this.#receiving) return `${found} It receives only while the gateway runs.`;
    const { state, problem, undelivered } = await this.status();
    if (problem) throw new Error(problem);
    const last = undelivered.toSorted((a, b) => a.at.localeCompare(b.at)).at(-1);
    if (last) throw new Error(`At ${last.at}, a message of ${last.sessionKey} was not delivered: ${last.reason}`);
    const hasOwner = adapter.ownerOnly || (await people.owners()).some(({ channel }) => channel === name);
    const advice = " It has no owner yet: write to the bot, then run `holdfast pairing approve CODE --owner`.";
    return `${found} It is ${state === "standby" ? "held by another process" : state}.${hasOwner ? "" : advice}`;
  }

  async #stayConnected(): Promise<void> {
    const { name, runtime, log, closing } = this.#station;
    for (let failures = 0; !closing.signal.aborted; ) {
      const startedAt = Date.now();
      const tenure = runtime.services.cluster?.tenure;
      let problem = "The connection was lost.";
      try {
        if (await contendFor(runtime.services, `channel:${name}`, null)) {
          this.#state = "standby";
          await pause(STANDBY_MS, closing.signal);
          continue;
        }
        await this.#connect(tenure);
      } catch (error) {
        problem = messageOf(error);
      }
      if (closing.signal.aborted) return;
      if (problem !== this.#problem) log.warn("Not receiving; trying again", { channel: name, problem });
      if (this.#state === "connected" && Date.now() - startedAt > STEADY_MS) failures = 0;
      this.#state = "failed";
      this.#problem = problem;
      await pause(backoffMs(failures++, LONGEST_WAIT_MS), closing.signal);
    }
  }

  /** A node that may have been given up lets go, since another may hold the connection by now. */
  async #connect(tenure: AbortSignal | undefined): Promise<void> {
    const station = this.#station;
    const ended = new AbortController();
    const signal = AbortSignal.any([station.closing.signal, ended.signal, ...(tenure ? [tenure] : [])]);
    if (signal.aborted) return;
    const receiving = station.adapter.receive({
      signal,
      connected: () => {
        if (this.#state !== "connected") station.log.info("Connected", { channel: station.name });
        this.#state = "connected";
        this.#problem = undefined;
      },
      message: (incoming) => {
        this.#lastMessageAt = new Date().toISOString();
        return this.#reception.take(incoming);
      },
      press: (pressed) => press(station, pressed),
    });
    await receiving.finally(() => ended.abort());
  }

  #masked(text: string): string {
    return redact(text, this.#station.runtime.services.config.current.secrets);
  }
}
