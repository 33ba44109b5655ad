import { spawn as start } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { collect, library } from "../library/harness.ts";
import { exec } from "../policy/harness.ts";
import { delegate, spawn } from "../subagents/team.ts";
import { calling, echo, gate, inOrder, installed, said } from "../support/fixture.ts";
import { isRunning, until } from "../support/holdfast.ts";
import { answering, backed, PIXEL, read, write } from "./harness.ts";

test("twenty sessions leave no process, whether they finish, are cancelled, expire or lose their gateway", async () => {
  const bystander = start("sleep", ["600"]);
  onTestFinished(() => void bystander.kill());
  const script = ({ last }) => ({ text: "Working", stall: last.text.startsWith("stall") });
  const { client, running, model, pids, allGone } = await backed(script, {
    flags: ["--deaf"],
    acp: { idleTimeoutMs: 50 },
  });
  const five = (name, text) =>
    Promise.all([1, 2, 3, 4, 5].map((n) => client.send(text, { sessionKey: `${name}:${n}` })));
  const ends = (runs) => Promise.all(runs.map(async ({ runId }) => (await client.ended(runId)).outcome.stopReason));

  const cancelled = await five("cancelled", "stall");
  await until(() => model.requests.length === 5);
  for (const { sessionKey } of cancelled) await client.request("turn.cancel", { sessionKey });
  const deleted = await five("deleted", "hi");
  await ends(deleted);
  await Promise.all(deleted.map(({ sessionKey }) => client.request("session.delete", { sessionKey })));
  expect(await ends(await five("expired", "hi"))).toEqual(Array(5).fill("end_turn"));
  expect(await ends(cancelled)).toEqual(Array(5).fill("cancelled"));
  await allGone();

  await five("crashed", "stall");
  await until(() => model.requests.length === 20);
  expect(pids().filter(isRunning)).toHaveLength(10);
  await running.kill();
  await allGone();
  expect(pids()).toHaveLength(40);
  expect(isRunning(bystander.pid)).toBe(true);
}, 90_000);

test("a write outside is asked about once, and what it changes by itself is undone without the person's edits", async () => {
  const holdfast = await backed();
  const { client, model, root, workspace } = holdfast;
  holdfast.write("kept", "old");
  holdfast.write(".gitignore", "build/\n");
  holdfast.write("build/out", "old");
  const own = [write("kept", "new", { own: true, unasked: true }), write("build/out", "new", { own: true })];
  model.script = calling(...own, write("../outside", "hi\n"), exec("touch made", { own: true, unasked: true }));

  const { runId } = await client.send("go");
  const approval = await client.nextApproval();
  expect(approval).toMatchObject({
    tool: "fs.write",
    reason: expect.stringMatching(/outside the workspace/),
    preview: expect.stringMatching(/\+hi/),
  });
  holdfast.write("mine", "written meanwhile");
  await client.send("/approve");
  await client.ended(runId);
  expect(readFileSync(join(root, "outside"), "utf8")).toBe("hi\n");
  expect(client.frames.filter(({ event }) => event === "approval")).toHaveLength(1);

  await client.ask("/undo");
  expect(readdirSync(workspace).sort()).toEqual([".gitignore", "build", "kept", "mine"]);
  expect([holdfast.read("kept"), holdfast.read("build/out")]).toEqual(["old", "old"]);
});

test("its file and terminal requests are judged and confined, also when it asked for no permission", async () => {
  const holdfast = await backed(undefined, { env: { OPENAI_API_KEY: "sk-a-secret-0123456789" } });
  const { client, model, home } = holdfast;
  model.script = calling(exec(`cat ${home}/holdfast.yaml`, { unasked: true }));
  const confined = await answering(client, "once");
  expect(confined.approval.reason).toContain("it runs confined");
  expect(confined.results[0].isError).toBe(true);

  const long = "\uFEFFe\u0301 行\r\n".repeat(20_000);
  holdfast.write("long", long);
  holdfast.write("keys", "sk-a-secret-0123456789");
  holdfast.write("latin", Buffer.from([0xe9]));
  const behindItsBack = exec("echo more >> long; echo [$OPENAI_API_KEY]", { own: true, unasked: true });
  const calls = [read("long"), read("long", { offset: 2, limit: 1 }), behindItsBack, write("long", "x")];
  model.script = calling(...calls, write("keys", "********"), read("latin"), read("none"));
  await client.ask("go");
  const results = model.requests.at(-1).messages.slice(-7);
  expect(results.map(({ text }) => text)).toEqual([
    long,
    "\uFEFFe\u0301 行\r\n",
    "[]\n",
    expect.stringContaining("has changed since you read it"),
    expect.stringContaining("would put the mask in its place"),
    expect.stringContaining("is not UTF-8"),
    expect.stringContaining("Resource not found"),
  ]);

  model.script = calling({ name: "deploy", args: { to: "prod" } });
  const { runId } = await client.send("go");
  expect(await client.nextApproval()).toMatchObject({ tool: "acp.deploy", preview: expect.stringMatching(/prod/) });
  await client.send("/deny use staging");
  await client.ended(runId);
  model.script = echo;
  expect((await client.ask("go on")).text).toContain("use staging");
});

test("an exit, a silence, a missing program and an unknown mode are errors that name the cause", async () => {
  const backend = { env: { FAKE_TOKEN: "a-token-0123456789" } };
  const dying = await backed(calling({ name: "exit", args: {} }), { backend, acp: { stallTimeoutMs: 1500 } });
  const { outcome } = await dying.client.ask("go");
  expect(outcome.message).toBe("The backend fake exited with code 3. It said: fatal: ********");
  dying.model.script = calling(exec("ls"));
  const asking = await dying.client.send("go");
  await dying.client.nextApproval();
  process.kill(dying.pids().at(-2), "SIGKILL");
  expect((await dying.client.ended(asking.runId)).outcome.message).toContain("exited with code 137");
  dying.model.script = () => ({ text: "So", stall: true });
  expect((await dying.client.ask("go")).outcome.message).toContain("was silent for 1.5 s (acp.stallTimeoutMs)");

  const { client, configure, allGone } = await backed(echo, { flags: ["--silent"], acp: { startTimeoutMs: 300 } });
  expect((await client.ask("go")).outcome.message).toContain("did not answer initialize within 0.3 s");
  await allGone();
  const list = [{ id: "main", runtime: "acp", backend: "claude" }];
  configure({ config: { agents: { list }, acp: { backends: { claude: { command: ["/no/such/program"] } } } } });
  const remedy = "npm install -g @agentclientprotocol/claude-agent-acp";
  expect((await client.ask("go")).outcome.message).toContain(remedy);
  const { checks } = await client.request("doctor.run", {});
  expect(checks).toContainEqual({ name: "backend claude", ok: false, detail: expect.stringContaining(remedy) });

  const lost = await backed(echo, { backend: { mode: "careful" } });
  expect((await lost.client.ask("go")).outcome.message).toContain("auto, ask. Set acp.backends.fake.mode");
  expect(lost.model.requests).toEqual([]);
});

test("after a crash nothing runs again, a passing failure keeps the session, and a lost one is replaced aloud", async () => {
  const holdfast = await backed(inOrder({ text: "Noted." }, { calls: [exec("ls")] }));
  const { model, root } = holdfast;
  await holdfast.client.ask("the word is plum");
  const { runId, cursor } = await holdfast.client.send("work");
  await holdfast.client.nextApproval();
  await holdfast.running.kill();
  model.script = echo;
  const { client, running } = await holdfast.start();
  await client.request("session.subscribe", { sessionKey: "main", cursor });
  expect(await client.ended(runId)).toMatchObject({ outcome: { code: "interrupted" }, results: [{ isError: true }] });
  expect((await client.request("approval.list", {})).approvals).toEqual([]);
  expect(model.requests).toHaveLength(2);

  writeFileSync(join(root, "busy"), "");
  expect((await client.ask("hi")).outcome.message).toMatch(/database is locked.*Its session is kept/);
  rmSync(join(root, "busy"));
  writeFileSync(join(root, "busy-once"), "");
  expect(await client.ask("back")).toMatchObject({ text: "Re: back", notices: [] });
  expect(said(model.requests.at(-1).messages[0].text)).toBe("the word is plum");

  await running.kill("SIGTERM");
  await holdfast.allGone();
  for (const name of readdirSync(root)) if (name.startsWith("session-")) rmSync(join(root, name));
  const afresh = await (await holdfast.start()).client.ask("again");
  expect(afresh.notices).toEqual([expect.stringContaining("starts afresh")]);
  expect(model.requests.at(-1).messages).toMatchObject([
    { text: expect.stringMatching(/user: the word is plum[\s\S]*again$/) },
  ]);
});

test("it takes instructions, images, a model and a live steer, and shares a conversation with another agent", async () => {
  const options = { flags: ["--steering"], agent: { systemPrompt: "Be brief." } };
  const { client, model } = await backed(echo, options);
  await client.ask("look", { attachments: [{ data: PIXEL }] });
  expect(model.requests[0].last.text).toMatch(/^<instructions>\nBe brief.\n<\/instructions>\n\nlook.*\[image\/png\]$/s);
  await client.ask("/model fake/huge");
  expect((await client.ask("hi")).outcome.message).toContain("small, large");
  await client.ask("/model fake/large");

  const { opened, open } = gate();
  model.script = inOrder({ text: "First", pause: opened, calls: [read("a")] }, { text: "Steered" });
  const { runId } = await client.send("go");
  await until(() => model.requests.length === 2);
  await client.send("/steer left");
  await until(() => client.frames.some(({ payload }) => payload?.steer));
  open();
  await client.ended(runId);
  expect(model.requests.slice(1)).toMatchObject([{ last: { text: "go" } }, { model: "large", last: { text: "left" } }]);

  model.script = echo;
  await client.ask("/agent own");
  await client.ask("from the embedded one");
  expect(model.requests.at(-1).raw).toContain("Steered");
  await client.ask("/agent coder");
  await client.ask("and now");
  expect(model.requests.at(-1).last.text).toContain("assistant: Re: from the embedded one");
  const { checks } = await client.request("doctor.run", {});
  expect(checks).toContainEqual({
    name: "backend fake",
    ok: true,
    detail: "fake 1.0 answers, and can resume sessions",
  });
});

test("a sandbox refuses it, and one undo takes back what several did at once", async () => {
  const tasks = [spawn("a", { agentId: "coder" }), spawn("b", { agentId: "coder" })];
  const both = gate();
  let written = 0;
  const script = async ({ last, messages }) => {
    const task = said(messages[0].text).at(-1);
    if (task === "!") return last.role === "tool" || messages.length > 1 ? { text: "Fine." } : { calls };
    if (last.role !== "tool") return { calls: [write(task, "x", { own: true, unasked: true })] };
    if (++written === 2) both.open();
    await both.opened;
    return { text: "Written." };
  };
  const calls = [spawn("c", { agentId: "coder", sandbox: "require" }), ...tasks];
  const { client, workspace } = await backed(script, { runtime: "embedded" });
  const { spawned } = await delegate(client, "go!");
  expect(spawned[0]).toEqual({ status: "error", error: expect.stringContaining("no sandbox holds it") });
  expect(readdirSync(workspace).sort()).toEqual(["a", "b"]);
  await client.ask("/undo");
  expect(["a", "b"].filter((name) => existsSync(join(workspace, name)))).toEqual([]);
});

test("a read-only session takes only a backend that has a mode for it, and refuses its writes", async () => {
  const { configureBackend, model, workspace, env } = await backed(calling(write("a", "x", { own: true })));
  for (const readOnlyMode of [undefined, "ask"]) {
    configureBackend({ readOnlyMode });
    const { runtime, stop } = await library.startHoldfast({ env });
    onTestFinished(() => stop());
    const handle = await runtime.ensureSession({
      sessionKey: `app:${readOnlyMode}`,
      agent: "main",
      mode: "persistent",
    });
    expect((await runtime.getCapabilities({ handle })).modes.includes("read-only")).toBe(!!readOnlyMode);
    await runtime.setMode({ handle, mode: "read-only" });
    const { outcome, results } = await collect(runtime.runTurn({ handle, text: "go", mode: "prompt", requestId: "r" }));
    if (readOnlyMode) expect(results[0].result).toContain("this session is read-only");
    else expect([outcome.message, model.requests]).toEqual([expect.stringContaining("cannot be held to that"), []]);
  }
  expect(readdirSync(workspace)).toEqual([]);
});

test("a plugin's runtime takes turns through the same step, with Holdfast's tools and a memory on disk", async () => {
  const config = { plugins: [{ module: "./counter.mjs" }], agents: { list: [{ id: "main", runtime: "counter" }] } };
  const { home, run, read, configure } = await installed(undefined, { config });
  writeFileSync(
    join(home, "counter.mjs"),
    `export default (holdfast) => holdfast.addRuntime("counter", {
      ensureSession: async (handle) => handle, async cancel() {}, async close() {},
      async *runTurn({ text, host }) {
        if (text.startsWith("fail")) throw new Error("It broke.");
        const count = (host.kept ?? 0) + 1;
        await host.keep(count);
        const { content } = await host.call({ tool: "fs.write", args: { path: "n" + count, content: "x" } });
        yield { type: "text_delta", text: content };
        yield { type: "done", stopReason: "end_turn" };
      },
    });`,
  );
  await run(["agent", "run", "go"]);
  expect(await run(["agent", "run", "fail"])).toMatchObject({ code: 1, stderr: expect.stringContaining("It broke.") });
  expect(await run(["agent", "run", "go"])).toMatchObject({ code: 0, stdout: "Created n2 (1 B).\n" });
  expect(read("n2")).toBe("x");
  configure({ config: { ...config, agents: { list: [{ id: "main", runtime: "countre" }] } } });
  expect((await run(["config", "validate"])).stderr).toContain('unknown runtime "countre". Did you mean counter?');
});

test("its mode cannot be set as an option, though the option has no category", async () => {
  const { client } = await backed(undefined, { flags: ["--mode-option"], backend: { options: { mode: "auto" } } });
  expect(JSON.stringify(await client.ask("go"))).toContain("Set the mode of fake with acp.backends.fake.mode");
});
