/** What every chat adapter must do, through its real SDK and a running gateway. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { queryStore } from "../durability/helpers.ts";
import { calling, echo, filesIn, gate, said } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { chatting } from "./harness.ts";
import type { StandIn } from "./stand-in.ts";

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const touch = calling({ name: "shell_exec", args: { command: "touch made" } });

export function conformance(start: () => Promise<StandIn>): void {
  test("answers in the chat or thread that asked, once for each message, and in a group only on mention", async () => {
    const chat = await chatting(start, echo);
    chat.write("MEMORY.md", "A private fact.");
    const first = await chat.say("a < b & 你好");
    await chat.sees(chat.dm, "Re: a < b & 你好");
    await chat.say("a < b & 你好");
    const idle = await chat.say("chatter", { group: true, mention: false });
    const thread = await chat.say("in a thread", { group: true });
    await chat.sees(thread.place, "Re: in a thread");
    await until(() => idle.acknowledged() && chat.textsIn(chat.dm).length === 2);
    await chat.quiet();

    await chat.restart();
    await Promise.all([first.repeat(), thread.repeat()]);
    await chat.say("/status", { group: thread.place });
    await chat.sees(thread.place, "idle");
    await chat.quiet();
    expect(chat.model.requests).toHaveLength(3);
    for (const { raw } of chat.model.requests)
      expect(raw.includes("A private fact.")).toBe(!raw.includes("in a thread"));
    expect(chat.platform.shown).toHaveLength(4);
  });

  test("a stranger gets a code and no model call; a guest gets a sandbox", async () => {
    const chat = await chatting(start, touch);
    const { name, people } = chat.platform;
    const { place } = await chat.say("hello", { from: people.guest, file: { name: "a.bin", data: Buffer.of(0) } });
    const [, code] = /code is (\w+)/.exec((await chat.sees(place, "pairing code")).text) ?? [];
    expect(chat.model.requests).toEqual([]);
    expect(await chat.run(["pairing", "approve", code.toLowerCase()])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/a guest.*If that is you.*--owner/s),
    });
    await chat.sees(place, "admitted as a guest");
    await chat.say("run it", { from: people.guest });
    await chat.sees(place, "Tool shell.exec is not allowed in sandbox mode");
    expect(await chat.client.request("session.get", { sessionKey: `${name}:${people.guest}` })).toMatchObject({
      sandboxed: true,
    });
    expect(filesIn(chat.workspace)).toEqual([]);
  });

  test("only the owner's press answers an approval, once, also after a restart", async () => {
    const chat = await chatting(start, touch);
    const { platform } = chat;
    const { place } = await chat.say("make it", { group: true });
    const request = { ...(await chat.sees(place, ({ buttons }) => buttons.length === 3)) };
    expect(request.text).toContain("touch made");
    await until(async () => (await chat.status()).waiting === 0);
    await chat.restart();
    expect(await platform.press(platform.people.stranger, request, "Approve")).toBe("Only the owner can answer this.");
    expect(existsSync(join(chat.workspace, "made"))).toBe(false);
    expect(await platform.press(platform.people.owner, request, "Approve")).toBe("Approved.");
    await chat.sees(place, "Result:");
    await chat.sees(place, ({ text, buttons }) => text.includes("Approved.") && buttons.length === 0);
    expect(existsSync(join(chat.workspace, "made"))).toBe(true);
    expect(await platform.press(platform.people.owner, request, "Approve")).toContain("answered already");
  });

  test("streams into one message, which a rate limit and a crash do not double", async () => {
    const chat = await chatting(start, () => ({ text: ["The first ", "half"], pause: gate().opened }));
    await chat.say("go");
    const draft = await chat.sees(chat.dm, "The first");
    expect(chat.platform.typing).toContain(chat.dm);
    await until(async () => (await queryStore(chat, "SELECT 1 FROM ledger WHERE kind = 'draft'")).length);
    await chat.restart(() => {
      chat.model.script = () => ({ text: "The whole answer" });
      chat.platform.faults.edit.push("limit");
    });
    await chat.sees(chat.dm, "The whole answer");
    expect(chat.platform.shown.filter(({ place }) => place === chat.dm)).toEqual([draft]);
  });

  test("converts Markdown, pings nobody, and splits a long reply in order", async () => {
    const lines = Array.from({ length: 900 }, (_, at) => `line${at} = a < b && "长长长长长长长长长长😀";`);
    const chat = await chatting(start);
    const { markup, pings, faults, shown } = chat.platform;
    const table = "| a | b |\n|---|---|\n| 1 | 2 |\n\n".repeat(5);
    const text = `**bold** [site](https://example.com/a) ${pings}\n\n${table}\`\`\`js\n${lines.join("\n")}\n\`\`\`\n\nThe end`;
    chat.model.script = () => ({ text });
    faults.send.push("down");
    await chat.say("go");
    await chat.sees(chat.dm, "The end");
    expect(shown[0].raw).toContain(markup.bold);
    expect(shown[0].raw).toContain(markup.link);
    expect(shown.length).toBeGreaterThan(1);
    expect(shown.flatMap(({ text }) => text.match(/^line.*/gm) ?? [])).toEqual(lines);
  });

  test("falls back to plain text, repeats no send blindly, and reports what cannot be delivered", async () => {
    const chat = await chatting(start, ({ last }) => ({ text: `**${said(last.text).split("\n")[0]}**` }));
    const { faults } = chat.platform;
    faults.send.push("markup", "markup");
    await chat.say("one");
    await chat.sees(chat.dm, ({ raw }) => raw.includes("one"));

    faults.send.push("drop");
    await chat.say("two");
    await chat.sees(chat.dm, "two");
    await chat.quiet();
    expect(chat.textsIn(chat.dm).filter((text) => text.includes("two"))).toHaveLength(1);

    faults.send.push("refuse", "refuse");
    const { place } = await chat.say("three", { group: true });
    await chat.sees(chat.dm, "could not be delivered");
    expect((await chat.status()).undelivered).toHaveLength(1);
    await chat.say("four", { group: place });
    await chat.sees(place, "four");
    expect(chat.model.requests.at(-1)?.last.text).toContain("never reached this chat");
  });

  test("takes and sends pictures and files, in the thread", async () => {
    const chat = await chatting(start, echo);
    const binary = Buffer.from([0x25, 0x50, 0, 0xff, 13, 10]);
    await chat.say("look", { file: { name: "dot.png", data: PNG } });
    await chat.sees(chat.dm, "Re: look");
    expect(chat.model.requests[0].raw).toContain(PNG.toString("base64"));
    await chat.say("keep", { file: { name: "../报告.pdf", data: binary } });
    await chat.sees(chat.dm, "is saved as");
    const [saved] = readdirSync(join(chat.workspace, "received"));

    chat.write("dot.png", PNG);
    const sends = [`received/${saved}`, "dot.png"].map((path) => ({ name: "chat_send", args: { path } }));
    chat.model.script = calling(...sends);
    const { place } = await chat.say("send them", { group: true });
    await chat.sees(place, "Result: Queued");
    const files = chat.platform.shown.filter((message) => message.place === place).flatMap(({ file }) => file ?? []);
    expect(files.map(({ data }) => data)).toEqual([binary, PNG]);
    expect(files[0].name).toBe(saved);
  });

  test("reconnects, answers what came meanwhile, and carries what the agent starts", async () => {
    const chat = await chatting(start, echo);
    if (chat.platform.dropConnection) {
      await chat.restart(async () => void (await chat.say("while down")));
      await chat.sees(chat.dm, "Re: while down");
      await chat.quiet();
      chat.platform.dropConnection();
      await until(async () => (await chat.status()).state === "failed");
      await chat.say("while cut off");
      await chat.sees(chat.dm, "Re: while cut off");
      expect(chat.model.requests).toHaveLength(2);
    }

    chat.model.script = calling({ name: "chat_send", args: { text: "Tea is ready", to: chat.platform.name } });
    await chat.client.ask("tell me on my phone");
    await chat.sees(chat.dm, "Tea is ready");
    const { checks } = await chat.client.request("doctor.run");
    expect(checks).toContainEqual(expect.objectContaining({ name: `channel ${chat.platform.name}`, ok: true }));
  });
}
