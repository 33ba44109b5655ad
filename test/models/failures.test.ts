import { describe, expect, test } from "vitest";
import { retryAfterMs } from "../../src/models/retry-after.ts";
import { startModelServer } from "../support/model-server.ts";
import { APIS, ask, failureOf, modelOn, serve } from "./harness.ts";

const QUOTA = "You exceeded your current quota, please check your plan and billing details.";

describe.each(APIS)("%s", (api) => {
  test.each([
    [429, "Rate limit reached: too many tokens per minute", "transient", /Wait/],
    [500, "Internal error", "transient", /HTTP 500: Internal error/],
    [529, "Overloaded", "transient", /overloaded/],
    [400, "prompt is too long: 250000 tokens > 200000 maximum", "overflow", /contextWindow/],
    [400, "This model's maximum context length is 8192 tokens. Your max_tokens is 4096.", "overflow", /8192/],
    [400, "the request exceeds the available context size", "overflow", /new session/],
    [400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192.", "overflow", /9000/],
    [400, "However, the model's context length is only 8192 tokens", "overflow", /8192/],
    [400, "Request payload size exceeds the limit: 20971520 bytes.", "overflow", /this long/],
    [498, "Flex tier capacity exceeded", "transient", /Try again/],
    [429, "Your project has exceeded its monthly spending cap.", "unusable", /no credit/],
    [400, "Invalid 'tools': array too long. Expected an array with maximum length 128", "unusable", /alwaysLoad/],
    [400, "The model `m` has been decommissioned", "unusable", /model's name/],
    [400, "This organization has been disabled.", "unusable", /this account/],
    [413, "Payload", "overflow", /this long/],
    [400, "messages.1.content.0: Invalid signature in thinking block", "refused", /Invalid signature/],
    [404, "Item with id 'rs_1' not found. Items are not persisted when store is false.", "refused", /rs_1/],
    [404, "No endpoints found that support image input", "refused", /image/],
    [400, "tool_use_failed: Failed to call a function.", "transient", /malformed call/],
    [400, "Invalid schema for function 'fs_read'", "unusable", /fs_read/],
    [400, "Could not process image", "refused", /refused/],
    [500, "image input is not supported - hint: you may need to provide the mmproj", "refused", /image/],
    [400, "Your credit balance is too low to access the Anthropic API.", "unusable", /no credit/],
    [429, "insufficient_quota", "unusable", /no credit/],
    [402, "Insufficient Balance", "unusable", /no credit/],
    [401, "Unauthorized", "unusable", /wants a key.*Set providers\.local\.apiKey/],
    [400, "API key not valid. Please pass a valid API key.", "unusable", /apiKey/],
    [404, "model 'm' not found", "unusable", /model's name/],
    [400, "registry.ollama.ai/library/gemma:2b does not support tools", "unusable", /`tools: false`/],
    [500, "tools param requires --jinja flag", "unusable", /`tools: false`/],
    [400, '"auto" tool choice requires --enable-auto-tool-choice', "unusable", /`tools: false`/],
    [404, "No endpoints found that support tool use.", "unusable", /`tools: false`/],
    [400, "max_tokens: 4096 > 2048, which is the maximum allowed", "unusable", /Set maxTokens/],
    [400, "Unsupported parameter: 'reasoning.effort'", "unusable", /settings/],
  ])("%i %j is %s, after one attempt", async (status, error, fault, message) => {
    const server = await serve({ status, error });
    const failure = await failureOf(ask(modelOn(server, api)));
    expect(failure.fault).toBe(fault);
    expect(failure.message).toMatch(message);
    expect(failure.message).toMatch(/^local\/m /);
    expect(server.requests).toHaveLength(1);
  });

  test("Retry-After is passed on", async () => {
    const server = await serve({ status: 429, error: "Slow down", headers: { "retry-after": "7" } });
    expect(await failureOf(ask(modelOn(server, api)))).toMatchObject({ fault: "transient", retryAfterMs: 7000 });
  });

  test("a key that the server repeats is hidden", async () => {
    const server = await serve({ text: "ok" }, { key: "right" });
    const error = await failureOf(ask(modelOn(server, api, {}, { apiKey: "sk-wrong-0123" })));
    expect(error.fault).toBe("unusable");
    expect(error.message).toMatch(/provided: \[hidden\].*Check providers\.local\.apiKey/);
    expect(error.stack).not.toContain("sk-wrong");
  });

  test("a server that is not running is named", async () => {
    const server = await startModelServer(() => ({}));
    await server.close();
    const error = await failureOf(ask(modelOn(server, api)));
    expect(error.fault).toBe("transient");
    expect(error.message).toContain(`could not be reached at ${server.url}`);
    expect(error.message).toContain("Check that the server is running");
  });
});

test("the same words are an empty account at OpenAI and a passing limit at Google", async () => {
  const server = await serve({ status: 429, error: `${QUOTA} Please retry in 12.5s.` });
  expect((await failureOf(ask(modelOn(server, "openai-responses")))).fault).toBe("unusable");
  const atGoogle = await failureOf(ask(modelOn(server, "google-generative-ai")));
  expect(atGoogle).toMatchObject({ fault: "transient", retryAfterMs: 12_500 });
});

test.each([
  [{ "retry-after-ms": "250", "retry-after": "1" }, "", 250],
  [{ "retry-after": "1.5" }, "", 1500],
  [{ "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }, "", 0],
  [{ "retry-after": "soon" }, "", undefined],
  [{}, '{"@type": "RetryInfo", "retryDelay": "34s"}', 34_000],
  [{}, "Please try again in 1m2.5s.", 62_500],
  [{}, "Please retry after 6 seconds.", 6000],
  [
    {
      "x-ratelimit-remaining-requests": "9",
      "x-ratelimit-reset-requests": "6m0s",
      "x-ratelimit-remaining-tokens": "0",
      "x-ratelimit-reset-tokens": "120ms",
    },
    "",
    120,
  ],
])("%j with %j asks for a wait of %s ms", (headers, body, expected) => {
  expect(retryAfterMs(headers, body)).toBe(expected);
});

test("a date in any form is a wait until then", () => {
  const inADay = new Date(Date.now() + 86_400_000);
  for (const headers of [
    { "retry-after": inADay.toUTCString() },
    { "anthropic-ratelimit-tokens-remaining": "0", "anthropic-ratelimit-tokens-reset": inADay.toISOString() },
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(inADay.getTime()) },
  ]) {
    expect(Math.round(retryAfterMs(headers, "") / 3_600_000)).toBe(24);
  }
});
