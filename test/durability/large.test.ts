import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { paced } from "../../src/core/pace.ts";
import { gate, installed, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { query, queryStore, storeOf } from "./helpers.ts";

const fine = () => ({ text: "Fine." });
const onSqlite = { config: { store: {} } };
const numbers = (count) =>
  `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})`;
const found = async (client, query) => (await client.request("session.search", { query })).hits;

async function addEntries(installation, count) {
  const body = `'{"type":"prompt","at":1,"options":{},"content":[{"type":"text","text":"pear"}],"seq":' || n || '}'`;
  await queryStore(installation, `${numbers(count)} INSERT INTO entries SELECT 'main', n, 1, ${body} FROM numbers`);
  await queryStore(installation, `UPDATE sessions SET head = ${count}, context_after = ${count}`);
}

/** Gives `main` a log of several pages, all of it in the search index. */
async function withLongLog() {
  const installation = await served(fine);
  await installation.client.request("session.ensure", { sessionKey: "main" });
  await addEntries(installation, 700);
  expect(await found(installation.client, "pear")).toHaveLength(20);
  return installation;
}

async function rowsLeft(installation) {
  const tables = ["entries", "messages", "message_terms", "inbox", "deleted_sessions"];
  return queryStore(installation, tables.map((table) => `SELECT '${table}' AS name FROM ${table}`).join(" UNION "));
}

/** What a process leaves when it ends after a deletion's first commit. */
async function cutDeletionShort(installation) {
  await queryStore(installation, "DELETE FROM sessions");
  await queryStore(installation, "INSERT INTO deleted_sessions VALUES ('main')");
}

test("a log of many pages is deleted whole", async () => {
  const installation = await withLongLog();
  await installation.client.request("session.delete", { sessionKey: "main" });
  expect(await rowsLeft(installation)).toEqual([]);
});

test("a deletion that was cut short shows nothing, and the next gateway finishes it", async () => {
  const installation = await withLongLog();
  await cutDeletionShort(installation);
  expect(await found(installation.client, "pear")).toEqual([]);
  await installation.running.kill();
  await installation.gateway();
  await until(async () => (await rowsLeft(installation)).length === 0);
});

test("a new session gets nothing of a half-deleted one with its key", async () => {
  const installation = await withLongLog();
  const { client } = installation;
  await cutDeletionShort(installation);
  expect((await client.ask("plum")).text).toBe("Fine.");
  expect(JSON.stringify(await client.request("session.entries", { sessionKey: "main", after: 0 }))).not.toContain(
    "pear",
  );
  expect([await found(client, "pear"), await found(client, "plum")]).toMatchObject([[], [{ seq: 1 }]]);
});

test("a turn that takes a key while its old log is being deleted is left alone", async () => {
  const deletion = gate();
  const installation = await served(() => deletion.opened.then(fine));
  const { client, running, model } = installation;
  await client.request("session.ensure", { sessionKey: "main" });
  await addEntries(installation, 30_000);
  const deleted = (await running.socket()).request("session.delete", { sessionKey: "main" }).then(deletion.open);
  while ((await client.request("session.list")).sessions.length > 0);
  expect((await client.ask("plum")).text).toBe("Fine.");
  await deleted;
  expect(model.requests).toHaveLength(1);
});

test("processes that index at the same time index each message once", async () => {
  const installation = await installed(fine);
  await installation.run(["agent", "chat"]);
  await addEntries(installation, 5000);
  const searches = [1, 2, 3].map(() => installation.run(["session", "search", "pear", "--json", "--limit", "1"]));
  for (const { stdout } of await Promise.all(searches)) expect(JSON.parse(stdout)).toMatchObject([{ seq: 5000 }]);
  expect(await queryStore(installation, "SELECT 1 FROM message_terms")).toHaveLength(5000);
});

test("large messages come in short pages that leave none out, and are searched to their ends", async () => {
  const { client, run } = await served(fine);
  const texts = ["one", "two", "three", "four"].map((word) => `${"filler ".repeat(130_000)}marker ${word}`);
  for (const text of texts) {
    await client.ask(text);
    await client.ask("/new");
  }
  const pages = [await client.request("session.history", { sessionKey: "main" })];
  while (pages[0].earlier) {
    pages.unshift(await client.request("session.history", { sessionKey: "main", before: pages[0].earlier }));
  }
  const ends = ({ events }) =>
    events.flatMap(({ event, payload }) => (event === "message" ? payload.text.slice(-4) : []));
  expect(pages.map(ends)).toEqual([[" one"], [" two", "hree", "four"]]);
  const { session, entries } = JSON.parse((await run(["session", "export", "main"])).stdout);
  expect(entries).toHaveLength(session.entries);
  expect(await found(client, "three marker")).toMatchObject([{ excerpt: expect.stringMatching(/^….*marker three$/) }]);
});

test("while another program holds the write lock, the gateway answers, and its writes wait in order", async () => {
  const installation = await served(fine, onSqlite);
  const { client } = installation;
  const other = new DatabaseSync(storeOf(installation), { timeout: 5000 });
  onTestFinished(() => other.close());
  other.exec("BEGIN IMMEDIATE");
  const sent = ["a", "b"].map((sessionKey) => client.send("hi", { sessionKey }));
  for (let round = 0; round < 20; round++) expect(await client.request("session.list")).toEqual({ sessions: [] });
  other.exec("ROLLBACK");
  for (const { runId } of await Promise.all(sent)) expect((await client.ended(runId)).text).toBe("Fine.");
  expect(query(storeOf(installation), "SELECT key FROM sessions ORDER BY rowid")).toEqual([{ key: "a" }, { key: "b" }]);
});

test("session list shows the latest hundred and says so, and gives a script every one", async () => {
  const installation = await installed(fine);
  const list = (...flags) => installation.run(["session", "list", ...flags]);
  await list();
  await queryStore(
    installation,
    `${numbers(1100)} INSERT INTO sessions (key, id, owner, mode, sandboxed, settings, created_at, updated_at)
     SELECT 's' || n, 's' || n, 'owner', 'persistent', 0, '{}', 0, n / 7 FROM numbers`,
  );
  const [table, json, all, two, bad] = await Promise.all(
    [[], ["--json"], ["--all"], ["--json", "--limit", "2"], ["--limit", "many"]].map((flags) => list(...flags)),
  );
  expect(table.stdout.match(/^s\d+/gm)).toHaveLength(100);
  expect(table.stderr).toContain("--all");
  expect(new Set(JSON.parse(json.stdout).map(({ key }) => key)).size).toBe(1100);
  const times = JSON.parse(json.stdout).map(({ updatedAt }) => updatedAt);
  expect(times).toEqual(times.toSorted().reverse());
  expect([all.stdout.match(/^s\d+/gm).length, all.stderr]).toEqual([1100, ""]);
  expect(
    JSON.parse(two.stdout)
      .map(({ key }) => key)
      .sort(),
  ).toEqual(["s1099", "s1100"]);
  expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining("whole number") });
});

test("paging by key misses no session that is used or deleted meanwhile", async () => {
  const { client } = await served();
  for (const sessionKey of ["a", "b", "c", "d"]) await client.ask("hi", { sessionKey });
  const keysAfter = async (afterKey) =>
    (await client.request("session.list", { afterKey, limit: 2 })).sessions.map(({ key }) => key);
  expect(await keysAfter("")).toEqual(["a", "b"]);
  await client.request("session.delete", { sessionKey: "a" });
  await client.ask("again", { sessionKey: "c" });
  expect(await keysAfter("b")).toEqual(["c", "d"]);
});

test("long loops of paced work let the event loop and each other in", async () => {
  const seen = new Set();
  setTimeout(() => seen.add("timer"));
  const loop = async (name) => {
    while (seen.size < 3) await paced(() => seen.add(name));
  };
  await Promise.all([loop("first"), loop("second")]);
  expect(seen).toEqual(new Set(["timer", "first", "second"]));
});
