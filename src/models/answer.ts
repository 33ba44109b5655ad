import type * as Library from "@earendil-works/pi-ai";
import { repairJson } from "@earendil-works/pi-ai/utils/json-parse";
import { messageOf } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { AssistantBlock, ToolCall } from "../core/messages.ts";
import type { ModelRequest, TextStream } from "../core/model.ts";
import { ThinkTags } from "./think-tags.ts";

type LibraryBlock = Library.AssistantMessage["content"][number];

/** What has come of one of the library's blocks so far. */
interface Part {
  /** The text taken from it, or a call's arguments as they were written. */
  received: string;
  /** The length of all its deltas, and those of them that may not have been taken yet. */
  deltaChars: number;
  recent: string;
  thought: string;
  output: string;
  ended: boolean;
  tags?: ThinkTags;
}

/** Passes a stream on as it arrives, and builds the reply from exactly what was passed on. */
export class Answer {
  readonly #onText: ModelRequest["onText"];
  readonly #parts: Part[] = [];
  #hasText = false;

  constructor(onText: ModelRequest["onText"]) {
    this.#onText = onText;
  }

  take(event: Library.AssistantMessageEvent): void {
    if (!("contentIndex" in event)) return;
    const block = event.partial.content[event.contentIndex];
    if (!block) return;
    const part = this.#partFor(event.contentIndex, block);
    if (event.type === "toolcall_delta") part.received += event.delta;
    part.ended ||= event.type.endsWith("_end");
    const grew = event.type === "text_delta" || event.type === "thinking_delta";
    this.#catchUp(part, block, grew ? event.delta : undefined);
  }

  finish(message: Library.AssistantMessage): AssistantBlock[] {
    const ids = new Set<string>();
    return message.content.flatMap((block, index): AssistantBlock[] => {
      const part = this.#partFor(index, block);
      if (block.type === "toolCall") {
        const cutOff = message.stopReason === "length" && index === message.content.length - 1 && !part.received;
        // Some servers give no ids, or the same one twice.
        const id = block.id && !ids.has(block.id) ? block.id : newId("call");
        ids.add(id);
        return [
          {
            type: "tool_call",
            id,
            name: block.name,
            ...argumentsOf(block, part, cutOff),
            ...signed(block.thoughtSignature),
          },
        ];
      }
      part.ended = true;
      this.#catchUp(part, block);
      part.tags?.end();
      if (block.type === "thinking") {
        if (!part.thought && !block.thinkingSignature) return [];
        return [
          {
            type: "reasoning",
            text: part.thought,
            ...signed(block.thinkingSignature),
            ...(block.redacted && { redacted: true }),
          },
        ];
      }
      const blocks: AssistantBlock[] = part.thought ? [{ type: "reasoning", text: part.thought }] : [];
      if (part.output || block.textSignature)
        blocks.push({ type: "text", text: part.output, ...signed(block.textSignature) });
      return blocks;
    });
  }

  #partFor(index: number, block: LibraryBlock): Part {
    const known = this.#parts[index];
    if (known) return known;
    const part: Part = { received: "", deltaChars: 0, recent: "", thought: "", output: "", ended: false };
    this.#parts[index] = part;
    if (block.type === "text" && !this.#hasText) {
      this.#hasText = true;
      part.tags = new ThinkTags((text, stream) => this.#emit(part, text, stream));
    }
    return part;
  }

  /** The block counts, not the deltas: servers also put text in the events that open and close it. */
  #catchUp(part: Part, block: LibraryBlock, delta?: string): void {
    if (block.type === "toolCall" || (block.type === "thinking" && block.redacted)) return;
    const untaken = untakenText(part, block.type === "text" ? block.text : block.thinking, delta);
    // The library ends each reasoning summary with blank lines that it takes back later.
    const text = block.type === "text" || part.ended ? untaken : untaken.trimEnd();
    if (text === "") return;
    part.received += text;
    if (part.tags) part.tags.push(text);
    else this.#emit(part, text, block.type === "text" ? "output" : "thought");
  }

  #emit(part: Part, text: string, stream: TextStream): void {
    part[stream] += text;
    this.#onText(text, stream);
  }
}

/** Reading a growing string copies all of it, so the deltas are used whenever they add up to the whole. */
function untakenText(part: Part, whole: string, delta: string | undefined): string {
  const missing = whole.length - part.received.length;
  part.deltaChars += delta?.length ?? 0;
  part.recent += delta ?? "";
  if (missing <= 0 || (delta === undefined && !whole.startsWith(part.received))) return "";
  // A slice would keep that copy alive.
  if (delta === undefined || whole.length !== part.deltaChars) return structuredClone(whole.slice(-missing));
  part.recent = part.recent.slice(-missing);
  return part.recent;
}

function signed(signature: string | undefined): { signature?: string } {
  return signature ? { signature } : {};
}

/** The library completes cut arguments and mends bad escapes. A tool must not run on such a guess. */
function argumentsOf(call: Library.ToolCall, part: Part, cutOff: boolean): Pick<ToolCall, "args" | "argsError"> {
  if (cutOff || !part.ended) return { args: {}, argsError: "The arguments were cut off before their end" };
  if (call.argumentsError)
    return { args: {}, argsError: call.argumentsError.replace(/\n\nReceived arguments:.*/s, "") };
  try {
    JSON.parse(part.received);
  } catch (error) {
    // Asked only now, since it takes a tenth of a second for a megabyte.
    if (repairJson(part.received) !== part.received) return { args: {}, argsError: messageOf(error) };
  }
  return { args: call.arguments };
}
