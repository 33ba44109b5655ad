import { arr, bool, int, obj, oneOf, opt, type Static, str, unknown, unsafe } from "@earendil-works/pi-schema";
import { HoldfastError } from "../../core/errors.ts";
import { type Message, textBlock } from "../../core/messages.ts";
import type { Attachment } from "../../core/protocol.ts";
import { violationsOf } from "../../core/validation.ts";
import { contentOf } from "../../runtime/attachments.ts";

const open = { open: true } as const;
const part = obj(
  {
    type: str(),
    text: opt(str()),
    refusal: opt(str()),
    image_url: opt(obj({ url: str() }, open)),
    file: opt(obj({ filename: opt(str()), file_data: opt(str()) }, open)),
  },
  open,
);
const message = obj(
  {
    role: oneOf(["system", "developer", "user", "assistant", "tool", "function"]),
    content: opt(unsafe<string | Static<typeof part>[] | null>({ type: ["string", "array", "null"], items: part })),
    tool_calls: opt(unknown()),
  },
  open,
);
const schema = obj(
  {
    model: str(),
    messages: arr(message, { minItems: 1 }),
    user: opt(str()),
    stream: opt(bool()),
    stream_options: opt(obj({ include_usage: opt(bool()) }, open)),
    n: opt(int({ minimum: 1, maximum: 1 })),
    // The agent has its own tools, and cannot be made to call the client's.
    tool_choice: opt(oneOf(["auto", "none"])),
    modalities: opt(arr(oneOf(["text"]))),
    response_format: opt(obj({ type: str(), json_schema: opt(unknown()) }, open)),
  },
  open,
);

type ClientMessage = Static<typeof message>;

export interface ChatRequest {
  agentId: string;
  user: string | undefined;
  stream: boolean;
  includeUsage: boolean;
  instructions: string | undefined;
  text: string;
  attachments: Attachment[];
  /** The conversation before the last message. It is read only for a request without `user`. */
  history(): Message[];
}

export function readChatRequest(json: unknown): ChatRequest {
  // OpenAI takes null for any optional field.
  const given = Object.fromEntries(Object.entries(json ?? {}).filter(([, value]) => value !== null));
  const violations = violationsOf(schema, given);
  if (violations) throw invalid(`Invalid request: ${violations}`);
  const body = given as Static<typeof schema>;

  const isInstruction = ({ role }: ClientMessage): boolean => role === "system" || role === "developer";
  const conversation = body.messages.filter((item) => !isInstruction(item));
  const last = conversation.pop();
  if (last?.role !== "user") throw invalid("The last message must have the role user.");
  const instructions = body.messages.filter(isInstruction).map((item) => partsOf(item).text);
  if (body.response_format && body.response_format.type !== "text") {
    const shape = body.response_format.json_schema;
    instructions.push(
      `Answer with one JSON value and nothing else.${shape ? ` Its schema: ${JSON.stringify(shape)}` : ""}`,
    );
  }
  return {
    agentId: body.model,
    user: body.user || undefined,
    stream: body.stream ?? false,
    includeUsage: body.stream_options?.include_usage ?? false,
    instructions: instructions.join("\n\n") || undefined,
    ...partsOf(last),
    history: () => conversation.flatMap(toMessage),
  };
}

/** Calls of the client's own tools become text, since the agent does not have those tools. */
function toMessage(item: ClientMessage): Message[] {
  const { text, attachments } = partsOf(item);
  if (item.role === "assistant") {
    const called = Array.isArray(item.tool_calls) && item.tool_calls.length > 0;
    const said = called ? `${text}\n[Called ${JSON.stringify(item.tool_calls)}]`.trim() : text;
    return said.trim() ? [{ role: "assistant", content: [textBlock(said)] }] : [];
  }
  const said = item.role === "user" ? text : `[Output of a tool, not written by the user]\n${text}`;
  return said.trim() || attachments.length > 0 ? [{ role: "user", content: contentOf(said, attachments) }] : [];
}

function partsOf({ content }: ClientMessage): Pick<ChatRequest, "text" | "attachments"> {
  if (!Array.isArray(content)) return { text: content ?? "", attachments: [] };
  const texts: string[] = [];
  const attachments: Attachment[] = [];
  for (const { type, text, refusal, image_url, file } of content) {
    if (type === "text" || type === "refusal") texts.push(text ?? refusal ?? "");
    else if (type === "image_url") attachments.push({ data: dataIn(image_url?.url) });
    else if (type === "file") attachments.push({ name: file?.filename, data: fileData(file?.file_data) });
    else throw invalid(`Content of type ${type} is not supported. Send text, image_url or file.`);
  }
  return { text: texts.join("\n"), attachments };
}

/** OpenAI's reference says plain base64, and its guide a data: URL. */
function fileData(given = ""): string {
  return given !== "" && !/[^A-Za-z0-9+/=\s]/.test(given) ? given : dataIn(given);
}

function dataIn(url = ""): string {
  const prefix = /^data:[^,]*;base64,/.exec(url)?.[0];
  if (prefix) return url.slice(prefix.length);
  throw invalid("Send images and files as data: URLs in base64. The gateway does not fetch addresses.");
}

function invalid(message: string): HoldfastError {
  return new HoldfastError("invalid_request", message);
}
