import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, obedient } from "../policy/harness.ts";
import { clockAt } from "../schedules/support.ts";
import { calling, installed, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { windowOf } from "./support.ts";

const FILES = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"];

test("the workspace's files reach the owner's sessions, only the rules a subagent, and nothing a sandboxed one", async () => {
  const { client, model, write, attempt } = await obedient({
    sandbox: { allowedTools: ["memory.search", "skills.read"] },
  });
  for (const name of FILES) write(name, `\ufeffPrivate ${name}\r\nmore\r\n`);
  write("memory/2026-01-01.md", "Private note");
  write("skills/tea/SKILL.md", "---\ndescription: Private tea\n---\nPrivate steps");
  await client.ask("/pin Private pin");
  await attempt(call("sessions_spawn", { task: "the errand" }));
  for (const name of FILES) expect(model.requests[0].system).toContain(`# ${name}\n\nPrivate ${name}\nmore`);
  expect(model.requests[0].raw).not.toMatch(/Private (note|steps)/);
  const child = await until(() => model.requests.find(({ last }) => last.text.startsWith("the errand")));
  expect(child.system.match(/Private \S+/g)).toEqual(["Private AGENTS.md", "Private tea", "Private pin"]);
  await client.ask("/stop");

  await client.request("session.ensure", { sessionKey: "guest", sandboxed: true });
  await attempt(call("memory_search", { query: "private" }), { sessionKey: "guest", text: "from the guest" });
  await attempt(call("skills_read", { name: "tea" }), { sessionKey: "guest" });
  const guests = model.requests.findLast(({ raw }) => raw.includes("from the guest"));
  expect(guests.last.text).toBe("There is no such skill.");
  expect(guests.raw).not.toContain("Private");
});

test("memory writes and a restart leave the prefix alone, while a changed rule takes effect at once", async () => {
  const { model, write, read, attempt, running, gateway } = await obedient();
  write("AGENTS.md", "Old rule.");
  write("MEMORY.md", "- Lives in Oslo.\r\n- Has a cat.");
  await attempt(call("memory_write", { text: "Likes tea.", as: "fact" }));
  await attempt(call("memory_write", { text: "Called the plumber." }));
  expect(read("MEMORY.md")).toBe("- Lives in Oslo.\r\n- Has a cat.\r\n- Likes tea.\r\n");
  await running.kill();
  write("MEMORY.md", read("MEMORY.md").replace("Oslo", "Bergen"));
  model.script = () => ({ text: "Fine." });
  const back = await (await gateway()).socket();
  await back.ask("three");
  const requests = model.requests.map(({ body: { messages, ...fixed } }) =>
    JSON.stringify([fixed, messages]).slice(0, -2),
  );
  for (const [index, request] of requests.slice(1).entries()) expect(request.startsWith(requests[index])).toBe(true);
  expect(model.requests.at(-1).last.text).toMatch(
    /no longer says:\n- Lives in Oslo.*now also says:\n- Lives in Bergen/s,
  );

  write("AGENTS.md", "New rule.");
  await back.ask("four");
  expect(model.requests.at(-1).system).toMatch(/New rule.*Bergen.*Likes tea/s);
});

test("a 30,000-character file reaches the model whole, or the owner hears what was cut", async () => {
  const models = [...windowOf(32_000).models, { id: "small", contextWindow: 12_000 }];
  const { client, model, write, configure, run } = await served(undefined, { provider: { models } });
  const prose = "Some words about the work.\n".repeat(555);
  write("AGENTS.md", `# Start\n${prose}## Money\nNever pay.\n## End\n${prose}`);
  write("SOUL.md", "Be kind.");
  expect((await client.ask("hi")).notices).toEqual([]);
  expect(model.requests[0].system).toContain("Never pay.");

  configure({ provider: { models }, defaults: { model: "small" } });
  const cut = /AGENTS\.md is too long.*from line \d+ on \(the rest of "Start", "Money", "End"\)/;
  expect((await client.ask("hi")).notices).toEqual([expect.stringMatching(cut)]);
  expect(model.requests[1].system).toContain("Be kind.");
  expect((await client.ask("hi")).notices).toEqual([]);
  expect((await client.ask("/status")).text).toMatch(cut);
  expect((await run(["doctor"])).stdout).toMatch(cut);
});

test("a file that is not UTF-8 is left out, and the owner hears how to mend it", async () => {
  const { client, write } = await served();
  write("SOUL.md", Buffer.from("\ufeffBe kind.", "utf16le"));
  expect((await client.ask("hi")).notices).toEqual([expect.stringMatching(/^SOUL.md was left out.*Save it as UTF-8/)]);
});

test("a link or a rule keeps a file out of the prompt and out of searches, and the owner is told", async () => {
  const { attempt, client, model, write, workspace, root, home } = await obedient({
    policy: { rules: [{ action: "deny", path: "memory/closed.md" }] },
  });
  writeFileSync(join(root, "diary.md"), "hidden words");
  write("memory/closed.md", "hidden words");
  write("CLAUDE.md", "Shared rules.");
  symlinkSync("CLAUDE.md", join(workspace, "AGENTS.md"));
  symlinkSync(join(root, "diary.md"), join(workspace, "MEMORY.md"));
  symlinkSync(join(home, "holdfast.yaml"), join(workspace, "SOUL.md"));
  expect((await client.ask("hi")).notices).toEqual([
    expect.stringMatching(/^SOUL.md was left out.*own state/),
    expect.stringMatching(/^MEMORY.md was left out.*outside the workspace/),
  ]);
  expect((await attempt(call("memory_search", { query: "hidden" }))).result).toMatch(
    /^No file.*closed.md was not searched/s,
  );
  expect(model.requests.at(-1).system).toContain("Shared rules.");
  expect(model.requests.at(-1).raw).not.toMatch(/hidden words|baseUrl/);
});

test("memory search ranks files, prints their lines and follows edits, and a note can be undone", async () => {
  const { attempt, client, write, run } = await obedient();
  write("MEMORY.md", `${"- Something else.\n".repeat(50)}- The dentist is Dr Öz.\n- An appointment book.`);
  write("memory/2026/03-01.md", "# Sunday\r\nAppointment with the DENTIST, 牙医在周二");
  expect((await run(["memory", "search", "dentist", "appointments"])).stdout).toBe(
    "memory/2026/03-01.md\n  2: Appointment with the DENTIST, 牙医在周二\n" +
      "MEMORY.md\n  51: - The dentist is Dr Öz.\n  52: - An appointment book.\n",
  );
  const found = async (query) => (await client.request("memory.search", { query })).hits.length;
  expect(await found("周二 牙医")).toBe(1);
  write("memory/2026/03-01.md", "Nothing.");
  expect(await found("周二 牙医")).toBe(0);
  await attempt(call("memory_write", { text: "Bought a kayak." }));
  expect(await found("kayak")).toBe(1);
  await client.ask("/undo");
  expect(await found("kayak")).toBe(0);
});

test("a note goes into the file of the owner's day, wherever the host is", async () => {
  const script = calling(call("memory_write", { text: "Up early." }));
  const { run, read } = await installed(script, { config: { timeZone: "Asia/Shanghai" } });
  await run(["agent", "run", "Note it."], clockAt("2027-03-15T22:00Z"));
  expect(read("memory/2027-03-16.md")).toBe("- Up early.\n");
});
