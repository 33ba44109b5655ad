import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { spawn, team } from "../subagents/team.ts";
import { calling, inOrder, installed, served } from "../support/fixture.ts";
import { TOKEN } from "../support/holdfast.ts";

test("metrics count turns, requests, tokens and calls, and their own token opens nothing else", async () => {
  const usage = { input: 100, output: 7, cacheRead: 50 };
  const script = inOrder(
    { status: 503, error: "busy", headers: { "retry-after": "0" } },
    { calls: [{ name: "fs_read", args: { path: "gone" } }], usage },
    { text: "Done.", usage },
  );
  const { client, url } = await served(script, { config: { gateway: { metricsToken: "only-for-metrics" } } });
  await client.ask("go");
  const get = (path, token) => fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
  const lines = (await (await get("/metrics", "only-for-metrics")).text()).split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      'holdfast_turn_duration_seconds_count{agent="main",outcome="end_turn"} 1',
      'holdfast_model_request_duration_seconds_count{model="mock/m",outcome="transient"} 1',
      'holdfast_model_request_duration_seconds_bucket{model="mock/m",outcome="ok",le="+Inf"} 2',
      'holdfast_model_tokens_total{model="mock/m",type="cache_read"} 100',
      'holdfast_tool_call_duration_seconds_count{tool="fs.read",outcome="error"} 1',
      "holdfast_connections 1",
    ]),
  );
  const statuses = [get("/metrics", TOKEN), get("/metrics", "wrong"), get("/v1/models", "only-for-metrics")];
  expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([200, 401, 401]);
});

test("a message and its subagent are one trace, which holds nothing that was said", async () => {
  const received = [];
  const collector = createServer(async (request, response) => {
    received.push({ key: request.headers["x-key"], body: await json(request) });
    response.setHeader("content-type", "application/json").end("{}");
  });
  await once(collector.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void collector.close().closeAllConnections());
  // The collector is its own proxy, and nothing else leads to that name.
  const env = { HTTP_PROXY: `http://127.0.0.1:${collector.address().port}` };
  const traces = { url: "http://collector.test/v1/traces", headers: { "x-key": "k" } };
  const { run } = await installed(team({ confidential: { calls: [spawn("a")] } }), { config: { traces } });
  await run(["agent", "run", "confidential"], { env });

  const spans = received.flatMap(({ body }) => body.resourceSpans[0].scopeSpans[0].spans);
  const depthOf = (span) =>
    span.parentSpanId ? 1 + depthOf(spans.find(({ spanId }) => spanId === span.parentSpanId)) : 0;
  expect(spans.map((span) => `${depthOf(span)} ${span.name}`).sort()).toEqual([
    ...["0 invoke_agent main", "1 chat m", "1 chat m", "1 execute_tool sessions.spawn"],
    ...["1 invoke_agent main", "1 invoke_agent main", "2 chat m", "2 chat m"],
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(spans[0].attributes.map(({ key }) => key)).toEqual(
    expect.arrayContaining(
      ["provider.name", "request.stream", "usage.input_tokens", "usage.cache_write.input_tokens"].map(
        (it) => `gen_ai.${it}`,
      ),
    ),
  );
  expect(received[0].key).toBe("k");
  expect(JSON.stringify(received)).not.toMatch(/confidential/i);
});

test("with LOG_FORMAT=json, all that a gateway writes is JSON, without secrets", async () => {
  const key = "sk-test-0123456789";
  const { gateway } = await installed(calling({ name: "fs_read", args: { path: 'a\n"b"' } }), {
    provider: { apiKey: key },
  });
  const running = await gateway({ env: { LOG_FORMAT: "json", LOG_LEVEL: "debug" } });
  await (await running.socket()).ask("hi", { sessionKey: key });
  const { stderr } = await running.kill("SIGTERM");
  const events = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events).toContainEqual(
    expect.objectContaining({ level: "debug", area: "tools", parameters: { path: 'a\n"b"' } }),
  );
  expect(events).toContainEqual(expect.objectContaining({ session: "********", promptTokens: expect.any(Number) }));
});
