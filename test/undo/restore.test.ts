import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, edit, exec, keptIn, remove, treeOf, UNASKED, write } from "./harness.ts";

test("takes back file tools and commands turn by turn, and tells the model once", async () => {
  const { turn, undo, tree, model, run, home } = await desk({
    "a.txt": "one\n",
    "src/deep/b.bin": randomBytes(1_300_000),
    "run.sh": "true",
    ".gitignore": ".env\nlocal/\n",
    ".env": "TOKEN=1\n",
    "local/notes": "only copy",
  });
  await turn();
  expect(await undo()).toContain("Nothing to undo");
  expect(existsSync(join(home, "undo"))).toBe(false);
  const first = tree();
  await turn(edit("a.txt", "one", "two"), write("new/deep/c.txt", "c"), edit("a.txt", "two", "three"));
  const second = tree();
  await turn(
    remove("src"),
    exec(String.raw`chmod 751 run.sh; rm -r .env local a.txt; mkdir -p a.txt/in empty; ln -s nowhere link; chmod 500 new
      printf x > $'line\nbreak'; printf x > ./'-你 "好"'; printf x > $'\xff\xfe' || true`),
  );
  await turn(exec("ls"));
  await turn(write("scratch", "x"), remove("scratch"));

  const report = await undo();
  expect(tree()).toEqual(second);
  expect(report).toContain('Undid the turn "turn-3".');
  expect(report).toContain("Restored: .env, a.txt, local/, local/notes, new/, run.sh, src/, src/deep/, src/deep/b.bin");
  expect(report).toContain(String.raw`"line\nbreak"`);
  expect(await run(["session", "undo", "main"])).toMatchObject({ code: 0, stdout: expect.stringContaining("turn-2") });
  expect(tree()).toEqual(first);
  expect(await undo()).toContain("Nothing to undo");

  await turn();
  expect(model.requests.at(-1).last.text).toMatch(/ran \/undo\. Undid the turn "turn-3".*"turn-2".*Restored: a\.txt/s);
  await turn();
  expect(model.requests.at(-1).last.text).not.toContain("undo");
  expect(await run(["session", "undo", "mian"])).toMatchObject({ code: 1, stderr: expect.stringContaining("mian") });
  for (const mode of Object.values(treeOf(join(home, "undo")))) expect(mode).toMatch(/^(40700|100600) /);
});

test("leaves what a person or another session did afterwards or between two calls", async () => {
  const it = await desk({ edited: "0", deleted: "0", theirs: "0", between: "0", bystander: "0", plain: "0" });
  await it.turn(
    exec("for f in edited deleted theirs between plain; do printf 1 >> $f; done; mkdir made; touch made/ours"),
    () => appendFileSync(it.path("between"), "p"),
    () => it.write("bystander", "p"),
    exec("printf 2 >> between"),
  );
  it.write("edited", "p");
  it.write("made/mine", "p");
  rmSync(it.path("deleted"));
  await it.turnIn("other", edit("theirs", "1", "o"));

  const report = await it.undo();
  const names = ["edited", "theirs", "between", "bystander", "plain", "made/mine"];
  expect(names.map(it.read)).toEqual(["p", "0o", "01p", "p", "0", "p"]);
  expect(["deleted", "made/ours"].filter((name) => existsSync(it.path(name)))).toEqual([]);
  expect(report).toContain("Undid part of");
  expect(report).toContain("Left (changed since): deleted, edited, theirs");
  expect(report).toContain("Left (it holds other files): made/");
  expect(report).toContain("someone else's edit during the turn: between");
  expect(["edited", "between"].map((name) => keptIn(report, "earlier", name))).toEqual(["0", "0"]);
});

test("an edit made while an approval waits is not the turn's", async () => {
  const it = await desk({ a: "0" }, { policy: {} });
  const { runId } = await it.client.send(it.plan(edit("a", "0", "1"), exec("touch made")));
  const { id } = await it.client.nextApproval();
  it.write("a", "p");
  it.write("mine", "p");
  await it.client.request("approval.resolve", { id, decision: "once" });
  await it.client.ended(runId);
  expect(await it.undo()).toContain("Removed: made");
  expect(["a", "mine"].map(it.read)).toEqual(["p", "p"]);
});

test("waits for a running command, keeps an edit made during it, and leaves another session's", async () => {
  const it = await desk({ note: "0", theirs: "0" });
  await it.client.send(it.plan(exec("touch started; until [ -e go ]; do sleep 0.01; done")));
  await it.appears("started");
  const undoing = await it.client.send("/undo");
  it.write("note", "a person's words");
  await it.turnIn("other", edit("theirs", "0", "1"));
  it.write("go", "");

  const { text } = await it.client.ended(undoing.runId);
  expect(["note", "theirs"].map(it.read)).toEqual(["0", "1"]);
  expect(keptIn(text, "replaced", "note")).toBe("a person's words");
  expect(text).toContain("with any edit that you made to these files while a command ran, is kept in");
  expect(text).toContain("Left (another session was at work on it at the same time): theirs");
  await it.undo("other");
  expect(it.read("theirs")).toBe("0");
});

test("follows no link, whether the turn made it or it was planted since", async () => {
  const it = await desk({ "a/changed": "0", "a/deleted": "0", "b/x": "0", file: "0", "../out/changed": "1" });
  it.write("../out/created", "1");
  const outside = treeOf(it.path("../out"));
  await it.turn(exec("for f in a/changed a/created file; do printf 1 > $f; done; rm -r a/deleted b; ln -s ../out b"));
  for (const [name, target] of Object.entries({ a: "../out", file: "../out/changed" })) {
    rmSync(it.path(name), { recursive: true });
    symlinkSync(target, it.path(name));
  }
  const report = await it.undo();
  expect(treeOf(it.path("../out"))).toEqual(outside);
  expect(report).toContain("Left (a folder on the way is now a link): a/changed, a/created, a/deleted");
  expect(report).toContain("Left (changed since): file");
  expect(it.read("b/x")).toBe("0");
});

test("says what it does not cover, and touches none of it", async () => {
  const rules = [...UNASKED.policy.rules, { action: "allow", effect: "write" }];
  const it = await desk(
    { ".git/HEAD": "0", "node_modules/p/i.js": "0", "sub/.gitignore": "out\n", big: "" },
    { policy: { rules } },
  );
  truncateSync(it.path("big"), 17 * 1024 * 1024);
  for (let n = 0; n < 120; n++) it.write(`sub/out/${n}`, "0");
  await it.turn(
    exec("printf 1 > .git/HEAD; printf 1 > node_modules/p/i.js; rm big; : > sub/.gitignore", { unconfined: true }),
    write("../outside", "1"),
    exec("sleep 0", { background: true }),
  );
  const report = await it.undo();
  expect([".git/HEAD", "node_modules/p/i.js", "../outside"].map(it.read)).toEqual(["1", "1", "1"]);
  expect(readdirSync(it.path("sub/out"))).toHaveLength(120);
  expect(report).toContain("Restored: sub/.gitignore");
  expect(report).toContain("Left (over 16 MB): big");
  expect(report).toContain("Left (outside the workspace): ../outside");
  expect(report).toContain("Not looked into: .git/, node_modules/, sub/out/");
  expect(report).toContain("background job");
  expect(report).toContain("ran unconfined");

  await it.turn(edit("node_modules/p/i.js", "1", "2"));
  await it.turn(write("../elsewhere", "1"));
  expect(await it.undo()).toContain('Could undo nothing of the turn "turn-3"');
  await it.undo();
  expect(it.read("node_modules/p/i.js")).toBe("1");
});

test("passes over Holdfast's own state when the workspace holds it", async () => {
  const it = await desk();
  mkdirSync(join(it.root, "docs"));
  const session = { sessionKey: "home", cwd: it.root };
  await it.client.ask(it.plan(exec("touch docs/made", { unconfined: true })), session);
  expect(await it.undo("home")).toMatch(/^Undid the turn.*\n- Removed: docs\/made\n- Not looked into: home\/\n/);
});
