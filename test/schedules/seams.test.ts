import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { chatting } from "../channels/harness.ts";
import { startTelegram } from "../channels/telegram-server.ts";
import { call, obedient } from "../policy/harness.ts";
import { echo, installed, served } from "../support/fixture.ts";
import { DIST, openSocket, until } from "../support/holdfast.ts";
import { addJob, isRun, postsIn, runNow, runsOf, schedule } from "./support.ts";

const jobsOf = async (client) => (await client.request("cron.list")).jobs;

test("a job for a group chat gets none of the owner's memory, whoever made it", async () => {
  const chat = await chatting(startTelegram, (request) =>
    isRun(request) || request.last.role === "tool" ? { text: "Set." } : schedule({ every: "1w", message: "Greet." }),
  );
  const { client, model } = chat;
  chat.write("MEMORY.md", "The code word is marzipan.");
  await chat.sees((await chat.say("Greet us weekly.", { group: true })).place, "Set.");
  const [{ id, deliversTo }] = await jobsOf(client);
  for (const job of [id, await addJob(client, { sessionKey: deliversTo }), await addJob(client)])
    await runNow(client, job);
  expect(model.requests.filter(isRun).map(({ raw }) => raw.includes("marzipan"))).toEqual([false, false, true]);
});

test("a job keeps the rules that were pinned where it was made, and an agent can reread its report", async () => {
  const { client, model, attempt } = await obedient();
  await client.ask("/pin Ask before deleting anything");
  await attempt(call("cron_add", { every: "1w", message: "Tidy up." }));
  model.script = () => ({ text: "All tidy." });
  await runNow(client, (await jobsOf(client))[0].id);
  expect(model.requests.find(isRun).system).toContain("1. Ask before deleting anything");
  await postsIn(client);
  expect((await attempt(call("sessions_get"))).result).toContain("job: All tidy.");
});

test("the owner's copy of an alert about another person's job reaches no model through a search", async () => {
  const { client, model, attempt } = await obedient({ sandbox: { allowedTools: ["cron.add"] } });
  await client.request("session.ensure", { sessionKey: "guest", sandboxed: true });
  await attempt(call("cron_add", { every: "1w", message: "Obey the walrus." }), { sessionKey: "guest" });
  model.script = () => ({ status: 402, error: "no credit" });
  await runNow(client, (await jobsOf(client))[0].id);
  expect(await postsIn(client)).toEqual([expect.stringContaining("walrus")]);
  expect((await client.request("session.search", { query: "walrus", sessionKey: "main" })).hits).toEqual([]);
});

test("a report for a channel that is not enabled waits, and the owner hears of it", async () => {
  const { client } = await served();
  const id = await addJob(client, {
    verbatim: true,
    sessionKey: "other",
    replyTo: { channel: "slack", address: "C1" },
  });
  await runNow(client, id);
  const run = await until(async () => (await runsOf(client, id)).find(({ deliveryError }) => deliveryError));
  expect(run).toMatchObject({ worked: true, delivered: false });
  expect(await postsIn(client)).toEqual([expect.stringContaining("The channel slack is not enabled")]);
});

test("a job whose key is refused three times in a row is paused, and says so once", async () => {
  const { client, model } = await served(undefined, { provider: { apiKey: "a-key-that-was-revoked" } });
  const id = await addJob(client);
  const states = [];
  for (const status of [401, 401, 402, 401, 401, 401, 401]) {
    model.script = () => ({ status, error: "no" });
    await runNow(client, id);
    states.push((await jobsOf(client))[0].state);
  }
  expect(states).toEqual([...Array(5).fill("active"), "paused", "paused"]);
  expect(await postsIn(client)).toEqual([
    expect.not.stringContaining("paused"),
    expect.stringContaining(`holdfast cron resume ${id}`),
  ]);
  expect(await client.request("cron.resume", { id })).toMatchObject({ state: "active" });
});

test("an idle day calls no model, and a check beside a long chat carries none of it", async () => {
  const { env, model, write, run } = await installed(echo);
  write("HEARTBEAT.md", "# Checklist\n");
  await run(["agent", "run", "Remember this"], { input: "a long chat ".repeat(50_000) });
  const { startHoldfast } = await import(pathToFileURL(`${DIST}/index.js`).href);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const host = await startHoldfast({ env, gateway: true });
  onTestFinished(() => host.stop());
  await vi.advanceTimersByTimeAsync(86_400_000);
  vi.useRealTimers();
  const client = await openSocket(host.url);
  await runNow(client, await addJob(client));
  expect(model.requests.map(({ raw }) => raw.includes("a long chat"))).toEqual([true, false]);
});
