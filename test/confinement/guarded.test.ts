import { execSync } from "node:child_process";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inOrder, installed } from "../support/fixture.ts";
import { confined, GIT_USER, onLinux } from "./support.ts";

test("what runs later cannot be changed, moved away or reached by a link", async () => {
  const { succeeding, byHand, write, read } = await confined();
  for (const path of [".envrc", "scripts/check", "apps/web/.vscode/tasks.json", "apps/web/page"]) write(path, "kept");
  byHand("git init -q; git init -q libs/inner; git init -q --bare .git/modules/a/b");
  byHand("ln -s ../../scripts/check .git/hooks/pre-push");
  const refused = [
    ...["touch .git/hooks/pre-commit", "git config core.fsmonitor x", "mv .git old", "echo x >scripts/check"],
    ...["echo x >>.envrc", "rm .envrc", "ln .envrc hard", "ln -s .envrc soft && echo x >soft", "mv scripts s"],
    ...["echo x >>libs/inner/.git/config", "mv libs l", "touch .git/modules/a/b/hooks/x"],
    ...["echo x >apps/web/.vscode/tasks.json", "mv apps/web/.vscode v"],
  ];
  const allowed = ["touch .git/modules/a/b/index", `node -e 'fs.renameSync("apps/web/page", "libs/page")'`];
  expect(await succeeding([...refused, ...allowed])).toEqual(allowed);
  expect([".envrc", "scripts/check"].map(read)).toEqual(["kept", "kept"]);
});

test.runIf(onLinux)("what did not exist is set aside, and a link is put back", async () => {
  const { sh, byHand, put, workspace, root, read } = await confined();
  put("other/tasks.json", "the user's");
  byHand("git init -q --template=; touch rc; ln -s rc .bashrc");
  await sh("true");
  expect(readdirSync(workspace)).toEqual([".bashrc", ".git", "rc"]);

  const report = await sh(`echo x >.envrc; echo .. >.git/commondir; mkdir .git/hooks; ln -s ../other .vscode
    rm .bashrc; echo x >.bashrc; chmod 0 .git`);
  for (const path of [".envrc", ".git/commondir", ".git/hooks", ".vscode"]) {
    expect(report).toContain(`${path}.refused`);
    expect(existsSync(join(workspace, path))).toBe(false);
  }
  byHand("chmod 700 .git");
  expect(read(".envrc.refused")).toBe("x\n");
  expect(readlinkSync(join(workspace, ".bashrc"))).toBe("rc");
  expect(readdirSync(join(root, "other"))).toEqual(["tasks.json"]);
});

test.runIf(onLinux)("what a job created is set aside when Holdfast exits first", async () => {
  const script = inOrder(
    { calls: [{ name: "shell_exec", args: { command: "touch .envrc; sleep 600", background: true } }] },
    { calls: [{ name: "shell_exec", args: { command: "until [ -e .envrc ]; do sleep 0.01; done" } }] },
    { text: "Done." },
  );
  const { run, workspace } = await installed(script, { config: { policy: { confinedCommands: "allow" } } });
  expect(await run(["agent", "run", "go"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(".envrc.refused"),
  });
  expect(readdirSync(workspace)).toEqual([".envrc.refused"]);
});

test.runIf(onLinux)("the person is told when a file that they made during a job is set aside", async () => {
  const { sh, call, write, read, client } = await confined();
  const [, id] = /job (\w+)/.exec(await sh("sleep 600", { background: true }));
  write(".envrc", "mine");
  await call("shell_job", { id, action: "stop" });
  await call("shell_job", { id });
  const told = client.frames.filter(({ payload }) => payload?.type === "status").map(({ payload }) => payload.text);
  expect(told.filter((text) => /\.envrc\.refused.*rename it back/.test(text))).toHaveLength(1);
  execSync(/mv '.*/.exec(told.join("\n"))[0]);
  expect(read(".envrc")).toBe("mine");
});

test("a job is not blamed for what the owner approved while it ran", async () => {
  const { sh, call, read } = await confined();
  const [, id] = /job (\w+)/.exec(await sh("sleep 600", { background: true }));
  await call("fs_write", { path: ".envrc", content: "approved" });
  expect(await call("shell_job", { id, action: "stop" })).toContain("was stopped");
  expect(read(".envrc")).toBe("approved");
});

test.each([{ network: true }, { unconfined: true }, { network: true, background: true }])(
  "instructions are frozen after a command with %o",
  async (wishes) => {
    const { sh, succeeding, write } = await confined();
    const files = ["AGENTS.md", "docs/CLAUDE.md", "skills/a/run.sh"];
    for (const path of files) write(path, "");
    const changes = files.map((path) => `echo x >>${path}`);
    expect(await succeeding(changes)).toEqual(changes);
    await sh("true", wishes);
    expect(await succeeding([...changes, "touch notes.md"])).toEqual(["touch notes.md"]);
  },
);

test("a path that the owner's rules keep from change is read-only", async () => {
  const rules = [{ action: "deny", effect: "write", path: "data/raw/**" }];
  const { succeeding, write } = await confined({ config: { policy: { rules } } });
  write("data/raw/a", "");
  const allowed = ["cat data/raw/a", "touch data/b"];
  expect(await succeeding([...allowed, "rm data/raw/a", "mv data d"])).toEqual(allowed);
});

test("a worktree can commit, and a forged one opens no repository", async () => {
  const { sh, succeeding, byHand, put, root } = await confined();
  put(".gitconfig", GIT_USER);
  byHand("git init -q ../main; cd ../main; git commit -qm first --allow-empty; git worktree add -q ../elsewhere");
  await sh(`echo 'gitdir: ${root}/main/.git/worktrees/elsewhere' >.git`);
  expect(await succeeding(["git status", "touch ../main/.git/x"])).toEqual(["git status"]);

  byHand("rm .git; git -C ../main worktree add -q ../ws");
  const commit = "touch a && git add a && git commit -m second";
  const refused = ["touch ../main/x", "touch ../main/.git/hooks/x", "git config a.b c", "echo x >.git"];
  expect(await succeeding([commit, ...refused, "echo x >../main/.git/worktrees/ws/commondir"])).toEqual([commit]);
  expect(byHand("git -C ../main log --format=%s ws")).toBe("second\nfirst\n");
});
