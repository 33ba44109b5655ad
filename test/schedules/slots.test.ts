import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Scheduler } from "../../src/runtime/jobs/scheduler.ts";
import { queryStore } from "../durability/helpers.ts";
import { gate, installed, served } from "../support/fixture.ts";
import { DIST, until } from "../support/holdfast.ts";
import { addJob, clockAt, finished, isRun, postsIn, runNow, runsOf, schedule } from "./support.ts";

async function at(holdfast, time) {
  const gateway = await holdfast.gateway(clockAt(time));
  return { ...gateway, client: await gateway.socket() };
}

test("on a host in UTC, a user in Shanghai is told local times, and the chat that asked gets the reminder", async () => {
  const soon = schedule({ at: "2m", message: "Tea is ready.", verbatim: true });
  const daily = schedule({ cron: "0 9 * * *", message: "Greet me." });
  const holdfast = await installed(
    ({ last }) => (last.role === "tool" ? { text: "Set." } : { calls: [...soon.calls, ...daily.calls] }),
    { config: { timeZone: "Asia/Shanghai" } },
  );
  const first = await at(holdfast, "2027-03-15T02:00:00Z");
  const { results } = await first.client.ask("Remind me.", { sessionKey: "kitchen" });
  expect(holdfast.model.requests[0].last.text).toContain("2027-03-15 10:00");
  expect(results[0].result).toMatch(/Next run: Mon 2027-03-15 10:02\S* Asia\/Shanghai/);
  expect(results[1].result).toContain("Next run: Tue 2027-03-16 09:00 Asia/Shanghai");
  await first.kill();

  const { client } = await at(holdfast, "2027-03-15T02:03:00Z");
  const { jobs } = await client.request("cron.list");
  await finished(client, jobs[0].id);
  expect(await postsIn(client, "kitchen")).toEqual(["Tea is ready."]);
  expect(await postsIn(client)).toEqual([]);
  expect(holdfast.model.requests.filter(isRun)).toEqual([]);
});

test("a slot runs once across restarts, a broken run blocks nothing, and days off give one catch-up", async () => {
  const hang = { calls: [{ name: "shell_exec", args: { command: "sh backup.sh" } }] };
  const holdfast = await installed(({ last }) => (last.role === "tool" ? { text: "NO_REPLY" } : hang));
  holdfast.write("backup.sh", "echo x >> started; sleep 60");
  const add = ["cron", "add", "--id", "b", "--cron", "0 9 * * *", "--message", "Back up."];
  const added = await holdfast.run([...add, "--allow-command", "sh backup.sh"], clockAt("2027-03-15T08:00Z"));
  expect(added.stdout).toContain("Next run: Mon 2027-03-15 09:00 UTC");
  expect(added.stderr).toMatch(/No gateway is running.*gateway install/);

  const first = await at(holdfast, "2027-03-15T09:00Z");
  await until(() =>
    Promise.resolve()
      .then(() => holdfast.read("started"))
      .catch(() => ""),
  );
  await first.kill();
  const second = await at(holdfast, "2027-03-15T09:30Z");
  const [broken] = await finished(second.client, "b");
  expect(broken).toMatchObject({ ran: true, worked: false, error: expect.stringContaining("outcome is unknown") });
  await second.kill();

  holdfast.model.script = () => ({ text: "Backed up." });
  const { client } = await at(holdfast, "2027-03-18T12:00Z");
  expect(await finished(client, "b", 2)).toMatchObject([
    { dueAt: "2027-03-16T09:00:00.000Z", missed: 2, ran: true, worked: true, delivered: true },
    broken,
  ]);
  expect((await client.request("cron.list")).jobs[0].nextAt).toBe("2027-03-19T09:00:00.000Z");
  expect(holdfast.read("started")).toBe("x\n");
  expect(holdfast.model.requests.at(-1).messages).toHaveLength(1);
  expect(await postsIn(client)).toEqual([expect.stringContaining("failed"), "Backed up."]);
});

test("with two schedulers on one store, each slot fires once", async () => {
  const holdfast = await served();
  const host = holdfast.node(
    [
      "--input-type=module",
      "-e",
      "await (await import(process.argv[1])).startHoldfast(); console.log('up')",
      join(DIST, "index.js"),
    ],
    { input: null },
  );
  const { client } = holdfast;
  await addJob(client);
  await host.prints(/up/);
  const soon = new Date(Date.now() + 500).toISOString();
  const ids = await Promise.all(
    [..."abcdefgh"].map((message) => addJob(client, { every: undefined, at: soon, message })),
  );
  for (const id of ids) expect(await finished(client, id)).toHaveLength(1);
  expect(holdfast.model.requests.map(({ last }) => last.text[0]).sort()).toEqual([..."abcdefgh"]);
  expect(await postsIn(client)).toHaveLength(8);
});

test("slots that pass during a slow run fold into one waiting run, and a paused job has none", async () => {
  const slow = gate();
  const { client } = await served(() => slow.opened.then(() => ({ text: "Done." })));
  const id = await addJob(client, { every: "1s", paused: true });
  expect((await client.request("cron.list")).jobs).toMatchObject([{ state: "paused", nextAt: null }]);
  await client.request("cron.run", { id });
  await client.request("cron.resume", { id });
  await until(async () => (await runsOf(client, id))[0].missed > 0);
  expect(await client.request("cron.pause", { id })).toMatchObject({ state: "paused", nextAt: null });
  slow.open();
  expect(await finished(client, id, 2)).toHaveLength(2);
  await client.request("cron.remove", { id });
  expect((await client.request("session.list")).sessions.map(({ key }) => key)).toEqual(["main"]);
});

test("old runs are forgotten with their working notes, in the search index too", async () => {
  const holdfast = await served();
  const { client } = holdfast;
  const id = await addJob(client, { verbatim: true });
  await runNow(client, id);
  expect((await client.request("session.search", { query: "job", sessionKey: `cron:${id}` })).hits).toHaveLength(1);
  for (let count = 0; count < 201; count++) await client.ended((await client.request("cron.run", { id })).runId);
  const last = await runNow(client, id);
  const runs = (await client.request("cron.history", { id, limit: 1000 })).runs;
  expect([runs.length, runs[0]]).toEqual([200, last]);
  const { entries } = await client.request("session.entries", { sessionKey: `cron:${id}` });
  expect(entries[0].seq).toBeGreaterThan(1);
  const orphans = "SELECT seq FROM messages LEFT JOIN entries USING (session_key, seq) WHERE body IS NULL";
  expect(await queryStore(holdfast, orphans)).toEqual([]);
  await client.request("session.subscribe", { sessionKey: `cron:${id}`, cursor: 0 });
  expect(await runNow(client, id)).toMatchObject({ worked: true });
});

test("the scheduler reads the store only when a job is due, and notices a clock that jumps", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let dueAt: number | undefined;
  const nextDue = vi.fn(async () => dueAt);
  const fire = vi.fn(async () => {
    dueAt = undefined;
  });
  const scheduler = new Scheduler({ store: { jobs: { nextDue } } }, fire);
  dueAt = Date.now() + 30 * 86_400_000;
  scheduler.look();
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect([nextDue.mock.calls.length, fire.mock.calls.length]).toEqual([1, 0]);
  vi.setSystemTime(dueAt);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([fire.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test("a request to add or run a job that is sent again takes effect once", async () => {
  const { client, model } = await served();
  const add = () => client.request("cron.add", { message: "tick", every: "1d", requestId: "a" });
  const { id } = await add();
  expect((await add()).id).toBe(id);
  const run = () => client.request("cron.run", { id, requestId: "b" });
  const [first, second] = await Promise.all([run(), run()]);
  await client.ended(first.runId);
  for (const repeat of [second, await run()]) expect(repeat).toMatchObject({ runId: first.runId, place: "duplicate" });
  expect((await client.request("cron.history", { id })).runs).toHaveLength(1);
  expect(model.requests).toHaveLength(1);
});
