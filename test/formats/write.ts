// Writes the sample of this release's store format, once: `npx tsx test/formats/write.ts`, and again with
// TEST_STORE=postgres. It uses every table, leaves work unfinished, and notes what the gateway says of the rest.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { PIXEL } from "../acp/harness.ts";
import { sees } from "../channels/harness.ts";
import { startTelegram } from "../channels/telegram-server.ts";
import { exec, never, query, queryStore } from "../durability/helpers.ts";
import { isSummary } from "../memory/support.ts";
import { addJob, runNow } from "../schedules/support.ts";
import { delegate, spawn } from "../subagents/team.ts";
import { said } from "../support/fixture.ts";
import { install, until } from "../support/holdfast.ts";
import type { Json, Reply } from "../support/model-server/types.ts";
import { POSTGRES_BIN, startPostgres } from "../support/postgres.ts";

const postgres = process.env.TEST_STORE === "postgres" ? await startPostgres() : undefined;
if (postgres) process.env.TEST_POSTGRES = postgres.url;
const { DATABASE, ODD_TEXT, SAMPLES, startAt } = await import("./sample.ts");
const destination = join(SAMPLES, `${MIGRATIONS.length}-${DATABASE}.tar.gz`);
assert(!existsSync(destination), `${destination} exists, and a released sample never changes.`);

const rewrite = { path: "plan.md", oldText: "first", newText: "second" };
const REPLIES: Record<string, Reply | Promise<Reply>> = {
  "change the plan": { reasoning: "It needs an edit.", calls: [{ name: "fs_edit", args: rewrite }] },
  "run a command": { calls: [exec("touch made")] },
  // Unlike one for a file, its approval does not depend on where the sample is unpacked.
  "take fewer steps": { calls: [{ name: "config_set", args: { key: "agents.defaults.maxSteps", value: "42" } }] },
  "ask a subagent": { calls: [spawn("count sheep")] },
  fail: { status: 401, error: "The key is wrong." },
  ramble: { text: ["Once upon", " a time"], pause: never },
  "cut off": never,
};
const holdfast = await install((request) => {
  if (isSummary(request)) return { text: "They spoke of lighthouses." };
  if (request.last.role === "tool") return { text: "Done." };
  return REPLIES[said(request.last.text)] ?? { text: `Re: ${said(request.last.text).split("\n").at(-1)}` };
});
const telegram = await startTelegram();
holdfast.write("plan.md", "The first plan.\n");
const { running, client } = await startAt(new Date().toISOString(), holdfast, telegram);

try {
  await converse();
  await chat();
  await schedule();
  const answers = await askAboutEverything();
  await leaveUnfinished();
  await running.kill();
  await checkEveryTableIsUsed();
  pack({ writtenAt: new Date().toISOString(), root: holdfast.root, answers });
  console.log(`Wrote ${destination}`);
} finally {
  await holdfast.remove();
  await Promise.all([telegram.close(), postgres?.remove()]);
}

async function converse() {
  await client.ask("/pin Never touch the ledger.");
  await client.ask(ODD_TEXT, { requestId: "first", attachments: [{ mimeType: "image/png", data: PIXEL }] });
  await client.ask("/model mock/second");
  const command = await client.send("run a command");
  await client.request("approval.resolve", { id: (await client.nextApproval()).id, decision: "always" });
  await client.ended(command.runId);
  await client.ask("change the plan");
  await delegate(client, "ask a subagent", { sessionKey: "team" });
  await client.ask("hello coder", { sessionKey: "main:coder" });

  const troubled = { sessionKey: "troubled" };
  await client.ask("fail", troubled);
  const rambling = await client.send("ramble", troubled);
  await until(() => client.eventsOf(rambling.runId).some(({ type }) => type === "text_delta"));
  await client.send("never mind", troubled);
  await client.request("turn.cancel", troubled);
  await client.ended(rambling.runId);
  await client.ask("/new", troubled);

  // Long enough for its folded state to be stored.
  for (let turn = 1; turn <= 180; turn++) {
    await client.ask(`lighthouse ${turn}`, { sessionKey: "long" });
    if (turn === 100) await client.ask("/compact", { sessionKey: "long" });
  }
}

async function chat() {
  const { guest } = telegram.people;
  await telegram.write({ from: guest, text: "let me in" });
  await sees(telegram, guest, "pairing code");
  const { people } = await client.request("pairing.list");
  await client.request("pairing.approve", { code: people.find(({ id }: Json) => id === guest).code, role: "guest" });
  await sees(telegram, guest, "You are admitted");
  await telegram.write({ from: guest, text: "a guest's question" });
  await sees(telegram, guest, "Re: a guest's question");
}

async function schedule() {
  await runNow(client, await addJob(client, { id: "weekly", message: "water the plants" }));
  await addJob(client, { id: "resting", paused: true });
  await until(async () => (await client.request("gateway.status")).unfinishedSessions === 0);
}

async function askAboutEverything() {
  const { sessions } = await client.request("session.list");
  const questions = [
    ...sessions.flatMap(({ key: sessionKey }: Json) => [
      ["session.get", { sessionKey }],
      ["session.history", { sessionKey, limit: 1000 }],
    ]),
    ...sessions.map(({ key }: Json) => ["usage.get", { sessionKey: key, by: ["day", "agent", "model"] }]),
    ["session.subagents", { sessionKey: "team" }],
    ["session.search", { query: "你好" }],
    ["cron.history", { id: "weekly" }],
    ...["cron.list", "grant.list", "pairing.list"].map((method) => [method, {}]),
  ];
  const answers = [];
  for (const [method, params] of questions) {
    // `today` is the whole store's, to which the unfinished turns go on to add.
    const { today: _, ...result } = await client.request(method, params);
    answers.push({ method, params, result });
  }
  return answers;
}

async function leaveUnfinished() {
  await client.send("take fewer steps", { sessionKey: "waiting" });
  await client.nextApproval();

  await client.send("cut off", { sessionKey: "busy" });
  await until(() => said(holdfast.model.requests.at(-1)?.last.text ?? "") === "cut off");
  await client.send("next in line", { sessionKey: "busy" });

  telegram.faults.send.push(...Array(100).fill("limit"));
  await telegram.write({ from: telegram.people.owner, text: "answer this later" });
  await until(async () => (await client.request("channel.list")).channels[0].waiting === 1);
  await until(() => telegram.faults.send.length < 100);
}

async function checkEveryTableIsUsed() {
  for (const [, table] of MIGRATIONS.join("").matchAll(/CREATE TABLE (\w+)/g)) {
    // It has rows only in the middle of a deletion.
    if (table === "deleted_sessions") continue;
    assert((await queryStore(holdfast, `SELECT 1 FROM ${table} LIMIT 1`)).length > 0, `Nothing is in ${table}.`);
  }
}

function pack(notes: object) {
  const { root, home, database } = holdfast;
  writeFileSync(join(root, "sample.json"), JSON.stringify(notes));
  if (database) {
    const dump = execFileSync(join(POSTGRES_BIN as string, "pg_dump"), ["--no-owner", database.url]);
    // Only recent releases of psql know these lines.
    writeFileSync(join(root, "store.sql"), String(dump).replace(/^\\(un)?restrict .*/gm, ""));
  }
  // Closing the last connection folds the write-ahead log into the file.
  for (const file of readdirSync(home, { recursive: true, encoding: "utf8" })) {
    if (file.endsWith(".db")) query(join(home, file), "SELECT count(*) FROM sqlite_schema");
  }
  const leftOut = ["home/run", "home/scratch", "home/holdfast.yaml", "./pids", "./.cache"].map(
    (it) => `--exclude=${it}`,
  );
  execFileSync("tar", ["-czf", destination, "--owner=0", "--group=0", ...leftOut, "-C", root, "."]);
}
