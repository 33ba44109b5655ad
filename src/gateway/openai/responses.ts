/** The two forms of a chat completion. */
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { type HttpError, sendJson } from "../http.ts";
import type { Piece } from "./narrator.ts";

const KEEP_ALIVE_MS = 15_000;

export interface Heading {
  id: string;
  created: number;
  model: string;
}

export interface Completion {
  add(piece: Piece): Promise<unknown> | undefined;
  finish(finishReason: string, usage: object): void;
  fail(error: HttpError): void;
}

export function wholeCompletion(response: ServerResponse, heading: Heading): Completion {
  let content = "";
  let reasoning = "";
  return {
    add(piece) {
      content += piece.content ?? "";
      reasoning += piece.reasoning_content ?? "";
      return undefined;
    },
    finish(finishReason, usage) {
      const message = { role: "assistant", content, refusal: null, reasoning_content: reasoning || undefined };
      const choices = [{ index: 0, message, logprobs: null, finish_reason: finishReason }];
      sendJson(response, 200, { ...heading, object: "chat.completion", choices, usage });
    },
    fail(error) {
      // The message was accepted, so the retry that OpenAI's clients make by default would be a second turn.
      response.setHeader("x-should-retry", "false");
      sendJson(response, error.status, error.body);
    },
  };
}

export function streamedCompletion(
  response: ServerResponse,
  heading: Heading,
  includeUsage: boolean,
  gone: AbortSignal,
): Completion {
  const data = (value: object): string => `data: ${JSON.stringify(value)}\n\n`;
  const chunk = (fields: object): string => data({ ...heading, object: "chat.completion.chunk", ...fields });
  const choice = (delta: object, finishReason: string | null = null): string =>
    chunk({
      choices: [{ index: 0, delta, logprobs: null, finish_reason: finishReason }],
      usage: includeUsage ? null : undefined,
    });

  const keepAlive = setInterval(() => response.writableNeedDrain || response.write(": working\n\n"), KEEP_ALIVE_MS);
  response.once("close", () => clearInterval(keepAlive));
  if (gone.aborted) clearInterval(keepAlive);
  const end = (text: string): void => {
    clearInterval(keepAlive);
    response.end(`${text}data: [DONE]\n\n`);
  };
  response.writeHead(200, {
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",
  });
  response.write(choice({ role: "assistant", content: "" }));
  return {
    add(piece) {
      if ((!piece.content && !piece.reasoning_content) || response.write(choice(piece))) return undefined;
      return once(response, "drain", { signal: gone }).catch(() => {});
    },
    finish: (finishReason, usage) =>
      end(choice({}, finishReason) + (includeUsage ? chunk({ choices: [], usage }) : "")),
    fail: (error) => end(data(error.body)),
  };
}
