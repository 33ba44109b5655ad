// An ACP agent that gets its steps from the scripted model, so that one script drives it and Holdfast's own loop alike.
// It shares no code with the protocol's library. Its sessions, process ids and planned faults are files in HOME.
import { execSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const [baseUrl, ...flags] = process.argv.slice(2);
const has = (flag) => flags.includes(flag);
const inHome = (name) => join(process.env.HOME, name);
const pending = new Map();
const session = { id: "", messages: [], mode: "auto", model: "small", steers: [], stopper: undefined };

const helper = spawn("sleep", ["600"], { stdio: "ignore", detached: process.platform === "linux" });
appendFileSync(inHome("pids"), `${process.pid}\n${helper.pid}\n`);

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (sessionUpdate, more) =>
  send({ method: "session/update", params: { sessionId: session.id, update: { sessionUpdate, ...more } } });
const text = (words) => ({ type: "text", text: words });
const textOf = (blocks) => blocks.map((block) => block.text ?? `[${block.mimeType}]`).join("");

function ask(method, params) {
  const id = randomUUID();
  send({ id, method, params: { sessionId: session.id, ...params } });
  return new Promise((resolve, reject) => pending.set(id, { resolve, reject }));
}

function remember(message) {
  session.messages.push(message);
  writeFileSync(inHome(`session-${session.id}`), JSON.stringify(session.messages));
}

async function permission(toolCall) {
  if (session.mode !== "ask") return;
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  const { outcome } = await ask("session/request_permission", { toolCall, options });
  if (outcome.optionId === "allow_always") session.mode = "auto";
  else if (outcome.optionId !== "allow_once") throw new Error("Not run: denied");
}

/** `own` does the work without the client, and `unasked` without a permission. */
async function perform(toolCallId, name, { own, unasked, ...args }) {
  const path = args.path && resolve(args.path);
  const kind = { fs_read: "read", fs_write: "edit", shell_exec: "execute" }[name] ?? "other";
  const content = kind === "edit" ? [{ type: "diff", path, newText: args.content }] : [];
  update("tool_call", { toolCallId, title: name, name, kind, rawInput: {}, status: "pending" });
  update("tool_call_update", { toolCallId, rawInput: args, content, locations: path ? [{ path }] : [] });
  if (name === "exit") {
    process.stderr.write(`fatal: ${process.env.FAKE_TOKEN ?? "out of cheese"}\n`, () => process.exit(3));
    await new Promise(() => {});
  }
  if (!unasked && kind !== "read") await permission({ toolCallId });
  if (kind === "read") return (await ask("fs/read_text_file", { path, line: args.offset, limit: args.limit })).content;
  if (kind === "edit") await (own ? writeFileSync(path, args.content) : ask("fs/write_text_file", { ...args, path }));
  if (kind !== "execute") return "ok";
  if (own) return execSync(args.command, { encoding: "utf8" });
  const terminal = await ask("terminal/create", { command: "bash", args: ["-c", args.command] });
  const { exitCode } = await ask("terminal/wait_for_exit", terminal);
  const { output } = await ask("terminal/output", terminal);
  await ask("terminal/release", terminal);
  const afterwards = await ask("terminal/output", terminal).catch((error) => error);
  if (!afterwards.message?.includes("There is no terminal")) throw new Error("A released terminal is still valid.");
  if (exitCode !== 0) throw new Error(output);
  return output;
}

async function generate(signal) {
  const body = JSON.stringify({ model: session.model, stream: true, messages: session.messages });
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body, signal });
  if (!response.ok) throw new Error((await response.json()).error.message);
  const answer = { role: "assistant", content: "" };
  let unread = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (unread + chunk).split("\n");
    unread = lines.pop();
    for (const line of lines.filter((it) => it.startsWith("data: {"))) {
      const { content, reasoning_content, tool_calls = [] } = JSON.parse(line.slice(6)).choices[0]?.delta ?? {};
      if (reasoning_content) update("agent_thought_chunk", { content: text(reasoning_content) });
      if (content) update("agent_message_chunk", { content: text(content) });
      answer.content += content ?? "";
      for (const { index, ...call } of tool_calls) {
        answer.tool_calls ??= [];
        if (call.id) answer.tool_calls[index] = call;
        else answer.tool_calls[index].function.arguments += call.function.arguments;
      }
    }
  }
  return answer;
}

async function converse(signal) {
  for (;;) {
    for (const content of session.steers.splice(0)) remember({ role: "user", content });
    const answer = await generate(signal);
    const results = [];
    for (const { id, function: call } of answer.tool_calls ?? []) {
      const [status, content] = await perform(id, call.name, JSON.parse(call.arguments)).then(
        (result) => ["completed", result || "ok"],
        (error) => ["failed", error.message],
      );
      update("tool_call_update", { toolCallId: id, status, content: [{ type: "content", content: text(content) }] });
      results.push({ role: "tool", tool_call_id: id, content });
    }
    for (const message of [answer, ...results]) remember(message);
    if (results.length + session.steers.length === 0) return;
  }
}

const offers = () => ({
  modes: { currentModeId: session.mode, availableModes: ["auto", "ask"].map((id) => ({ id, name: id })) },
  configOptions: [
    {
      ...{ id: "llm", name: "Model", category: "model", type: "select", currentValue: session.model },
      options: ["small", "large"].map((value) => ({ value, name: value })),
    },
    // A category is optional.
    ...(has("--mode-option") ? [{ id: "mode", name: "Mode", type: "select", currentValue: "ask", options: [] }] : []),
  ],
});

const METHODS = {
  initialize: () =>
    has("--silent")
      ? new Promise(() => {})
      : {
          protocolVersion: 1,
          agentInfo: { name: "fake", version: "1.0" },
          agentCapabilities: { loadSession: true, promptCapabilities: { image: true } },
          _meta: { steering: { supported: has("--steering") } },
        },
  "session/new"() {
    if (has("--signed-out")) throw { code: -32000, message: "Authentication required" };
    session.id = randomUUID();
    return { sessionId: session.id, ...offers() };
  },
  "session/load"({ sessionId }) {
    if (existsSync(inHome("busy-once"))) throw rmSync(inHome("busy-once")) ?? new Error("database is locked");
    if (existsSync(inHome("busy"))) throw new Error("database is locked");
    const file = inHome(`session-${sessionId}`);
    if (!existsSync(file)) throw Object.assign(new Error("Resource not found"), { code: -32002 });
    Object.assign(session, { id: sessionId, messages: JSON.parse(readFileSync(file, "utf8")) });
    update("agent_message_chunk", { content: text("(replayed)") });
    return offers();
  },
  "session/set_mode"({ modeId }) {
    session.mode = modeId;
    return {};
  },
  "session/set_config_option"({ value }) {
    if (!["small", "large"].includes(value)) throw new Error("Invalid value");
    session.model = value;
    return offers();
  },
  async "session/prompt"({ prompt }) {
    session.stopper = new AbortController();
    const { signal } = session.stopper;
    remember({ role: "user", content: textOf(prompt) });
    await converse(signal).catch((error) => signal.aborted || Promise.reject(error));
    update("usage_update", { used: 15, size: 1000 });
    const usage = { inputTokens: 10, outputTokens: 5, totalTokens: 15 };
    return { stopReason: signal.aborted ? "cancelled" : "end_turn", usage };
  },
  "_session/steering"({ prompt }) {
    session.steers.push(textOf(prompt));
    return { outcome: "injected" };
  },
  "session/cancel": () => has("--deaf") || session.stopper?.abort(),
};

createInterface(process.stdin)
  .on("line", async (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (!method) return error ? pending.get(id).reject(new Error(error.message)) : pending.get(id).resolve(result);
    try {
      const result = await METHODS[method](params);
      if (id !== undefined) send({ id, result });
    } catch ({ code, message }) {
      send({ id, error: { code: Number.isInteger(code) ? code : -32603, message } });
    }
  })
  .on("close", () => has("--deaf") || process.exit());
