import { type Path, shapeAt } from "../../config/tree.ts";
import { notes } from "../plan.ts";
import { entriesOf, listOf, type Source } from "./source.ts";
import { switchedOff, type Translation } from "./translation.ts";

/** Our key, with OpenClaw's key and the variable that it falls back on. */
const CREDENTIALS: Record<string, Record<string, [key: string, variable: string]>> = {
  telegram: { token: ["botToken", "TELEGRAM_BOT_TOKEN"] },
  slack: { botToken: ["botToken", "SLACK_BOT_TOKEN"], appToken: ["appToken", "SLACK_APP_TOKEN"] },
  discord: { token: ["token", "DISCORD_BOT_TOKEN"] },
  feishu: { appId: ["appId", "FEISHU_APP_ID"], appSecret: ["appSecret", "FEISHU_APP_SECRET"] },
  teams: {
    appId: ["appId", "MSTEAMS_APP_ID"],
    appSecret: ["appPassword", "MSTEAMS_APP_PASSWORD"],
    tenantId: ["tenantId", "MSTEAMS_TENANT_ID"],
  },
};

export function channelName(theirs: string): string {
  return theirs === "msteams" ? "teams" : theirs;
}

export function isOurChannel(name: string): boolean {
  return shapeAt(["channels", name]) !== undefined;
}

/** Drops prefixes such as `user:`. Slack's ids are in upper case, though OpenClaw's session keys are not. */
export function plainId(channel: string, written: unknown): string {
  const id = String(written).replace(
    /^((telegram|tg|slack|discord|feishu|msteams|user|group|channel|chat|conversation):)+/i,
    "",
  );
  return channel === "slack" ? id.toUpperCase() : id;
}

/** As `channel:id`. Being allowed to write makes nobody the owner. */
export function ownersIn({ config }: Source): string[] {
  return listOf(config.commands?.ownerAllowFrom).flatMap((entry) => {
    const [, named, id = entry] = /^([a-z]+):(.+)$/.exec(entry) ?? [];
    const admitting = entriesOf(config.channels).filter(([, it]) =>
      listOf(it.allowFrom).map(String).includes(String(id)),
    );
    const channels = named ? [named] : admitting.map(([name]) => name);
    return id === "*" ? [] : channels.map(channelName).map((channel) => `${channel}:${plainId(channel, id)}`);
  });
}

/** As `channel:id`: whoever OpenClaw's configuration lets write in, on a channel that Holdfast has too. */
export function admittedIn({ config }: Source): string[] {
  const people = entriesOf(config.channels).flatMap(([theirs, settings]) => {
    const channel = channelName(theirs);
    const accounts = CREDENTIALS[channel] ? [settings, ...entriesOf(settings.accounts).map(([, it]) => it)] : [];
    const ids = accounts.flatMap(({ allowFrom, dm }) => [...listOf(allowFrom), ...listOf(dm?.allowFrom)]);
    return ids.filter((id) => id !== "*").map((id) => `${channel}:${plainId(channel, id)}`);
  });
  return [...new Set(people)];
}

export function translateChannels(from: Translation, owners: string[]): void {
  from.take("commands", "ownerAllowFrom");
  for (const [theirs] of entriesOf(from.peek("channels")).filter(([name]) => name !== "defaults")) {
    from.attempt("channel", ["channels", theirs], () => translateChannel(from, theirs, owners));
  }
  const bindings = listOf(from.take("bindings")).map((binding, at) => ({ ...binding, name: `bindings.${at}` }));
  // OpenClaw takes the closest fit, and Holdfast the first.
  bindings.sort((a, b) => Number(!a.match?.peer) - Number(!b.match?.peer));
  for (const {
    name,
    agentId,
    type = "route",
    match: { channel: theirs, peer, accountId = "*", ...more } = {} as never,
  } of bindings) {
    const channel = channelName(theirs);
    const fits = accountId === "*" || accountId === accountOf(from, theirs);
    if (type !== "route" || !isOurChannel(channel) || !fits || Object.keys(more).length > 0) {
      from.leave("setting", name, "Holdfast binds an agent only to one of its channels, or a group or person there.");
      continue;
    }
    const whom = peer &&
      peer.id !== "*" && { [/^(direct|dm)$/.test(peer.kind) ? "person" : "group"]: plainId(channel, peer.id) };
    from.late.push({
      kind: "setting",
      name,
      path: ["bindings"],
      item: { agent: String(agentId).toLowerCase(), channel, ...whom },
    });
  }
}

/** Holdfast has one account in each channel. */
function accountOf(from: Translation, channel: string): string {
  const names = entriesOf(from.peek("channels", channel, "accounts")).map(([name]) => name);
  const atTop = Object.values(CREDENTIALS[channelName(channel)] ?? {}).some(([key]) =>
    from.peek("channels", channel, key),
  );
  return (
    from.take("channels", channel, "defaultAccount") ??
    (atTop || names.includes("default") ? undefined : names[0]) ??
    "default"
  );
}

function translateChannel(from: Translation, theirs: string, everyOwner: string[]): void {
  const name = channelName(theirs);
  if (!isOurChannel(name) || !CREDENTIALS[name]) throw new Error("Holdfast has no such channel.");
  const top: Path = ["channels", theirs];
  const account = [...top, "accounts", accountOf(from, theirs)];
  const take = (...key: string[]) =>
    [from.take(...account, ...key), from.take(...top, ...key)].find((it) => it !== undefined);
  take("enabled");
  const credentials = Object.entries(CREDENTIALS[name]).map(([ours, [key, variable]]) => {
    const file = take("tokenFile");
    return [ours, from.source.secret(take(key)) ?? (file ? from.source.secretInFile(file) : `\${${variable}}`)];
  });
  const domain = name === "feishu" ? take("domain") : undefined;
  const apiRoot =
    domain === "lark" ? "https://open.larksuite.com" : domain === "feishu" ? undefined : (domain ?? take("apiRoot"));
  const owners = everyOwner.flatMap((it) => (it.startsWith(`${name}:`) ? it.slice(name.length + 1) : []));
  const admitted = [...listOf(take("allowFrom")), ...listOf(take("dm", "allowFrom"))].map((id) => plainId(name, id));
  const others = admitted.filter((id) => !owners.includes(id));
  if (others.length > 0) {
    from.leave(
      "channel",
      `${name}: ${others.join(", ")}`,
      "They get a pairing code when they write, and you admit them again.",
    );
  }
  const settings = {
    ...Object.fromEntries(credentials),
    apiRoot,
    owners: owners.length > 0 ? owners : undefined,
    enabled: false,
  };
  const note = notes(owners.length === 0 && `Nobody is its owner: add --owner ${name}:YOUR_ID.`, switchedOff(name));
  from.early.push({ kind: "channel", name, path: ["channels"], keys: { [name]: settings }, note });
}
