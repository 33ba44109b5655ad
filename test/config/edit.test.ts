import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { setConfigValue, setConfigValues, storeSecret } from "../../src/config/edit.ts";
import { installed } from "../support/fixture.ts";
import { example, userHome } from "./home.ts";

const env = { LOCAL_KEY: "local-key-123456", TELEGRAM_TOKEN: "42:telegram-token" };
const FULL = example("full.yaml");
const modeOf = (path) => statSync(path).mode & 0o777;
const commentsOf = (yaml) => yaml.match(/# .*/g);

describe("setting a key", () => {
  test("makes a private home and file when there are none", async () => {
    const { source, home, file, read } = userHome();
    await setConfigValue(source, "gateway.port", "80");
    expect(read()).toBe("gateway:\n  port: 80\n");
    expect([modeOf(home), modeOf(file), readdirSync(home)]).toEqual([0o700, 0o600, ["holdfast.yaml"]]);
  });

  test("changes no other byte when it replaces a value", async () => {
    const saved = `\uFEFF${FULL.replaceAll("\n", "\r\n")}`;
    const { source, read } = userHome(saved, { env });
    await setConfigValue(source, "acp.enabled", "false");
    await setConfigValue(source, "gateway.port", "80");
    expect(read()).toBe(saved.replace("enabled: true", "enabled: false").replace("18789", "80"));
  });

  test.each([
    ["tools.timeoutMs", "5", 5],
    ["agents.list.coder.name", "true", "true"],
    ["agents.defaults.fallbacks", "openai/a, local/b", ["openai/a", "local/b"]],
    ["agents.defaults.workspace", "/a\nb", "/a\nb"],
    ["providers.local.models.qwen.tools", "false", false],
    ["providers.local.models.gpt-4.1.id", "gpt-4.1", "gpt-4.1"],
    ["tools.afterEdit", "[]", []],
  ])("%s to %j keeps every comment and variable", async (key, text, value) => {
    const { source, read, settings } = userHome(FULL, { env });
    await setConfigValue(source, key, text);
    expect(await settings(key)).toEqual({ [key]: value });
    expect(commentsOf(read())).toEqual(commentsOf(FULL));
    expect(read()).toContain(`apiKey: \${LOCAL_KEY}`);
  });

  test.each([
    "# only a comment\n",
    "gateway: # beside\n  # port: 1\n# below\n",
    "gateway:\n  port: # beside\n",
    "# above\ngateway: {} # beside\n",
  ])("keeps the comments of %j", async (yaml) => {
    const { source, read, load } = userHome(yaml);
    await setConfigValue(source, "gateway.port", "80");
    expect((await load()).gateway.port).toBe(80);
    expect(commentsOf(read())).toEqual(commentsOf(yaml));
  });

  test("to nothing brings back the default, and keeps the comments around it", async () => {
    const { source, read, load } = userHome("# top\ngateway:\n  host: x # mine\n  # old\n  port: 1\n# end\n");
    await setConfigValue(source, "gateway.port", "");
    expect((await load()).gateway).toMatchObject({ host: "x", port: 18_789 });
    expect(commentsOf(read())).toEqual(expect.arrayContaining(["# top", "# mine", "# end"]));
  });

  test("behind an alias leaves the anchored section alone", async () => {
    const yaml = "agents:\n  list:\n    - { id: a, memory: &m { keepLast: 1 } }\n    - { id: b, memory: *m }\n";
    const { source, load } = userHome(yaml);
    await setConfigValue(source, "agents.list.b.memory.keepLast", "2");
    expect((await load()).agents.map(({ memory }) => memory.keepLast)).toEqual([1, 2]);
  });

  test("writes through a link and keeps the file's mode", async () => {
    const { source, root, file } = userHome(undefined, { dotenv: "" });
    const target = join(root, "dotfiles.yaml");
    writeFileSync(target, "gateway: { port: 1 }\n");
    chmodSync(target, 0o640);
    symlinkSync(target, file);
    await setConfigValue(source, "gateway.port", "2");
    expect([lstatSync(file).isSymbolicLink(), modeOf(target)]).toEqual([true, 0o640]);
    expect(readFileSync(target, "utf8")).toBe("gateway: { port: 2 }\n");
  });

  test.each([
    ["gateway.prot", "1", "gateway.prot: unknown key. Did you mean gateway.port?"],
    ["gateway.port", "eighty", "gateway.port: expected a whole number, got text."],
    ["gateway", "{ prot: 1 }", "Did you mean gateway.port?"],
    ["agents.defaults.provider", "opnai", "Did you mean openai?"],
    ["agents.list.codr.name", "x", "Did you mean coder?"],
    ["agents.list.coder", "", 'unknown agent "coder"'],
    ["providers.local", "", 'unknown provider "local"'],
    ["providers.__proto__.apiKey", "x", "unknown key"],
    ["store.url", "mysql://db", "expected an address such as postgres://"],
  ])("%s to %j is refused, and the file stays", async (key, text, reason) => {
    const { source, read } = userHome(FULL, { env: { ...env, HOLDFAST_GATEWAY_PORT: "1" } });
    await expect(setConfigValue(source, key, text)).rejects.toThrow(reason);
    expect(read()).toBe(FULL);
  });

  test("can build a provider and an agent one key at a time", async () => {
    const { source, load } = userHome();
    await setConfigValue(source, "providers.box.baseUrl", "http://127.0.0.1:1/v1");
    await setConfigValue(source, "providers.box.api", "openai-completions");
    await setConfigValue(source, "agents.list.helper.id", "helper");
    await setConfigValue(source, "agents.list.helper.model", "box/qwen");
    expect((await load()).agents).toMatchObject([{ id: "main" }, { model: { provider: "box", model: "qwen" } }]);
  });

  test("can repair a broken file one key at a time", async () => {
    const { source, load } = userHome("gateway:\n  prot: 1\n  host: 2\n");
    await setConfigValue(source, "gateway.prot", "");
    await setConfigValue(source, "gateway.host", "::1");
    expect((await load()).gateway.host).toBe("::1");
  });

  test("by many processes at once loses no write", async () => {
    const { run } = await installed();
    const names = [..."abcdef"];
    await Promise.all(names.map((name) => run(["config", "set", `webhooks.${name}.prompt`, name])));
    const { stdout } = await run(["config", "get", "webhooks", "--json"]);
    expect(Object.values(JSON.parse(stdout)).sort()).toEqual(names);
  });

  test("several at once are all written or none is", async () => {
    const { source, read, settings } = userHome("gateway: { host: x }\n");
    await expect(setConfigValues(source, { "gateway.port": 1, "acp.enabled": 1 })).rejects.toThrow("true or false");
    expect(read()).toBe("gateway: { host: x }\n");
    await setConfigValues(source, { "gateway.port": 1, "gateway.host": undefined });
    expect(await settings("gateway")).toMatchObject({ "gateway.port": 1, "gateway.host": "127.0.0.1" });
  });

  test("to any text loads as that text, and leaves other settings and comments alone", async () => {
    const { source, write, read, settings } = userHome(FULL, { env });
    const before = await settings();
    const pieces = [..."ab1 \n\t\r#:,-?'\"\\[]{}&*!|>%@`~é好😀", "null", "true", "0x1", "---", ": ", " #", "\uFEFF"];
    const text = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 6 });
    const keys = fc.constantFrom(
      "gateway.host",
      "agents.list.main.name",
      "agents.list.coder.systemPrompt",
      "agents.list.code-reviewer.name",
      "agents.list.code-reviewer.systemPrompt",
    );
    const property = fc.asyncProperty(fc.array(fc.tuple(keys, text), { maxLength: 4 }), async (changes) => {
      write(FULL);
      for (const [key, value] of changes) await setConfigValue(source, key, value);
      expect(await settings()).toEqual({ ...before, ...Object.fromEntries(changes) });
      for (const comment of commentsOf(FULL)) expect(read()).toContain(comment);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("storing a secret", () => {
  test("makes a private home and .env, and the key then picks the model", async () => {
    const { source, home, load } = userHome();
    await storeSecret(source, "OPENAI_API_KEY", "sk-dummy");
    expect([modeOf(home), modeOf(join(home, ".env"))]).toEqual([0o700, 0o600]);
    expect(await load()).toMatchObject({ secrets: ["sk-dummy"], defaultAgent: { model: { provider: "openai" } } });
  });

  test("replaces the old value, keeps other lines and closes the file to others", async () => {
    const { source, home, read } = userHome(undefined, { dotenv: "# keys\r\nexport KEY='old'\r\nMY_KEY=1" });
    await storeSecret(source, "KEY", "new");
    await storeSecret(source, "MORE", "a b");
    expect(read(".env")).toBe("# keys\r\nexport KEY=new\r\nMY_KEY=1\r\nMORE='a b'\r\n");
    expect(modeOf(join(home, ".env"))).toBe(0o600);
  });

  test("beside others at the same moment loses none", async () => {
    const { source, load } = userHome();
    await Promise.all([..."ABCDEF"].map((name) => storeSecret(source, name, "1")));
    expect((await load()).env).toMatchObject({ A: "1", B: "1", C: "1", D: "1", E: "1", F: "1" });
  });

  test("refuses a name or value that would set another variable", async () => {
    const { source } = userHome();
    await expect(storeSecret(source, "A=1\nB", "x")).rejects.toThrow("only letters");
    await expect(storeSecret(source, "A", "x\nB=1")).rejects.toThrow("line break");
  });

  test("of any characters loads as it was given", async () => {
    const { source, load } = userHome(undefined, { dotenv: "KEY=old\nLAST=kept\n" });
    const value = fc.string({ unit: fc.constantFrom(..."an1 #='\"\\$&好"), minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(value, async (secret) => {
      await storeSecret(source, "KEY", secret);
      expect((await load()).env).toEqual({ ...source.env, KEY: secret, LAST: "kept" });
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
