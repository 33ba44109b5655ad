import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calling, echo, gate, inOrder, installed, said } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { openTerminal } from "../support/terminal.ts";

const touch = { name: "shell_exec", args: { command: "touch made" } };
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const lines = (text) => text.trim().split("\n").map(JSON.parse);

test("the answer goes to stdout, and the calls to stderr", async () => {
  const { run, write } = await installed(calling({ name: "fs_read", args: { path: "a.txt" } }));
  write("a.txt", "alpha");
  const { code, stdout, stderr } = await run(["agent", "run", "read", "it"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "Result: alpha\n" });
  expect(stderr).toContain("fs.read a.txt");
});

test("--json prints one event a line, and ends with the outcome", async () => {
  const { run, write } = await installed(calling({ name: "fs_read", args: { path: "a.txt" } }));
  write("a.txt", "alpha");
  const events = lines((await run(["agent", "run", "read", "--json"])).stdout);
  expect(new Set(events.map(({ type }) => type))).toEqual(
    new Set(["usage_update", "status", "tool_call", "tool_result", "text_delta", "done"]),
  );
  expect(events.at(-1)).toEqual({ type: "done", stopReason: "end_turn" });
});

test("piped input and named files are attached", async () => {
  const { run, model, root } = await installed();
  writeFileSync(join(root, "shot.png"), PNG);
  expect((await run(["agent", "run", "explain", "--attach", "shot.png"], { input: "\uFEFF错误 42\n" })).code).toBe(0);
  expect(model.requests[0].last.text).toContain('<attachment name="stdin">\n错误 42\n');
  expect(model.requests[0].last.images).toBe(1);
});

test("input that cannot be attached is refused before any model is asked", async () => {
  const { run, model } = await installed();
  const refusal = (args, input = Buffer.alloc(0)) => run(["agent", "run", ...args], { input });
  expect((await refusal(["x"], Buffer.from([0xd6, 0xd0]))).stderr).toContain("neither UTF-8");
  expect((await refusal(["x"], Buffer.alloc(21 << 20, "a"))).stderr).toContain("over the limit of 20 MB");
  expect((await refusal(["x", "--attach", "gone.txt"])).stderr).toContain("Cannot attach gone.txt");
  expect(await refusal([])).toMatchObject({ code: 2, stderr: "The message is empty.\n" });
  expect(model.requests).toEqual([]);
});

test("a parent that leaves stdin open and silent still gets its answer", async () => {
  const { run } = await installed(echo);
  expect(await run(["agent", "run", "hi"], { input: null })).toMatchObject({ code: 0, stdout: "Re: hi\n" });
});

test("a shell's pipe is waited for, and an approval is then asked on the terminal", async () => {
  const holdfast = await installed(calling(touch));
  const pipe = "(until [ -e go ]; do sleep 0.05; done; echo late) |";
  const terminal = openTerminal(holdfast, ["agent", "run", "make it"], { pipe });
  await terminal.shows("Waiting for standard input");
  writeFileSync(join(holdfast.root, "go"), "");
  await terminal.shows("Allow it?");
  terminal.enter("y");
  await terminal.shows("[exit 0]");
  expect(holdfast.model.requests[0].last.text).toContain("late");
  expect(existsSync(join(holdfast.workspace, "made"))).toBe(true);
});

test("with nobody to ask, the call is refused and the exit status shows it", async () => {
  const { run, workspace } = await installed(calling(touch));
  const { code, stdout, stderr } = await run(["agent", "run", "make it"]);
  expect(code).toBe(1);
  expect(stdout).toContain("Not run");
  expect(stderr).toContain("no terminal to ask on");
  expect(existsSync(join(workspace, "made"))).toBe(false);
});

test("--wait-for-approval lets another command answer, and its grant can be listed and revoked", async () => {
  const { run, launch, workspace } = await installed(calling(touch));
  const waiting = launch(["agent", "run", "make it", "--wait-for-approval"]);
  const [id] = await waiting.prints(/ap_[\w-]+/);
  expect((await run(["approvals"])).stdout).toMatch(new RegExp(`${id}.*\n.*touch made`));
  expect((await run(["approvals", "approve", id, "--always"])).code).toBe(0);
  expect((await waiting.finished).code).toBe(0);
  expect(existsSync(join(workspace, "made"))).toBe(true);

  expect((await run(["agent", "run", "again"])).code).toBe(0);
  const [grant] = JSON.parse((await run(["approvals", "grants", "--json"])).stdout);
  await run(["approvals", "revoke", grant.id]);
  expect((await run(["agent", "run", "once more"])).code).toBe(1);
});

test("a pipe never gets an answer that was broken off", async () => {
  const { run } = await installed(inOrder({ text: ["First", " try"], cut: "text" }, { text: "Second try." }));
  expect(await run(["agent", "run", "go"])).toMatchObject({ code: 0, stdout: "Second try.\n" });
});

test("a failed turn exits 1 with the cause", async () => {
  const { run } = await installed(() => ({ status: 401, error: "Incorrect API key" }));
  const { code, stdout, stderr } = await run(["agent", "run", "go"]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain("Incorrect API key");
});

test("Ctrl-C stops the turn, while SIGTERM keeps it for the next command", async () => {
  const stalled = { text: "Half", stall: true };
  const { launch, run, model } = await installed(inOrder(stalled, stalled, { text: "Kept." }, { text: "Third." }));
  const stopped = launch(["agent", "run", "one"]);
  await until(() => model.requests.length === 1);
  expect(await stopped.kill("SIGINT")).toMatchObject({ code: 1, stderr: "Stopped.\n" });

  const left = launch(["agent", "run", "two"]);
  await until(() => model.requests.length === 2);
  expect(await left.kill("SIGTERM")).toMatchObject({ code: 1, stdout: "" });
  const { stdout, stderr } = await run(["agent", "run", "three"]);
  expect(stdout).toBe("Third.\n");
  expect(stderr).toContain("Kept.");
});

test("a repeated request id gives the same answer without a second turn", async () => {
  const { run, model } = await installed(calling(touch));
  await run([], { input: "make\n/approve always\n" });
  const again = () => run(["agent", "run", "make", "--request-id", "nightly-1"]);
  const first = await again();
  const asked = model.requests.length;
  expect(await again()).toEqual(first);
  expect(model.requests).toHaveLength(asked);
});

test("--cwd works in that folder, in a session of its own", async () => {
  const { run, root, model } = await installed(calling({ name: "fs_write", args: { path: "new.txt", content: "x" } }));
  mkdirSync(join(root, "项目"));
  await run(["agent", "run", "elsewhere"]);
  await run(["agent", "run", "here", "--cwd", "项目"]);
  expect(existsSync(join(root, "项目", "new.txt"))).toBe(true);
  expect(model.requests[2].messages.map(({ text }) => said(text))).toEqual(["here"]);
  expect(await run(["agent", "run", "x", "--cwd", "gone"])).toMatchObject({ code: 2 });
});

test("a reader that leaves early does not cut the turn short", async () => {
  const { launch, run } = await installed(() => ({ text: Array(50).fill("word "), chunkDelayMs: 1 }));
  const { child, finished } = launch(["agent", "run", "go", "--json"]);
  child.stdout.destroy();
  expect(await finished).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse((await run(["session", "get", "main", "--json"])).stdout).state).toBe("idle");
});

test("a repeated request id does not ask again for an approval, and exits as the first time", async () => {
  const { run, launch } = await installed(calling(touch));
  const request = (id) => ["agent", "run", "go", "--request-id", id];
  const first = launch([...request("allowed"), "--wait-for-approval"]);
  const [, id] = await first.prints(/approvals approve (\w+)/);
  await run(["approvals", "approve", id]);
  const { stdout } = await first.finished;
  const again = await run(request("allowed"));
  expect(again).toMatchObject({ code: 0, stdout });
  expect(again.stderr).not.toMatch(/approval|Denied/);

  const refused = await run(request("refused"));
  expect(await run(request("refused"))).toMatchObject({ code: 1, stdout: refused.stdout });
});

test("a repeated request id takes up an approval that still waits", async () => {
  const { run, launch } = await installed(calling(touch));
  const request = ["agent", "run", "go", "--request-id", "one"];
  const first = launch([...request, "--wait-for-approval"]);
  await first.prints(/approvals approve/);
  await first.kill();
  expect(await run(request)).toMatchObject({ code: 1, stderr: expect.stringContaining("Denied") });
});

test("a repeated request ends with an error when the store is restored under it", async () => {
  const { run, launch, root } = await installed(calling(touch));
  await run(["agent", "run", "/new"]);
  await run(["store", "backup", join(root, "backup.db")]);
  const request = ["agent", "run", "go", "--request-id", "one", "--wait-for-approval", "--json"];
  await launch(request).prints(/approvals approve/);
  const again = launch(request);
  await again.prints(/approvals approve/);
  await run(["store", "restore", join(root, "backup.db")]);
  const { code, stdout } = await again.finished;
  expect(code).toBe(1);
  expect(lines(stdout).at(-1)).toMatchObject({ type: "error", code: "session_reset" });
});

test.each(["", "ws/a.txt"])("--cwd %j is refused, since it is no folder", async (cwd) => {
  const { run, write, model } = await installed();
  write("a.txt", "alpha");
  const refusal = await run(["agent", "run", "hi", "--cwd", cwd]);
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining("There is no folder") });
  expect(model.requests).toEqual([]);
});

test("a line that was typed before the question does not answer it", async () => {
  const { open, opened } = gate();
  const holdfast = await installed((request) => opened.then(() => calling(touch)(request)));
  const terminal = openTerminal(holdfast, ["agent", "run", "go"]);
  terminal.enter("y");
  await terminal.shows(/^y$/m);
  open();
  await terminal.shows("Allow it?");
  terminal.enter("n");
  await terminal.shows("Result: Not run");
  expect(existsSync(join(holdfast.workspace, "made"))).toBe(false);
});

test("with --json, a message that is refused also ends in an error event", async () => {
  const { code, stdout } = await (await installed()).run(["agent", "run", "hi", "--agent", "nobody", "--json"]);
  expect(code).toBe(2);
  expect(lines(stdout)).toMatchObject([{ type: "error", code: "unknown_agent" }]);
});

test("each result of calls made at once stands under its own call", async () => {
  const reading = (path) => ({ name: "fs_read", args: { path } });
  const { run, write } = await installed(calling(reading("a.txt"), reading("b.txt")));
  write("a.txt", "alpha");
  write("b.txt", "beta");
  const { stderr } = await run(["agent", "run", "read"]);
  expect(stderr).toContain("fs.read a.txt\n  alpha\n");
  expect(stderr).toContain("fs.read b.txt\n  beta\n");
});

test("Ctrl-Z does not suspend a turn, which would hold up its session", async () => {
  const { open, opened } = gate();
  const { launch, run, model } = await installed(() => ({ text: ["One", " two."], pause: opened }));
  const first = launch(["agent", "run", "count"]);
  await until(() => model.requests.length === 1);
  first.child.kill("SIGTSTP");
  await first.prints(/Not suspended/);
  open();
  expect(await run(["agent", "run", "again"])).toMatchObject({ code: 0, stdout: "One two.\n" });
  expect(await first.finished).toMatchObject({ code: 0, stdout: "One two.\n" });
});

test("with no command, the flags are those of the chat", async () => {
  const { run, root } = await installed(calling({ name: "fs_read", args: { path: "here.txt" } }));
  mkdirSync(join(root, "project"));
  writeFileSync(join(root, "project/here.txt"), "in the project");
  expect(await run(["--cwd", "project"], { input: "read\n" })).toMatchObject({ stdout: "Result: in the project\n" });
  expect(await run(["--cdw", "project"])).toMatchObject({ code: 2, stderr: expect.stringContaining("mean --cwd?") });
  expect((await run(["--cwd", "project", "session", "list"])).code).toBe(2);
});

test("a call on a note is shown by the note's name, and a long diff is cut", async () => {
  const text = Array.from({ length: 24 }, (_, at) => `line ${at}`).join("\n");
  const write = { name: "notes_write", args: { note: "Plan", text } };
  const { run, root } = await installed(calling(write), { config: { notes: { vault: "~/vault" } } });
  mkdirSync(join(root, "vault"));
  expect((await run(["agent", "run", "note it"])).stderr).toMatch(/notes\.write Plan\n.*… 1 more line\n/s);
});
