import { describe, expect, test, vi } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { JOB_LIMITS } from "../../src/tools/shell/jobs.ts";
import { isRunning } from "../support/holdfast.ts";
import { eventually, GBK, pidIn, workbench } from "./workbench.ts";

const untilExists = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;

describe("shell.exec", () => {
  test("keeps both streams in order and reports a failure with its output", async () => {
    const command = "echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr; exit 7";
    expect(await workbench().call("shell.exec", { command })).toEqual({
      content: "1\n2\n3\n4\n[The command exited with code 7.]",
      exitCode: 7,
      isError: true,
    });
  });

  test("runs in the workspace or the folder named", async () => {
    const bench = workbench({ "sub/x": "" });
    expect(await bench.text("shell.exec", { command: "pwd" })).toBe(`${bench.cwd}\n`);
    expect(await bench.text("shell.exec", { command: "pwd", cwd: "sub" })).toBe(`${bench.cwd}/sub\n`);
    await expect(bench.call("shell.exec", { command: "pwd", cwd: "gone" })).rejects.toThrow("There is no folder");
  });

  test("gives no input, no start-up file and the usual signal handling", async () => {
    const bench = workbench({ ".bashrc": "echo start-up file" });
    vi.stubEnv("HOME", bench.cwd);
    vi.stubEnv("SHLVL", "0");
    expect(await bench.text("shell.exec", { command: "cat\nyes | head -n 1\ntrap" })).toBe("y\n");
  });

  test("refuses a NUL, which the shell would drop", async () => {
    await expect(workbench().call("shell.exec", { command: "ec\0ho" })).rejects.toThrow("NUL");
  });

  test.each([false, true])(
    "passes on neither Holdfast's variables nor secrets (unconfined: %s)",
    async (unconfined) => {
      const environment = unconfined ? [] : ["HOLDFAST_GATEWAY_PORT", "SOME_KEY", "SOME_HEADER", "SOME_WORD"];
      const bench = workbench({}, { secrets: ["sk-dummy-0123456789abcdef", "tiny"], confinement: { environment } });
      vi.stubEnv("HOLDFAST_GATEWAY_PORT", "1");
      vi.stubEnv("SOME_KEY", "tiny");
      vi.stubEnv("SOME_HEADER", "Bearer sk-dummy-0123456789abcdef");
      vi.stubEnv("SOME_WORD", "destiny");
      expect(await bench.text("shell.exec", { command: "env | grep -E '^(HOLDFAST|SOME)_'", unconfined })).toBe(
        "SOME_WORD=destiny\n",
      );
    },
  );

  test("keeps the head and tail of a flood, in whole characters", async () => {
    const content = await workbench().text("shell.exec", {
      command: "echo first; yes 你好😀 | head -n 1000000; echo last",
    });
    expect(content.length).toBeLessThan(LIMITS.toolOutputChars);
    expect(content).toMatch(/^first\n[你好😀\n]+\[10\.5 MB of output left out\][你好😀\n]+last\n\[.*\]$/u);
    expect(content).toMatch(/after the first 4 MB was not saved\..* sent to a file/);
  });

  test("gives the whole of a long output for saving, and tells of no loss", async () => {
    const { content, whole } = await workbench().call("shell.exec", { command: "seq 50000" });
    expect(whole).toBe(Array.from({ length: 50_000 }, (_, at) => `${at + 1}\n`).join(""));
    expect(content).toMatch(/left out.*50000\n$/s);
  });

  test("a job that printed too much says that the middle is lost, and how to get it", async () => {
    const bench = workbench();
    const [, id] = /job (\w+)/.exec(await bench.text("shell.exec", { command: "seq 50000", background: true }));
    expect(await bench.text("shell.job", { id, action: "wait" })).toMatch(/left out was not saved\..* sent to a file/);
  });

  test("joins a character that is split between writes", async () => {
    const command = String.raw`printf '\344\275'; sleep 0.05; printf '\240'`;
    expect(await workbench().text("shell.exec", { command })).toBe("你");
  });

  test("notes output that is not UTF-8, and decodes it when told how", async () => {
    const bench = workbench({ gbk: GBK });
    const command = "head -c 3 gbk; sleep 0.05; tail -c +4 gbk";
    expect(await bench.text("shell.exec", { command })).toContain("not valid UTF-8");
    expect(await bench.text("shell.exec", { command, encoding: "gbk" })).toBe("你好，世界");
  });

  test("gives the output so far when time runs out", async () => {
    const bench = workbench();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const call = bench.call("shell.exec", { command: "echo so far; echo $$ >pid; sleep 600" });
    try {
      await pidIn(bench.path("pid"));
      vi.advanceTimersByTime(120_000);
    } finally {
      vi.useRealTimers();
    }
    expect(await call).toEqual({ content: expect.stringMatching(/^so far\n.*timed out after 2 min/s), isError: true });
  });
});

describe("code.execute", () => {
  const padding = `# ${"x".repeat(98)}\n`.repeat(10_000);

  test.each([
    ["python", `${padding}import sys\nprint("你", open("f").read() + sys.stdin.read())`],
    [
      "javascript",
      `/*${padding}*/ import fs from "node:fs/promises"; console.log("你", await fs.readFile("f", "utf8"))`,
    ],
    ["javascript", 'console.log("你", require("./f.json"))'],
    ["bash", `${padding}words=(你 "$(cat f -)"); echo "\${words[@]}"`],
  ])("runs %s in the workspace, however long (%#)", async (language, code) => {
    const bench = workbench({ f: "here", "f.json": '"here"' });
    expect(await bench.call("code.execute", { language, code })).toEqual({ content: "你 here\n", isError: false });
  });

  test("shows an exception after what was printed before it", async () => {
    const result = await workbench().call("code.execute", { language: "python", code: "print('before')\n1/0" });
    expect(result).toEqual({
      content: expect.stringMatching(/^before\n.*ZeroDivisionError/s),
      isError: true,
      exitCode: 1,
    });
  });

  test("names a missing interpreter, while commands fall back on sh", async () => {
    const bench = workbench();
    vi.stubEnv("PATH", bench.cwd);
    await expect(bench.call("code.execute", { language: "python", code: "" })).rejects.toThrow("python3 is not");
    expect(await bench.text("shell.exec", { command: "echo $0" })).toBe("/bin/sh\n");
  });
});

describe("background jobs", () => {
  const start = async (bench, command, params) =>
    /job (\w+)/.exec(await bench.text("shell.exec", { command, background: true, ...params }))[1];

  test("each read gives what is new, and waiting gives the end", async () => {
    const bench = workbench();
    const id = await start(bench, String.raw`printf 'one\344\275'; ${untilExists("go")}; printf '\240two'; exit 3`);
    await eventually(async () => expect(await bench.text("shell.job", { id })).toMatch(/^one\n\[Job/));
    expect(await bench.text("shell.job", { id, action: "wait", timeoutMs: 10 })).toMatch(/No new.*running for \d/s);
    bench.put("go", "");
    expect(await bench.call("shell.job", { id, action: "wait" })).toEqual({
      content: expect.stringMatching(/^你two\n\[Job \w+ ran for .* and exited with code 3\.\]$/),
      isError: true,
    });
  });

  test("only its own session can see or stop a job", async () => {
    const bench = workbench();
    const id = await start(bench, "echo $$ >pid; sleep 600");
    const pid = await pidIn(bench.path("pid"));
    await expect(bench.call("shell.job", { id, action: "stop" }, { sessionKey: "other" })).rejects.toThrow("no job");
    expect(isRunning(pid)).toBe(true);
    expect(await bench.text("shell.job", { id, action: "stop" })).toContain("was stopped");
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  test("a job ends with the turn that started it, not with one that waits for it", async () => {
    const bench = workbench();
    const id = await start(bench, "sleep 600");
    const wait = (abortSignal) => bench.text("shell.job", { id, action: "wait" }, { abortSignal });
    expect(await wait(AbortSignal.abort())).toContain("has been running");
    bench.turn.abort();
    expect(await wait(new AbortController().signal)).toContain("was stopped");
  });

  test("a job keeps to a time limit if given one", async () => {
    const bench = workbench();
    const id = await start(bench, "sleep 600", { timeoutMs: 50 });
    expect(await bench.text("shell.job", { id, action: "wait" })).toContain("timed out after 50 ms");
  });

  test("a session has only so many at once", async () => {
    const bench = workbench();
    const ids = await Promise.all(Array.from({ length: JOB_LIMITS.runningInSession }, () => start(bench, "sleep 600")));
    await expect(start(bench, "true")).rejects.toThrow("Stop one with shell_job");
    await bench.call("shell.job", { id: ids[0], action: "stop" });
    const last = await start(bench, "true");
    expect(last).toMatch(/^\w+$/);
    // A job that is still starting would write to the folder while it is removed.
    await Promise.all([...ids, last].map((id) => bench.call("shell.job", { id, action: "stop" })));
  });
});
