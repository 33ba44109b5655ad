import type { Recap } from "./compaction/recap.ts";
import { type AssistantBlock, type ContentBlock, callsOf, type Message, textBlock, textOf } from "./messages.ts";
import { estimateTokens } from "./tokens.ts";

/** The messages of one turn. Trimming removes whole exchanges, so a call is never parted from its result. */
export interface Exchange {
  messages: Message[];
  failed: boolean;
  /** Set on the first one when it stands in for older turns. */
  recap?: Recap;
}

/** One way of sending the model less than the log holds. The last exchange is the running turn and always stays. */
export type Trim =
  | { omit: "reasoning" | "earlier_images" | "images" | "failed_turns" | "tool_structure" | "previous_turn" }
  | { omit: "oldest_turns"; count: number }
  | { omit: "long_results"; keep: number };

/** Leaves what it does not change identical, so that a caller can tell whether it changed anything. */
export function applyTrim(context: readonly Exchange[], trim: Trim): Exchange[] {
  switch (trim.omit) {
    case "reasoning":
      return rewrite(context, withoutReasoning);
    case "earlier_images": {
      const latest = context.flatMap(({ messages }) => messages).findLast(hasImage);
      return rewrite(context, (message) => (message === latest ? message : withoutImages(message)));
    }
    case "images":
      return rewrite(context, withoutImages);
    case "tool_structure":
      return rewrite(context, asPlainText);
    case "long_results":
      return rewrite(context, (message) => shortened(message, trim.keep));
    case "failed_turns":
      return context.map((exchange) => (exchange.failed ? placeholder(exchange) : exchange));
    case "previous_turn":
      return context.map((exchange, index) => (index === context.length - 2 ? placeholder(exchange) : exchange));
    case "oldest_turns":
      return context.slice(Math.min(trim.count, context.length - 1));
  }
}

/** What to try after a provider refuses a conversation, the smallest loss first. */
function refusalRemedies(context: readonly Exchange[]): Trim[] {
  return [
    { omit: "reasoning" },
    { omit: "failed_turns" },
    // Providers limit the images of a whole request, some to a handful.
    { omit: "earlier_images" },
    { omit: "images" },
    { omit: "tool_structure" },
    { omit: "previous_turn" },
    { omit: "oldest_turns", count: context.length - 1 },
  ];
}

/** What to try when a conversation does not fit. Each remedy makes it smaller, so they run out. */
function overflowRemedies(context: readonly Exchange[]): Trim[] {
  const total = tokensIn(context);
  const earlierTurnsMatter = tokensIn(context.slice(-1)) < total * 0.75;
  const oldest = oldestBeyond(context, total / 2);
  const results: Trim[] = [8000, 2000, 500].map((keep) => ({ omit: "long_results", keep }));
  return [
    { omit: "failed_turns" },
    ...(earlierTurnsMatter ? [oldest, ...results] : [...results, oldest]),
    { omit: "earlier_images" },
    { omit: "images" },
  ];
}

/** The next trim that would change the request, if any is left. */
export function nextRemedy(
  context: readonly Exchange[],
  fault: "refused" | "overflow",
  tried: readonly Trim[],
  mayForget = true,
): Trim | undefined {
  // An overflow may have dropped only some of the oldest turns, which must not use up the last resort.
  const isOpen = ({ omit }: Trim): boolean => omit === "oldest_turns" || !tried.some((trim) => trim.omit === omit);
  const remedies = fault === "overflow" ? overflowRemedies(context) : refusalRemedies(context).filter(isOpen);
  return remedies.find((remedy) => {
    if (!mayForget && remedy.omit === "oldest_turns") return false;
    const trimmed = applyTrim(context, remedy);
    return trimmed.length !== context.length || trimmed.some((exchange, index) => exchange !== context[index]);
  });
}

/** Slides a quarter further than it must, so that the cached prefix then holds for several turns. */
export function slideWindow(context: readonly Exchange[], maxTokens: number): Trim | undefined {
  return context.length > 1 && tokensIn(context) > maxTokens ? oldestBeyond(context, maxTokens * 0.75) : undefined;
}

/** Shortens the results that the model is about to read, if they alone would take more than `maxTokens`. */
export function shortenResults(context: readonly Exchange[], maxTokens: number): Trim | undefined {
  const messages = context.at(-1)?.messages ?? [];
  const results = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const unread = [{ messages: results.filter(({ role }) => role === "tool"), failed: false }];
  if (tokensIn(unread) <= maxTokens) return undefined;
  const trims = [32_000, 16_000, 8000, 4000, 2000, 1000, 500].map((keep): Trim => ({ omit: "long_results", keep }));
  const trim = trims.find((it) => tokensIn(applyTrim(unread, it)) <= maxTokens) ?? (trims.at(-1) as Trim);
  return applyTrim(unread, trim)[0] === unread[0] ? undefined : trim;
}

export function describeTrim(trim: Trim): string {
  switch (trim.omit) {
    case "reasoning":
      return "without the model's earlier reasoning";
    case "earlier_images":
      return "with only the latest images";
    case "images":
      return "without images";
    case "tool_structure":
      return "with earlier tool calls as plain text";
    case "long_results":
      return "with long tool results shortened";
    case "failed_turns":
      return "without the turns that failed";
    case "previous_turn":
      return "without the previous turn";
    case "oldest_turns":
      return `without the oldest ${trim.count === 1 ? "turn" : `${trim.count} turns`} (the session's history keeps all)`;
  }
}

export function tokensIn(context: readonly Exchange[]): number {
  let tokens = 0;
  for (const { messages } of context) for (const message of messages) tokens += estimateTokens(message);
  return tokens;
}

function oldestBeyond(context: readonly Exchange[], budget: number): Trim {
  let tokens = tokensIn(context);
  let count = 0;
  while (tokens > budget && count < context.length - 1) tokens -= tokensIn(context.slice(count, ++count));
  return { omit: "oldest_turns", count };
}

function rewrite(context: readonly Exchange[], change: (message: Message) => Message): Exchange[] {
  return context.map((exchange) => {
    const messages = exchange.messages.map(change);
    return messages.some((message, index) => message !== exchange.messages[index])
      ? { ...exchange, messages }
      : exchange;
  });
}

function withoutReasoning(message: Message): Message {
  if (message.role !== "assistant") return message;
  if (!message.content.some((block) => block.type === "reasoning" || block.signature !== undefined)) return message;
  const content = message.content.flatMap(({ signature: _, ...block }): AssistantBlock[] =>
    block.type === "reasoning" ? [] : [block],
  );
  // Without an author the message counts as another model's, which is never expected to carry signatures.
  return { role: "assistant", content };
}

function hasImage({ content }: Message): boolean {
  return content.some((block) => block.type === "image");
}

function withoutImages(message: Message): Message {
  if (message.role === "assistant" || !hasImage(message)) return message;
  const note = textBlock("[An image was left out because the provider did not accept the request with it.]");
  return { ...message, content: message.content.map((block): ContentBlock => (block.type === "image" ? note : block)) };
}

function asPlainText(message: Message): Message {
  if (message.role === "tool") {
    return {
      role: "user",
      content: [textBlock(`[Output of the tool ${message.name}, not written by the user]\n${textOf(message.content)}`)],
      relayed: true,
    };
  }
  const calls = message.role === "assistant" ? callsOf(message.content) : [];
  if (calls.length === 0) return message;
  const lines = calls.map((call) => `[Called the tool ${call.name} with ${JSON.stringify(call.args)}]`);
  return { role: "assistant", content: [textBlock([textOf(message.content), ...lines].join("\n").trim())] };
}

const SHORTENED_CHARS = 150;

function shortened(message: Message, keep: number): Message {
  if (message.role !== "tool") return message;
  const text = textOf(message.content);
  if (text.length <= keep + SHORTENED_CHARS) return message;
  const start = text.slice(0, keep).replace(/\p{Cs}$/u, "");
  const whole = message.seq ? ` It is entry #${message.seq} of this session, which sessions_get reads in parts.` : "";
  return { ...message, content: [textBlock(`${start}\n[The rest was left out to fit the context window.${whole}]`)] };
}

/** The model still learns that tools ran, so that it does not take the work for undone. */
function placeholder({ messages }: Exchange): Exchange {
  const ran = new Set(messages.flatMap((message) => (message.role === "tool" ? message.name : [])));
  const tools = ran.size > 0 ? ` These tools were called in it: ${[...ran].join(", ")}.` : "";
  const note = `[An earlier exchange was left out because the provider did not accept the request with it.${tools}]`;
  return { messages: [{ role: "user", content: [textBlock(note)], relayed: true }], failed: false };
}
