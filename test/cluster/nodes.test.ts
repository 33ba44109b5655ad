import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { PAGE_KEY_HEADER } from "../../src/core/page.ts";
import { exec, never, turnsOf } from "../durability/helpers.ts";
import { nodeOf } from "../support/cluster.ts";
import { calling, echo, gate, inOrder, said } from "../support/fixture.ts";
import { TOKEN, until } from "../support/holdfast.ts";
import { faultyLink, withPostgres } from "./support.ts";

const { cluster, server } = withPostgres();
const write = (path, content) => calling({ name: "fs_write", args: { path, content } });

describe("on PostgreSQL", () => {
  test("a sign-in link works on another node, and only once among them all", async () => {
    const holdfast = await cluster();
    const [a, b] = await Promise.all([holdfast.node("a"), holdfast.node("b")]);
    const newCode = async () => (await a.client.request("gateway.link")).link.split("#code=")[1];
    const redeem = async ({ url }, code) =>
      (await fetch(`${url}/sign-in`, { method: "POST", headers: { [PAGE_KEY_HEADER]: code } })).status;

    const [first, second] = [await newCode(), await newCode()];
    expect([await redeem(b, first), await redeem(a, first)]).toEqual([200, 401]);
    const statuses = await Promise.all([a, b, a, b].map((node) => redeem(node, second)));
    expect(statuses.sort()).toEqual([200, 401, 401, 401]);
  });

  test("a client of another node sees the stream, approves, cancels and undoes", async () => {
    const streaming = gate();
    const long = "长".repeat(9000);
    const holdfast = await cluster(inOrder({ text: [long, "end"], pause: streaming.opened }));
    const { model } = holdfast;
    const [a, b] = await Promise.all([holdfast.node("a"), holdfast.node("b")]);
    await b.client.request("session.subscribe", { sessionKey: "main" });

    const first = await a.client.send(`Hi \0 ${"x".repeat(100_000)}`);
    await until(() => b.client.eventsOf(first.runId).some(({ text }) => text === long));
    streaming.open();
    expect((await b.client.ended(first.runId)).text).toBe(`${long}end`);

    model.script = calling(exec("echo one > note"));
    const second = await a.client.send("Run it.");
    await b.client.request("approval.resolve", { id: (await b.client.nextApproval()).id, decision: "once" });
    await a.client.ended(second.runId);
    expect(holdfast.read("note")).toBe("one\n");

    model.script = () => never;
    const third = await a.client.send("Think.");
    const { closed } = await until(() => model.requests[3]);
    await b.client.request("turn.cancel", { sessionKey: "main" });
    expect((await b.client.ended(third.runId)).outcome.stopReason).toBe("cancelled");
    await closed;
    expect(model.requests.map(nodeOf)).toEqual(["a", "a", "a", "a"]);

    model.script = write("later", "two");
    await b.client.ask("Write.");
    const left = () => ["note", "later"].filter((name) => existsSync(join(holdfast.workspace, name)));
    await a.client.ask("/undo");
    expect(left()).toEqual(["note"]);
    await a.kill("SIGTERM");
    expect((await b.client.ask("/undo")).outcome.message).toMatch(/earlier versions are on the node .* not running/);
    await holdfast.node("a");
    await b.client.ask("/undo");
    expect(left()).toEqual([]);
    expect((await b.client.call("session.get", { sessionKey: "\0" })).error.code).toBe("not_found");
    await expect(b.client.send("Hi", { sessionKey: "长".repeat(700) })).rejects.toThrow("2,000 bytes");
  });

  test("a node without the shared workspace refuses its turns, and its job slots run once elsewhere", async () => {
    const holdfast = await cluster(echo);
    const a = await holdfast.node("a");
    const b = await holdfast.node("b", { HOLDFAST_AGENTS_DEFAULTS_WORKSPACE: join(holdfast.root, "local") });
    const refusal = /does not see the same workspace of the agent main.*Mount the shared folder at \S+local/;
    await b.prints(refusal);
    await expect(b.client.send("Hi")).rejects.toThrow(refusal);
    expect((await b.client.request("gateway.status")).problems).toEqual([expect.stringMatching(refusal)]);
    expect(existsSync(join(holdfast.root, "local"))).toBe(false);

    // Only the mark is gone, as after `git clean -x`.
    rmSync(join(holdfast.workspace, ".holdfast-shared"), { recursive: true });
    expect((await a.client.ask("Hi")).text).toBe("Re: Hi");
    const c = await holdfast.node("c");
    expect((await c.client.request("gateway.status")).problems).toEqual([]);

    const at = new Date(Date.now() + 2000).toISOString();
    const ids = ["j1", "j2", "j3", "j4"];
    await Promise.all(ids.map((id) => b.client.request("cron.add", { id, at, message: id })));
    const runs = async () =>
      (await Promise.all(ids.map((id) => a.client.request("cron.history", { id })))).flatMap((it) => it.runs);
    await until(async () => (await runs()).filter(({ finishedAt }) => finishedAt).length >= ids.length);
    expect((await runs()).map(({ worked }) => worked)).toEqual([true, true, true, true]);
    expect(
      holdfast.model.requests
        .slice(1)
        .map(({ last }) => last.text.slice(0, 2))
        .sort(),
    ).toEqual(ids);
  });

  test("a stopping gateway ends its step, hands the turn on and still answers its OpenAI client", async () => {
    const stopping = gate();
    const holdfast = await cluster(async ({ last }) => {
      await stopping.opened;
      return last.role === "tool" ? { text: "Done." } : { calls: [{ name: "fs_readdir", args: { path: "." } }] };
    });
    const [a] = await Promise.all([holdfast.node("a"), holdfast.node("b")]);
    const openai = new OpenAI({ baseURL: `${a.url}/v1`, apiKey: TOKEN, maxRetries: 0 });
    const answer = openai.chat.completions.create({ model: "main", messages: [{ role: "user", content: "Go." }] });
    await until(() => holdfast.model.requests[0]);
    a.child.kill("SIGTERM");
    await until(async () => (await fetch(`${a.url}/healthz`)).status === 503);
    await until(async () => (await holdfast.database.query("SELECT FROM nodes WHERE duty = 'leaving'"))[0]);
    const late = await a.client.send("Go.");
    await until(() => holdfast.model.requests[1]);
    stopping.open();

    expect((await answer).choices[0].message.content).toContain("Done.");
    expect((await a.finished).code).toBe(0);
    await until(() => holdfast.model.requests[3]);
    expect(holdfast.model.requests.map(nodeOf)).toEqual(["a", "b", "b", "b"]);
    expect(late.place).toBe("started");
  });

  test("when the answer to each commit is lost, nothing is written twice or left undone", async () => {
    const holdfast = await cluster(write("note", "one"));
    const link = await faultyLink(server(), holdfast.database.url);
    const { client } = await holdfast.node("a", { HOLDFAST_STORE_URL: link.url });
    const lost = new Set<string>();
    link.losesAnswerTo = (sent) => sent.includes("INSERT INTO receipts") && lost.size < lost.add(sent).size;

    const receipt = await client.send("Write.");
    const { outcome, notices, results } = await client.ended(receipt.runId);
    expect([receipt.place, outcome.stopReason, notices, results.length]).toEqual(["started", "end_turn", [], 1]);
    expect(lost.size).toBeGreaterThan(3);
    expect(await holdfast.database.query("SELECT requests::int FROM usage")).toEqual([{ requests: 2 }]);
  });

  test("`store copy` moves a store with its unfinished turn, and only into an empty database", async () => {
    const holdfast = await cluster(({ last }) => (said(last.text) === "Wait." ? never : { text: "Re \0 \ud83d 好" }));
    const { url } = holdfast.database;
    holdfast.configure({});
    const old = await holdfast.gateway();
    const client = await old.socket();
    await client.ask("Remember the aubergine \0 \udc00.");
    await client.request("cron.add", { id: "weekly", every: "1w", message: "Tidy." });
    const before = await turnsOf(client);
    await client.send("Wait.", { sessionKey: "other" });
    const copy = () => holdfast.run(["store", "copy"], { env: { HOLDFAST_STORE_URL: url } });
    expect((await copy()).stderr).toContain("The gateway is running");
    await old.kill();

    expect(await copy()).toMatchObject({ code: 0, stdout: expect.stringMatching(/jobs: 1\n.*sessions: 2\n/s) });
    expect(await copy()).toMatchObject({ code: 1, stderr: expect.stringContaining("already holds data") });
    holdfast.model.script = echo;
    const moved = await holdfast.node("a", { HOLDFAST_STORE_URL: url });
    expect(await turnsOf(moved.client)).toEqual(before);
    expect((await moved.client.request("session.search", { query: "aubergines" })).hits).toHaveLength(1);
    await moved.client.request("session.delete", { sessionKey: "main" });
    expect(await holdfast.database.query("SELECT FROM message_terms WHERE 'aubergine' = ANY (terms)")).toEqual([]);
    await until(async () => (await turnsOf(moved.client, "other"))[0].text === "Re: Wait.");
  });

  test("a database that cannot be used is named with the remedy, and without its password", async () => {
    const { run, database, root } = await cluster();
    const list = async (url) => (await run(["session", "list"], { env: { HOLDFAST_STORE_URL: url } })).stderr;
    mkdirSync(join(root, "empty"));
    expect(await list(`postgres://me:hunter22@/holdfast?host=${root}/empty`)).toMatch(
      /^(?!.*hunter22).*Start the server/,
    );
    expect(await list(`postgres://me:/hunter22@db/holdfast?host=${root}/empty`)).toMatch(
      /^(?!.*hunter22).*Percent-encode/s,
    );
    expect(await list(database.url.replace("/test_", "/none_"))).toContain("Create it with `createdb`");
    expect(await list(database.url)).not.toContain("Cannot");
    await database.query("UPDATE store_format SET format = 99");
    expect(await list(database.url)).toContain("format 99, from a newer Holdfast");
  });
});
