import { createServer } from "node:http";
import { expect, test } from "vitest";
import { ask, failureOf, listen, open, user } from "./harness.ts";

/** As Ollama 0.24 answers: a request of any length succeeds, and only its own API tells the window. */
async function ollama(context_length) {
  const server = createServer((request, response) => {
    if (request.url === "/api/ps")
      return response.end(JSON.stringify({ models: [{ name: "m:latest", context_length }] }));
    const choices = [{ index: 0, delta: { role: "assistant", content: "k" }, finish_reason: "stop" }];
    response.end(`data: ${JSON.stringify({ system_fingerprint: "fp_ollama", choices })}\n\ndata: [DONE]\n\n`);
  });
  const baseUrl = `${await listen(server)}/v1`;
  return open("local", "m", { local: { api: "openai-completions", baseUrl, models: [{ id: "m" }] } });
}

test("an answer to a conversation that Ollama has cut is not taken", async () => {
  const long = [user("some words here ".repeat(1500))];
  expect((await ask(ollama(32_768), long)).warning).toBeUndefined();
  const small = ollama(4096);
  expect((await ask(small)).warning).toContain("only 4096 tokens");
  expect(await failureOf(ask(small, long))).toMatchObject({
    fault: "unusable",
    message: expect.stringContaining("OLLAMA_CONTEXT_LENGTH=32768"),
  });
});
