import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { launchChromium } from "../support/chromium.ts";
import { install } from "../support/holdfast.ts";
import type { Script } from "../support/model-server.ts";
import { CHECKOUT, logIn, type Release, stageRelease } from "./machine.ts";

const CLONE = "/path/to/holdfast";
const SOURCES = { tarball: `${CLONE}/holdfast-${manifest.version}.tgz`, git: `git+file://${CLONE}` };
const read = (path: string) => readFileSync(join(CHECKOUT, path), "utf8");

let release: Release;
let browser: Browser;
beforeAll(async () => {
  release = stageRelease();
  browser = await launchChromium();
});
afterAll(async () => {
  await browser?.close();
  if (release) rmSync(release.folder, { recursive: true, force: true });
});

test("the tarball holds the build, the manual, the examples and the licences, and nothing else", () => {
  const expected = [
    /^(package\.json|README\.md|CHANGELOG\.md|LICENSE)$/,
    /^dist\/((chunks\/)?[\w.-]+\.js|page\/[\w.-]+\.gz|types\/.+\.d\.ts|THIRD_PARTY_NOTICES\.txt)$/,
    /^docs\/.+\.(md|png)$/,
    /^examples\/.+\.(mjs|yaml)$/,
  ];
  expect(release.files.filter((file) => !expected.some((pattern) => pattern.test(file)))).toEqual([]);
  expect(release.files).toEqual(expect.arrayContaining(["LICENSE", "dist/THIRD_PARTY_NOTICES.txt"]));

  const links = release.files
    .filter((file) => file.endsWith(".md"))
    .flatMap((file) => [...read(file).matchAll(/\]\(([\w./-]+)[#)]/g)].map(([, to]) => join(dirname(file), to)))
    .filter((path) => /^(docs|examples)\b/.test(path));
  expect(links).toContain("examples/folder-channel.mjs");
  expect(links.filter((path) => !release.files.some((file) => `${file}/`.startsWith(`${path}/`)))).toEqual([]);
});

test("no page tells anyone to fetch the package by its name, which is not ours in any registry", () => {
  const byName = /\b(npx|npm (i|install|add|exec))( -\S+)* holdfast(?![\w/.-])/;
  expect(release.files.filter((file) => /\.(md|mjs)$/.test(file) && byName.test(read(file)))).toEqual([]);
});

const script: Script = ({ messages, last }) => {
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const command = "touch made; touch ~/escaped; echo uid $(id -u) on $(node -v)";
  const calls = messages[asked].text.startsWith("Shout")
    ? [{ name: "shout", args: { text: "hold fast" } }]
    : [
        { name: "fs_read", args: { path: "note.txt" } },
        { name: "fs_edit", args: { path: "note.txt", oldText: "teh", newText: "the" } },
        { name: "shell_exec", args: { command } },
      ];
  const next = calls[messages.slice(asked).filter(({ role }) => role === "tool").length];
  return next ? { calls: [next] } : { text: `Result: ${last.text}` };
};

// An installation from git takes half a minute, so each does one of the two kinds, and takes the other from that copy.
test.concurrent.for([
  { source: "git", major: 20, user: "nobody", kinds: ["command"] },
  { source: "git", major: 20, user: "root", kinds: ["dependency"] },
  { source: "git", major: 24, user: "root", kinds: ["command"] },
  { source: "git", major: 24, user: "nobody", kinds: ["dependency"] },
  { source: "tarball", major: 20, user: "root", kinds: ["command", "dependency"] },
  { source: "tarball", major: 20, user: "nobody", kinds: ["command", "dependency"] },
  { source: "tarball", major: 24, user: "root", kinds: ["command", "dependency"] },
  { source: "tarball", major: 24, user: "nobody", kinds: ["command", "dependency"] },
] as const)("from $source, on Node $major, as $user", async ({ source, major, user, kinds }, context) => {
  const { expect, onTestFinished } = context;
  const { root, write, read: readBack, workspace, model, remove } = await install(script);
  onTestFinished(remove);
  const project = join(root, "project");
  const clone = join(root, "holdfast");
  write("note.txt", "Mind teh gap.\n");
  cpSync(release.repository, clone, { recursive: true });
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  cpSync(join(import.meta.dirname, "consumer.mts"), join(project, "consumer.mts"));
  const { run, start } = logIn(release, user, major, root);
  expect(await run("for name in cc gcc g++ make python3; do command -v $name; done; true")).toBe("");

  const asDocumented = (command: string) => {
    expect(read("docs/install.md")).toContain(command);
    return run(command.replace(CLONE, clone), project);
  };
  for (const kind of kinds) await asDocumented(`npm install ${kind === "command" ? "-g " : ""}${SOURCES[source]}`);
  if (!existsSync(join(project, "node_modules")))
    symlinkSync("../.local/lib/node_modules", join(project, "node_modules"));
  const holdfast = kinds[0] === "command" ? "holdfast" : join(project, "node_modules/.bin/holdfast");
  rmSync(clone, { recursive: true });

  // The main job, in the terminal.
  const chat = start(`${holdfast} agent chat`);
  onTestFinished(() => void chat.kill());
  chat.child.stdin?.end("Fix the note\n/approve\n");
  const { code, stdout, stderr } = await chat.finished;
  const ranAsUser = new RegExp(`uid ${user === "root" ? 0 : 65_534} on v${major}\\.`);
  expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout: expect.stringMatching(ranAsUser) });
  expect(stderr).toContain("it runs confined");
  expect(readBack("note.txt")).toBe("Mind the gap.\n");
  expect([existsSync(join(workspace, "made")), existsSync(join(root, "escaped"))]).toEqual([true, false]);

  // The page shows that turn, and takes it back.
  const gateway = start(`${holdfast} gateway start`);
  onTestFinished(async () => void (await gateway.kill()));
  const page = await browser.newPage();
  await page.goto((await gateway.prints(/http:\S+#code=\S+/))[0]);
  await page.getByRole("main").getByText(ranAsUser).last().waitFor();
  await page.getByRole("textbox", { name: "Message" }).fill("/undo");
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await expect.poll(() => readBack("note.txt"), { timeout: 30_000 }).toBe("Mind teh gap.\n");
  await page.close();
  await run(`${holdfast} gateway stop`);

  // The library, with its declarations checked too.
  const tools = ["typescript", "@types/node"].map((name) => `${name}@${manifest.devDependencies[name]}`);
  await run(`npm install --prefix ~/compiler ${tools.join(" ")}`);
  const flags = "--strict --module nodenext --target es2023 --types node --typeRoots ~/compiler/node_modules/@types";
  await run(`~/compiler/node_modules/.bin/tsc ${flags} consumer.mts`, project);
  expect(await run("node consumer.mjs", project)).toBe("Result: HOLD FAST");
  expect(model.violations).toEqual([]);
});
