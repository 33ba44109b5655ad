import { constants, cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { openSqliteFile } from "../../src/store/sqlite-file.ts";
import { echo, gate, installed, served } from "../support/fixture.ts";
import { DIST, type Installation } from "../support/holdfast.ts";
import { query, storeOf } from "./helpers.ts";

const FORMAT = MIGRATIONS.length;
const ADD_COLUMN = "ALTER TABLE sessions ADD COLUMN colour TEXT";
const formatOf = (path: string) => query(path, "PRAGMA user_version")[0].user_version;
const entriesIn = (path: string) => query(path, "SELECT body FROM entries");

async function used() {
  const installation = await installed(echo);
  await installation.run(["agent", "run", "before"]);
  return { ...installation, store: storeOf(installation) };
}

test.each(["SIGTERM", "SIGKILL"] as const)(
  "a newer release's store, left by %s, is refused untouched",
  async (signal) => {
    const installation = await served(echo);
    const { client, running, run, workspace } = installation;
    const [store, backup] = [storeOf(installation), join(workspace, "backup.db")];
    await client.ask("before");
    await client.request("store.backup", { path: backup });
    query(store, `PRAGMA user_version = ${FORMAT + 1}`);
    await running.kill(signal);

    const bytes = () => [store, `${store}-wal`].map((path) => existsSync(path) && readFileSync(path, "base64"));
    const before = bytes();
    for (const command of [
      ["agent", "run", "hello"],
      ["gateway", "start"],
      ["store", "restore", backup],
    ]) {
      expect(await run(command)).toMatchObject({ code: 1, stderr: expect.stringMatching(/newer Holdfast.*Upgrade/) });
      expect(bytes().map((file, index) => file === before[index])).toEqual([true, true]);
    }
  },
);

// No release has a second format yet, so this hands the store's own code a made-up one.
test("a migration first backs the store up, and that backup can be restored", async () => {
  const { store, run, home } = await used();
  const before = entriesIn(store);
  (await openSqliteFile(store, [...MIGRATIONS, "DELETE FROM entries"])).close();
  expect([formatOf(store), entriesIn(store)]).toEqual([FORMAT + 1, []]);

  const env = { HOLDFAST_HOME: `${home}-older` };
  expect((await run(["store", "restore", `${store}.format-${FORMAT}.bak`], { env })).code).toBe(0);
  expect(entriesIn(join(env.HOLDFAST_HOME, "holdfast.db"))).toEqual(before);
});

/** The built command as a later release would be: the same, with one more migration. */
function laterRelease({ root }: Installation, migration: string): string {
  const dist = join(root, "dist");
  cpSync(DIST, dist, { recursive: true, mode: constants.COPYFILE_FICLONE });
  symlinkSync(join(DIST, "../node_modules"), join(root, "node_modules"));
  writeFileSync(join(root, "package.json"), '{ "type": "module" }');
  const last = `${MIGRATIONS.at(-1)?.slice(-100)}\``;
  for (const path of readdirSync(join(dist, "chunks")).map((name) => join(dist, "chunks", name))) {
    const code = readFileSync(path, "utf8");
    if (code.includes(last)) writeFileSync(path, code.replace(last, `${last},${JSON.stringify(migration)}`));
  }
  return join(dist, "cli.js");
}

test("a later release, with no terminal, backs the store up, migrates it and answers what was waiting", async () => {
  const installation = await served(() => gate().opened);
  const { client, running, model, gateway } = installation;
  const { runId, cursor } = await client.send("waiting");
  await running.kill();
  model.script = echo;
  const args = [laterRelease(installation, ADD_COLUMN), "gateway", "start"];
  const later = await (await gateway({ args })).socket();
  await later.request("session.subscribe", { sessionKey: "main", cursor });
  expect((await later.ended(runId)).text).toBe("Re: waiting");
  const store = storeOf(installation);
  expect([store, `${store}.format-${FORMAT}.bak`].map(formatOf)).toEqual([FORMAT + 1, FORMAT]);
});

test("a later release whose migration fails says so and exits, and this one goes on", async () => {
  const installation = await used();
  const { node, run, model } = installation;
  const failed = await node([laterRelease(installation, "DELETE FROM entries; NOT SQL"), "gateway", "start"]).finished;
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("previous Holdfast still opens it") });
  expect((await run(["agent", "run", "after"])).stdout).toBe("Re: after\n");
  expect(model.requests.at(-1)?.raw).toContain("Re: before");
});

test("a later release does not migrate under a running gateway, but can stop it, and then several start at once", async () => {
  const installation = await served(echo);
  const { client, running, node } = installation;
  const [store, cli] = [storeOf(installation), laterRelease(installation, ADD_COLUMN)];
  const later = (...args: string[]) => node([cli, ...args]).finished;
  expect(await later("agent", "run", "too soon")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/an older Holdfast is using it.*holdfast gateway stop/),
  });
  expect([formatOf(store), existsSync(`${store}.format-${FORMAT}.bak`)]).toEqual([FORMAT, false]);
  expect((await client.ask("meanwhile")).text).toBe("Re: meanwhile");

  expect((await later("gateway", "stop")).code).toBe(0);
  await running.finished;
  const answers = await Promise.all(["a", "b", "c"].map((text) => later("agent", "run", text, "--session", text)));
  expect(answers.map(({ stdout, stderr }) => stdout + stderr)).toEqual(["Re: a\n", "Re: b\n", "Re: c\n"]);
  expect([store, `${store}.format-${FORMAT}.bak`].map(formatOf)).toEqual([FORMAT + 1, FORMAT]);
});
