import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gate, installed, said, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { openTerminal } from "../support/terminal.ts";
import { delegate, errand, spawn, team } from "./team.ts";

const touch = (name) => ({ calls: [{ name: "shell_exec", args: { command: `touch ${name}` } }] });
const stalled = { text: "Working", stall: true };

test("results wait for a busy parent, survive a crash, and each reaches it once, a failure too", async () => {
  const busy = gate();
  const script = team({
    go: { calls: [spawn("a"), spawn("slow"), spawn("dies")] },
    slow: stalled,
    dies: { status: 401, error: "No key" },
  });
  const { client, model, running, gateway } = await served(async (request) => {
    if (request.last.role === "tool") await busy.opened;
    return script(request);
  });
  const { runId } = await client.send("go");
  await until(async () => (await client.request("session.get", { sessionKey: "main" })).queued === 2);
  await running.kill();

  busy.open();
  model.script = team({});
  const back = await (await gateway()).socket();
  await back.request("session.subscribe", { sessionKey: "main", cursor: "0" });
  const { reports } = await errand(back, runId);
  expect(reports.map((text) => /did not finish[\s\S]*No key|A$|SLOW$/.exec(text)?.[0].slice(0, 4)).sort()).toEqual([
    "A",
    "SLOW",
    "did ",
  ]);
});

test("if the parent says nothing, the user gets the result as it is", async () => {
  const script = team({ go: { calls: [spawn("a")] } });
  const { run } = await installed((request) =>
    request.last.text.startsWith("[The subagent") ? { text: "" } : script(request),
  );
  expect((await run(["agent", "run", "go"])).stdout).toMatch(/finished.*\nA\n$/);
});

test("a child has no more rights than its parent, also when it writes to another session", async () => {
  const config = {
    agents: { list: [{ id: "main" }, { id: "free" }] },
    policy: { rules: [{ action: "deny", agent: "main", effect: "write" }] },
  };
  const script = team({
    go: { calls: [spawn("lead", { agentId: "free" })] },
    lead: { calls: [spawn("write"), { name: "sessions_send", args: { sessionKey: "main:free", text: "write" } }] },
    write: { calls: [{ name: "fs_write", args: { path: "marker", content: "" } }] },
  });
  const { client, workspace, model } = await served(script, { config });
  await delegate(client, "go");
  await until(
    () => model.requests.filter(({ last }) => last.role === "tool" && last.text.includes("forbids it")).length === 2,
  );
  expect(existsSync(join(workspace, "marker"))).toBe(false);
  await client.ask("write", { sessionKey: "main:free" });
  expect(existsSync(join(workspace, "marker"))).toBe(true);
});

test("a sandboxed child is bound by the rules about its parent's sender", async () => {
  const config = {
    sandbox: { allowedTools: ["fs.write"] },
    policy: { rules: [{ action: "deny", sender: "owner", effect: "write" }] },
  };
  const script = team({
    go: { calls: [spawn("write", { sandbox: "require" })] },
    write: { calls: [{ name: "fs_write", args: { path: "marker", content: "" } }] },
  });
  const { client } = await served(script, { config });
  expect((await delegate(client, "go")).answer).toContain("forbids it");
});

test("a message to a session in another folder does not open that folder", async () => {
  const script = team({
    go: { calls: [{ name: "sessions_send", args: { sessionKey: "project", text: "write" } }] },
    write: { calls: [{ name: "fs_write", args: { path: "marker", content: "" } }] },
  });
  const { client, root } = await served(script);
  const cwd = join(root, "project");
  mkdirSync(cwd);
  await client.ask("hello", { sessionKey: "project", cwd });
  await client.send("go");
  expect(await client.nextApproval()).toMatchObject({
    sessionKey: "project",
    reason: expect.stringContaining("for a session that works in"),
  });
  expect(existsSync(join(cwd, "marker"))).toBe(false);
});

test("a grandchild's approval reaches the person, also one who connects later, and /approve answers it", async () => {
  const { client, running, workspace } = await served(
    team({ go: { calls: [spawn("lead")] }, lead: { calls: [spawn("a")] }, a: touch("a") }),
  );
  const { runId } = await client.send("go");
  const approval = await client.nextApproval();
  expect(approval).toMatchObject({ preview: "touch a", origin: { sessionKey: "main", runId } });
  expect((await client.ask("meanwhile")).text).toBe("MEANWHILE");

  const later = await running.socket();
  await later.request("session.subscribe", { sessionKey: "main" });
  expect((await later.nextApproval()).id).toBe(approval.id);
  await later.send("/approve");
  expect((await errand(later, runId)).outcome.stopReason).toBe("end_turn");
  expect(existsSync(join(workspace, "a"))).toBe(true);
});

test("the chat asks about one subagent's call at a time", async () => {
  const holdfast = await installed(team({ go: { calls: [spawn("a"), spawn("b")] }, a: touch("a"), b: touch("b") }));
  const terminal = openTerminal(holdfast, []);
  await terminal.shows("mock/m");
  terminal.enter("go");
  const [, first] = /│ touch (\w)/.exec(await terminal.shows("Allow it?"));
  const second = first === "a" ? "b" : "a";
  expect(terminal.screen()).not.toContain(`│ touch ${second}`);
  terminal.enter("y");
  await terminal.shows(`│ touch ${second}`);
  terminal.enter("n");
  await terminal.shows(/Heard: .*denied/);
  expect([first, second].map((name) => existsSync(join(holdfast.workspace, name)))).toEqual([true, false]);
});

test("with nobody to ask, a child's call is refused and the exit status shows it", async () => {
  const { run } = await installed(team({ go: { calls: [spawn("a")] }, a: touch("a") }));
  expect(await run(["agent", "run", "go"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Heard: Not run"),
  });
});

test.each(["/stop", "turn.cancel"])(
  "%s ends the whole tree with no model call, even when the parent is idle",
  async (way) => {
    const { client, model } = await served(
      team({
        go: { calls: [spawn("lead"), spawn("asks")] },
        lead: { calls: [spawn("slow")] },
        slow: stalled,
        asks: touch("a"),
      }),
    );
    const { runId } = await client.send("go");
    await client.ended(runId);
    await client.nextApproval();
    await until(() => model.requests.length === 6);
    await (way === "/stop" ? client.send("/stop") : client.request("turn.cancel", { sessionKey: "main", runId }));
    expect((await errand(client, runId)).outcome.stopReason).toBe("cancelled");
    await until(async () => (await client.request("gateway.status")).unfinishedSessions === 0);
    expect(model.requests).toHaveLength(6);
    expect((await client.ask("again")).text).toBe("AGAIN");
  },
);

test("depth is capped", async () => {
  const { client } = await served(team({ go: { calls: [spawn("go")] } }), { config: { acp: { maxDepth: 2 } } });
  expect((await delegate(client, "go")).answer).toContain("acp.maxDepth");
  expect((await client.request("session.list")).sessions).toHaveLength(3);
});

/** It answers every result with another child. */
const insatiable = ({ last }) =>
  last.role === "tool" || said(last.text) === "a"
    ? { text: "ok" }
    : { calls: [spawn("a")], usage: { input: 1000, output: 0 } };

test("the count is capped over the turns that results wake, and starts anew with the next message", async () => {
  const { client } = await served(insatiable, { config: { acp: { maxChildren: 3 } } });
  for (const text of ["go", "once more"]) {
    const { spawned } = await delegate(client, text);
    expect(spawned.map(({ status }) => status)).toEqual(["accepted", "accepted", "accepted", "forbidden"]);
  }
});

test("spending is capped over the whole tree, and the user is told", async () => {
  const { client } = await served(insatiable, { config: { acp: { maxTokens: 10_000 } } });
  const { outcome, payloads, spawned } = await delegate(client, "go");
  expect(outcome.stopReason).toBe("budget");
  expect(payloads.at(-2).text).toContain("10000 tokens (acp.maxTokens)");
  expect(spawned.length).toBeLessThan(10);
});

test("a child that may do anything is still kept from the web, and still asks its parent's person before a command", async () => {
  const rules = [
    { action: "deny", agent: "main", tool: "web.*" },
    { action: "allow", agent: "free", tool: "*" },
  ];
  const { client, model } = await served(undefined, {
    config: { agents: { list: [{ id: "main" }, { id: "free" }] }, policy: { rules } },
  });
  const both = { calls: [{ name: "web_fetch", args: { url: model.url } }, ...touch("marker").calls] };
  model.script = team({ go: { calls: [spawn("both", { agentId: "free" })] }, both });
  await client.send("go");
  const { sessionKey, ...approval } = await client.nextApproval();
  expect(approval).toMatchObject({ tool: "shell.exec", origin: { sessionKey: "main" } });
  expect(JSON.stringify(await client.request("session.history", { sessionKey }))).toContain(
    "policy.rules.0 forbids it",
  );
});
