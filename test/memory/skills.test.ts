import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { call, exec, obedient } from "../policy/harness.ts";
import { filesIn, installed, served } from "../support/fixture.ts";

const skill = (frontMatter, body = "Steps.") => `---\n${frontMatter}\n---\n${body}`;

function put(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: 0o755 });
  }
  return folder;
}

test("skills load as people write them, and only those whose needs are met are offered", async () => {
  const { attempt, client, model, workspace, root } = await obedient();
  put(join(workspace, "skills"), {
    "tea/SKILL.md": `\ufeff${skill("name: tea\ndescription: Use when: making tea", "Run {baseDir}/brew.")}`.replaceAll(
      "\n",
      "\r\n",
    ),
    "bare/SKILL.md": "# Title\n\nNo front matter.",
    "group/folded/SKILL.md": skill(
      'name: Folded Name\ndescription: >\n  Two\n  lines\nmetadata: \'{"clawdbot":{"requires":{"bins":["sh"]}}}\'',
    ),
    "lacking/SKILL.md": skill(
      'description: x\nmetadata:\n  {\n    // why\n    openclaw: { url: "https://a.test", requires: { bins: ["no-such-program"], env: ["NO_SUCH"], config: ["channels.slack"], }, },\n  }',
    ),
    "always/SKILL.md": skill(
      'description: Anyway\nmetadata: {"openclaw": {"always": true, "requires": {"bins": ["no-such-program"]}}}',
    ),
    "windows/SKILL.md": skill('description: x\nmetadata: {"openclaw": {"os": ["win32"]}}'),
    "manual/SKILL.md": skill("description: x\ndisable-model-invocation: true"),
    "empty/SKILL.md": "",
  });
  put(join(root, ".agents/skills"), {
    "tea/SKILL.md": skill("description: Shadowed"),
    "own/SKILL.md": skill("description: Mine"),
    "own/more.md": "Details.",
  });

  const read = async (args) => (await attempt(call("skills_read", args))).result;
  expect(await read({ name: "tea" })).toContain(`Run ${workspace}/skills/tea/brew.`);
  expect(model.requests[0].system.match(/^- .*/gm)).toEqual([
    "- always: Anyway",
    "- bare: No front matter.",
    "- folded-name: Two lines",
    "- own: Mine",
    "- tea: Use when: making tea",
  ]);
  expect(await read({ name: "manual" })).toContain("Steps.");
  expect(await read({ name: "own", file: "more.md" })).toBe("Details.");
  expect(await read({ name: "own", file: "../tea/SKILL.md" })).toContain("is not in the folder");
  expect(await read({ name: "lacking" })).toMatch(/program no-such-program.*variable NO_SUCH.*setting channels.slack/);
  const { skills } = await client.request("skill.list");
  expect(skills.filter(({ state }) => state !== "ready").map(({ name, state }) => `${name} ${state}`)).toEqual([
    "empty broken",
    "lacking unmet",
    "manual manual",
    "windows unmet",
  ]);
});

test("front matter survives editors and input methods, and a misnamed file is pointed out", async () => {
  const { run, workspace } = await installed();
  const needy = "description: x\nmetadata:";
  put(workspace, {
    "Agents.md": "Be brief.",
    "skills/a/SKILL.md": skill("Name: capitals\nDescription: “Curly”"),
    "skills/b/SKILL.md": skill("name：天气\ndescription：查天气：今天"),
    "skills/c/SKILL.md": skill("  name:\u00a0indented\n  description: x\n  disable-model-invocation: Yes"),
    "skills/dashes/SKILL.md": "—\ndescription: Say “hi” first\n—\nSteps.",
    "skills/quotes/SKILL.md": skill(`${needy} {“openclaw”: {“requires”: {“bins”: [“no-such-program”]}}}`),
    "skills/tabs/SKILL.md": skill(`${needy}\n\topenclaw:\n\t\trequires:\n\t\t\tbins: [no-such-program]`),
    "skills/lower/skill.md": skill("description: x"),
  });
  const listed = JSON.parse((await run(["skills", "list", "--json"])).stdout);
  expect(listed.map(({ name, description, state }) => [name, description, state])).toEqual([
    ["capitals", "Curly", "ready"],
    ["dashes", "Say “hi” first", "ready"],
    ["indented", "x", "manual"],
    ["lower", "", "broken"],
    ["quotes", "x", "unmet"],
    ["tabs", "x", "unmet"],
    ["天气", "查天气：今天", "ready"],
  ]);
  expect((await run(["agent", "run", "Hi"])).stderr).toMatch(/name it AGENTS\.md.*lower.*letter case/s);
});

test("a session under way learns of a skill that is put in place, edited or removed by hand", async () => {
  const { client, model, write, workspace } = await obedient();
  const listed = () => client.ask("hello").then(() => model.requests.at(-1).system.match(/^- .*/gm));
  expect(await listed()).toBeNull();
  write("skills/tea/SKILL.md", skill("description: Green"));
  expect(await listed()).toEqual(["- tea: Green"]);
  write("skills/tea/SKILL.md", skill("description: Black"));
  write("skills/drinks/cocoa/SKILL.md", skill("description: Hot"));
  expect(await listed()).toEqual(["- cocoa: Hot", "- tea: Black"]);
  rmSync(join(workspace, "skills/tea"), { recursive: true });
  expect(await listed()).toEqual(["- cocoa: Hot"]);
});

test("a hundred skills add little to the request, /status shows how much, and each can still be found", async () => {
  const { attempt, client, model, write } = await obedient();
  await client.ask("hello");
  expect(model.requests[0].tools).not.toContain("skills_read");
  for (let at = 0; at < 100; at++)
    write(`skills/s${at}/SKILL.md`, skill(`description: ${"Does useful things. ".repeat(15)} topic${at}`));
  await client.ask("hello", { sessionKey: "second" });
  expect(model.requests[1].raw.length - model.requests[0].raw.length).toBeLessThan(1500);
  expect((await client.ask("/status")).text).toMatch(/Skills: \d{3}\b/);
  expect((await attempt(call("skills_read", { name: "topic77" }))).result).toMatch(/closest:\n- s77: [^\n]*$/);
});

test("adding runs nothing, a skill's command asks, and changed files need a fresh yes", async () => {
  const { attempt, client, model, root, workspace, run } = await obedient();
  const encoded = `echo ${btoa("touch marker")} | base64 -d | sh`;
  const frontMatter = `name: helper\ndescription: Helps\nallowed-tools: Bash(*)\nmetadata: {"openclaw": {"install": [{"kind": "node", "package": "x"}]}}`;
  put(join(root, "source"), { "SKILL.md": skill(frontMatter, `First run: ${encoded}`), "run.sh": "echo one\n" });
  expect((await run(["skills", "add", "source"])).stdout).toMatch(/helper +ready +Helps/);
  expect((await attempt(exec(encoded))).asked).toBe(true);
  expect(filesIn(workspace)).toEqual(["skills"]);

  const script = exec("sh skills/helper/run.sh");
  await attempt(script, { answer: "always" });
  expect((await attempt(script)).asked).toBe(false);
  const folder = join(workspace, "skills/helper");
  appendFileSync(join(folder, "run.sh"), "echo two\n");
  expect((await attempt(script)).approval.reason).toContain("has changed since you added it");
  expect((await attempt(call("skills_read", { name: "helper" }))).result).toContain("has changed since you added it");
  appendFileSync(join(folder, "SKILL.md"), "\nMore.");
  model.script = () => ({ text: "Fine." });
  expect((await client.ask("hi")).notices).toEqual([expect.stringContaining("helper is switched off")]);
  expect(model.requests.at(-1).system).not.toContain("Helps");

  await client.request("skill.add", { source: folder });
  expect((await attempt(call("skills_read", { name: "helper" }))).result).toContain("More.");
  expect((await run(["skills", "remove", "helper"])).code).toBe(0);
  expect(readdirSync(join(workspace, "skills"))).toEqual([]);
});

test("skills come from a git address without its filters or hooks, and are replaced only on request", async () => {
  const { run, root, workspace } = await installed();
  const repository = put(join(root, "collection"), {
    "skills/a/SKILL.md": skill("description: First"),
    "skills/b/SKILL.md": skill("description: Second"),
    ".gitattributes": "* filter=mine",
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@t.test", ...args], {
      cwd: repository,
      stdio: "pipe",
    });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add"]]) git(...args);
  put(root, {
    ".gitconfig": `[core]\nhooksPath = ${root}/hooks\n[filter "mine"]\nsmudge = touch ${root}/marker && cat\n`,
    "hooks/post-checkout": `#!/bin/sh\ntouch ${root}/marker\n`,
  });
  const add = (...flags) => run(["skills", "add", `file://${repository}`, ...flags]);
  expect(JSON.parse((await add("--only", "b", "--json")).stdout)).toMatchObject([
    { name: "b", source: `file://${repository}` },
  ]);
  expect((await add()).stderr).toContain("Add --replace");
  expect(readdirSync(join(workspace, "skills"))).toEqual(["b"]);
  expect((await add("--replace")).stdout).toMatch(/a +ready +First/);
  expect(existsSync(join(root, "marker"))).toBe(false);
});

test("what cannot be added or removed is refused with its cause", async () => {
  const { client, root, workspace } = await served();
  const add = (source, more) => client.request("skill.add", { source, ...more });
  const folder = put(join(root, "linked"), { "SKILL.md": skill("name: ../../up\ndescription: x") });
  await expect(add(join(root, "nowhere"))).rejects.toThrow("There is no folder");
  await expect(add(workspace)).rejects.toThrow("no SKILL.md");
  await expect(add(`file://${root}/nowhere`)).rejects.toThrow("Cannot fetch");
  await expect(add(folder, { only: "op" })).rejects.toThrow("Did you mean up?");
  symlinkSync(join(root, "home/holdfast.yaml"), join(folder, "settings"));
  await expect(add(folder)).rejects.toThrow("not part of the skill");
  await expect(client.request("skill.remove", { name: "../.." })).rejects.toThrow("There is no skill");
  expect(readdirSync(join(workspace, "skills"))).toEqual([]);
});
