// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configurations name variables like this
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openTerminal } from "../support/terminal.ts";
import { moving, user } from "./support.ts";

test("an openclaw.yaml comes over without what loosens a default", async () => {
  const { put, move, model, settings, root, json, source } = await moving({ fresh: true });
  mkdirSync(join(root, "project"));
  put(
    "openclaw.yaml",
    `providers:
  local: { api: openai-completions, baseUrl: "${model.baseUrl()}", apiKey: a-literal-key, models: [{ id: qwen }] }
agents:
  defaults: { provider: openai, model: gpt-4, fallbacks: [local/qwen], workspace: ./files, memory: { type: sliding_window, maxTokens: 4000 } }
  list:
    - { id: main, name: General Assistant, default: true }
    - { id: code-reviewer, provider: anthropic, model: claude-sonnet-4-6, systemPrompt: Review., workspace: ~/project, colour: red }
    - { id: coder, runtime: acp, backend: claude }
acp: { enabled: true, agents: { allowed: [main, coder] }, sandbox: { mode: require } }
sandbox: { allowedTools: [fs.read, shell.exec] }
policy: { confinedCommands: allow }
channels: { telegram: { token: a-literal-token, owners: ["1234"] } }
gateway: { host: 0.0.0.0, port: 18790 }
`,
  );
  put("files/SOUL.md", "Be kind.");
  const { left } = await move(source);
  expect(await json(["agent", "list"])).toMatchObject([
    { id: "main", model: "openai/gpt-4", fallbacks: ["local/qwen"], workspace: join(root, "assistant") },
    { id: "code-reviewer", model: "anthropic/claude-sonnet-4-6", workspace: join(root, "project") },
    { id: "coder", runtime: "acp" },
  ]);
  const { providers, agents, ...others } = settings();
  expect(others).toEqual({
    acp: { enabled: true, agents: { allowed: ["main", "coder"] }, sandbox: { mode: "require" } },
    sandbox: { allowedTools: ["fs.read"] },
    channels: { telegram: { token: "${TELEGRAM_TOKEN}", owners: ["1234"], enabled: false } },
    gateway: { port: 18790 },
  });
  expect(providers.local.apiKey).toBe("${LOCAL_API_KEY}");
  expect(Object.keys(left).sort()).toEqual([
    "colour of code-reviewer",
    "gateway.host",
    "policy",
    "sandbox.allowedTools: shell.exec",
  ]);
  expect(readFileSync(join(root, "assistant/SOUL.md"), "utf8")).toBe("Be kind.");
});

test("a source that cannot be read is named, with the cause", async () => {
  const { put, run, source } = await moving();
  const refusal = async () => {
    const { code, stderr } = await run(["import", "openclaw", "--yes"]);
    return `${code} ${stderr}`;
  };
  expect(await refusal()).toContain(`2 There is no OpenClaw state in ${source}.`);
  put("openclaw.json", "{\n  agents: {,\n}");
  expect(await refusal()).toMatch(/^2 .*openclaw.json cannot be read.* at 2:12/);
  put("openclaw.json", { $include: "openclaw.json" });
  expect(await refusal()).toContain("circle");
});

test("on a terminal it shows the plan and asks", async () => {
  const holdfast = await moving();
  holdfast.put("openclaw.json", {});
  holdfast.put("workspace/SOUL.md", "Be kind.");
  for (const [key, exit] of [
    ["Enter", 1],
    ["y", 0],
  ]) {
    const terminal = openTerminal(holdfast, ["import", "openclaw"]);
    expect(await terminal.shows("Import this?")).toContain("~/ws/SOUL.md");
    terminal.press(key);
    await terminal.shows(`[exit ${exit}]`);
    expect(existsSync(join(holdfast.workspace, "SOUL.md"))).toBe(exit === 0);
  }
});

test("a terminal asks which of the admitted accounts are the owner's", async () => {
  const holdfast = await moving();
  const channels = { telegram: { botToken: "1:a", allowFrom: [42, "tg:77", "*"] }, whatsapp: { allowFrom: ["+1"] } };
  holdfast.put("openclaw.json", { channels });
  holdfast.converse({
    "agent:main:telegram:direct:42": [user("Mine.")],
    "agent:main:telegram:direct:77": [user("Hi.")],
  });
  const terminal = openTerminal(holdfast, ["import", "openclaw"]);
  expect(await terminal.shows("telegram:77")).not.toMatch(/whatsapp|\*/);
  terminal.press("Space", "Enter");
  await terminal.shows("Import this?");
  terminal.press("y");
  await terminal.shows("[exit 0]");
  expect(holdfast.settings().channels.telegram.owners).toEqual(["42"]);
  expect(await holdfast.json(["session", "get", "telegram:42"])).toMatchObject({ sandboxed: false });
  expect(await holdfast.json(["session", "get", "telegram:77"])).toMatchObject({ sandboxed: true });
});

test("each chat app's credentials are found, however OpenClaw refers to them", async () => {
  const { put, move, settings, home } = await moving();
  put("openclaw.json", {
    secrets: { providers: { vault: { source: "file", path: "~/.openclaw/vault.json" } } },
    channels: {
      telegram: { tokenFile: "~/.openclaw/token.txt" },
      slack: {
        botToken: { source: "file", provider: "vault", id: "/slack/bot" },
        appToken: { source: "env", id: "APP" },
      },
      discord: { token: { source: "exec", provider: "pass", id: "discord" } },
      feishu: {
        domain: "lark",
        accounts: { work: { appId: "cli_1", appSecret: "of-feishu" }, spare: { appId: "cli_2" } },
      },
      msteams: { appId: "an-app", tenantId: "a-tenant" },
    },
  });
  put("token.txt", "\uFEFFof-telegram\r\n");
  put("vault.json", { slack: { bot: "xoxb-1" } });
  put(".env", "APP=xapp-1\nexport MSTEAMS_APP_PASSWORD='of teams#1'");
  const { left } = await move();
  expect(settings().channels).toEqual({
    telegram: { token: "${TELEGRAM_TOKEN}", enabled: false },
    slack: { botToken: "${SLACK_BOT_TOKEN}", appToken: "${APP}", enabled: false },
    feishu: {
      appId: "cli_1",
      appSecret: "${FEISHU_APP_SECRET}",
      apiRoot: "https://open.larksuite.com",
      enabled: false,
    },
    teams: { appId: "an-app", appSecret: "${MSTEAMS_APP_PASSWORD}", tenantId: "a-tenant", enabled: false },
  });
  expect(readFileSync(join(home, ".env"), "utf8")).toBe(
    "TELEGRAM_TOKEN=of-telegram\nSLACK_BOT_TOKEN=xoxb-1\nAPP=xapp-1\nFEISHU_APP_SECRET=of-feishu\nMSTEAMS_APP_PASSWORD='of teams#1'\n",
  );
  expect(Object.keys(left)).toEqual(expect.arrayContaining(["channels.discord", "channels.feishu.accounts.spare"]));
});
