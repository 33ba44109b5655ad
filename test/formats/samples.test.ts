// Every released format has a sample, written by its release. Each must open whole, for ever.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { sees, standing } from "../channels/harness.ts";
import { startTelegram } from "../channels/telegram-server.ts";
import { query, queryStore, turnsOf } from "../durability/helpers.ts";
import { textIn } from "../memory/support.ts";
import { runNow, runsOf } from "../schedules/support.ts";
import { installed, said } from "../support/fixture.ts";
import { type Installation, until } from "../support/holdfast.ts";
import { POSTGRES_BIN } from "../support/postgres.ts";
import { DATABASE, ODD_TEXT, SAMPLES, startAt } from "./sample.ts";

async function opened(format: number) {
  const holdfast = await installed(({ last }) => ({ text: `Now: ${said(last.text)}` }));
  const { root, home, workspace, database } = holdfast;
  execFileSync("tar", ["-xzf", join(SAMPLES, `${format}-${DATABASE}.tar.gz`), "--no-same-owner", "-C", root]);
  const sample = JSON.parse(readFileSync(join(root, "sample.json"), "utf8"));
  if (database) {
    const restore = ["--quiet", "--set=ON_ERROR_STOP=1", "--file", join(root, "store.sql"), database.url];
    execFileSync(join(POSTGRES_BIN as string, "psql"), restore);
  }
  // Undo knows a workspace by its path, which was another when the sample was written.
  for (const file of readdirSync(join(home, "undo")).filter((name) => name.endsWith(".db"))) {
    for (const table of ["calls", "files"]) {
      query(join(home, "undo", file), `UPDATE ${table} SET workspace = '${workspace}' WHERE workspace IS NOT NULL`);
    }
  }
  const telegram = await standing(startTelegram);
  const aMinuteLater = new Date(Date.parse(sample.writtenAt) + 60_000).toISOString();
  return { ...holdfast, ...(await startAt(aMinuteLater, holdfast, telegram)), telegram, sample };
}

const schemaOf = (holdfast: Installation) =>
  queryStore(
    holdfast,
    holdfast.database
      ? `SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default) AS line
         FROM information_schema.columns WHERE table_schema = 'public'
         UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY line`
      : "SELECT name, sql FROM sqlite_schema ORDER BY name",
  );

describe.each(MIGRATIONS.map((_, index) => index + 1))("a store of format %i", (format) => {
  test("answers as it did in its release, and has the schema of a new one", async () => {
    const holdfast = await opened(format);
    expect(holdfast.sample.answers.length).toBeGreaterThan(20);
    for (const { method, params, result } of holdfast.sample.answers) {
      const now = JSON.stringify(await holdfast.client.request(method, params));
      const moved = now.replaceAll(holdfast.root, holdfast.sample.root);
      expect(JSON.parse(moved), `${method} ${JSON.stringify(params)}`).toMatchObject(result);
    }
    const fresh = await installed();
    await fresh.run(["agent", "run", "hello"]);
    expect(await schemaOf(holdfast)).toEqual(await schemaOf(fresh));
  });

  test("finishes the turn, the queue, the approval and the delivery that a crash left", async () => {
    const { client, telegram, home } = await opened(format);
    await sees(telegram, telegram.people.owner, "Re: answer this later");
    await until(async () => (await turnsOf(client, "busy")).at(1)?.endings.length);
    expect((await turnsOf(client, "busy")).map(({ text }) => text)).toEqual(["Now: cut off", "Now: next in line"]);

    const { approvals } = await client.request("approval.list");
    expect(approvals).toMatchObject([{ sessionKey: "waiting", tool: "config.set" }]);
    const { runId } = await client.request("approval.resolve", { id: approvals[0].id, decision: "once" });
    await client.ended(runId);
    expect(readFileSync(join(home, "holdfast.yaml"), "utf8")).toContain("maxSteps: 42");
  });

  test("goes on with its conversations, people, jobs and undo", async () => {
    const { client, model, telegram, read } = await opened(format);
    async function requestFor(text: string, params = {}) {
      expect((await client.ask(text, params)).text).toContain(`Now: ${text}`);
      return model.requests.findLast(({ last }) => last.text.includes(text));
    }
    expect(await client.send(ODD_TEXT, { requestId: "first" })).toMatchObject({ place: "duplicate" });
    await client.ask("/undo");
    expect(read("plan.md")).toBe("The first plan.\n");

    const main = await requestFor("and now");
    expect(main).toMatchObject({
      model: "second",
      messages: expect.arrayContaining([expect.objectContaining({ images: 1 })]),
    });
    expect(textIn(main)).toMatch(/Never touch the ledger.*Grüße, 你好, 🙂.*change the plan/s);
    const long = textIn(await requestFor("more", { sessionKey: "long" }));
    expect(long).toMatch(/They spoke of lighthouses.*lighthouse 180/s);
    expect(long).not.toContain("Re: lighthouse 50");
    expect(textIn(await requestFor("again", { sessionKey: "main:coder" }))).toContain("hello coder");
    expect((await client.request("session.search", { query: "lighthouse 50" })).hits).toHaveLength(2);

    await telegram.write({ from: telegram.people.guest, text: "still admitted?" });
    await sees(telegram, telegram.people.guest, "Now: still admitted?");
    expect(await runNow(client, "weekly")).toMatchObject({ worked: true });
    expect(await runsOf(client, "weekly")).toHaveLength(2);
  });
});
