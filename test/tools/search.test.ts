import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { GBK, workbench } from "./workbench.ts";

const filled = (...names) => Object.fromEntries(names.map((name) => [name, "needle\n"]));
const search = async (bench, params = {}) => (await bench.text("fs.search", params)).split("\n");

test("gives path, line and text for each matching line", async () => {
  const bench = workbench({ "a.txt": "\uFEFFcat\r\ndog\r\nCAT", "sub/b.md": "\n\nconcat\n猫\n" });
  expect(await search(bench, { pattern: "cat$" })).toEqual(["a.txt:1:cat", "sub/b.md:3:concat"]);
  expect(await search(bench, { pattern: "^cat", ignoreCase: true })).toEqual(["a.txt:1:cat", "a.txt:3:CAT"]);
  expect(await search(bench, { pattern: "cat", glob: "*.md" })).toEqual(["sub/b.md:3:concat"]);
  expect(await search(bench, { pattern: "\\p{Script=Han}", path: "sub/b.md" })).toEqual(["sub/b.md:4:猫"]);
  await expect(search(bench, { pattern: "cat(" })).rejects.toThrow("Use JavaScript syntax");
});

test("finds files by glob", async () => {
  const bench = workbench(filled("a.ts", "b.js", "src/.c.ts", "src/deep/d.ts"));
  expect(await search(bench, { glob: "*.ts" })).toEqual(["a.ts", "src/.c.ts", "src/deep/d.ts"]);
  expect(await search(bench, { glob: "./src/*.ts" })).toEqual(["src/.c.ts"]);
  expect(await search(bench, { glob: "deep/**", path: "src" })).toEqual(["src/deep/d.ts"]);
  expect(await search(bench, { glob: "!*.ts" })).toEqual(["b.js"]);
});

test("honours nested ignore files, the nearest first", async () => {
  const bench = workbench({
    ...filled("a.txt", "a.log", "b.LOG", "private.txt", "top.txt", "build/x.txt", ".git/HEAD"),
    ...filled("sub/top.txt", "sub/keep.log", "sub/b.log", "sub/build/y.txt", "sub/build/y.log", "sub/big.csv"),
    ...filled("sub/private.txt", "sub/vendored/.git/HEAD", "sub/vendored/c.log"),
    ".git/info/exclude": "private.txt\n",
    ".gitignore": "\uFEFF*.log\r\n/top.txt\r\nbuild/\r\n",
    "sub/.gitignore": "!keep.log\n!build/\n",
    "sub/.ignore": "*.csv",
  });
  const found = async (params) => (await search(bench, { pattern: "needle", ...params })).map((l) => l.split(":")[0]);
  const inSub = ["sub/build/y.txt", "sub/keep.log", "sub/top.txt", "sub/vendored/c.log"];
  expect(await found()).toEqual(["a.txt", "b.LOG", ...inSub]);
  expect(await found({ path: "sub" })).toEqual(inSub);
  expect(await found({ path: "build" })).toEqual(["build/x.txt"]);
  expect(await found({ glob: "*.csv", includeIgnored: true })).toEqual(["sub/big.csv"]);
});

test("an ignore file above the repository has no say", async () => {
  const bench = workbench({ ...filled("sub/a", ".git/HEAD"), "../.gitignore": "*" });
  expect(await search(bench, { path: "sub" })).toEqual(["sub/a"]);
});

test("skips what is closed, binary, a pipe or behind a link", async () => {
  const bench = workbench({ ...filled("a", "state/key", "../outside/x"), program: "needle\0" });
  symlinkSync("../outside", bench.path("folder-link"));
  symlinkSync("../outside/x", bench.path("file-link"));
  execFileSync("mkfifo", [bench.path("pipe"), bench.path(".gitignore")]);
  expect(await search(bench, { pattern: "needle" })).toEqual(["a:1:needle"]);
  expect(await search(bench, { includeIgnored: true })).toEqual(["a", "file-link", "folder-link", "program"]);
});

test("says when a match may hide in text that is not UTF-8", async () => {
  const bench = workbench({ gbk: GBK, wide: Buffer.from("你好 a", "utf16le") });
  expect(await bench.text("fs.search", { pattern: "你好" })).toMatch(/No matches.*1 binary or UTF-16.*not UTF-8/s);
});

test("bounds its results by count and by size", async () => {
  const bench = workbench({ many: `${"needle ".repeat(40)}\n`.repeat(3000) });
  const few = await search(bench, { pattern: "needle", limit: 3 });
  expect(few.slice(3)).toEqual([expect.stringContaining("Only the first 3")]);
  const most = await bench.text("fs.search", { pattern: "needle", limit: 2000 });
  expect(most.length).toBeLessThan(LIMITS.toolOutputChars);
  expect(most).toContain("Only the first");
});

test("counts lines across a large file and shows the matching part of a long line", async () => {
  const bench = workbench({
    big: `${"你好\n".repeat(300_000)}${"x".repeat(10_000_000)}needle${"y".repeat(999)}\nneedle`,
  });
  const hits = await search(bench, { pattern: "needle" });
  expect(hits).toEqual([expect.stringMatching(/^big:300001:…x{100}needley+…$/), "big:300002:needle"]);
});

test("finds files in order across many batches", async () => {
  const names = Array.from({ length: 1200 }, (_, n) => `d${Math.floor(n / 400)}/${1000 + n}`);
  expect(await search(workbench(filled(...names)), { limit: 2000 })).toEqual(names);
});

test.each([{ pattern: "(a+)+$" }, { glob: `${"*a".repeat(20)}b` }])(
  "a runaway %j leaves the process responsive and can be stopped",
  async (params) => {
    const bench = workbench({ [`${"a".repeat(80)}!`]: `${"a".repeat(80)}!` });
    const stopped = expect(bench.call("fs.search", params)).rejects.toThrow("aborted");
    await sleep(150);
    bench.turn.abort();
    await stopped;
  },
);

test("works from a minified, code-split bundle", async () => {
  const bench = workbench(filled("a.txt"));
  const contents = `
    import { fileTools } from "./index.ts";
    const context = { cwd: process.cwd(), callId: "1", abortSignal: new AbortController().signal, isClosed: () => false };
    const tool = fileTools().find(({ name }) => name === "fs.search");
    process.stdout.write((await tool.handler({ pattern: "needle", glob: "*.txt" }, context)).content);`;
  await build({
    stdin: { contents, resolveDir: fileURLToPath(new URL("../../src/tools/fs", import.meta.url)) },
    outdir: bench.path("../dist"),
    outExtension: { ".js": ".mjs" },
    platform: "node",
    format: "esm",
    bundle: true,
    splitting: true,
    minify: true,
    keepNames: true,
  });
  const printed = execFileSync(process.execPath, ["../dist/stdin.mjs"], { cwd: bench.cwd, encoding: "utf8" });
  expect(printed).toBe("a.txt:1:needle");
});

test("a pattern that starts with .* finds the same lines, even very long ones", async () => {
  const bench = workbench({ long: `${"x".repeat(2_000_000)}\n\n${"y".repeat(1000)} needle\n` });
  for (const pattern of [".*needle.*", ".*?needle"]) {
    expect(await bench.text("fs.search", { pattern })).toMatch(/^long:3:…y+ needle$/);
  }
  expect(await bench.text("fs.search", { pattern: ".*" })).toMatch(/^long:1:x+…\nlong:2:\nlong:3:y+…$/);
  await expect(bench.call("fs.search", { pattern: ".**" })).rejects.toThrow("Nothing to repeat");
});

test("a folder too long to list in one step is listed whole and in order", async () => {
  const names = Array.from({ length: 1200 }, (_, at) => `${String(at).padStart(4, "0")}${"x".repeat(200)}`);
  const bench = workbench(Object.fromEntries(names.map((name) => [name, ""])));
  expect((await bench.call("fs.search", { glob: "*99x*" })).content.split("\n")).toEqual(
    names.filter((name) => name.includes("99x")),
  );
});
