import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { calling, echo, inOrder, installed, said, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { startModelServer } from "../support/model-server.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const writeFile = (path, id?) => ({ id, name: "fs_write", args: { path, content: "some text" } });
const busy = (seconds) => ({ status: 429, error: "Slow down", headers: { "retry-after": String(seconds) } });
const modelsAsked = ({ requests }) => requests.map(({ model }) => model);

test("Retry-After is honoured in every session, and the user is told of the wait", async () => {
  const times = [];
  const { client } = await served(() => (times.push(Date.now()) === 1 ? busy(1) : { text: "Now." }));
  const { runId } = await client.send("hi");
  await until(() => client.eventsOf(runId).length > 0);
  expect((await client.ask("hi", { sessionKey: "other" })).text).toBe("Now.");
  expect(await client.ended(runId)).toMatchObject({
    text: "Now.",
    notices: [expect.stringMatching(/^mock\/m is .*Slow down.* Trying again in 1 s \(retry 1 of 5\)\.$/)],
  });
  expect(Math.min(...times.slice(1)) - times[0]).toBeGreaterThanOrEqual(1000);
});

test("a wait can be stopped, and one of hours is not begun", async () => {
  const { client, model } = await served(({ model }) => busy(model === "m" ? 200 : 7200));
  const { runId } = await client.send("hi");
  await until(() => client.eventsOf(runId).length > 0);
  await client.send("/stop");
  expect((await client.ended(runId)).outcome.stopReason).toBe("cancelled");
  expect((await client.ask("hi", { model: "mock/second" })).outcome).toMatchObject({
    retryable: true,
    message: expect.stringContaining("120 min"),
  });
  expect(model.requests).toHaveLength(2);
});

test("retries run out with the cause and the bound, and the next turn is not blocked", async () => {
  const { client, model } = await served(
    (request) => (request.last.text.includes("first") ? { status: 503, error: "Overloaded" } : echo(request)),
    {
      defaults: { maxRetries: 1 },
    },
  );
  const [first, second] = [await client.send("first"), await client.send("second")];
  expect((await client.ended(first.runId)).outcome).toEqual({
    type: "error",
    code: "model_unavailable",
    retryable: true,
    message: expect.stringMatching(/Overloaded.*Gave up after 1 retry \(maxRetries\)/),
  });
  expect((await client.ended(second.runId)).text).toBe("Re: second");
  expect(model.requests).toHaveLength(3);
});

test.each(["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"] as const)(
  "%s: an answer cut inside its second call is neither acted on nor shown twice",
  async (api) => {
    const cut = { text: "Writing both.", calls: [writeFile("a"), writeFile("b")], cut: "last-call" };
    const { client, workspace, model } = await served(inOrder(cut, { text: "Second try." }), { api });
    const { text, results } = await client.ask("go");
    expect({ text, results }).toEqual({ text: "Second try.", results: [] });
    expect(existsSync(join(workspace, "a"))).toBe(false);
    await client.ask("go on");
    expect(model.requests.at(-1).raw).not.toContain("Writing both");
  },
);

test("calls in an answer that hit the output limit are not run", async () => {
  const { client, workspace } = await served(
    inOrder({ calls: [writeFile("a")], finishReason: "length" }, { text: "On." }),
  );
  expect(await client.ask("go")).toMatchObject({
    outcome: { stopReason: "max_tokens" },
    notices: [expect.stringContaining("output limit")],
  });
  expect(existsSync(join(workspace, "a"))).toBe(false);
  expect((await client.ask("go on")).text).toBe("On.");
});

test("a fallback carries on from the recorded result, and the tool runs once", async () => {
  const send = { name: "sessions_send", args: { sessionKey: "friend", text: "hello" } };
  const { client, model } = await served(
    ({ model, last }) => {
      if (model === "second" || last.text.includes("hello")) return { text: `${model} saw: ${last.text}` };
      return last.role === "tool" ? busy(60) : { calls: [send] };
    },
    { defaults: { fallbacks: ["mock/second"] } },
  );
  expect(await client.ask("go")).toMatchObject({
    text: "second saw: Queued in friend.",
    notices: [expect.stringContaining("Trying mock/second")],
  });
  await until(async () => (await client.request("gateway.status")).unfinishedSessions === 0);
  expect(model.requests.filter(({ last }) => last.text.includes("hello"))).toHaveLength(1);
});

test("of three models on one key the healthy one answers, and goes first while the others rest", async () => {
  const { client, model } = await served(
    ({ model }) => ({ m: { status: 500 }, second: { status: 404 }, third: { text: "Here." } })[model],
    {
      defaults: { fallbacks: ["mock/second", "mock/third"] },
    },
  );
  expect((await client.ask("one")).text).toBe("Here.");
  expect((await client.ask("two")).text).toBe("Here.");
  expect(modelsAsked(model)).toEqual(["m", "second", "third", "third"]);
});

test("a lone provider without credit fails at once, and is tried again without a restart", async () => {
  const { client, model } = await served(inOrder({ status: 402, error: "Insufficient Balance" }, { text: "Paid." }));
  expect((await client.ask("one")).outcome).toMatchObject({
    code: "model_unusable",
    retryable: false,
    message: expect.stringContaining("Insufficient Balance"),
  });
  expect((await client.ask("two")).text).toBe("Paid.");
  expect(model.requests).toHaveLength(2);
});

test("signed reasoning goes only to its signer, and is left out once refused", async () => {
  const { client, model, configure } = await served(({ model }) => ({ reasoning: `${model} thinks`, text: "Said." }));
  const other = { api: "openai-completions", baseUrl: model.baseUrl(), models: [{ id: "b" }] };
  configure({
    api: "anthropic-messages",
    provider: { models: [{ id: "m", reasoning: true }] },
    config: { providers: { other } },
  });
  await client.ask("one");
  await client.ask("two", { model: "other/b" });
  await client.ask("three");
  expect(model.requests[1].raw).not.toContain("signature");
  expect(model.requests[2].messages.flatMap(({ reasoning }) => reasoning || [])).toEqual(["m thinks"]);

  model.script = ({ raw }) =>
    raw.includes("signature") ? { status: 400, error: "Invalid `signature` in `thinking` block" } : { text: "Fine." };
  expect(await client.ask("four")).toMatchObject({
    text: "Fine.",
    notices: [expect.stringContaining("without the model's earlier reasoning")],
  });
  expect(await client.ask("five")).toMatchObject({ text: "Fine.", notices: [] });
  expect(model.requests.at(-1).messages).toHaveLength(9);
});

test("a history with long call ids suits three picky servers across restarts, and is not rewritten", async () => {
  const ids = ["a", "b"].map((end) => `${"x".repeat(79)}${end}`);
  const { gateway, configure } = await installed(calling(writeFile("a", ids[0]), writeFile("b", ids[1])), {
    api: "anthropic-messages",
  });
  const ask = async (model) => {
    const running = await gateway();
    const client = await running.socket();
    const turn = await client.ask("go", { model });
    const { entries } = await client.request("session.entries", { sessionKey: "main" });
    await running.kill();
    return { ...turn, entries };
  };
  const { entries } = await ask("mock/m");

  for (const rules of [{ maxIdLength: 40 }, { idPattern: /^[a-zA-Z0-9]{9}$/ }, { requireReasoning: true }]) {
    const picky = await startModelServer(echo, rules);
    onTestFinished(() => picky.close());
    configure({
      config: { providers: { picky: { api: "openai-completions", baseUrl: picky.baseUrl(), models: [{ id: "p" }] } } },
    });
    const turn = await ask("picky/p");
    expect(turn.text).toBe("Re: go");
    expect(new Set(picky.requests[0].messages.flatMap(({ callId }) => callId ?? [])).size).toBe(2);
    expect(turn.entries.slice(0, entries.length)).toEqual(entries);
  }
});

test("something that a provider always refuses spoils only its own turn", async () => {
  const { client, model } = await served((request) =>
    request.raw.includes("poison") ? { status: 400, error: "Not that" } : echo(request),
  );
  await client.ask("keep this");
  expect((await client.ask("poison")).outcome).toMatchObject({ type: "error", code: "model_refused" });
  expect((await client.ask("hello")).text).toBe("Re: hello");
  expect(await client.ask("again")).toMatchObject({ text: "Re: again", notices: [] });
  expect(model.requests.at(-1).raw).toContain("keep this");
});

test("an image that a provider has come to refuse is left out, and the words stay", async () => {
  const { client, model } = await served(echo);
  await client.ask("look", { attachments: [{ data: PNG }] });
  model.script = (request) =>
    request.raw.includes("image_url") ? { status: 400, error: "Could not process image" } : echo(request);
  expect(await client.ask("hello")).toMatchObject({
    text: "Re: hello",
    notices: [expect.stringContaining("without images")],
  });
  expect(model.requests.at(-1).messages[0].text).toContain("look");
});

test("a provider that takes few images still gets the latest", async () => {
  const imagesIn = ({ messages }) => messages.map(({ images }) => images ?? 0).filter(Boolean).length;
  const tooMany = { status: 400, error: "At most 1 image(s) may be provided in one prompt." };
  const { client, model } = await served((request) => (imagesIn(request) > 1 ? tooMany : echo(request)));
  for (const text of ["one", "two"]) await client.ask(text, { attachments: [{ data: PNG }] });
  expect(model.requests.map(imagesIn)).toEqual([1, 2, 1]);
  expect(model.requests.at(-1).last.images).toBe(1);
});

test("a conversation that the server finds too long is shortened, and the user is told", async () => {
  const tooLong = { status: 400, error: "This model's maximum context length is 4096 tokens." };
  const { client, model } = await served((request) => (request.raw.length > 20_000 ? tooLong : { text: "Fine." }));
  const turns = [];
  for (let turn = 0; turn < 8; turn++) turns.push(await client.ask(`turn ${turn} ${"word ".repeat(600)}`));
  expect(turns.map(({ text }) => text)).toEqual(Array(8).fill("Fine."));
  expect(turns.flatMap(({ notices }) => notices)[0]).toContain("Summarising the older messages");
  expect(model.requests.at(-1).raw).toContain("turn 6");
  expect((await client.ask("x".repeat(30_000))).outcome.code).toBe("model_overflow");
  expect((await client.ask("short")).text).toBe("Fine.");
});

test("a keyless server that keeps only 4,096 tokens is noticed and explained, once", async () => {
  const { client, model } = await served(({ raw }) => ({
    text: "Hm?",
    usage: { input: Math.min(4096, Math.round(raw.length / 4)), output: 1 },
  }));
  expect((await client.ask("short")).notices).toEqual([]);
  expect((await client.ask("word ".repeat(5000))).notices).toEqual([
    expect.stringMatching(/reports reading only 4096.*contextWindow/),
  ]);
  expect((await client.ask("more")).notices).toEqual([]);
  expect(model.requests[0].headers.authorization).toBeUndefined();
});

test("a small window works, and is never sent more than it holds", async () => {
  const { client, model } = await served(() => ({ text: "Fine." }), {
    provider: { models: [{ id: "m", contextWindow: 4096 }] },
  });
  for (let turn = 0; turn < 12; turn++) expect((await client.ask("word ".repeat(300))).text).toBe("Fine.");
  expect(Math.max(...model.requests.map(({ raw }) => raw.length / 4))).toBeLessThan(4096);
});

test("a local model's habits: think tags, an odd finish reason, a call as text, an empty answer", async () => {
  const { client, model, read } = await served(
    inOrder(
      { text: ["<thi", "nk>Plan.</think>", "On it."], calls: [writeFile("a")] },
      { text: "Done.", finishReason: "eos_token" },
    ),
  );
  expect(await client.ask("go")).toMatchObject({ text: "On it.Done.", outcome: { stopReason: "end_turn" } });
  expect(read("a")).toBe("some text");

  model.script = () => ({ text: '<tool_call>{"name": "fs_read", "arguments": {"path": "a"}}</tool_call>' });
  expect(await client.ask("again")).toMatchObject({
    results: [],
    notices: [expect.stringMatching(/as (plain )?text/)],
  });
  model.script = () => ({});
  expect((await client.ask("hello?")).notices).toEqual(["The model ended its turn without an answer."]);
  model.script = echo;
  expect(said((await client.ask("hi")).text)).toBe("Re: hi");
});

test("a slow first token is waited for, while a stall is given up and tried again", async () => {
  const { client } = await served(
    inOrder({ text: "Late.", firstTokenDelayMs: 900 }, { text: "One", stall: true }, { text: "Whole." }),
    {
      provider: { stallTimeoutMs: 400 },
    },
  );
  expect(await client.ask("slow")).toMatchObject({ text: "Late.", notices: [] });
  expect(await client.ask("stall")).toMatchObject({
    text: "Whole.",
    notices: [expect.stringContaining("stallTimeoutMs")],
  });
});

test("a stop works while the first token is awaited", async () => {
  const { client, model } = await served(() => ({ text: "Never.", firstTokenDelayMs: 240_000 }));
  const { runId } = await client.send("hi");
  await until(() => model.requests.length === 1);
  await client.send("/stop");
  expect((await client.ended(runId)).outcome.stopReason).toBe("cancelled");
  await model.requests[0].closed;
});

test("a server without tool support gets a plain diagnosis, which names the model once", async () => {
  const { client } = await served(() => ({ status: 400, error: "library/gemma:2b does not support tools" }));
  expect((await client.ask("hi")).outcome.message).toMatch(/^mock\/m does not support tools.*`tools: false`/);
});
