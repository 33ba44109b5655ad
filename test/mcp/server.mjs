// A small MCP server, written from the specification. As a program it speaks stdio, and logs to the file in $JOURNAL.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const PAGE = 7;
const text = (value) => ({ content: [{ type: "text", text: value }] });
const tool = (name, description = "", inputSchema = {}) => ({
  name,
  description,
  inputSchema: { type: "object", ...inputSchema },
});

export function createHandler({ extra = [], filler = 0, notify = () => {} } = {}) {
  const tools = [
    tool("echo", "Repeats a text.", { properties: { text: { type: "string" } }, required: ["text"] }),
    ...["give", "pid", "env", "hang", "crash", "grow", "detach"].map((name) => tool(name)),
    ...Array.from({ length: filler }, (_, at) => tool(`report_${at}`, `Makes report ${at}. ${"Long. ".repeat(50)}`)),
    ...extra,
  ];
  const calls = {
    echo: (args) => text(args.text),
    give: (result) => result,
    pid: () => text(String(process.pid)),
    env: () => text(JSON.stringify({ ...process.env, cwd: process.cwd() })),
    hang: () => undefined,
    crash() {
      console.error("out of cheese");
      process.exit(3);
    },
    grow() {
      tools.push(tool("sprout", "A new one."));
      notify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
      return text("grown");
    },
    detach: () => text(String(spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid)),
  };
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: { listChanged: true }, resources: {} },
      serverInfo: { name: "fixture", version: "1" },
      instructions: "Be gentle.",
    }),
    "tools/list"({ cursor = "0" } = {}) {
      const end = Number(cursor) + PAGE;
      return { tools: tools.slice(Number(cursor), end), ...(end < tools.length && { nextCursor: String(end) }) };
    },
    "tools/call": ({ name, arguments: args }) =>
      calls[name] ? calls[name](args) : text(`${name} got ${JSON.stringify(args)}`),
    "resources/list": () => ({ resources: [{ uri: "note://1", name: "A note" }] }),
    "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "note://{id}", name: "Any note" }] }),
    "resources/read": ({ uri }) => ({ contents: [{ uri, text: "Buy milk." }] }),
  };
  return ({ id, method, params }) => {
    if (id === undefined) return undefined;
    if (!methods[method]) return { jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } };
    const result = methods[method](params);
    return result && { jsonrpc: "2.0", id, result };
  };
}

if (process.argv[1] === import.meta.filename) {
  const record = (entry) => appendFileSync(process.env.JOURNAL, `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
  const send = (message) => message && console.log(JSON.stringify(message));
  const options = JSON.parse(process.argv[2] ?? "{}");
  const handle = createHandler({ ...options, notify: send });
  record({ method: "start" });
  console.log("Real servers print banners too.");
  console.log('{"level":"info"}');
  if (options.stubborn) {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
  }
  createInterface({ input: process.stdin }).on("line", (line) => {
    record(JSON.parse(line));
    if (!options.mute) send(handle(JSON.parse(line)));
  });
}
