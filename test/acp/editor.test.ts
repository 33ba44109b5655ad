import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import * as acp from "@agentclientprotocol/sdk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diffsIn } from "../../src/cli/editor/content.ts";
import { unifiedDiff } from "../../src/tools/fs/diff.ts";
import { ALLOW, local, search, via } from "../mcp/harness.ts";
import { remote } from "../mcp/remote.ts";
import { exec } from "../policy/harness.ts";
import { spawn, team } from "../subagents/team.ts";
import { calling, echo, inOrder, installed, served } from "../support/fixture.ts";
import { isRunning, until } from "../support/holdfast.ts";
import { PIXEL, write } from "./harness.ts";

/** The official client, on the stdio of `holdfast acp`. Its questions wait until the test answers them. */
async function editorOn({ launch, workspace: cwd }, mcpServers = []) {
  const launched = launch(["acp"], { input: null });
  const { stdin, stdout } = launched.child;
  const updates = [];
  const questions = [];
  const input = Readable.toWeb(stdout).pipeThrough(new TextEncoderStream());
  const { agent } = acp
    .client()
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params, signal }) => {
      return new Promise((resolve) => {
        const choose = (optionId) => resolve({ outcome: { outcome: "selected", optionId } });
        questions.push({ ...params, signal, choose });
      });
    })
    .connect(acp.ndJsonStream(Writable.toWeb(stdin), input));
  await agent.request("initialize", { protocolVersion: 1 });
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers });
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    ...launched,
    agent,
    sessionId,
    of,
    said: (kind = "agent_message_chunk") =>
      of(kind)
        .map(({ content }) => content.text)
        .join(""),
    question: () => until(() => questions.shift()),
    prompt: (text, ...more) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }),
  };
}

test("an editor gets text, thoughts and diffs, sends files and commands, and loads the session later", async () => {
  const script = inOrder({ reasoning: "Hm.", calls: [write("a.txt", "hi\n")] }, { text: ["Do", "ne."] });
  const holdfast = await installed(script);
  const { model, workspace: cwd } = holdfast;
  const editor = await editorOn(holdfast);
  const uri = pathToFileURL(join(cwd, "my file.py")).href;
  const blocks = [
    { type: "image", mimeType: "image/png", data: PIXEL },
    { type: "resource", resource: { uri, text: "print(1)" } },
    { type: "resource_link", name: "b", uri: `${uri}#L2:3` },
  ];
  expect(await editor.prompt("Look at", ...blocks)).toEqual({ stopReason: "end_turn" });
  expect(model.requests[0].last).toMatchObject({
    images: 1,
    text: expect.stringMatching(/my file.py#L2:3[\s\S]*print\(1\)/),
  });
  expect([editor.said(), editor.said("agent_thought_chunk"), editor.said("user_message_chunk")]).toEqual([
    "Done.",
    "Hm.",
    "",
  ]);
  const [call] = editor.of("tool_call");
  expect(call).toMatchObject({ kind: "edit", locations: [{ path: join(cwd, "a.txt") }] });
  const [result] = editor.of("tool_call_update");
  expect(result).toMatchObject({ toolCallId: call.toolCallId, status: "completed" });
  expect(result.content[0]).toEqual({ type: "diff", path: join(cwd, "a.txt"), oldText: null, newText: "hi\n" });

  expect(editor.of("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("undo");
  await editor.prompt("/status");
  await editor.prompt("/undo");
  expect(editor.said()).toContain(`Workspace: ${cwd}`);
  expect(() => holdfast.read("a.txt")).toThrow("ENOENT");
  model.script = () => ({ status: 401, error: "The key is wrong" });
  await expect(editor.prompt("hi")).rejects.toThrow("The key is wrong");
  editor.child.stdin.end();
  expect(await editor.finished).toMatchObject({ code: 0, stderr: "" });

  const later = await editorOn(holdfast);
  const { sessionId } = editor;
  expect((await later.agent.request("session/list", { cwd })).sessions).toMatchObject([{ sessionId, cwd }]);
  await later.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  expect([later.said("user_message_chunk"), later.said()]).toEqual([
    expect.stringMatching(/^Look at/),
    expect.stringMatching(/^Done\./),
  ]);
  model.script = echo;
  await later.agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "more" }] });
  expect(model.requests.at(-1).raw).toContain("print(1)");
  const missing = later.agent.request("session/load", { sessionId: "acp:none", cwd, mcpServers: [] });
  await expect(missing).rejects.toMatchObject({ code: -32002 });
  await expect(later.agent.request("session/new", { cwd: "here", mcpServers: [] })).rejects.toThrow("absolute path");
  expect(await later.agent.request("session/list", { cwd: join(cwd, "gone") })).toEqual({ sessions: [] });
  await expect(later.agent.request("session/list", { cursor: "x" })).rejects.toMatchObject({ code: -32602 });
});

test("an editor answers approvals, a subagent's too, loses one that was answered elsewhere, and cancels", async () => {
  const holdfast = await served(calling(exec("echo 42")));
  const { model, client } = holdfast;
  const editor = await editorOn(holdfast);
  for (const [choice, heard] of [
    ["once", "Result: 42"],
    ["deny", "the user denied"],
  ]) {
    const answered = editor.prompt("go");
    const { toolCall, choose } = await editor.question();
    expect(toolCall).toMatchObject({ toolCallId: editor.of("tool_call").at(-1).toolCallId, kind: "execute" });
    choose(choice);
    await answered;
    expect(editor.said()).toContain(heard);
  }

  const elsewhere = editor.prompt("go");
  const { signal } = await editor.question();
  const [{ id }] = (await client.request("approval.list", {})).approvals;
  await client.request("approval.resolve", { id, decision: "once" });
  await elsewhere;
  await until(() => signal.aborted);

  model.script = team({ delegate: { calls: [spawn("task")] }, task: { calls: [exec("echo child")] } });
  const delegated = editor.prompt("delegate");
  const childs = await editor.question();
  expect(JSON.stringify(childs.toolCall)).toContain("in the subagent");
  childs.choose("once");
  expect(await delegated).toEqual({ stopReason: "end_turn" });
  expect(editor.said()).toContain("Heard: child");

  model.script = () => ({ text: "So far", stall: true });
  const stalled = editor.prompt("go");
  await until(() => editor.said().endsWith("So far"));
  await editor.agent.notify("session/cancel", { sessionId: editor.sessionId });
  expect(await stalled).toEqual({ stopReason: "cancelled" });

  // In one write, so that the cancel is there before the answer, though a command cannot be stopped.
  const params = { sessionId: editor.sessionId, prompt: [{ type: "text", text: "/status" }] };
  const frames = [
    { id: "raced", method: "session/prompt", params },
    { method: "session/cancel", params: { sessionId: editor.sessionId } },
  ];
  editor.child.stdin.write(frames.map((it) => `${JSON.stringify({ jsonrpc: "2.0", ...it })}\n`).join(""));
  expect(await until(() => /.*"raced".*\n/.exec(editor.output.stdout)?.[0])).toContain('"cancelled"');
});

const SECRET = "an-editors-secret-0123456789";
const pairs = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
const named = (name, { entry }) => ({ name, command: entry.command, args: entry.args, env: pairs(entry.env) });

test.each([
  ["without a gateway", installed],
  ["with a gateway", served],
])("an editor's MCP servers are its session's alone, ask, and leave nothing behind, %s", async (_, start) => {
  const [configured, lent] = [local(), local({}, { env: { API_TOKEN: SECRET } })];
  const holdfast = await start(calling(search()), { config: { mcpServers: { db: configured.entry } } });
  const { model, workspace: cwd, home } = holdfast;
  const editor = await editorOn(holdfast, [named("db", lent)]);
  await editor.prompt("go");
  expect(editor.said()).toMatch(/mcp\.db\.echo.*mcp\.lent-db\.echo/);

  model.script = calling(via("mcp.lent-db.env"));
  const answered = editor.prompt("go");
  const question = await editor.question();
  expect(lent.got("tools/call")).toEqual([]);
  question.choose("always");
  await answered;
  expect(editor.said()).toContain('"API_TOKEN":"********"');
  expect(editor.said()).toContain(`"cwd":"${cwd}"`);

  const { sessionId } = await editor.agent.request("session/new", { cwd, mcpServers: [] });
  await editor.agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "go" }] });
  expect(model.requests.at(-1).last.text).toContain("Unknown tool: mcp.lent-db.env");

  editor.child.kill("SIGKILL");
  await until(() => !isRunning(lent.got("start")[0].pid));
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  expect(files.filter(({ name }) => name.includes("lent"))).toEqual([]);
  expect(files.filter((it) => readFileSync(join(it.parentPath, it.name)).includes(SECRET))).toEqual([]);
});

test("an editor's MCP servers come with a load, outlast the gateway, and end with a close", async () => {
  const holdfast = await installed(calling(via("mcp.web.echo", { text: "far" }), via("mcp.near.pid")), {
    config: ALLOW,
  });
  const gateway = await holdfast.gateway();
  const [near, far] = [local(), await remote({ key: SECRET })];
  const editor = await editorOn(holdfast);
  const { agent, sessionId } = editor;
  const web = { type: "http", name: "web", url: far.url, headers: pairs({ Authorization: `Bearer ${SECRET}` }) };
  const load = (mcpServers) => agent.request("session/load", { sessionId, cwd: holdfast.workspace, mcpServers });
  await expect(load([{ ...web, url: "ftp://x" }])).rejects.toThrow("The MCP server web cannot be used");
  await load([web, named("near", near)]);
  await until(() => near.got("start").length === 1);
  await gateway.kill();
  const { pid } = await until(() => near.got("start")[1]);
  await editor.prompt("go");
  expect(holdfast.model.requests.at(-1).messages.slice(-2)).toMatchObject([
    { text: expect.stringContaining("far") },
    { text: expect.stringContaining(String(pid)) },
  ]);
  await agent.request("session/close", { sessionId });
  await until(() => !isRunning(pid));
});

test("the texts that an editor is shown of a short change are the file's own, whatever its lines look like", async () => {
  const line = fc.constantFrom("a\n", "-- x\n", "++ y\n", "@@ -1 +1 @@\n", "\\ z\n", "\n", "行\r\n");
  const file = fc.tuple(fc.array(line, { maxLength: 2 }), fc.constantFrom("", "end")).map((it) => it.flat().join(""));
  const holds = fc.asyncProperty(file, file, async (oldText, newText) => {
    fc.pre(oldText !== newText);
    expect(diffsIn(await unifiedDiff("f", oldText, newText), "/w")).toEqual([
      { type: "diff", path: "/w/f", oldText, newText },
    ]);
  });
  await fc.assert(holds, { seed: 1, numRuns: 500 });
});
