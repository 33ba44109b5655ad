import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calling, echo, installed } from "../support/fixture.ts";

test.each([
  [["sesion"], "Did you mean session?"],
  [["fix the bug"], "holdfast agent run"],
  [["session", "get"], "missing required argument"],
  [["agent", "run", "hi", "--jsno"], "Did you mean --json?"],
  [["agent", "run", "hi", "--agent", "mian"], "Did you mean main?"],
  [["agent", "run", "hi", "--model", "nope"], "provider/model"],
  [["config", "set", "gateway.prot", "1"], "Did you mean gateway.port?"],
  [["gateway", "start", "--port", "many"], "gateway.port"],
  [["--config", "gone.yaml", "agent", "list"], "no such configuration file"],
  [["setup"], "ANTHROPIC_API_KEY"],
])("%j is wrong use", async (args, words) => {
  const { code, stdout, stderr } = await (await installed()).run(args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(words);
});

test("settings are read, changed and checked", async () => {
  const { run, home } = await installed();
  expect((await run(["config", "get", "acp"])).stdout).toContain("acp.enabled: true\n");
  expect((await run(["config", "set", "acp.enabled", "false"])).code).toBe(0);
  expect(JSON.parse((await run(["config", "get", "acp.enabled", "--json"])).stdout)).toEqual({ "acp.enabled": false });
  expect((await run(["config", "validate"])).code).toBe(0);
  expect(JSON.parse((await run(["config", "schema"])).stdout).properties).toHaveProperty("gateway");

  writeFileSync(join(home, "holdfast.yaml"), "gateway:\n  prot: 1\n");
  const { code, stderr } = await run(["config", "validate"]);
  expect(code).toBe(2);
  expect(stderr).toContain("holdfast.yaml:2");
  expect((await run(["doctor"])).stdout).toMatch(/^FAIL configuration: .*gateway\.port/);
  await run(["config", "set", "gateway.prot", ""]);
  expect((await run(["config", "validate"])).code).toBe(0);
});

test.each([false, true])("sessions are listed, shown, exported and deleted (gateway: %s)", async (served) => {
  const agents = { list: [{ id: "main" }, { id: "reviewer", name: "Reviewer" }] };
  const { run, write, gateway } = await installed(calling({ name: "fs_read", args: { path: "a" } }), {
    config: { agents },
  });
  if (served) await gateway();
  const json = async (...args) => JSON.parse((await run([...args, "--json"])).stdout);
  write("a", "```alpha");
  await run(["agent", "run", "read", "--agent", "reviewer"]);

  expect((await json("agent", "list")).map(({ id }) => id)).toEqual(["main", "reviewer"]);
  expect((await run(["session", "list"])).stdout).toMatch(/^main:reviewer +reviewer +idle/m);
  const session = await json("session", "get", "main:reviewer");
  expect(session.sandboxed).toBe(false);
  expect(session.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
  const { entries } = await json("session", "export", "main:reviewer");
  expect(entries).toHaveLength(session.entries);
  expect((await run(["session", "export", "main:reviewer", "--markdown"])).stdout).toContain("````\n```alpha\n````");
  expect(await json("usage")).toMatchObject([{ model: "mock/m", requests: 2 }]);
  expect((await json("doctor")).every(({ ok }) => ok)).toBe(true);

  expect((await run(["session", "delete", "main:reviewer"])).code).toBe(0);
  expect(await json("session", "list")).toEqual([]);
  expect((await run(["session", "get", "main:reviewer"])).code).toBe(1);
});

test("a session longer than a page is exported whole", async () => {
  const { run } = await installed(echo);
  await run([], { input: Array.from({ length: 90 }, (_, at) => `message ${at}\n`).join("") });
  const { messages } = JSON.parse((await run(["session", "get", "main", "--json"])).stdout);
  expect(messages).toHaveLength(180);
  expect(messages.at(-1).text).toBe("Re: message 89");
});
