export interface TextBlock {
  type: "text";
  text: string;
  /** Opaque; goes back only to the model that wrote it, as do all signatures. */
  signature?: string;
}

export interface ImageBlock {
  type: "image";
  mimeType: string;
  /** Base64. */
  data: string;
}

export interface ReasoningBlock {
  type: "reasoning";
  text: string;
  signature?: string;
  redacted?: boolean;
}

export interface ToolCall {
  type: "tool_call";
  id: string;
  name: string;
  args: Record<string, unknown>;
  /** Why the model's arguments could not be parsed. `args` is then empty. */
  argsError?: string;
  /** The forwarding tool through which the model made this call. */
  via?: string;
  signature?: string;
}

export type ContentBlock = TextBlock | ImageBlock;
export type AssistantBlock = TextBlock | ReasoningBlock | ToolCall;

/** Which model wrote a message. */
export interface Author {
  provider: string;
  model: string;
  api: string;
  /** The provider's own name for the reasoning effort, where it wants that back. */
  effort?: string;
}

export interface UserMessage {
  role: "user";
  content: ContentBlock[];
  /** An agent or the runtime wrote it, not a person. */
  relayed?: boolean;
}

export interface AssistantMessage {
  role: "assistant";
  content: AssistantBlock[];
  /** Absent on history that a client supplied. */
  author?: Author;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  content: ContentBlock[];
  isError: boolean;
  /** Its entry in the log, where it stays whole. */
  seq?: number;
}

/** What a model is shown. Messages are never changed in place, so a conversion may be cached by identity. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export function textBlock(text: string): TextBlock {
  return { type: "text", text };
}

export function textOf(
  content: readonly (ContentBlock | AssistantBlock)[],
  type: "text" | "reasoning" = "text",
): string {
  let text = "";
  for (const block of content) if (block.type === type) text += block.text;
  return text;
}

/** The call that a call to a forwarding tool stands for. One that names none is left for validation to refuse. */
export function forwarded(call: ToolCall): ToolCall {
  const { tool, arguments: args = {}, ...strays } = call.args;
  const sound = typeof args === "object" && args !== null && !Array.isArray(args) && Object.keys(strays).length === 0;
  return typeof tool === "string" && sound ? { ...call, name: tool, args: { ...args }, via: call.name } : call;
}

/** A call as the model made it, which is how it must see it again. */
export function asMade({ name, args, via }: ToolCall): Pick<ToolCall, "name" | "args"> {
  return via ? { name: via, args: { tool: name, arguments: args } } : { name, args };
}

export function callsOf(content: readonly AssistantBlock[]): ToolCall[] {
  return content.filter((block) => block.type === "tool_call");
}

const ATTACHED = "\n\n<attachment name=";

export function attachedText(name: string, text: string): TextBlock {
  return textBlock(`${ATTACHED}${JSON.stringify(name)}>\n${text}\n</attachment>`);
}

export function isAttachedText(block: ContentBlock): boolean {
  return block.type === "text" && block.text.startsWith(ATTACHED);
}
