import { expect, onTestFinished } from "vitest";
import { installed } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import type { Json } from "../support/model-server/types.ts";
import type { Script } from "../support/model-server.ts";
import type { Shown, StandIn, Written } from "./stand-in.ts";

/** A stand-in for one test, which fails if it had to refuse anything. */
export async function standing<Platform extends StandIn>(start: () => Promise<Platform>) {
  const platform = await start();
  onTestFinished(async () => {
    await platform.close();
    expect(platform.violations).toEqual([]);
  });
  return platform;
}

export const settingsOf = ({ name, settings, people }: StandIn) => ({
  [name]: { ...settings, owners: [people.owner] },
});

/** Waits for a message of the bot's in one place. */
export function sees({ shown }: StandIn, place: string, wanted: string | RegExp | ((message: Shown) => unknown)) {
  const fits = (it: Shown) =>
    typeof wanted === "function"
      ? wanted(it)
      : typeof wanted === "string"
        ? it.text.includes(wanted)
        : wanted.test(it.text);
  return until(() => shown.find((message) => message.place === place && fits(message))).catch(() => {
    throw new Error(`${place} never showed ${wanted}: ${JSON.stringify(shown, null, 1).slice(0, 3000)}`);
  });
}

/** A gateway that is connected to a stand-in. */
export async function chatting<Platform extends StandIn>(
  start: () => Promise<Platform>,
  script?: Script,
  config: Json = {},
) {
  const platform = await standing(start);
  const { owner, guest } = platform.people;
  const holdfast = await installed(script, {
    config: { ...config, channels: { ...settingsOf(platform), ...config.channels } },
  });

  async function boot() {
    const running = await holdfast.gateway();
    const client = await running.socket();
    const status = async (name = platform.name) =>
      (await client.request("channel.list")).channels.find((channel: Json) => channel.name === name);
    await until(async () => (await status()).state === "connected").catch(async () => {
      throw new Error(`It never connected: ${(await status()).problem}`);
    });
    return { running, client, status };
  }

  const chat = {
    ...holdfast,
    ...(await boot()),
    platform,
    dm: platform.directPlace(owner),
    sees: (place: string, wanted: Parameters<typeof sees>[2]) => sees(platform, place, wanted),
    /** As the owner, unless `from` is given. */
    say: (text: string, more: Partial<Written> = {}) => platform.write({ from: owner, text, ...more }),
    textsIn: (place: string) => platform.shown.filter((it) => it.place === place).map(({ text }) => text),
    /** Kills the gateway, and starts another. */
    async restart(meanwhile?: () => unknown) {
      await chat.running.kill();
      await meanwhile?.();
      Object.assign(chat, await boot());
    },
    async admitGuest(from = guest, role = "guest") {
      const { place } = await platform.write({ from, text: "let me in" });
      await chat.sees(place, "pairing code");
      const { people } = await chat.client.request("pairing.list");
      await chat.client.request("pairing.approve", { code: people.find(({ id }: Json) => id === from).code, role });
      await chat.sees(place, "You are admitted");
    },
    /** The rule that decides whether a session may load an address. */
    ruleFor: async (sessionKey: string, args: string) =>
      (await chat.client.request("policy.explain", { tool: "web.fetch", args, sessionKey })).rule,
    /** Waits until nothing is running or left to send. */
    quiet: () =>
      until(async () => {
        const { unfinishedSessions, channels } = await chat.client.request("gateway.status");
        return unfinishedSessions === 0 && channels.every(({ waiting }: Json) => waiting === 0);
      }),
  };
  return chat;
}
