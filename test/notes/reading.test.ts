import { renameSync, rmSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { notebook } from "./vault.ts";

const disk = vi.hoisted(() => ({ reads: [], open: 0, mostOpen: 0, fault: undefined, type: undefined }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  async function readFile(path, options) {
    disk.reads.push(path);
    disk.mostOpen = Math.max(disk.mostOpen, ++disk.open);
    const bytes = await real.readFile(path, options).finally(() => disk.open--);
    return disk.fault?.(path) ?? bytes;
  }
  return { ...real, readFile };
});
vi.mock("node:fs", async (original) => {
  const real = await original();
  let opened: string;
  function openSync(path, ...rest) {
    opened = path;
    return real.openSync(path, ...rest);
  }
  function readFileSync(file, options) {
    const bytes = real.readFileSync(file, options);
    if (typeof file !== "number") return bytes;
    disk.reads.push(opened);
    return disk.fault?.(opened) ?? bytes;
  }
  return { ...real, openSync, readFileSync, statfsSync: (path) => ({ type: disk.type ?? real.statfsSync(path).type }) };
});
beforeEach(() => void Object.assign(disk, { reads: [], mostOpen: 0, fault: undefined, type: undefined }));

test("links resolve as in Obsidian, code holds none, and no note is rewritten", async () => {
  const notes = notebook({
    "Home.md": [
      '---\nup: "[[Parent]]"\n---',
      "[[plan]] [[目录/笔记|别名]] [[Plan#Goals]] ![[pic.png|100]] [m](Two%20words.md#^b) [w](https://a.example/Code.md)",
      "| [[目录/笔记\\|别名]] | [[AI]] |",
      '```sh\n[[ -n "$x" ]] && [[Code]]\n```\n`[[Code]]` \\[[Code]]',
      "> ~~~\n> [[Code]]\n> ~~~\n\n    [[Code]]\n\n- item\n\n    [[Cafe\u0301]]",
    ].join("\n"),
    ...Object.fromEntries(
      ["Parent", "a/Plan", "deep/er/Plan", "目录/笔记", "other/笔记", "Two words", "Code", "Café"].map((it) => [
        `${it}.md`,
        "",
      ]),
    ),
    "deep/Near.md": "[[Plan]] [[../Code]]",
    "Artificial.md": "---\naliases: [AI]\n---\nThinks.",
    "img/pic.png": "",
  });
  const before = notes.tree();
  expect(await notes.read("Home")).toContain(
    "[Links to: Parent.md, a/Plan.md, 目录/笔记.md, img/pic.png, Two words.md, AI (missing), Café.md]",
  );
  expect(await notes.read("[[目录/笔记|别名]]")).toContain("[Linked from: Home.md]");
  expect(await notes.read("deep/er/Plan")).toContain("[Linked from: deep/Near.md]");
  expect(await notes.read("Code")).toContain("[Linked from: deep/Near.md]");
  expect(await notes.read("ai")).toContain("Thinks.");
  await expect(notes.read("Plan")).rejects.toThrow("Several notes");
  await expect(notes.read("Hom")).rejects.toThrow("The nearest name is Home.");
  expect(notes.tree()).toEqual(before);
});

test("a heading or a block can be read alone, and a long note in parts", async () => {
  const notes = notebook({
    "N.md":
      "# A\n## Q: why?\none\n```\n# not\n```\n# B\n## Q: why?\ntwo\nlines ^p-1\n\n- x ^item\n- y\n\nOld\n===\nstyle\n",
    "Long.md": "line of text\n".repeat(3000),
  });
  expect(await notes.read("N#Q why")).toBe("[N.md#Q why]\none\n```\n# not\n```\n");
  expect(await notes.read("N#B#Q why")).toMatch(/\]\ntwo\n.*- y\n\n$/s);
  expect(await notes.read("N#^p-1")).toBe("[N.md#^p-1]\ntwo\nlines ^p-1\n");
  expect(await notes.read("N#^item")).toBe("[N.md#^item]\n- x ^item\n");
  expect(await notes.read("N#Old")).toBe("[N.md#Old]\nstyle\n");
  await expect(notes.read("N#not")).rejects.toThrow("Its headings: A, Q: why?, B, Q: why?, Old");
  const [, rest] = /note="(.*)"/.exec(await notes.read("Long"));
  await expect(notes.write("Long", "short", { replace: "*" })).rejects.toThrow("only in part");
  await notes.read(rest);
  expect(await notes.write("Long", "short", { replace: "*" })).toBe("Edited Long.md.");
});

test("search takes words in any script, tags, paths and properties", async () => {
  const notes = notebook({
    "会议.md": "---\ntags: [Work/Q1]\nstatus: done\n---\n今天讨论了预算问题。",
    "b/Budget.md": "Numbers. #work #1984 `#code` [[X#head]] https://a.example/#frag",
    "b/Talk.md": "budget budget budget #workshop",
    ".trash/Gone.md": "budget",
  });
  expect(await notes.search("预算")).toBe("会议.md\n  5: 今天讨论了预算问题。");
  expect(await notes.found("budget")).toEqual(["b/Budget.md", "b/Talk.md"]);
  expect((await notes.found("tag:#work")).sort()).toEqual(["b/Budget.md", "会议.md"]);
  expect(await notes.found("path:b/ tag:work")).toEqual(["b/Budget.md"]);
  expect(await notes.found("[status:done]")).toEqual(["会议.md"]);
  expect(await notes.search("tag:")).toBe("#work (1), #work/q1 (1), #workshop (1)");
});

const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n % 9}/n${n}.md`, `word${n}`]));

test("only changed notes are read again, and a change shows at once", async () => {
  const notes = notebook(many(50));
  await notes.search("absent");
  disk.reads = [];
  notes.put("f1/n1.md", "fresh");
  notes.put("new/deep/x.md", "fresh");
  rmSync(notes.path("f2"), { recursive: true });
  await notes.search("absent");
  expect(disk.reads.sort()).toEqual([notes.path("f1/n1.md"), notes.path("new/deep/x.md")]);
  expect(await notes.found("word2")).toEqual([]);
  renameSync(notes.path("new"), notes.path("moved"));
  expect((await notes.found("fresh")).sort()).toEqual(["f1/n1.md", "moved/deep/x.md"]);
  notes.put("moved/deep/x.md", "later");
  expect(await notes.found("later")).toEqual(["moved/deep/x.md"]);
});

test.each([
  ["a local disk", undefined],
  ["NFS", 0x6969],
])("reads of %s are limited and retried, and a failed one never counts as an empty note", async (_, type) => {
  disk.type = type;
  const notes = notebook(many(2000));
  const failedOnce = new Set();
  disk.fault = (path) => {
    if (path.endsWith("/n7.md")) return Buffer.alloc(0);
    if (!path.endsWith("00.md") || failedOnce.has(path)) return undefined;
    failedOnce.add(path);
    throw Object.assign(new Error("busy"), { code: "EAGAIN" });
  };
  expect(await notes.search("word1500")).toMatch(/^f6\/n1500.md\n.*\n\[These could not be read.*: f7\/n7.md\]$/);
  expect(disk.mostOpen).toBeLessThanOrEqual(16);
  if (type) expect(disk.mostOpen).toBeGreaterThan(1);
  await expect(notes.write("n7", "more")).rejects.toThrow("cannot be read just now");
  await expect(notes.move("n1", "m1")).rejects.toThrow("cannot be read just now");
  disk.fault = undefined;
  expect(await notes.search("word7")).toBe("f7/n7.md\n  1: word7");
});

test("a note that was saved as UTF-16 is found", async () => {
  const notes = notebook({ "Wide.md": Buffer.from("\uFEFFFirst\nGrüße #post", "utf16le") });
  expect(await notes.search("grüße tag:post")).toBe("Wide.md\n  2: Grüße #post");
});
