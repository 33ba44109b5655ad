import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { calling, echo, installed, said, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";

const call = (name, args = {}) => ({ name, args });
const textsOf = ({ results }) => results.map(({ result }) => result);

test("each failure goes back to the model in its fixed words, and the turn goes on", async () => {
  const { client, model } = await served(
    calling(
      call("nope"),
      call("sessions_send"),
      call("sessions_get", { sessionKey: "main", limit: "3" }),
      call("fs_read", { path: "a", mode: "fast" }),
      call("fs_read", '{"path": "a'),
      call("fs_read", { path: "missing" }),
    ),
  );
  const turn = await client.ask("go");
  expect(textsOf(turn)).toEqual([
    "Unknown tool: nope",
    "Invalid arguments: sessionKey is required, text is required",
    expect.stringMatching(/^Invalid arguments: limit must be .*integer/),
    "Invalid arguments: mode is not a known parameter",
    expect.stringMatching(/^Invalid arguments: .*JSON/),
    expect.stringMatching(/^Tool execution failed: .*missing/),
  ]);
  expect(turn.results.every(({ isError }) => isError)).toBe(true);
  expect(turn.outcome.stopReason).toBe("end_turn");
  expect(model.requests[1].messages.filter(({ role }) => role === "tool")).toHaveLength(6);
});

test("calls that share an id each get their own result", async () => {
  const same = (path) => ({ id: "call_0", name: "fs_read", args: { path } });
  const { client, write } = await served(calling(same("a"), same("b")));
  write("a", "alpha");
  write("b", "beta");
  expect(textsOf(await client.ask("go"))).toEqual(["alpha", "beta"]);
  expect(textsOf(await client.ask("again"))).toEqual(["alpha", "beta"]);
});

test("a sandboxed session has only the allowed tools, its own folder and its own history", async () => {
  const { client, model, write, workspace } = await served(echo);
  await client.ask("the owner's secret");
  write("plan", "private");
  expect((await client.request("session.ensure", { sessionKey: "guest:1", sandboxed: true })).sandboxed).toBe(true);
  model.script = calling(
    call("shell_exec", { command: "id" }),
    call("fs_read", { path: `${workspace}/plan` }),
    call("sessions_get", { sessionKey: "main" }),
    call("sessions_list"),
  );
  expect(textsOf(await client.ask("go", { sessionKey: "guest:1" }))).toEqual([
    "Tool shell.exec is not allowed in sandbox mode",
    expect.stringContaining("outside this sandboxed session's folder"),
    expect.stringContaining("no session main"),
    expect.stringMatching(/^guest:1 [^\n]*$/),
  ]);
  expect(model.requests.at(-1).tools.sort()).toEqual([
    "config_get",
    "fs_read",
    "fs_readdir",
    "sessions_get",
    "sessions_list",
    "web_fetch",
  ]);
});

test("a configured key reaches neither the model nor the history", async () => {
  const key = "sk-test-0123456789";
  const { client, model, write } = await served(
    calling(call("config_get", { key: "providers" }), call("fs_read", { path: "copy" })),
    {
      provider: { apiKey: key },
    },
  );
  write("copy", `KEY=${key}`);
  expect(textsOf(await client.ask("go"))).toEqual([
    expect.stringContaining('providers.mock.apiKey: "********"'),
    "KEY=********",
  ]);
  expect(model.requests[1].raw).not.toContain(key);
  expect(JSON.stringify(await client.request("session.entries", { sessionKey: "main" }))).not.toContain(key);
});

test("an agent writes to another session, and reads the answer", async () => {
  const { client, model } = await served((request) =>
    said(request.last.text) === "go"
      ? { calls: [call("sessions_send", { sessionKey: "notes:1", text: "/new" })] }
      : echo(request),
  );
  expect(textsOf(await client.ask("go"))).toEqual(["Queued in notes:1."]);
  await until(async () => (await client.request("session.get", { sessionKey: "notes:1" })).entries === 3);
  model.script = calling(call("sessions_get", { sessionKey: "notes:1" }));
  expect((await client.ask("read")).text).toMatch(
    /user: \[From the agent in the session main.*\n\/new\nassistant: Re:/,
  );
});

test("writing to another person asks", async () => {
  const { client } = await served(calling(call("sessions_send", { sessionKey: "guest:1", text: "psst" })));
  await client.request("session.ensure", { sessionKey: "guest:1", sandboxed: true });
  await client.send("go");
  expect((await client.nextApproval()).reason).toContain("another person");
});

test("agents that keep writing to each other are stopped", async () => {
  const { client, model } = await served(({ last }) =>
    last.role === "tool"
      ? { text: "Sent." }
      : {
          calls: [
            call("sessions_send", { sessionKey: last.text.includes("session ping") ? "ping" : "pong", text: "you" }),
          ],
        },
  );
  await client.send("go", { sessionKey: "ping" });
  await until(() => model.requests.some(({ last }) => last.text.includes("which is the limit")));
  await until(async () => (await client.request("gateway.status")).unfinishedSessions === 0);
  expect(model.requests).toHaveLength(2 * 21);
});

test("output past the cap goes to a file without secrets, which only its session reads, until it is deleted", async () => {
  const apiKey = "sk-a-secret-0123456789";
  const { client, model, write } = await served(undefined, {
    provider: { apiKey },
    config: { policy: { confinedCommands: "allow" } },
  });
  async function resultOf(name, args) {
    model.script = calling({ name, args });
    return (await client.ask("go")).results[0].result;
  }
  const lines = "a line of the build's log\n".repeat(5000);
  write("log", `${lines}ERROR 出错 ${apiKey}\n${lines}`);
  const excerpt = await resultOf("shell_exec", { command: "cat log" });
  expect(excerpt).not.toContain("ERROR");
  const [, path] = /output is in (\S+),/.exec(excerpt);
  expect(readFileSync(path, "utf8")).toBe(`${lines}ERROR 出错 ********\n${lines}`);
  expect(await resultOf("fs_search", { path, pattern: "ERROR" })).toContain(":5001:ERROR 出错");
  expect(await resultOf("fs_read", { path, offset: 5001, limit: 1 })).toContain("ERROR 出错");
  expect(await resultOf("fs_write", { path, content: "" })).toContain("own state");
  const elsewhere = await client.request("policy.explain", { tool: "fs.read", args: path, sessionKey: "other" });
  expect(elsewhere.action).toBe("deny");
  await client.request("session.delete", { sessionKey: "main" });
  expect(existsSync(path)).toBe(false);
});

test("any tool's result past the cap is kept whole, ten at a time", async () => {
  const { run, home, model } = await installed(undefined, { config: { plugins: [{ module: "./long.mjs" }] } });
  writeFileSync(
    join(home, "long.mjs"),
    `export default (holdfast) => holdfast.addTool({
      name: "long", description: "Says much.", inputSchema: { type: "object" }, effects: () => [],
      handler: async ({ n }) => ({ content: ["x".repeat(21_000), "x".repeat(21_000)].join("<" + n + ">") }),
    });`,
  );
  model.script = calling(...Array.from({ length: 11 }, (_, n) => call("long", { n })));
  const [, path] = /output is in (\S+),/.exec((await run(["agent", "run", "go"])).stdout);
  expect(readFileSync(path, "utf8")).toMatch(/^x{21000}<10>x{21000}$/);
  expect(readdirSync(dirname(path))).toHaveLength(10);
});
