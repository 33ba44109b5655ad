import { type ChannelSettings, PLATFORMS } from "../core/channel.ts";
import { type ChatAdapter, ChatError, type ChatSupplies } from "../core/chat.ts";
import { messageOf } from "../core/errors.ts";
import { DAY_MS, type LedgerRecord } from "../core/ledger.ts";
import type { Logger } from "../core/logger.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { pause } from "../runtime/waiting.ts";
import type { HubSupplies } from "./hub.ts";
import { fetchThrough } from "./network.ts";
import type { People } from "./people.ts";

/** How long each kind of record is kept in the ledger. */
const KEEP_MS = {
  /** Longer than any platform repeats a message. */
  seen: 30 * DAY_MS,
  sending: 7 * DAY_MS,
  draft: 7 * DAY_MS,
  asked: 7 * DAY_MS,
  doubtful: 7 * DAY_MS,
  undelivered: DAY_MS,
  leftOut: DAY_MS,
  unheard: 30 * DAY_MS,
  adapter: undefined,
};
type Kind = keyof typeof KEEP_MS;

/** What the parts of one running channel share. */
export class Station {
  readonly name: string;
  readonly runtime: Runtime;
  readonly people: People;
  readonly log: Logger;
  readonly closing = new AbortController();
  readonly adapter: ChatAdapter;
  #limitedUntil = 0;

  constructor(name: string, runtime: Runtime, people: People, create: (station: Station) => ChatAdapter) {
    this.name = name;
    this.runtime = runtime;
    this.people = people;
    this.log = runtime.services.logs[PLATFORMS.find((platform) => platform === name) ?? "gateway"];
    this.adapter = create(this);
  }

  get limited(): boolean {
    return Date.now() < this.#limitedUntil;
  }

  /** Calls the platform once no rate limit is in force, and notes one that it meets. */
  async call<Result>(request: () => Promise<Result>): Promise<Result> {
    while (this.limited) {
      if (this.closing.signal.aborted) throw new ChatError("later", "The channel is stopping.");
      await pause(this.#limitedUntil - Date.now(), this.closing.signal);
    }
    try {
      return await request();
    } catch (error) {
      if (error instanceof ChatError && error.retryAfterMs !== undefined)
        this.#limitedUntil = Math.max(this.#limitedUntil, Date.now() + error.retryAfterMs);
      throw error;
    }
  }

  /** For what nobody would miss, such as a typing sign. It neither waits nor fails. */
  async tryCall<Result>(request: () => Promise<Result>): Promise<Result | undefined> {
    if (this.limited) return undefined;
    return this.call(request).catch((error: unknown) => void this.log.debug(messageOf(error)));
  }

  recall<Value>(kind: Kind, key: string): Promise<Value | undefined> {
    return this.runtime.services.store.ledger.get({ channel: this.name, kind, key });
  }

  /** To be written with `runtime.mailroom.post`. Without a value, it removes the record. */
  record(kind: Kind, key: string, value?: unknown): LedgerRecord {
    return { channel: this.name, kind, key, value, keepMs: KEEP_MS[kind] };
  }

  remember(kind: Kind, key: string, value?: unknown): Promise<void> {
    return this.runtime.mailroom.post([], [this.record(kind, key, value)]);
  }
}

export async function stationFor(
  name: string,
  settings: ChannelSettings | ChatAdapter,
  people: People,
  { runtime, channels, loadProxies }: HubSupplies,
): Promise<Station> {
  if ("receive" in settings) return new Station(name, runtime, people, () => settings);
  const channel = channels.filter((it) => "load" in it).find((it) => it.name === name);
  const [[platform], proxyFor] = await Promise.all([Promise.allSettled([channel?.load()]), loadProxies()]);
  return new Station(name, runtime, people, (station) => {
    const supplies: ChatSupplies = {
      log: station.log,
      fetch: fetchThrough(proxyFor),
      proxyFor,
      recall: (key) => station.recall("adapter", key),
      remember: (key, value, keepMs) =>
        runtime.mailroom.post([], [{ ...station.record("adapter", key, value), keepMs }]),
    };
    try {
      if (platform.status === "rejected") throw platform.reason;
      if (!platform.value) throw new Error(`This version has no ${name} channel.`);
      return platform.value.createAdapter(settings as never, supplies);
    } catch (error) {
      // So that status and doctor show it like any other failure.
      const fail = (): Promise<never> => Promise.reject(error);
      return { receive: fail, send: fail, diagnose: fail };
    }
  });
}
