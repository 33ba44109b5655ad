import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { damage, runWithReadOnly } from "../durability/sabotage.ts";
import { installed } from "../support/fixture.ts";
import { DIST, type Installation, type InstallOptions, TOKEN } from "../support/holdfast.ts";
import { startPostgres } from "../support/postgres.ts";

const SECRET = "sk-never-to-be-shown-0123";
const saying = (text: string | RegExp) =>
  typeof text === "string" ? expect.stringContaining(text) : expect.stringMatching(text);

/** An installation whose browser starts in no time. */
async function quick(options?: InstallOptions) {
  const holdfast = await installed(undefined, options);
  holdfast.env.HOLDFAST_BROWSER_EXECUTABLE = join(holdfast.root, "browser");
  writeFileSync(join(holdfast.root, "browser"), BROWSER, { mode: 0o755 });
  return holdfast;
}

/** What passed and what failed, by name. */
async function doctor({ run }: Installation, { args = [] as string[] } = {}) {
  const { code, stdout, stderr } = await run([...args, "doctor", "--json"]);
  expect(stdout + stderr).not.toMatch(new RegExp(`${SECRET}|${TOKEN}`));
  const details = (ok) =>
    Object.fromEntries(JSON.parse(stdout).flatMap((it) => (it.ok === ok ? [[it.name, it.detail]] : [])));
  expect(code).toBe(details(false).configuration ? 2 : Math.min(Object.keys(details(false)).length, 1));
  return { passed: details(true), failed: details(false) };
}

const BROWSER = `#!/bin/sh\nhead -c1 <&3 >/dev/null\nprintf '{"id":1,"result":{}}\\0' >&4\nexec cat <&3 >/dev/null\n`;

/** A server that answers every request alike, and gives its address. */
async function answering(status: number, body = "", headers = {}) {
  const server = createServer((_, response) => response.writeHead(status, headers).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A server that hangs up at once. */
async function dead() {
  const server = createServer().on("connection", (socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test.each([false, true])("a sound installation passes, and no model is called (gateway: %s)", async (served) => {
  const holdfast = await installed(undefined, { server: { key: SECRET }, provider: { apiKey: SECRET } });
  if (served) await holdfast.gateway();
  const { passed, failed } = await doctor(holdfast);
  expect(failed).toEqual({});
  expect(passed).toMatchObject({
    "model mock/m": saying("answers with the key in providers.mock.apiKey"),
    "browser.open": saying("starts"),
    gateway: saying(served ? /^running at.*made these checks/ : /^not running/),
  });
  expect(holdfast.model.requests).toEqual([]);
});

test("each way in which a model cannot be reached has its remedy", async () => {
  const holdfast = await quick({ server: { key: "the-right-key" } });
  const { url } = holdfast.model;
  const server = (baseUrl, apiKey?, api = "openai-completions") => ({ api, baseUrl, apiKey });
  const providers = {
    wrong: server(`${url}/v1`, SECRET),
    claude: server(url, SECRET, "anthropic-messages"),
    gemini: server(await answering(400, "API key not valid."), SECRET, "google-generative-ai"),
    keyless: server(`${url}/v1`),
    pasted: server(`${url}/v1`, `${SECRET}\u200b`),
    down: server(await dead()),
    short: server(url, "the-right-key"),
    page: server(await answering(200, "<html><title>Router", { "content-type": "text/html" })),
    moved: server(await answering(301, "", { location: url })),
    restricted: server(await answering(401, "You have insufficient permissions. Missing scopes: api.model.read")),
    typo: server(`${url}/v1`, "the-right-key"),
  };
  const fallbacks = [...Object.keys(providers), "groq"].map((name) => `${name}/qwen`);
  holdfast.configure({ provider: { apiKey: "the-right-key" }, defaults: { fallbacks }, config: { providers } });
  const { passed, failed } = await doctor(holdfast);
  expect(holdfast.model.violations.splice(0)).toEqual(["No such endpoint: /models"]);
  expect(failed).toEqual({
    "model wrong/qwen": saying(/did not accept the key.*Check providers.wrong.apiKey/),
    "model claude/qwen": saying("did not accept the key"),
    "model gemini/qwen": saying("did not accept the key"),
    "model keyless/qwen": saying(/wants a key.*Set providers.keyless.apiKey/),
    "model pasted/qwen": saying("Copy it again"),
    "model down/qwen": saying("Check that the server is running"),
    "model short/qwen": saying("Add that to providers.short.baseUrl"),
    "model page/qwen": saying("Check providers.page.baseUrl"),
    "model moved/qwen": saying("redirects to another address"),
    "model groq/qwen": saying("Set GROQ_API_KEY"),
  });
  expect(passed["model restricted/qwen"]).toContain("no key was tested");
  expect(passed["model typo/qwen"]).toContain("does not list qwen");
});

test.each([false, true])("many faults are all found in one run (gateway: %s)", async (served) => {
  const holdfast = await installed();
  const { root, home, write, configure, workspace } = holdfast;
  writeFileSync(join(home, ".env"), `OPENAI_API_KEY: ${SECRET}\n`);
  writeFileSync(
    join(root, "plugin.mjs"),
    "export default (_, { token }) => { throw new Error('Bad token ' + token); }",
  );
  writeFileSync(join(root, "chrome"), "#!/bin/sh\necho 'No usable sandbox!' >&2; exit 1", { mode: 0o755 });
  write("skills/blank/SKILL.md", "");
  write("file", "");
  const list = [
    { id: "main" },
    { id: "misplaced", workspace: join(workspace, "file") },
    { id: "shut-in", workspace: join(home, "work") },
    { id: "cramped", model: "tiny/t", workspace: join(root, "empty") },
    { id: "coder", runtime: "acp", backend: "mine", workspace: join(root, "empty") },
  ];
  const leak = ["-e", "console.error('Refused', process.env.API_TOKEN); process.exit(3)"];
  const refusing = await answering(401, JSON.stringify({ ok: false, error_code: 401, description: "Unauthorized" }));
  const config = {
    providers: {
      tiny: {
        api: "openai-completions",
        baseUrl: holdfast.model.baseUrl(),
        models: [{ id: "t", contextWindow: 2048 }],
      },
    },
    agents: { list },
    acp: { backends: { mine: { command: [process.execPath, ...leak], env: { API_TOKEN: SECRET } } } },
    mcpServers: { leaky: { command: process.execPath, args: leak, env: { API_TOKEN: SECRET } } },
    plugins: [{ module: join(root, "plugin.mjs"), options: { token: SECRET } }],
    channels: { telegram: { token: `1:${SECRET}`, apiRoot: refusing } },
    notes: { vault: join(root, "no-vault") },
    web: { search: { provider: "brave", apiKey: SECRET, baseUrl: refusing } },
    browser: { executable: join(root, "chrome") },
    confinement: { writable: [join(root, "no-cache")] },
    policy: { rules: ["shell_exec", "cron.*", "mcp.leaky.x", "mcp.leeky.*"].map((tool) => ({ action: "deny", tool })) },
    sandbox: { allowedTools: ["fs.raed", "web.*"], sharedFolders: [join(root, "no-handbook")] },
    bindings: [{ agent: "main", channel: "Slack" }],
    webhooks: { ci: { secret: SECRET, deliverTo: "slack" } },
  };
  configure({ config });
  chmodSync(home, 0o755);
  if (served) await holdfast.gateway();
  const { failed } = await doctor(holdfast);
  expect(failed.configuration.split("\n")).toEqual([
    saying(".env:1: this line is ignored"),
    'policy.rules.0.tool: there is no tool "shell_exec". Did you mean shell.exec?',
    saying("Did you mean mcp.leaky.*?"),
    saying("Did you mean fs.read?"),
    saying('"web.*" is a pattern'),
    saying("no-handbook. Create it"),
    saying("Did you mean slack?"),
    saying("the channel slack is not enabled"),
  ]);
  expect(failed).toEqual({
    configuration: expect.anything(),
    home: saying(`chmod 700 ${home}`),
    "agent misplaced": saying("Set workspace to one"),
    "agent shut-in": saying("closed to tools"),
    "workspace of main": saying("The skill blank is switched off"),
    "workspace of cramped": saying("Raise the model's contextWindow"),
    "backend mine": saying(/Refused \*+\n.*acp.backends.mine/),
    "mcp leaky": saying(/Refused \*+\n.*mcpServers/),
    [`plugin ${root}/plugin.mjs`]: saying(/Bad token \*+\nMend it/),
    "channel telegram": saying("token"),
    "notes.search": saying("notes.vault"),
    "web.search": saying("web.search.apiKey"),
    "browser.open": saying("user namespaces"),
    "shell.exec": saying("Create or remove each"),
  });
});

test("with no file and no key, it says how to get a model", async () => {
  const holdfast = await quick();
  writeFileSync(join(holdfast.home, "holdfast.yaml"), "gateway: { port: 0 }");
  expect((await doctor(holdfast)).failed).toEqual({ "agent main": saying("holdfast setup") });
});

describe("a configuration that does not load", () => {
  const spoil = ({ home }) =>
    writeFileSync(join(home, "holdfast.yaml"), `providers: { x: { apiKey:${SECRET} } }\ngatway: 1`);

  test("hides neither the home's faults nor the store's", async () => {
    const holdfast = await quick();
    spoil(holdfast);
    expect((await doctor(holdfast)).passed).toMatchObject({ home: expect.anything(), store: saying("sound") });
    chmodSync(holdfast.home, 0o750);
    damage(join(holdfast.home, "holdfast.db"), "header");
    expect((await doctor(holdfast)).failed).toEqual({
      configuration: saying("holdfast.yaml:2: gatway: unknown key"),
      home: saying("chmod 700"),
      store: saying("holdfast store restore"),
    });
    expect((await holdfast.run(["doctor"])).stdout).toMatch(/^FAIL configuration: .*\n {5}\S/);
  });

  test("leaves a running gateway to check the rest", async () => {
    const holdfast = await quick();
    holdfast.configure({ provider: { apiKey: `\${ONLY_ITS_KEY}` } });
    await holdfast.gateway({ env: { ONLY_ITS_KEY: SECRET } });
    expect((await doctor(holdfast)).failed).toEqual({ configuration: saying("ONLY_ITS_KEY is not set") });
    spoil(holdfast);
    const { passed, failed } = await doctor(holdfast);
    expect(failed).toEqual({ configuration: saying(/gatway.*last good configuration holds/s) });
    expect(passed).toHaveProperty(["model mock/m"]);
  });
});

test.each([
  ["a damaged header", (path) => damage(path, "header"), "store restore"],
  ["a damaged table", (path) => damage(path, "sessions"), "store restore"],
  ["a newer format", (path) => writeFileSync(path, readFileSync(path).fill(9, 63, 64)), "Upgrade Holdfast"],
])("a store with %s hides no other fault", async (_, spoil, remedy) => {
  const holdfast = await quick({ config: { store: {}, notes: { vault: "no-vault" } } });
  await holdfast.run(["session", "list"]);
  spoil(join(holdfast.home, "holdfast.db"));
  expect((await doctor(holdfast)).failed).toEqual({ store: saying(remedy), "notes.search": expect.anything() });
});

test("a database that cannot be reached is named without its password", async () => {
  const url = `${(await dead()).replace("http://", `postgres://me:${SECRET}@`)}/holdfast`;
  const { passed, failed } = await doctor(await quick({ config: { store: { url } } }));
  expect(failed).toEqual({ store: saying("store.url") });
  expect(passed).toHaveProperty(["model mock/m"]);
});

test("a database that does not sync, and a workspace that the nodes do not share, are named", async () => {
  const server = await startPostgres("fsync=off");
  onTestFinished(server.remove);
  const holdfast = await quick({ config: { store: { url: server.url } } });
  await holdfast.run(["agent", "run", "Hello"]);
  rmSync(join(holdfast.workspace, ".holdfast-shared"), { recursive: true });
  expect((await doctor(holdfast)).failed).toEqual({ store: saying("fsync off"), cluster: saying(holdfast.workspace) });
});

describe("permissions", () => {
  test("a file outside the home must keep its secrets and its rules from others", async () => {
    const holdfast = await quick({ provider: { apiKey: SECRET } });
    const file = join(holdfast.root, "my settings.yaml");
    renameSync(join(holdfast.home, "holdfast.yaml"), file);
    const withMode = async (mode) => {
      chmodSync(file, mode);
      return (await doctor(holdfast, { args: ["--config", file] })).failed;
    };
    expect(await withMode(0o644)).toEqual({ home: `Others can read a secret in ${file}. Run: chmod 600 '${file}'` });
    expect(await withMode(0o602)).toEqual({ home: saying("Others can change") });
    expect(await withMode(0o600)).toEqual({});
  });

  test("a home or a workspace that cannot be written is named", async () => {
    const holdfast = await quick();
    const stdoutWith = async (folder) => (await runWithReadOnly(folder, holdfast, ["doctor"])).stdout;
    expect(await stdoutWith(holdfast.home)).toMatch(/FAIL home: You may not write.*chmod.*\nFAIL store/);
    expect(await stdoutWith(holdfast.workspace)).toContain("FAIL agent main: You may not write");
  });

  test.runIf(process.getuid?.() === 0)("what another user left in the home is named", async () => {
    const holdfast = await quick();
    mkdirSync(join(holdfast.home, "undo"), { mode: 0o700 });
    chownSync(join(holdfast.home, "undo"), 1, 1);
    const { stdout } = await runWithReadOnly(holdfast.workspace, holdfast, ["doctor"]);
    expect(stdout).toMatch(/FAIL home: Another user owns \S+undo.*chown/);
  });
});

describe("the gateway", () => {
  test("cannot start on a port that is taken", async () => {
    const port = Number(new URL(await dead()).port);
    const { failed } = await doctor(await quick({ config: { gateway: { port } } }));
    expect(failed).toEqual({ gateway: saying("another program is using that port. Change gateway.port") });
  });

  test("is named when it is of another release", async () => {
    const holdfast = await quick();
    const older = join(holdfast.root, "dist");
    cpSync(DIST, older, { recursive: true });
    symlinkSync(resolve("node_modules"), join(holdfast.root, "node_modules"));
    writeFileSync(join(holdfast.root, "package.json"), '{ "type": "module" }');
    for (const file of readdirSync(join(older, "chunks")).map((name) => join(older, "chunks", name))) {
      writeFileSync(
        file,
        readFileSync(file, "utf8").replace(`"holdfast",version:"${version}"`, '"holdfast",version:"0.0.1"'),
      );
    }
    await holdfast.gateway({ args: [join(older, "cli.js"), "gateway", "start"] });
    expect((await doctor(holdfast)).failed).toEqual({ gateway: saying(/version 0.0.1.*Restart/) });
  });

  test("is named when it hangs", async () => {
    const holdfast = await quick();
    const { child } = await holdfast.gateway();
    child.kill("SIGSTOP");
    expect((await doctor(holdfast)).failed).toEqual({ gateway: saying(`kill -9 ${child.pid}`) });
  });
});
