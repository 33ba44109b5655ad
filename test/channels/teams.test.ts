import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { calling, echo, gate, installed } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { openTerminal } from "../support/terminal.ts";
import { conformance, PNG } from "./conformance.ts";
import { chatting, settingsOf, standing } from "./harness.ts";
import { startSlack } from "./slack-server.ts";
import { reply, startScene } from "./stand-in.ts";
import { APP, startTeams } from "./teams-server.ts";

conformance(startTeams);

const sendReport = { name: "chat_send", args: { path: "report.txt" } };

test("takes only what Teams signed for this bot, sends its token nowhere else, and exposes nothing else", async () => {
  const asked: string[] = [];
  const elsewhere = await startScene(async ({ url }, _, response) => reply(response, 200, asked.push(url)));
  onTestFinished(() => elsewhere.close());
  const chat = await chatting(startTeams, echo);
  const { deliver, people, settings } = chat.platform;
  const finding = async () => (await chat.client.request("channel.check")).checks[0];
  const refused = [
    [{}, { claims: { aud: "another-app" } }],
    [{}, { claims: { iss: "https://login.microsoftonline.com/other/v2.0" } }],
    [{}, { claims: { exp: Math.floor(Date.now() / 1000) - 600 } }],
    [{}, { claims: { exp: undefined } }],
    [{}, { header: { alg: "none" } }],
    [{}, { header: { kid: "unknown" } }],
    [{}, { otherKey: true }],
    [{}, { otherKey: true, header: { kid: "webchat" } }],
    [{ channelId: "webchat" }, {}],
    [{ serviceUrl: elsewhere.url }, {}],
    [{ serviceUrl: elsewhere.url }, { claims: { serviceurl: undefined } }],
  ];
  for (const [activity, forgery] of refused)
    expect((await deliver(people.owner, chat.dm, { text: "hi", ...activity }, forgery)).status).toBe(403);
  const statusOf = async (method: string, path: string) =>
    (await fetch(`http://127.0.0.1:${settings.port}${path}`, { method })).status;
  expect(await statusOf("POST", "/api/messages")).toBe(403);
  expect([await statusOf("GET", "/"), await statusOf("POST", "/v1/chat/completions")]).toEqual([404, 404]);
  expect(chat.model.requests).toEqual([]);
  expect(await finding()).toMatchObject({ ok: false, detail: expect.stringContaining("for another app") });

  await deliver(people.owner, chat.dm, { attachments: [{ contentType: "image/*", contentUrl: elsewhere.url }] });
  await chat.sees(chat.dm, "it is not stored in Teams");
  expect(asked).toEqual([]);

  const configure = (publicUrl: string) =>
    chat.configure({ config: { channels: { teams: { ...settingsOf(chat.platform).teams, publicUrl } } } });
  configure(elsewhere.url);
  await until(async () => (await finding()).detail.includes("does not lead to 127.0.0.1"));
  configure(`http://127.0.0.1:${settings.port}`);
  await until(async () => (await chat.status()).state === "connected" && (await finding()).ok);
});

test("acknowledges a long turn at once, and its file and text arrive later in the thread", async () => {
  const held = gate();
  const chat = await chatting(startTeams, async ({ last }) =>
    last.role === "tool" ? { text: "Here it is" } : held.opened.then(() => ({ calls: [sendReport] })),
  );
  chat.write("report.txt", "figures");
  const { place } = await chat.say("report", { group: true });
  expect(chat.platform.shown).toEqual([]);
  await chat.restart(held.open);
  await chat.sees(place, "Here it is");
  expect(chat.platform.shown).toMatchObject([{ place, file: { name: "report.txt" } }, { place }]);

  chat.platform.state.graph = false;
  await chat.say("again", { group: place });
  await chat.sees(place, "Files.ReadWrite.All");
  await chat.say("here too", { group: "19:chat@thread.v2" });
  await chat.sees("19:chat@thread.v2", "no files to a group chat");
});

test("in a direct chat a file is offered, and uploaded on consent, also after a restart", async () => {
  const chat = await chatting(startTeams, calling(sendReport));
  const { deliver, people, url, shown, directPlace } = chat.platform;
  chat.write("report.txt", "figures");
  await chat.say("report");
  const card = await chat.sees(chat.dm, "Allow report.txt?");
  await chat.quiet();
  await chat.restart();
  const uploadInfo = { name: "report.txt", uploadUrl: `${url}/sharepoint/up`, contentUrl: `${url}/sharepoint/up` };
  const value = { action: "accept", context: JSON.parse(card.raw).acceptContext, uploadInfo };
  const consent = { type: "invoke", name: "fileConsent/invoke", replyToId: card.id, value };
  await deliver(people.stranger, directPlace(people.stranger), consent);
  await deliver(people.owner, chat.dm, consent);
  const file = { name: "report.txt", data: Buffer.from("figures") };
  expect(shown.filter((it) => it.file)).toMatchObject([{ place: chat.dm, file }]);
  expect(shown).not.toContain(card);
});

test("a picture that is too wide for a message is offered as a file", async () => {
  const chat = await chatting(startTeams, calling({ name: "chat_send", args: { path: "wide.png" } }));
  const wide = Buffer.from(PNG);
  wide.writeUInt32BE(1280, 16);
  chat.write("wide.png", wide);
  await chat.say("show me");
  expect((await chat.sees(chat.dm, "Allow wide.png?")).place).toBe(chat.dm);
});

test("with Teams unreachable, Slack and the terminal work as usual", async () => {
  const teams = await startTeams();
  await teams.close();
  const chat = await chatting(startSlack, echo, { channels: settingsOf(teams) });
  await until(async () => (await chat.status("teams")).state === "failed");
  await chat.say("hello");
  await chat.sees(chat.dm, "Re: hello");
  expect(await chat.run(["agent", "run", "hi"])).toMatchObject({ code: 0, stdout: expect.stringContaining("Re: hi") });
  expect((await chat.run(["gateway", "status"])).stdout).toContain(
    "teams: failed. Teams' key server cannot be reached",
  );
  expect(await chat.running.kill("SIGTERM")).toMatchObject({ code: 0 });
});

test("setup prints the manifest with the app's id, and checks the secret", async () => {
  const teams = await standing(startTeams);
  const holdfast = await installed();
  expect(JSON.parse((await holdfast.run(["setup", "teams"])).stdout).bots[0].supportsFiles).toBe(true);
  holdfast.configure({ config: { channels: { teams: { apiRoot: teams.url } } } });
  const terminal = openTerminal(holdfast, ["setup", "teams"]);
  const answers = { "App ID": APP.appId, "Tenant ID": APP.tenantId, "secret's value": "a-wrong-secret" };
  for (const [question, answer] of Object.entries({
    ...answers,
    "The messaging": "https://bot.example/api/messages",
  })) {
    await terminal.shows(question);
    terminal.enter(answer);
  }
  const screen = await terminal.shows("[exit 1]");
  expect(screen).toContain(`"botId": "${APP.appId}"`);
  expect(screen).toContain("Invalid client secret");
  expect(readFileSync(join(holdfast.home, "holdfast.yaml"), "utf8")).not.toContain("a-wrong-secret");
});
