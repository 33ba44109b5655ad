import { arr, bool, int, map, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Binding, Webhook } from "../../core/channel.ts";
import { nearest } from "../../core/nearest.ts";
import type { Report } from "../problems.ts";
import { checkHttpUrl } from "../providers.ts";
import { secret, text, texts, url } from "./fields.ts";
import { obsidian } from "./notes.ts";

const everyPlatform = {
  enabled: opt(bool({ description: "False stops the channel. Its replies wait until it runs again. Default: true." })),
  owners: opt(texts("User ids, in quotes, that are the owner without pairing.")),
  apiRoot: opt(url("Another server for the platform's API. Default: the platform's own.")),
};

const slack = obj(
  {
    botToken: secret("The bot's token, which starts with xoxb-."),
    appToken: secret("The app-level token, which starts with xapp-."),
    ...everyPlatform,
  },
  { description: "A Slack app." },
);

const telegram = obj({ token: secret("The bot's token."), ...everyPlatform }, { description: "A Telegram bot." });

const teams = obj(
  {
    appId: text("The Azure Bot's Microsoft App ID."),
    appSecret: secret("The value of the app's client secret."),
    tenantId: text("The id of the app's directory."),
    host: opt(text("Where the listener for Teams binds. Default: 127.0.0.1.")),
    port: opt(int({ description: "Its port. Default: 3978.", minimum: 1, maximum: 65_535 })),
    publicUrl: opt(url("The bot's messaging endpoint, which doctor then tests.")),
    ...everyPlatform,
  },
  { description: "A Microsoft Teams bot." },
);

const discord = obj({ token: secret("The bot's token."), ...everyPlatform }, { description: "A Discord bot." });

const feishu = obj(
  {
    appId: text("The app's id, which starts with cli_."),
    appSecret: secret("The app's secret."),
    ...everyPlatform,
  },
  { description: "A Feishu or Lark app." },
);

export const channels = obj(
  {
    slack: opt(slack),
    teams: opt(teams),
    telegram: opt(telegram),
    discord: opt(discord),
    feishu: opt(feishu),
    obsidian: opt(obsidian),
  },
  { description: "Chat apps." },
);

const binding = obj({
  agent: text("The agent that answers."),
  channel: text("The channel's name."),
  group: opt(text("A group's id.")),
  person: opt(text("A person's id.")),
});

export const bindings = arr(binding, { description: "Which agent answers where. The first that fits decides." });

const webhook = obj({
  secret: opt({ ...str({ description: "What requests are signed with. Without one, it is shut." }), writeOnly: true }),
  prompt: opt(text("What the agent is to do with each event.")),
  agent: opt(text("The agent that gets the events. Default: the default agent.")),
  deliverTo: opt(text("The channel in which the owner gets the answers.")),
  sandboxed: opt(bool({ description: "Gives the turns only a guest's rights. Default: false." })),
});

export const webhooks = map(webhook, { description: "Signed requests that start a turn, by name." });

interface Stated {
  channels?: Static<typeof channels>;
  bindings?: (Partial<Binding> | undefined)[];
  webhooks?: Record<string, Webhook>;
}

export function checkChannels(
  { channels = {}, bindings = [], webhooks = {} }: Stated,
  agentIds: string[],
  report: Report,
): void {
  const checkAgent = (path: (string | number)[], agent: string | undefined): void => {
    if (agent === undefined || agentIds.includes(agent)) return;
    report({ path: [...path, "agent"], message: `unknown agent "${agent}"`, suggestion: nearest(agent, agentIds) });
  };
  for (const [name, settings] of Object.entries(channels)) {
    if ("apiRoot" in settings) checkHttpUrl(settings.apiRoot, ["channels", name, "apiRoot"], report);
    if ("publicUrl" in settings) checkHttpUrl(settings.publicUrl, ["channels", name, "publicUrl"], report);
  }
  for (const [at, binding] of bindings.entries()) checkAgent(["bindings", at], binding?.agent);
  for (const [name, { agent }] of Object.entries(webhooks)) {
    checkAgent(["webhooks", name], agent);
    if (!/^[\w-]+$/.test(name)) report({ path: ["webhooks", name], message: "use only letters, digits, - and _" });
  }
}

/** The vault's channel is resolved with the notes. */
export function enabledChannels({ channels = {} }: Stated): Record<string, { owners?: string[] }> {
  const { obsidian: _, ...platforms } = channels;
  return Object.fromEntries(Object.entries(platforms).filter(([, { enabled }]) => enabled !== false));
}

export function channelWarnings(settings: Stated): string[] {
  return Object.entries(settings.webhooks ?? {}).flatMap(([name, { secret }]) =>
    secret?.trim() ? [] : `The webhook ${name} has no secret, so it is shut. Set webhooks.${name}.secret.`,
  );
}
