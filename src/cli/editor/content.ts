/** Holdfast's messages and calls as the Agent Client Protocol has them. */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type * as acp from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";
import { HoldfastError } from "../../core/errors.ts";
import type { AgentEvent } from "../../core/events.ts";
import { fenced } from "../../core/markdown.ts";
import type { LentServer } from "../../core/mcp.ts";
import type { Attachment, MessageRequest } from "../../core/protocol.ts";
import { type Call, describeEnding, subjectOf } from "../describe.ts";

const KINDS: [RegExp, acp.ToolKind][] = [
  [/^fs\.read/, "read"],
  [/^fs\.(write|edit)$/, "edit"],
  [/\.delete$/, "delete"],
  [/\.search$/, "search"],
  [/^(shell|code)\./, "execute"],
  [/^(web|browser)\./, "fetch"],
];

/** A link stays a link, so that reading it is the agent's call, and policy's to allow. */
export function messageIn(prompt: acp.ContentBlock[]): Pick<MessageRequest, "text" | "attachments"> {
  let text = "";
  const attachments: Attachment[] = [];
  for (const block of prompt) {
    if (block.type === "text") text += block.text;
    else if (block.type === "resource_link") text += ` ${placeOf(block.uri)} `;
    else if (block.type === "image") attachments.push({ data: block.data });
    else if (block.type === "resource") {
      const { resource } = block;
      const name = placeOf(resource.uri);
      text += ` ${name} `;
      attachments.push("text" in resource ? { name, text: resource.text } : { name, data: resource.blob });
    } else throw new HoldfastError("invalid_request", "Holdfast takes no audio. Send text or an image.");
  }
  return { text: text.trim(), attachments };
}

export function serversIn(servers: acp.McpServer[]): Record<string, LentServer> {
  return byName(servers, (server): LentServer => {
    if ("url" in server)
      return { type: server.type, url: server.url, headers: byName(server.headers, ({ value }) => value) };
    if ("command" in server)
      return { command: server.command, args: server.args, env: byName(server.env, ({ value }) => value) };
    throw new HoldfastError("invalid_request", "Holdfast takes MCP servers over stdio, HTTP and SSE only.");
  });
}

function byName<Item extends { name: string }, Value>(
  items: Item[],
  read: (item: Item) => Value,
): Record<string, Value> {
  return Object.fromEntries(items.map((item) => [item.name, read(item)]));
}

function placeOf(uri: string): string {
  return uri.startsWith("file:///") && !/%2f/i.test(uri) ? fileURLToPath(uri) + new URL(uri).hash : uri;
}

export function updateFor(runId: string, event: AgentEvent, cwd: string): acp.SessionUpdate | undefined {
  switch (event.type) {
    case "text_delta": {
      const sessionUpdate = event.stream === "thought" ? "agent_thought_chunk" : "agent_message_chunk";
      return { sessionUpdate, content: { type: "text", text: event.text } };
    }
    case "tool_call":
      return { sessionUpdate: "tool_call", ...toolCallOf(runId, event, cwd), status: "in_progress" };
    case "tool_result": {
      const content = [...diffsIn(event.diff ?? "", cwd), plain(event.result)];
      const status = event.isError ? "failed" : "completed";
      return { sessionUpdate: "tool_call_update", toolCallId: callId(runId, event.id), status, content };
    }
    case "status": {
      const { used, size, text } = event;
      return used !== undefined && size ? { sessionUpdate: "usage_update", used, size } : notice(text);
    }
    case "usage_update":
      return undefined;
    default:
      return notice(event.type === "error" ? event.message : describeEnding(event));
  }
}

/** As a quotation, to set it apart from the agent's words. */
function notice(words: string | undefined): acp.SessionUpdate | undefined {
  if (!words) return undefined;
  const text = `\n\n> ${words.replaceAll("\n", "\n> ")}\n\n`;
  return { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
}

/** A model may use a call's id again in a later turn, and an editor needs one for each call. */
function callId(runId: string, id: string): string {
  return `${runId}/${id}`;
}

export function toolCallOf(runId: string, call: Call, cwd: string): acp.ToolCall {
  const { id, name, args } = call;
  return {
    toolCallId: callId(runId, id),
    name,
    title: `${name} ${subjectOf(call)}`.trim(),
    kind: KINDS.find(([pattern]) => pattern.test(name))?.[1] ?? "other",
    rawInput: args,
    locations: name.startsWith("fs.") && typeof args.path === "string" ? [{ path: resolve(cwd, args.path) }] : [],
  };
}

export function plain(text: string): acp.ToolCallContent {
  return { type: "content", content: { type: "text", text: fenced(text) } };
}

/** The protocol wants texts before and after, so each hunk of a unified diff becomes a pair of its own. */
export function diffsIn(unified: string, cwd: string): acp.ToolCallContent[] {
  try {
    return parsePatch(unified).flatMap(({ oldFileName, newFileName = "", hunks }) =>
      hunks.map(({ lines }) => {
        const oldText = oldFileName === "/dev/null" ? null : sideOf(lines, "-");
        return { type: "diff" as const, path: resolve(cwd, newFileName), oldText, newText: sideOf(lines, "+") };
      }),
    );
  } catch {
    // A very long diff has been cut, and can only be shown as it is.
    return [plain(unified)];
  }
}

function sideOf(lines: string[], sign: "-" | "+"): string {
  const ending = (at: number): string => (lines[at + 1]?.startsWith("\\ No newline") ? "" : "\n");
  return lines.map((line, at) => (line[0] === sign || line[0] === " " ? line.slice(1) + ending(at) : "")).join("");
}
