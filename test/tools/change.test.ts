import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { applyPatch } from "diff";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { acrossProcesses } from "../../src/disk/lock.ts";
import { unifiedDiff } from "../../src/tools/fs/diff.ts";
import { finderOf } from "../../src/tools/fs/find.ts";
import { load, save } from "../../src/tools/fs/save.ts";
import { GBK, workbench } from "./workbench.ts";

describe("fs.write", () => {
  test("previews without writing, then makes the folders and the file", async () => {
    const bench = workbench();
    const params = { path: "a/b/c.txt", content: "one\n" };
    const diff = "--- /dev/null\n+++ a/b/c.txt\n@@ -0,0 +1,1 @@\n+one\n";
    expect(await bench.preview("fs.write", params)).toBe(diff);
    expect(readdirSync(bench.cwd)).toEqual([]);
    const seen = { path: bench.path("a/b/c.txt"), version: expect.any(String), from: 0, written: true };
    expect(await bench.call("fs.write", params)).toEqual({ content: "Created a/b/c.txt (4 B).", diff, seen });
    expect(readdirSync(bench.path("a/b"))).toEqual(["c.txt"]);
  });

  test("writes through a link and keeps the mode", async () => {
    const bench = workbench({ "run.sh": "old" });
    chmodSync(bench.path("run.sh"), 0o771);
    symlinkSync("run.sh", bench.path("link"));
    await bench.call("fs.read", { path: "run.sh" });
    await bench.call("fs.write", { path: "link", content: "new" });
    expect(bench.read("run.sh")).toBe("new");
    expect(lstatSync(bench.path("run.sh")).mode & 0o777).toBe(0o771);
    expect(lstatSync(bench.path("link")).isSymbolicLink()).toBe(true);
  });

  test("replaces only regular files", async () => {
    const bench = workbench({ "folder/x": "" });
    execFileSync("mkfifo", [bench.path("pipe")]);
    await expect(bench.call("fs.write", { path: "folder", content: "" })).rejects.toThrow("is a folder");
    await expect(bench.call("fs.write", { path: "pipe", content: "" })).rejects.toThrow("is a named pipe");
    await expect(bench.call("fs.write", { path: "new/", content: "" })).rejects.toThrow("names a folder");
  });

  test("writes nothing once the turn is stopped", async () => {
    const bench = workbench({ f: "old" });
    await bench.call("fs.read", { path: "f" });
    bench.turn.abort();
    await expect(bench.call("fs.write", { path: "f", content: "new" })).rejects.toThrow("aborted");
    expect(bench.read("f")).toBe("old");
  });
});

describe("fs.edit", () => {
  test.each([
    ["replacement patterns stay text", "a.b", ".", "$& $1 $$", "a$& $1 $$b"],
    ["a byte order mark stays", "\uFEFFa\n", "a", "b", "\uFEFFb\n"],
    ["LF matches and becomes CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"],
    ["a match may begin with a line break", "a\r\nb\r\n", "\nb", "", "a\r\n"],
    ["lines added to an open last line get CRLF", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["CRLF may be copied into oldText only", "a\r\nb\r\n", "a\r\nb", "x\ny", "x\r\ny\r\n"],
    ["mixed endings stay", "a\r\nb\nc\r\nd\n", "a\nb\nc\n", "x\na\nb\nC\n", "x\r\na\r\nb\nC\r\nd\n"],
    ["endings can be changed on purpose", "a\r\nb", "a\r\n", "a\n", "a\nb"],
  ])("%s", async (_, before, oldText, newText, after) => {
    const bench = workbench({ f: before });
    await bench.call("fs.edit", { path: "f", oldText, newText });
    expect(bench.read("f")).toBe(after);
  });

  test("agrees with split and join, in LF and CRLF files, and its diff applies", async () => {
    const bench = workbench();
    const text = (options) => fc.string({ unit: fc.constantFrom("a", "b", "\n", "$&", "你", "😀"), ...options });
    const parts = fc.tuple(text({ maxLength: 40 }), text({ minLength: 1, maxLength: 3 }), text({ maxLength: 40 }));
    const edits = fc.asyncProperty(parts, text(), fc.constantFrom("\n", "\r\n"), async (pieces, newText, ending) => {
      const [content, oldText] = [`${pieces.join("")}\n`, pieces[1]];
      fc.pre(oldText !== newText);
      const before = content.replaceAll("\n", ending);
      bench.put("f", before);
      const { diff } = await bench.call("fs.edit", { path: "f", oldText, newText, replaceAll: true });
      expect(bench.read("f")).toBe(content.split(oldText).join(newText).replaceAll("\n", ending));
      expect(applyPatch(before, diff, { autoConvertLineEndings: false })).toBe(bench.read("f"));
    });
    await fc.assert(edits, { seed: 3, numRuns: 150 });
  });

  test("replaces every line of a long CRLF file, and refuses a result that is far too large", async () => {
    const content = Array.from({ length: 40_000 }, (_, at) => `line ${at};\r\n`).join("");
    const bench = workbench({ f: content });
    const edit = (newText) => bench.text("fs.edit", { path: "f", oldText: ";\n", newText, replaceAll: true });
    await expect(edit("x".repeat(2000))).rejects.toThrow("would be over 64 MB");
    expect(await edit("\n\n")).toContain("40000 replacements");
    expect(bench.read("f")).toBe(content.replaceAll(";", "\r\n"));
  });

  test("a long piece is found in repetitive text where indexOf finds it", () => {
    const text = (length) =>
      fc.string({ unit: fc.constantFrom("a".repeat(130), "ab".repeat(65), "a", "b"), ...length });
    const cases = [text({ minLength: 3, maxLength: 8 }), text(), text(), fc.nat(300)];
    const property = fc.property(...cases, (piece, before, after, from) => {
      for (const middle of [piece, piece.slice(0, -1), piece.slice(0, -1) + piece]) {
        const whole = before + middle + after;
        expect(finderOf(piece)(whole, from)).toBe(whole.indexOf(piece, from));
      }
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
    expect(finderOf(`${"0,".repeat(5000)}1${"0,".repeat(5000)}`)("0,".repeat(2_000_000))).toBe(-1);
  });

  test("refuses no match and several, and says where to look", async () => {
    const content = "start\nif (ready) {\n\tgo();\n}\ngo();\naaa";
    const bench = workbench({ f: content });
    const edit = (oldText) => bench.call("fs.edit", { path: "f", oldText, newText: "x" });
    await expect(edit("absent")).rejects.toThrow("Read the file again");
    await expect(edit("if (ready) {\n  go();")).rejects.toThrow("from line 2, is:\nif (ready) {\n\tgo();");
    await expect(edit("go()")).rejects.toThrow("occurs 2 times (lines 3, 5)");
    await expect(edit("aa")).rejects.toThrow("occurs 2 times");
    expect(bench.read("f")).toBe(content);
  });

  test.each([
    ["GBK", Buffer.concat([Buffer.from("a="), GBK])],
    ["UTF-16", Buffer.from("a=1", "utf16le")],
  ])("leaves a %s file untouched", async (_, bytes) => {
    const bench = workbench({ f: bytes });
    await expect(bench.call("fs.edit", { path: "f", oldText: "a", newText: "bb" })).rejects.toThrow("not UTF-8");
    expect(readFileSync(bench.path("f"))).toEqual(bytes);
  });

  test("loses none of many edits at once, under any name of the file", async () => {
    const keys = Array.from({ length: 20 }, (_, n) => `<${n}>`);
    const bench = workbench({ f: keys.join("\n") });
    symlinkSync("f", bench.path("link"));
    const edit = (oldText, n) =>
      bench.call("fs.edit", { path: n % 2 ? "f" : "link", oldText, newText: "done" }, { sessionKey: `s${n}` });
    await Promise.all(keys.map(edit));
    expect(bench.read("f")).toBe(keys.map(() => "done").join("\n"));
  });
});

describe("saving", () => {
  test("gives way to whoever changed or made the file after it was loaded", async () => {
    const bench = workbench({ f: "old" });
    const loaded = await load(bench.path("f"));
    bench.put("f", "own");
    expect([await save(bench.path("f"), "new", loaded), await save(bench.path("f"), "new", undefined)]).toEqual([
      false,
      false,
    ]);
    expect([bench.read("f"), readdirSync(bench.cwd)]).toEqual(["own", ["f"]]);
  });

  test("takes over the lock that a crashed process left", async () => {
    const bench = workbench({ f: "old" });
    const lock = await acrossProcesses(bench.path("f"), () => readdirSync(bench.cwd).find((name) => name !== "f"));
    bench.put(lock, "");
    utimesSync(bench.path(lock), 1, 1);
    await bench.call("fs.edit", { path: "f", oldText: "old", newText: "new" });
    expect([bench.read("f"), readdirSync(bench.cwd)]).toEqual(["new", ["f"]]);
  });
});

describe("diffs", () => {
  const numbered = (word, count) => Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join("");

  test("a small change in a large file shows just its surroundings", async () => {
    const before = numbered("line", 200_000);
    const diff = await unifiedDiff("f", before, before.replace("line 150000\n", "changed\n"));
    expect(diff.split("\n").slice(2, 4)).toEqual(["@@ -149998,7 +149998,7 @@", " line 149997"]);
    expect(diff).toContain(" line 149999\n-line 150000\n+changed\n line 150001\n");
  });

  test("a complete rewrite shows the start of both sides and says that it is cut", async () => {
    const diff = await unifiedDiff("f", numbered("old", 20_000), numbered("new", 20_000));
    expect(diff.length).toBeLessThan(41_000);
    expect(diff).toMatch(/^-old 0$.*^\+new 0$.*too long to show/ms);
  });
});

describe("fs.delete", () => {
  test("removes a link and not what it points to", async () => {
    const bench = workbench({ "../kept/x": "kept" });
    symlinkSync("../kept", bench.path("link"));
    const params = { path: "link/", recursive: true };
    expect(await bench.effects("fs.delete", params)).toEqual([{ kind: "delete", path: bench.path("link") }]);
    await bench.call("fs.delete", params);
    expect(readdirSync(bench.cwd)).toEqual([]);
    expect(bench.read("../kept/x")).toBe("kept");
  });

  test("needs recursive for a folder with contents, and follows no link in it", async () => {
    const bench = workbench({ "d/e/x": "", "one/y": "", "../kept/x": "kept" });
    symlinkSync("../../kept", bench.path("d/link"));
    await expect(bench.call("fs.delete", { path: "d" })).rejects.toThrow("recursive=true");
    expect(await bench.preview("fs.delete", { path: "d", recursive: true })).toContain("2 files and 1 subfolder");
    await bench.call("fs.delete", { path: "d", recursive: true });
    await bench.call("fs.delete", { path: "one/y" });
    await bench.call("fs.delete", { path: "one" });
    expect(readdirSync(bench.cwd)).toEqual([]);
    expect(bench.read("../kept/x")).toBe("kept");
  });

  test("deletes nothing from a folder that holds something closed", async () => {
    const bench = workbench({ a: "", "state/key": "" });
    await expect(bench.call("fs.delete", { path: ".", recursive: true })).rejects.toThrow("nothing was deleted");
    expect(["a", "state/key"].map((name) => existsSync(bench.path(name)))).toEqual([true, true]);
  });
});
