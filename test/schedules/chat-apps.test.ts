import { expect, test } from "vitest";
import { chatting, settingsOf } from "../channels/harness.ts";
import { startTelegram } from "../channels/telegram-server.ts";
import { calling } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { addJob, clockAt, finished, isRun, postsIn, runNow, runsOf, schedule } from "./support.ts";

test("a job reports to the chat that asked, and one whose report is refused is not delivered", async () => {
  const chat = await chatting(startTelegram, (request) => {
    if (isRun(request)) return { text: "Time to stretch." };
    return request.last.role === "tool" ? { text: "Set." } : schedule({ at: "1s", message: "Nudge me." });
  });
  const { client, platform, dm } = chat;
  await chat.say("Nudge me in a second.");
  await chat.sees(dm, "Time to stretch.");
  await until(async () => (await client.request("cron.list")).jobs[0].lastRun.delivered);

  const sessionKey = `telegram:${platform.people.owner}`;
  await runNow(client, await addJob(client, { sessionKey, verbatim: true, message: "From the command line." }));
  await chat.sees(dm, "From the command line.");
  await expect(addJob(client, { sessionKey: "telegram:5" })).rejects.toThrow("Nobody has written");

  const id = await addJob(client, { sessionKey });
  platform.faults.send.push("refuse", "refuse");
  await runNow(client, id);
  await chat.sees(dm, "could not be delivered");
  await until(async () => (await chat.status()).waiting === 0);
  expect(await runsOf(client, id)).toMatchObject([
    { worked: true, delivered: false, deliveryError: expect.any(String) },
  ]);
  expect((await postsIn(client)).at(-1)).toContain("has not reached its chat");
});

test("the request and the failure of a job from the command line reach the owner's chat app", async () => {
  const chat = await chatting(startTelegram, calling({ name: "shell_exec", args: { command: "exit 3" } }));
  const id = await addJob(chat.client);
  await chat.client.request("cron.run", { id });
  const { text } = await chat.sees(chat.dm, "exit 3");
  await chat.say(`/approve ${/ap_\w+/.exec(text)[0]}`);
  await finished(chat.client, id);
  await chat.sees(chat.dm, /The job .* failed.*code 3/s);
  expect(chat.textsIn(chat.dm).join()).not.toContain("Result:");
});

test("reports that waited over a day for their channel are left out, and the chat is told once", async () => {
  const chat = await chatting(startTelegram, () => ({ text: "Hello." }));
  const { telegram } = settingsOf(chat.platform);
  await chat.sees((await chat.say("hi")).place, "Hello.");
  await chat.quiet();
  const id = await addJob(chat.client, { sessionKey: `telegram:${chat.dm}`, verbatim: true, message: "Old news." });
  chat.configure({ config: { channels: { telegram: { ...telegram, enabled: false } } } });
  await until(async () => !(await chat.status()));
  for (let run = 0; run < 3; run++) await runNow(chat.client, id);
  await chat.running.kill();

  chat.configure({ config: { channels: { telegram } } });
  const later = await chat.gateway(clockAt(new Date(Date.now() + 2 * 86_400_000).toISOString()));
  const client = await later.socket();
  await chat.sees(chat.dm, "are left out");
  await runNow(client, id);
  await chat.sees(chat.dm, "Old news.");
  expect(chat.textsIn(chat.dm)).toEqual(["Hello.", expect.stringContaining("are left out"), "Old news."]);
  expect((await runsOf(client, id)).slice(1).map(({ delivered }) => delivered)).toEqual([false, false, false]);
});

test("a job can report to an owner who has had no turn yet, whether named or just paired", async () => {
  const chat = await chatting(startTelegram);
  const { owner, guest, stranger } = chat.platform.people;
  await chat.admitGuest(stranger, "owner");
  await chat.admitGuest(guest);
  for (const id of [owner, stranger]) {
    const job = await addJob(chat.client, { sessionKey: `telegram:${id}`, verbatim: true, message: `Morning, ${id}.` });
    await runNow(chat.client, job);
    await chat.sees(chat.platform.directPlace(id), `Morning, ${id}.`);
  }
  await chat.say("Thanks.", { from: stranger });
  await chat.sees(chat.platform.directPlace(stranger), "Hello.");
  expect(chat.model.requests[0].raw).toContain(`Morning, ${stranger}.`);
  await expect(addJob(chat.client, { sessionKey: `telegram:${guest}` })).rejects.toThrow("Nobody has written");
});
