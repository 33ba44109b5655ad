import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lines, MB, type Trials } from "./trials.ts";

export async function notes(trials: Trials): Promise<void> {
  const vault = trials.home.addVault();
  const linked = "## Day\nA line with a [[Usual]] link, some `code`, a #tag and ![a picture](picture.png).\n\n";
  put(vault, "Usual.md", lines(2000));

  await trials.begin("notes.write");
  await trials.usual("2 KB", () => ({ note: "Usual", text: "More." }), "Added");
  put(vault, "Long.md", `${linked.repeat(MB / linked.length)}## End\nneedle\n`);
  await trials.large("a line to 1 MB", { note: "Long#End", text: "More." }, "Added");
  await trials.large("1 MB", { note: "New", text: linked.repeat(MB / linked.length) }, "Created");
  for (const [at, mark] of ["![", "*a ", "[[", "> "].entries()) {
    const text = `![a](b.png) [a](https://example.com)\n${mark.repeat(20_000 / mark.length)}`;
    await trials.large(`20 KB of "${mark.trim()}"`, { note: `Odd ${at}`, text }, "Created");
  }

  await trials.begin("notes.search");
  await trials.large("the first in those notes", { query: "needle" }, ": needle");
  await trials.usual("2 KB", () => ({ query: "fox" }), ": The quick");

  await trials.begin("notes.read");
  await trials.usual("2 KB", () => ({ note: "Usual" }), "fox");
  await trials.large("a section of 1 MB", { note: "Long#End" }, "needle");

  await trials.begin("notes.move");
  await trials.large("with 24,000 links to it", { note: "Usual", to: "Moved" }, "updated links in Long.md, New.md");

  await trials.begin("notes.delete");
  await trials.large("1 MB", { note: "New" }, "Moved New.md");
}

export async function memory(trials: Trials): Promise<void> {
  const { workspace } = trials.home;
  for (let day = 0; day < 30; day++) put(workspace, `memory/${day}.md`, `${lines(2000)}only${day}\n`);
  await trials.begin("memory.search");
  await trials.usual("30 files", () => ({ query: "only7" }), ": only7");
  for (let day = 30; day < 10_000; day++) put(workspace, `memory/${day}.md`, `${lines(2000)}only${day}\n`);
  await trials.large("the first in 10,000 files", { query: "only7" }, ": only7");
  await trials.large("the next in 10,000 files", { query: "only7" }, ": only7");
  put(workspace, "memory/long.md", `${lines(15 * MB)}needle\n`);
  await trials.large("a file of 15 MB", { query: "needle" }, ": needle");

  await trials.begin("memory.write");
  await trials.usual("a line", () => ({ text: "A fact.", as: "fact" }), "Added");
  await trials.large("1 MB", { text: lines(MB), as: "fact" }, "Added");
  await trials.large("a line to 1 MB", { text: "A fact.", as: "fact" }, "Added");
}

export async function skills(trials: Trials): Promise<void> {
  for (let skill = 0; skill < 500; skill++) {
    const head = `---\nname: skill-${skill}\ndescription: Does job ${skill}. ${"Use it when asked. ".repeat(10)}\n---\n`;
    put(trials.home.workspace, `skills/skill-${skill}/SKILL.md`, head + lines(4000));
  }
  await trials.start("skills");
  await trials.turn("the first turn with 500");
  await trials.turn("the next turn with 500");
  await trials.record("the command that lists 500", () => trials.home.command(["skills", "list"]));
  await trials.begin("skills.read");
  await trials.usual("one of 500", () => ({ name: "skill-7" }), "fox");
}

function put(root: string, name: string, text: string): void {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}
