import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI, until } from "../support/holdfast.ts";
import { startPostgres } from "../support/postgres.ts";
import { blocksIn, commandsOf } from "./manual.ts";
import { ANSWER, type Stage, stage } from "./stage.ts";

const USUAL_ADDRESS = "127.0.0.1:18789";
const SKILL = "---\nname: NAME\ndescription: An example.\n---\n";

/** pages.test.ts has checked that these exist. They ask a person, or build, install or measure the package. */
const ONLY_PARSED = /^(npm |holdfast (setup|mcp login)\b)/;
const RUN = /^(\w+=|holdfast\b|git diff \| holdfast |curl |npx wscat )/;

/** What a command takes for granted. Each makes it so, and may give text to put in place of what it matched. */
const GIVEN: [RegExp, (stage: Stage) => unknown][] = [
  [/127\.0\.0\.1:18789/, async ({ gateway }) => new URL((await gateway()).url).host],
  [/gateway-token/, async ({ gateway }) => void (await fetch(`${(await gateway()).url}/v1/models`))],
  [/gateway (link|status)/, async ({ gateway }) => void (await gateway())],
  // The free port of the other tests stays in force.
  [/gateway\.port/, ({ env }) => void Object.assign(env, { HOLDFAST_GATEWAY_PORT: "0" })],
  [/local\/qwen/, () => "mock/second"],
  [/^curl/, () => "curl --silent --show-error --fail-with-body"],
  [/^npx wscat/, () => "wscat"],
  [/~\/my-project/, ({ put }) => put("my-project/a.txt", "")],
  [/~\/Documents\/Vault/, ({ put }) => put("Documents/Vault/Note.md", "")],
  [/screenshot\.png/, ({ put }) => put("screenshot.png", readFileSync("docs/images/page.png"))],
  [/\.\/weather\b/, ({ put }) => put("weather/SKILL.md", SKILL.replace("NAME", "weather"))],
  [/^git diff/, async ({ bash }) => void (await bash("git init -q; echo 1 >a; git add a; echo 2 >a"))],
  [/store backup|set store\.url|--session main/, async ({ run }) => void (await run(["agent", "run", "Hello"]))],
  [/cron:heartbeat/, async ({ bash }) => void (await bash("holdfast cron heartbeat; holdfast cron run heartbeat"))],
  [/cron \w+ ID/, async ({ run }) => void (await run("cron add --id ID --every 1d --message Hi".split(" ")))],
  [
    /https:\/\/github\.com\/OWNER\/REPO/,
    async ({ put, bash, root }) => {
      put("repo/pdf/SKILL.md", SKILL.replace("NAME", "pdf"));
      await bash("cd repo; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a");
      return `file://${root}/repo`;
    },
  ],
  [
    /import openclaw/,
    ({ put }) => {
      put(".openclaw/openclaw.json", "{}");
      put(".openclaw/workspace/SOUL.md", "Be kind.");
      return "import openclaw --yes";
    },
  ],
  [
    /\bCODE\b/,
    async ({ telegram, gateway, run }) => {
      await gateway();
      await telegram.write({ from: telegram.people.stranger, text: "Hello" });
      return until(async () => JSON.parse((await run(["pairing", "list", "--json"])).stdout)[0]?.code);
    },
  ],
  [
    /postgres:\/\/\S+/,
    async () => {
      const server = await startPostgres();
      onTestFinished(server.remove);
      return `'${server.url}'`;
    },
  ],
];

const scripts = Object.entries(
  blocksIn("sh").reduce((byPage, { page, text }) => {
    const commands = commandsOf(text).filter((command) => !ONLY_PARSED.test(command));
    return commands.length > 0 ? Object.assign(byPage, { [page]: [...(byPage[page] ?? []), ...commands] }) : byPage;
  }, {}),
);

test.each(scripts)("the commands of %s work, one after another", { timeout: 120_000 }, async (_, commands) => {
  const machine = await stage();
  const assignments: string[] = [];
  for (const written of commands) {
    expect(written, "No rule covers this command").toMatch(RUN);
    let command = written.replace(/\s+# .*$/, "");
    for (const [pattern, provide] of GIVEN) {
      const instead = pattern.test(command) && (await provide(machine));
      if (instead) command = command.replace(pattern, instead);
    }
    const [, variables, rest] = /^((?:\w+=\S+ )*)holdfast (gateway start.*)/.exec(command) ?? [];
    if (rest) {
      const env = Object.fromEntries(variables.match(/\S+/g)?.map((pair) => pair.split("=")) ?? []);
      await machine.startGateway([CLI, ...rest.split(" ")], env);
      continue;
    }
    const chats = /^holdfast( agent chat)?( --|$)/.test(command);
    const input = command.startsWith("wscat") ? null : chats ? "Hello\n" : "";
    const output = await machine.bash([...assignments, command].join("\n"), input);
    if (/^\w+=/.test(command)) assignments.push(command);
    if (chats || /agent run|^wscat/.test(command)) expect(output, written).toContain(ANSWER);
  }
});

test.each(blocksIn("js"))("the program runs: $title", async ({ text }) => {
  const { put, node, home, root, gateway, configure, config, run } = await stage();
  if (text.includes("export default")) {
    put("plugin.mjs", text);
    configure({ config: { ...config, plugins: [{ module: join(root, "plugin.mjs") }] } });
    const { code, stderr } = await run(["agent", "run", "Hello"], { env: { LOG_LEVEL: "info" } });
    expect([code, stderr]).toEqual([0, expect.stringContaining(/log\.info\("([^"]+)/.exec(text)?.[1])]);
    return;
  }
  const address = text.includes(USUAL_ADDRESS) ? new URL((await gateway()).url).host : "";
  if (address) await fetch(`http://${address}/v1/models`);
  const tool = `{ name: "weather.get", description: "Weather.", inputSchema: { type: "object" }, handler: async () => ({ content: "${ANSWER}" }) }`;
  put("weather.mjs", `export default (holdfast) => holdfast.addTool(${tool});`);
  put("example.mjs", text.replace(USUAL_ADDRESS, address));
  const env = { TMPDIR: root, TOKEN: address && readFileSync(join(home, "gateway-token"), "utf8").trim() };
  const { code, stdout, stderr } = await node(["example.mjs"], { env }).finished;
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(new RegExp(`${ANSWER}|^text_delta$`, "m"));
});

test.each(blocksIn("markdown", "md"))("the file is read as shown: $title", async ({ text }) => {
  const answer = /^> (?!\[!)(.*)/m.exec(text)?.[1];
  const { write, read, run, workspace, configure, gateway } = await stage(() => ({ text: answer }));
  if (text.startsWith("---")) {
    write("skills/example/SKILL.md", text);
    const skills = JSON.parse((await run(["skills", "list", "--json"])).stdout);
    expect(skills).toMatchObject([{ name: /name: (.*)/.exec(text)?.[1], state: "ready" }]);
    return;
  }
  expect(text, "No rule covers this file").toMatch(/^@holdfast /);
  configure({ config: { notes: { vault: workspace }, channels: { obsidian: { quietMs: 50 } } } });
  write("Holdfast/Note.md", `${text.split("\n")[0]}\n`);
  await gateway();
  await until(() => read("Holdfast/Note.md").includes(answer));
  expect(
    read("Holdfast/Note.md")
      .replace(/ %%.*%%/g, "")
      .trim(),
  ).toBe(text);
});
