import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exec } from "../policy/harness.ts";
import { delegate, spawn } from "../subagents/team.ts";
import { calling, echo, gate, inOrder, said } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { answering, backed, FAKE, read, write } from "./harness.ts";

const DONE = { type: "done", stopReason: "end_turn" };
const CANCELLED = { type: "done", stopReason: "cancelled" };

describe.each(["embedded", "acp"])("an agent with runtime: %s", (runtime) => {
  const served = (script, options = {}) => backed(script, { runtime, ...options });
  const speaks = (client, runId) => until(() => client.eventsOf(runId).some(({ type }) => type === "text_delta"));

  test("streams, remembers, takes turns in order and each request once, and starts afresh on /new", async () => {
    const { opened, open } = gate();
    const { client, model } = await served(() => ({ reasoning: "Hm.", text: ["Hel", "lo."], pause: opened }));
    const first = await client.send("one", { requestId: "r1" });
    await until(() => client.eventsOf(first.runId).some(({ text }) => text === "Hel"));
    const second = await client.send("two", { attachments: [{ name: "a.txt", text: "attached words" }] });
    const third = await client.send("three");
    await client.request("turn.cancel", { sessionKey: "main", runId: third.runId });
    open();

    const { text, outcome, events } = await client.ended(first.runId);
    expect({ text, outcome }).toEqual({ text: "Hello.", outcome: DONE });
    expect(events).toContainEqual({ type: "text_delta", text: "Hm.", stream: "thought" });
    expect(events.findLast(({ type }) => type === "usage_update").output).toBeGreaterThan(0);
    await client.ended(second.runId);
    expect((await client.ended(third.runId)).outcome).toEqual(CANCELLED);
    expect(model.requests[1].messages.map(({ text }) => said(text).split("\n")[0])).toEqual(["one", "Hello.", "two"]);
    expect(model.requests[1].last.text).toContain("attached words");
    expect((await client.send("one", { requestId: "r1" })).runId).toBe(first.runId);
    expect((await client.request("usage.get", {})).models).toMatchObject([{ requests: 2 }]);

    await client.ask("/new");
    await client.ask("four");
    expect(model.requests.slice(2).map(({ messages }) => messages.map(({ text }) => said(text)))).toEqual([["four"]]);
  });

  test("writes in the workspace unasked and undoably, and keeps to rules, its own state and secrets", async () => {
    const key = "sk-a-secret-0123456789";
    const config = { policy: { rules: [{ action: "deny", tool: "fs.write", path: "locked" }] } };
    const holdfast = await served(undefined, { config, env: { OPENAI_API_KEY: key } });
    const { client, model, workspace, home } = holdfast;
    holdfast.write("keys", `key=${key}\n`);
    const calls = [write("a.txt", "hi\n"), write("locked", "x"), read(join(home, "holdfast.yaml")), read("keys")];
    model.script = inOrder({ calls }, { text: [`It is ${key.slice(0, 9)}`, key.slice(9)] });

    const { results, events, text } = await client.ask("go");
    expect(events.find(({ type }) => type === "tool_call")).toMatchObject({
      name: "fs.write",
      args: { content: "hi\n" },
    });
    expect(results[0].diff).toBe("--- /dev/null\n+++ a.txt\n@@ -0,0 +1,1 @@\n+hi\n");
    expect(results.slice(1)).toMatchObject([
      { isError: true, result: "Tool fs.write is not allowed: policy.rules.0 forbids it." },
      { isError: true, result: expect.stringContaining("Holdfast's own state") },
      { result: "key=********\n" },
    ]);
    expect(text).toBe("It is ********");
    expect(JSON.stringify(client.frames) + model.requests.at(-1).raw).not.toContain(key);
    expect(holdfast.read("a.txt")).toBe("hi\n");

    await client.ask("/undo");
    expect(["a.txt", "locked"].filter((name) => existsSync(join(workspace, name)))).toEqual([]);
  });

  test("asks before a command, once, and takes no, a new message, a stop and always for answers", async () => {
    const holdfast = await served(calling(exec("echo run >> log; cat log")));
    const { client, model } = holdfast;
    const denied = await answering(client, "deny");
    expect(denied.approval).toMatchObject({ tool: "shell.exec", preview: "echo run >> log; cat log" });
    expect(denied.results).toMatchObject([{ isError: true, result: "Not run: the user denied this call." }]);
    expect(denied.outcome).toEqual(DONE);

    const waiting = await client.send("go");
    await client.nextApproval();
    expect((await client.request("session.get", { sessionKey: "main" })).state).toBe("awaiting_approval");
    const newer = await client.send("go again");
    expect((await client.ended(waiting.runId)).outcome).toEqual({ type: "done", stopReason: "superseded" });
    await client.nextApproval();
    await client.send("/stop");
    expect((await client.ended(newer.runId)).outcome).toEqual(CANCELLED);
    expect((await client.request("approval.list", {})).approvals).toEqual([]);

    expect((await answering(client, "always")).results[0].result).toMatch(/^run\n?$/);
    expect((await client.ask("go")).results[0].result).toMatch(/^run\nrun\n?$/);
    model.script = calling(exec("echo other"));
    expect((await answering(client, "once")).text).toContain("other");
  });

  test("stops when told to, joins a steer, reports a failure and a bound, and goes on after each", async () => {
    const { client, model } = await served(() => ({ text: "So far", stall: true }), { agent: { maxSteps: 2 } });
    const stalled = await client.send("go");
    await speaks(client, stalled.runId);
    await client.send("/stop");
    expect(await client.ended(stalled.runId)).toMatchObject({ text: "So far", outcome: CANCELLED });

    const { opened, open } = gate();
    model.script = (request) => ({ ...echo(request), pause: opened });
    const steered = await client.send("first");
    await speaks(client, steered.runId);
    expect((await client.send("second", { mode: "steer" })).runId).toBe(steered.runId);
    open();
    expect(await client.ended(steered.runId)).toMatchObject({ text: "Re: firstRe: second", outcome: DONE });

    model.script = () => ({ status: 401, error: "The key is wrong" });
    expect((await client.ask("go")).outcome).toMatchObject({
      type: "error",
      message: expect.stringMatching(/The key is wrong/),
    });

    let count = 0;
    model.script = () => ({ calls: [read(`file${count++}`)] });
    const endless = await client.ask("go");
    expect(endless.outcome).toEqual({ type: "done", stopReason: "max_steps" });
    expect(endless.notices.at(-1)).toContain("maxSteps");

    model.script = echo;
    expect((await client.ask("still there")).text).toBe("Re: still there");
  });

  test("works as a subagent, within its parent's rules, and asks its parent's person", async () => {
    const config = { policy: { rules: [{ action: "deny", agent: "own", effect: "write" }] } };
    const script = ({ last }) => {
      if (last.role === "tool") return { text: last.text.includes("accepted") ? "Started." : `Got ${last.text}` };
      if (last.text.startsWith("[The subagent")) return { text: said(last.text).split("\n")[1] };
      return {
        calls: last.text.includes("task") ? [write("a", "x"), exec("echo 42")] : [spawn("task", { agentId: "main" })],
      };
    };
    const { client, workspace, allGone } = await served(script, { config });
    const errand = delegate(client, "go", { sessionKey: "main:own" });
    const { id, origin } = await client.nextApproval();
    expect(origin.sessionKey).toBe("main:own");
    await client.request("approval.resolve", { id, decision: "once" });
    expect(await errand).toMatchObject({ answer: "Got 42", outcome: DONE });
    expect(existsSync(join(workspace, "a"))).toBe(false);
    await allGone();
  });
});

test.each(["embedded", "acp"])("the tokens of an agent with runtime: %s count against the budget", async (runtime) => {
  const { client, model } = await backed(echo, { runtime, config: { budget: { dailyTokens: 1 } } });
  await client.ask("one");
  expect((await client.ask("two")).outcome).toEqual({ type: "done", stopReason: "budget" });
  expect(model.requests).toHaveLength(1);
});

test("a backend that wants a sign-in gets its own remedy", async () => {
  const acp = {
    backends: { fake: { command: [FAKE] }, codex: { command: [process.execPath, FAKE, "-", "--signed-out"] } },
  };
  const { client } = await backed(echo, { agent: { backend: "codex" }, acp });
  expect(JSON.stringify(await client.ask("hi"))).toContain("Run `codex login`");
});
