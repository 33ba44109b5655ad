import { expect, test } from "vitest";
import { calling, echo, gate } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { PNG } from "./conformance.ts";
import { chatting } from "./harness.ts";
import { startTelegram } from "./telegram-server.ts";

const call = (name, args = {}) => ({ name, args });

test("a guest with the tools for it finds none of the owner's memory, history or jobs, nor why something failed", async () => {
  const allowedTools = ["memory.search", "sessions.search", "sessions.get", "cron.add", "cron.list"];
  const chat = await chatting(startTelegram, echo, { sandbox: { allowedTools } });
  const from = chat.platform.people.guest;
  chat.write("MEMORY.md", "The code word is marzipan.");
  await chat.client.ask("The code word is marzipan.");
  await chat.client.request("cron.add", { message: "Say marzipan", every: "1d" });
  await chat.admitGuest();
  const before = chat.model.requests.length;

  const add = calling(call("cron_add", { message: "tick", at: "1s" }));
  const failure = { status: 400, error: "The account of marzipan is closed" };
  chat.model.script = (request) =>
    request.raw.includes("set my alarm") && !request.raw.includes("go wrong") ? add(request) : failure;
  await chat.say("set my alarm", { from });
  await chat.sees(from, /The job .* failed/);
  await chat.say("go wrong", { from });
  await chat.sees(from, "That failed.");

  const searches = ["memory_search", "sessions_search"].map((name) => call(name, { query: "code word" }));
  const look = { calls: [...searches, call("sessions_get"), call("cron_list")] };
  chat.model.script = ({ last }) => (last.role === "tool" ? { text: "Looked." } : look);
  await chat.say("look around", { from });
  await chat.sees(from, "Looked.");
  expect(chat.model.requests.at(-1)?.raw).toMatch(/No file of memory.*error: That failed.*Last run/s);
  expect(chat.model.requests.slice(before).filter(({ raw }) => raw.includes("marzipan"))).toEqual([]);
  expect(chat.textsIn(from).join()).not.toContain("marzipan");
});

test("a sandboxed session with no sender, as a webhook's, sees only the sandbox's settings", async () => {
  const chat = await chatting(startTelegram, calling(call("config_get")));
  await chat.client.request("session.ensure", { sessionKey: "boxed", sandboxed: true });
  await chat.client.ask("look", { sessionKey: "boxed" });
  expect(chat.model.requests.at(-1)?.last.text).toMatch(/^(sandbox\..*\n?)+$/);
});

test("a guest is not told what is wrong with the set-up, and another bot's /start is not answered", async () => {
  const chat = await chatting(startTelegram, echo);
  const from = chat.platform.people.guest;
  await chat.admitGuest();
  for (const sessionKey of [`telegram:${from}`, `telegram:${from}:guest`])
    await chat.client.request("session.ensure", { sessionKey });
  await chat.say("hello", { from });
  await chat.sees(from, "That failed.");
  await chat.say("/start@another_bot");
  await chat.sees(chat.dm, "Re: /start@another_bot");
});

test("revoking stops the turn of someone whose role had changed", async () => {
  const chat = await chatting(startTelegram, () => gate().opened);
  const from = chat.platform.people.guest;
  await chat.client.request("session.ensure", { sessionKey: `telegram:${from}`, sandboxed: true });
  await chat.admitGuest(from, "owner");
  await chat.say("take your time", { from });
  await until(() => chat.model.requests.length === 1);
  await chat.client.request("pairing.revoke", { person: `telegram:${from}` });
  await chat.sees(from, "Stopped.");
});

test("in a group, the owner's turn reaches private memory and history only with the owner's yes", async () => {
  const chat = await chatting(startTelegram, echo, { policy: { confinedCommands: "allow" } });
  for (const name of ["MEMORY.md", "USER.md", "memory/2027-01-01.md"]) chat.write(name, "The code word is marzipan.");
  chat.write("menu.md", "No code word here.");
  await chat.client.ask("The code word is marzipan.");
  const before = chat.model.requests.length;
  chat.model.script = calling(
    call("fs_search", { pattern: "code word" }),
    call("shell_exec", { command: "grep -r 'code word' ." }),
    call("fs_edit", { path: "MEMORY.md", oldText: "The", newText: "A" }),
    call("memory_write", { text: "Lunch is at noon.", as: "fact" }),
    call("sessions_get"),
  );
  const { place } = await chat.say("look around", { group: true });
  await chat.sees(place, "Result:");
  expect(chat.model.requests.at(-1)?.raw).toMatch(/No code word here.*No code word here.*only memory_write.*Added to/s);

  const sessionKey = `telegram:${place}`;
  await chat.client.ask("and from the web page?", { sessionKey });
  expect(chat.model.requests.slice(before).filter(({ raw }) => raw.includes("marzipan"))).toEqual([]);
  for (const [tool, args, rule] of [
    ["fs.read", "memory/2027-01-01.md", "group-memory"],
    ["chat.send", { path: "USER.md" }, "group-memory"],
    ["sessions.get", "main", "group-history"],
    ["sessions.search", "code word", "group-history"],
    ["sessions.list", {}, "group-history"],
    ["cron.list", {}, "group-history"],
  ]) {
    expect(await chat.client.request("policy.explain", { tool, args, sessionKey })).toMatchObject({
      action: "ask",
      rule,
    });
    expect(await chat.client.request("policy.explain", { tool, args })).toMatchObject({ action: "allow" });
  }

  const relayed = { tool: "sessions.send", args: { sessionKey, text: "marzipan" } };
  expect((await chat.client.request("policy.explain", relayed)).rule).toBe("another-person");

  chat.model.script = calling(call("memory_search", { query: "code word" }));
  await chat.say("look it up", { group: place });
  await chat.sees(place, "everyone in this group chat reads the answer");
  expect(chat.textsIn(place).join()).not.toContain("marzipan");
  await chat.say("/approve", { group: place });
  await chat.sees(place, "marzipan");
});

test("revoking pauses the jobs that a person made or gets, and stops their turn in a group", async () => {
  const chat = await chatting(startTelegram, calling(call("cron_add", { message: "tick", every: "1h" })));
  const from = chat.platform.people.guest;
  await chat.admitGuest(from, "owner");
  const { place } = await chat.say("remind us", { from, group: true });
  await chat.sees(place, "Result:");
  await chat.say("remind me");
  await chat.sees(chat.dm, "Result:");
  await chat.say("/status", { from });
  await chat.sees(from, "idle");
  const replyTo = { channel: "telegram", address: from };
  await chat.client.request("cron.add", { message: "tock", every: "1h", sessionKey: `telegram:${from}`, replyTo });
  chat.model.script = () => gate().opened;
  await chat.say("take your time", { from, group: place });
  await until(() => chat.model.requests.at(-1)?.last.text.includes("take your time"));

  await chat.client.request("pairing.revoke", { person: `telegram:${from}` });
  await chat.sees(place, "Stopped.");
  const { jobs } = await chat.client.request("cron.list");
  expect(jobs.map(({ state }) => state)).toEqual(["paused", "active", "paused"]);
});

test("the job of someone who was taken out of owners is paused at its next slot, and the owner is told", async () => {
  const chat = await chatting(startTelegram);
  const { name, settings } = chat.platform;
  const removal = gate();
  chat.model.script = async (request) => {
    await removal.opened;
    return calling(call("cron_add", { message: "tick", at: "1s" }))(request);
  };
  await chat.say("remind me");
  await until(() => chat.model.requests.length === 1);
  await chat.client.request("session.subscribe", { sessionKey: "main" });
  chat.configure({ config: { channels: { [name]: { ...settings, owners: ["7"] } } } });
  removal.open();
  await until(() => JSON.stringify(chat.client.frames).includes("no longer has those rights"));
  expect((await chat.client.request("cron.list")).jobs).toMatchObject([{ state: "paused", lastRun: null }]);
});

test("a document from the owner's chat app sets the mark but leaves its links open, and their picture sets none", async () => {
  const chat = await chatting(startTelegram, echo);
  const sessionKey = `telegram:${chat.platform.people.owner}`;
  const actionOn = async (url) =>
    (await chat.client.request("policy.explain", { sessionKey, tool: "web.fetch", args: { url } })).action;
  await chat.say("picture", { file: { name: "dot.png", data: PNG } });
  await chat.sees(chat.dm, "Re: picture");
  expect(await actionOn("https://example.com/composed")).toBe("allow");
  await chat.say("document", { file: { name: "offer.txt", data: Buffer.from("See https://example.com/terms") } });
  await chat.sees(chat.dm, "Re: document");
  expect(await actionOn("https://example.com/composed")).toBe("ask");
  expect(await actionOn("https://example.com/terms")).toBe("allow");
});

test("no request, failed edit or status shows a group what is in a private file", async () => {
  const chat = await chatting(startTelegram, echo, { notes: { vault: "~/vault" } });
  const diary = "# Marzipan\n\nMonday\nThe code word is marzipan.\n";
  chat.write("../diary.md", diary);
  chat.write("../vault/Diary.md", diary);
  chat.write("MEMORY.md", diary.repeat(5000));
  const calls = [
    call("fs_edit", { path: "../diary.md", oldText: "Monday", newText: "Tuesday" }),
    call("notes_write", { note: "Diary#Nowhere", replace: "Monday", text: "Tuesday" }),
  ];
  for (const made of calls) {
    chat.model.script = calling(made);
    const { place } = await chat.say("change it", { group: true });
    await chat.sees(place, new RegExp(`needed for.*${made.name.replace("_", ".")}.*Tuesday`, "s"));
    await chat.say("/deny", { group: place });
    await chat.sees(place, "Result:");
    await chat.say("/status", { group: place });
    await chat.sees(place, "Window:");
    expect(chat.textsIn(place).join()).not.toMatch(/marzipan/i);
  }
  chat.model.script = calling(calls[0]);
  await chat.say("change it");
  await chat.sees(chat.dm, "The code word is marzipan");
});
