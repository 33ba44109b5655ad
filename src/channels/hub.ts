import { isDeepStrictEqual } from "node:util";
import type { ChannelSettings, ChannelStatus } from "../core/channel.ts";
import type { ChatChannel, LazyChannel } from "../core/chat.ts";
import { HoldfastError, messageOf } from "../core/errors.ts";
import type { Post } from "../core/post.ts";
import type { Check } from "../core/protocol.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Link } from "./link.ts";
import { People } from "./people.ts";
import { postFor } from "./post.ts";

export interface HubSupplies {
  runtime: Runtime;
  /** The built-in channels, the plugins' and a program's own. */
  channels: readonly (ChatChannel | LazyChannel)[];
  loadProxies(): Promise<(url: URL) => URL | undefined>;
}

interface Slot {
  /** What it runs with, or is changing over to. */
  settings: ChannelSettings | undefined;
  link: Promise<Link | undefined>;
}

/** Keeps each chat channel running as the configuration has it, apart from the others. */
export class Hub {
  readonly people: People;
  readonly post: Post;
  readonly #supplies: HubSupplies;
  readonly #own: Record<string, ChannelSettings>;
  readonly #slots = new Map<string, Slot>();
  #wanted: (() => Record<string, ChannelSettings>) | undefined;

  constructor(supplies: HubSupplies) {
    this.#supplies = supplies;
    const own = supplies.channels.filter((channel) => !("load" in channel && channel.needsSettings));
    this.#own = Object.fromEntries(own.map((channel) => [channel.name, channel]));
    for (const { name } of own) supplies.runtime.mailroom.ownChannels.add(name);
    this.people = new People(supplies.runtime, () => this.#all());
    this.post = postFor(supplies.runtime, this.people);
  }

  /** Only a gateway serves the configured channels. */
  serve(which: "own" | "all"): void {
    this.#wanted = () => (which === "all" ? this.#all() : this.#own);
    this.sync();
  }

  /** Starts, stops and restarts those whose settings have changed. */
  sync(): void {
    const wanted = this.#wanted?.();
    if (!wanted) return;
    for (const name of new Set([...Object.keys(wanted), ...this.#slots.keys()])) {
      const [slot, settings] = [this.#slots.get(name), wanted[name]];
      if (isDeepStrictEqual(slot?.settings, settings)) continue;
      this.#slots.set(name, { settings, link: this.#replace(slot, name, settings) });
    }
  }

  async status(): Promise<ChannelStatus[]> {
    this.sync();
    return Promise.all((await this.#links()).map((link) => link.status()));
  }

  async diagnose(only?: string): Promise<Check[]> {
    this.sync();
    const chosen = Object.entries(this.#all()).filter(([name]) => name === (only ?? name));
    if (only !== undefined && chosen.length === 0)
      throw new HoldfastError(
        "not_found",
        `The channel ${only} is not enabled. See channels.${only} in the configuration.`,
      );
    return Promise.all(
      chosen.map(async ([name, settings]) => {
        const running = await this.#slots.get(name)?.link;
        return (running ?? (await this.#create(name, settings))).diagnose();
      }),
    );
  }

  /** Closes the connections. Replies still go out until the runtime stops. */
  async stopReceiving(): Promise<void> {
    this.#wanted = undefined;
    await Promise.all((await this.#links()).map((link) => link.stopReceiving()));
  }

  #all(): Record<string, ChannelSettings> {
    return { ...this.#supplies.runtime.services.config.current.channels, ...this.#own };
  }

  async #links(): Promise<Link[]> {
    const links = await Promise.all([...this.#slots.values()].map(({ link }) => link));
    return links.filter((link) => link !== undefined);
  }

  async #replace(old: Slot | undefined, name: string, settings?: ChannelSettings): Promise<Link | undefined> {
    try {
      await (await old?.link)?.stop();
      const link = settings && (await this.#create(name, settings));
      link?.start();
      return link;
    } catch (error) {
      this.#supplies.runtime.services.logs.gateway.error(`${name} cannot be started`, { error: messageOf(error) });
      return undefined;
    }
  }

  async #create(name: string, settings: ChannelSettings): Promise<Link> {
    const [{ Link }, { stationFor }] = await Promise.all([import("./link.ts"), import("./station.ts")]);
    return new Link(await stationFor(name, settings, this.people, this.#supplies));
  }
}
