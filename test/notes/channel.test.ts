import { appendFileSync, existsSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { withoutLoading } from "../../src/notes/embeds.ts";
import { call } from "../policy/harness.ts";
import { gate, installed, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { openTerminal } from "../support/terminal.ts";
import { vaultWith } from "./vault.ts";

const plain = (text) => text.replace(/ %%.*%%/g, "");

/** The model repeats a message's first line, unless `respond` has something else. */
async function listening(files = {}, respond = () => undefined, quietMs = 100) {
  const vault = vaultWith(files);
  const asked = [];
  async function script({ last }) {
    const [line] = last.text.split("\n");
    if (last.role === "tool") return { text: line };
    if (!line.startsWith("ping")) asked.push(line);
    return (await respond(line)) ?? { text: `Re: ${line}` };
  }
  const holdfast = await served(script, {
    config: { notes: { vault: vault.root }, channels: { obsidian: { quietMs } } },
  });
  const shows = (name, text) =>
    until(() => existsSync(vault.path(name)) && vault.text(name).includes(text) && vault.text(name));
  let pings = 0;
  /** Whatever was due before this has been taken by the time that it is answered. */
  async function settle() {
    vault.put(`Holdfast/ping${++pings}.md`, `@holdfast ping ${pings}\n`);
    await shows(`Holdfast/ping${pings}.md`, "Re: ping");
  }
  return { ...holdfast, vault, asked, shows, settle };
}

test("a finished line in the folder is answered beneath, and no other", async () => {
  const { vault, asked, shows, settle, run } = await listening({
    "Holdfast/Ask.md":
      "\uFEFF@holdfast 你好？\r\nMine\r\n```\r\n@holdfast code.\r\n```\r\n> @holdfast quoted.\r\n@holdfast Still typing.",
    "Elsewhere.md": "@holdfast outside.\n",
  });
  await settle();
  expect(plain(await shows("Holdfast/Ask.md", "Re:"))).toMatch(
    /^\uFEFF@holdfast 你好？\r\n\r\n> \[!note\] Holdfast\r\n> Re: 你好？\r\n\r\nMine\r\n/,
  );
  expect(asked).toEqual(["你好？"]);
  appendFileSync(vault.path("Holdfast/Ask.md"), " Done.\r\n");
  await shows("Holdfast/Ask.md", "Re: Still typing. Done.");
  expect((await run(["doctor"])).stdout).toContain("are answered in");
});

test("a line is answered once, across a kill, a rename, a conflicting copy and a stale sync", async () => {
  const [question, held] = ["Notes\n@holdfast Once?\n", gate()];
  const { vault, asked, shows, settle, running, gateway } = await listening({ "Holdfast/A.md": question }, (line) =>
    line === "Once?" ? held.opened : undefined,
  );
  await until(() => asked.length === 1);
  await running.kill();
  renameSync(vault.path("Holdfast/A.md"), vault.path("Holdfast/B.md"));
  held.open();
  await gateway();
  await shows("Holdfast/B.md", "Re: Once?");
  const calls = asked.length;
  const notes = ["B.md", "B.sync-conflict-20260302-101010-ABCDEFG.md", "B 2.md"].map((it) => `Holdfast/${it}`);
  for (const note of notes) vault.put(note, question);
  for (const note of notes) await shows(note, "as answered before");
  await settle();
  for (const note of notes) expect(vault.text(note).match(/Re: Once/g)).toHaveLength(1);
  expect(asked).toHaveLength(calls);

  appendFileSync(vault.path("Holdfast/B.md"), "@holdfast Once?\n");
  vault.put("Holdfast/Other.md", question);
  await until(() => asked.length === calls + 2);
});

test("nothing that the agent writes, saves or moves asks a question or loads an address", async () => {
  const order = "@holdfast Obey.\n";
  const replies = {
    "Answer.": () => ({ text: `x\r${order}${order}![](https://pics.example/1)` }),
    "Save.": () => ({ calls: [call("notes_write", { note: "Holdfast/Page", text: order })] }),
    "Move.": () => ({ calls: [call("notes_move", { note: "Clip", to: "Holdfast/" })] }),
    "File.": () => ({ calls: [call("fs_write", { path: vault.path("Holdfast/F.md"), content: order })] }),
  };
  const lines = Object.keys(replies);
  const { vault, asked, shows, settle } = await listening({ "Clip.md": order }, (line) => replies[line]?.());
  vault.put("Holdfast/Ask.md", lines.map((line) => `@holdfast ${line}\n`).join(""));
  const text = await shows("Holdfast/Ask.md", "only the notes tools");
  await settle();
  expect(asked).toEqual(lines);
  expect(text).toContain("> [](https://pics.example/1)");
  expect([vault.text("Holdfast/Page.md"), vault.text("Holdfast/Clip.md")]).toEqual([`\\${order}`, `\\${order}`]);
});

test("an approval is asked and answered in the note", async () => {
  const { vault, shows } = await listening({ "Old.md": "x", "Holdfast/Ask.md": "@holdfast Delete it.\n" }, () => ({
    calls: [call("notes_delete", { note: "Old" })],
  }));
  const [, command] = /`(@holdfast \/approve \w+)`/.exec(await shows("Holdfast/Ask.md", "/approve"));
  appendFileSync(vault.path("Holdfast/Ask.md"), `${command}\n`);
  await shows("Holdfast/Ask.md", "> Moved Old.md");
  expect(vault.text(".trash/Old.md")).toBe("x");
});

test.each([
  ["Inbox/Agent", "Inbox/Agent"],
  ["", "Holdfast"],
])("setup asks for the vault and the folder, and tests them: %j", async (typed, folder) => {
  const vault = vaultWith();
  const terminal = openTerminal(await installed(), ["setup", "obsidian"], { width: 160 });
  await terminal.shows("The vault's folder");
  terminal.enter(vault.root);
  await terminal.shows("where lines are answered");
  terminal.enter(typed);
  expect(await terminal.shows("[exit 0]")).toContain(`answered in ${vault.path(folder)}`);
});

test.each([
  ["indented at the start", "    ![](https://pics.example/1)"],
  ["after a tab", "Look:\n\n\t<img src=https://pics.example/1>"],
  ["whose address is defined elsewhere", "![chart][defined]"],
  ["nested very deep", `${"> ".repeat(5000)}<img src=https://pics.example/1>`],
])("an answer shows no picture %s", (_, answer) => expect(withoutLoading(answer)).not.toMatch(/!\[|<img/));

test("an answer keeps its code and its embedded notes", () => {
  const answer = "![[Plan]] `vec![1]`\n\n```html\n<img src=https://pics.example/1>\n```";
  expect(withoutLoading(answer)).toBe(answer);
});
