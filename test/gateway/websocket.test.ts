import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, gate, inOrder, served } from "../support/fixture.ts";
import { summarise, TOKEN, until } from "../support/holdfast.ts";

const WSCAT = join(import.meta.dirname, "../../node_modules/wscat/bin/wscat");
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const list = [{ id: "main" }, { id: "code-reviewer", systemPrompt: "Review for correctness." }];

test("wscat has a reviewer read a file and stream its review", async () => {
  const { url, node, write, model } = await served(
    ({ last }) =>
      last.role === "tool"
        ? { text: ["Division ", "by zero ", `in: ${last.text}`], chunkDelayMs: 5 }
        : { calls: [{ name: "fs_read", args: { path: "calc.py" } }] },
    { config: { agents: { list } } },
  );
  write("calc.py", "print(1 / 0)");
  const frame =
    '{"kind":"request","id":"1","method":"message.send","params":{"sessionKey":"main:code-reviewer","text":"Review calc.py"}}';
  const address = url.replace("http", "ws");
  const wscat = node([WSCAT, "-c", address, "-H", `Authorization: Bearer ${TOKEN}`, "-x", frame, "-w", "30"], {
    input: null,
  });
  await wscat.prints(/"type":"done".*\n/);

  const [response, ...rest] = wscat.output.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(response).toMatchObject({ kind: "response", id: "1", ok: true, result: { runId: expect.any(String) } });
  const events = rest.filter(({ event }) => event === "agent");
  for (const event of events) {
    expect(event).toMatchObject({ kind: "event", sessionKey: "main:code-reviewer", runId: response.result.runId });
  }
  const payloads = events.map(({ payload }) => payload);
  expect(payloads).toContainEqual({
    type: "tool_call",
    id: expect.any(String),
    name: "fs.read",
    args: { path: "calc.py" },
  });
  expect(payloads.filter(({ type }) => type === "text_delta").length).toBeGreaterThan(1);
  expect(summarise(payloads).text).toBe("Division by zero in: print(1 / 0)");
  expect(payloads.at(-1)).toEqual({ type: "done", stopReason: "end_turn" });
  expect(model.requests[0].system).toContain("Review for correctness.");
});

test("a bad request gets an error that says what to do, and the connection lives on", async () => {
  const { client } = await served();
  const errorOf = async (method, params) => (await client.call(method, params)).error;
  for (const frame of ["{not json", "null", "[]", '{"id":7}']) client.ws.send(frame);
  await until(() => client.frames.length === 4);
  expect(client.frames.map(({ id, ok, error }) => [id, ok, error.code])).toEqual(
    [null, null, null, 7].map((id) => [id, false, "invalid_request"]),
  );
  expect(await errorOf("mesage.send", {})).toEqual({
    code: "unknown_method",
    message: expect.stringContaining("message.send"),
  });
  expect((await errorOf("constructor", {})).code).toBe("unknown_method");
  expect((await errorOf("message.send", { txt: "hi" })).message).toBe(
    "Invalid params: text is required, txt is not a known parameter",
  );
  expect((await errorOf("message.send", { text: " \n" })).message).toBe("The message is empty.");
  expect((await errorOf("message.send", { text: "hi", sessionKey: "main:mian" })).message).toContain(
    "Did you mean main?",
  );
  expect((await errorOf("message.send", { text: "hi", agentId: "nobody" })).code).toBe("unknown_agent");
  expect((await errorOf("message.send", { text: "hi", sessionKey: "a\0b" })).code).toBe("invalid_request");
  expect((await errorOf("session.subscribe", { sessionKey: "main", cursor: "x" })).code).toBe("invalid_request");
  expect((await errorOf("session.get", { sessionKey: "nope" })).code).toBe("not_found");
  expect((await client.request("session.list")).sessions).toEqual([]);
  expect((await client.ask("hi")).text).toBe("Hello.");
});

test("any text reaches the model and the history unchanged", async () => {
  const { client } = await served(echo);
  const text = "nul \0 quote ' \" 中文 😀 \u2028 $HOME '); DROP TABLE entries; --";
  const sessionKey = "键'; -- %_";
  expect((await client.ask(text, { sessionKey })).text).toBe(`Re: ${text}`);
  const { events } = await client.request("session.history", { sessionKey });
  expect(events[0].payload.text).toBe(text);
});

test("attachments reach the model, and what no model could read is refused", async () => {
  const { client, model } = await served();
  const attachments = [
    { name: "dot.jpg", mimeType: "image/jpeg", data: PNG },
    { name: "notes.txt", data: Buffer.from("\uFEFF第一行").toString("base64") },
    { text: "plain" },
  ];
  await client.ask("Look", { attachments });
  expect(model.requests[0].last.images).toBe(1);
  expect(model.requests[0].raw).toContain("data:image/png;base64");
  expect(model.requests[0].last.text).toContain('<attachment name="notes.txt">\n第一行\n</attachment>');
  expect(model.requests[0].last.text).toContain("plain");

  const refusal = async (...attachments) =>
    (await client.call("message.send", { text: "x", attachments })).error.message;
  expect(await refusal({ name: "a.bin", data: "//4AAQ==" })).toContain("a.bin is neither UTF-8 text nor");
  expect(await refusal({ data: "not base64!" })).toContain("is not base64");
  expect(await refusal({ name: "nothing" })).toContain("either `text` or base64 `data`");
  expect(await refusal(...Array(21).fill({ text: "a" }))).toContain("at most 20");
  expect(await refusal({ text: "a".repeat(21 * 2 ** 20) })).toContain("the limit is 20 MB");
  expect(model.requests).toHaveLength(1);
});

test("a frame over the limit closes only its own connection", async () => {
  const { client, running } = await served();
  const greedy = await running.socket();
  const code = new Promise((resolve) => greedy.ws.once("close", resolve));
  greedy.ws.send("x".repeat(33 * 2 ** 20));
  expect(await code).toBe(1009);
  expect((await client.ask("hi")).text).toBe("Hello.");
});

test("a client that reconnects in mid-answer gets exactly what it missed", async () => {
  const rest = gate();
  const { client, running } = await served(inOrder({ text: ["one ", "two ", "three"], pause: rest.opened }));
  const { runId } = await client.send("count");
  const { cursor } = await until(() => client.frames.find(({ payload }) => payload?.type === "text_delta"));
  client.ws.terminate();

  const watcher = await running.socket();
  await watcher.request("session.subscribe", { sessionKey: "main" });
  await until(() => summarise(watcher.eventsOf(runId)).text === "one ");
  rest.open();
  expect((await watcher.ended(runId)).text).toBe("one two three");

  const back = await running.socket();
  await back.request("session.subscribe", { sessionKey: "main", cursor });
  expect((await back.ended(runId)).text).toBe("two three");
});

test("a client that reads nothing holds up no turn, and later gets everything", async () => {
  const long = "x".repeat(100_000);
  const { client, running } = await served(() => ({ text: long }), {
    defaults: { memory: { type: "sliding_window", maxTokens: 100 } },
  });
  const slow = await running.socket();
  await slow.request("session.subscribe", { sessionKey: "main" });
  slow.ws.pause();
  const runs = [];
  for (let turn = 0; turn < 150; turn++) runs.push((await client.ask(`turn ${turn}`)).runId);
  expect(slow.frames.length).toBe(1);

  slow.ws.resume();
  await slow.ended(runs.at(-1));
  for (const runId of runs) expect((await slow.ended(runId)).text.length).toBe(long.length);
});

test("history comes in pages that join up, and usage outlives a deleted session", async () => {
  const { client } = await served(({ last }) => ({ ...echo({ last }), usage: { input: 10, output: 2 } }));
  for (const text of ["a", "b", "c"]) await client.ask(text);
  const whole = await client.request("session.history", { sessionKey: "main" });
  const later = await client.request("session.history", { sessionKey: "main", limit: 4 });
  const earlier = await client.request("session.history", { sessionKey: "main", before: later.earlier });
  expect([...earlier.events, ...later.events]).toEqual(whole.events);
  expect(earlier.earlier).toBeNull();

  await client.request("session.delete", { sessionKey: "main" });
  expect((await client.request("session.list")).sessions).toEqual([]);
  expect((await client.request("usage.get")).models).toMatchObject([
    { model: "mock/m", requests: 3, input: 30, unpriced: 3 },
  ]);
  expect((await client.ask("d")).text).toBe("Re: d");
});

test("deleting a busy session ends its turns visibly first", async () => {
  const { client, running, model } = await served(() => ({ text: "...", stall: true }));
  const runs = [await client.send("one"), await client.send("two")];
  await until(() => model.requests.length === 1);
  await (await running.socket()).request("session.delete", { sessionKey: "main" });
  for (const { runId } of runs) {
    const { events } = await client.ended(runId);
    expect(events.filter(({ type }) => type === "done" || type === "error")).toHaveLength(1);
  }
  expect(model.requests).toHaveLength(1);
  expect((await client.request("session.list")).sessions).toEqual([]);
});

test("a check that waits for another server holds up no message", async () => {
  const { client, model } = await served(({ raw }) =>
    raw.includes("the one word") ? gate().opened : { text: "Hello." },
  );
  const server = { api: "openai-completions", baseUrl: model.baseUrl(), contextWindow: 8000 };
  client.call("setup.apply", { model: "m", server }).catch(() => {});
  await until(() => model.requests.length === 1);
  expect((await client.ask("hi")).text).toBe("Hello.");
});
