import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { echo, installed } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { conformance } from "./conformance.ts";
import { BOT, BOT_ROLE, CHANNEL, startDiscord } from "./discord-server.ts";
import { chatting, sees, settingsOf, standing } from "./harness.ts";

conformance(startDiscord);

test("missed mentions are fetched once, also when Discord closes during a resume", async () => {
  const chat = await chatting(startDiscord, echo);
  const { state, people, shown, dropConnection } = chat.platform;
  const old = await chat.say("an old topic", { group: true });
  await chat.sees(old.place, "Re: an old topic");
  await chat.quiet();
  await chat.restart(async () => {
    for (let count = 0; count < 120; count++) await chat.say("chatter", { group: true, mention: false });
    await chat.say("first", { group: true });
    await chat.say("an aside", { group: old.place, mention: false, from: people.guest });
    await chat.say("second", { group: old.place });
    await chat.say("third", { group: true, from: people.stranger });
  });
  expect((await chat.sees(old.place, "Re: second")).text).toContain("@person1002: an aside");
  await until(() => shown.length === 4);

  for (const closesOnResume of [false, true]) {
    Object.assign(state, { closesOnResume });
    dropConnection();
    await chat.say(`closes: ${closesOnResume}`);
    await chat.sees(chat.dm, `Re: closes: ${closesOnResume}`);
  }
  await chat.quiet();
  expect(state.signIns.slice(-3)).toEqual(["resume", "resume", "identify"]);
  expect([shown.length, chat.model.requests.length]).toEqual([6, 5]);
});

test("replaces a silent connection, hears its role, does without threads, and says why presses cannot arrive", async () => {
  const start = async () => {
    const discord = await startDiscord();
    Object.assign(discord.state, { heartbeatMs: 500, mayStartThreads: false, application: { id: "42", flags: 0 } });
    return discord;
  };
  const chat = await chatting(start, echo);
  const { state, create, people } = chat.platform;
  state.socket = undefined;
  create(people.owner, CHANNEL, { content: `<@&${BOT_ROLE}> hello`, mention_roles: [BOT_ROLE] });
  await chat.sees(CHANNEL, "Discord withheld this message");

  const finding = async () => (await chat.client.request("channel.check")).checks[0].detail;
  await until(async () => (await finding()).includes("client_id=42&scope=bot"));
  state.application.interactions_endpoint_url = "https://example.com/";
  expect(await finding()).toContain("Interactions Endpoint URL");
  expect(await chat.running.kill("SIGTERM")).toMatchObject({ code: 0 });
});

test("hears its role and a sticker, and a reply to a report of its own marks the session", async () => {
  const chat = await chatting(startDiscord, echo);
  const { create, people } = chat.platform;
  const { id } = create(people.owner, CHANNEL, { content: `<@&${BOT_ROLE}> hello`, mention_roles: [BOT_ROLE] });
  await chat.sees(id, "Re: hello");
  create(people.owner, chat.dm, { content: "", sticker_items: [{ name: "Wave" }] });
  await chat.sees(chat.dm, "Wave");

  const [sessionKey, address] = [`discord:${people.owner}`, "https://example.com/?quoted"];
  expect(await chat.ruleFor(sessionKey, address)).not.toBe("marked-address");
  create(people.owner, chat.dm, { type: 19, content: "go on", referenced_message: { author: BOT, content: address } });
  await chat.sees(chat.dm, "Re: go on");
  expect(await chat.ruleFor(sessionKey, address)).toBe("marked-address");
});

test("the socket goes through the proxy for its scheme", async () => {
  const platform = await standing(startDiscord);
  const asked = [];
  const proxy = createServer().on("connect", ({ url }, client) => {
    asked.push(url);
    client.on("error", () => {});
    if (url.endsWith(":443")) return void client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(Number(new URL(platform.url).port), "127.0.0.1").on("error", () => {})).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${proxy.address().port}`;
  const env = { HTTPS_PROXY: address, HTTP_PROXY: address };
  platform.state.gateway = "wss://gateway.discord.test";
  await (await installed(echo, { config: { channels: settingsOf(platform) } })).gateway({ env });
  await until(() => asked.includes("gateway.discord.test:443"));
  platform.state.gateway = "ws://gateway.discord.test";
  await until(() => asked.includes("gateway.discord.test:80"));
  await sees(platform, (await platform.write({ from: platform.people.owner, text: "hi" })).place, "Re: hi");
});
