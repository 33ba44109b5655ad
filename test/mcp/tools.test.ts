import { expect, test } from "vitest";
import { call, obedient } from "../policy/harness.ts";
import { until } from "../support/holdfast.ts";
import { ALLOW, local, search, via } from "./harness.ts";
import { PNG } from "./server.mjs";

test("a tool asks under its own name, and always covers that tool with any arguments", async () => {
  const notes = local();
  const rules = [{ action: "deny", tool: "mcp.notes.env" }];
  const { attempt, client, model, explain } = await obedient({ mcpServers: { notes: notes.entry }, policy: { rules } });

  const denied = await attempt(via("mcp.notes.echo", { text: "no" }));
  expect(denied.approval).toMatchObject({ tool: "mcp.notes.echo", args: { text: "no" } });
  expect(notes.got("tools/call")).toEqual([]);
  expect(await attempt(via("mcp.notes.echo", { text: "one" }), { answer: "always" })).toMatchObject({ result: "one" });
  expect(await attempt(call("mcp_notes_echo", { text: "two" }))).toMatchObject({ asked: false, result: "two" });
  expect((await attempt(via("mcp.notes.pid"))).asked).toBe(true);
  for (const made of [via("mcp.notes.env"), via("mcp_notes_env"), via("mcp.call", { tool: "mcp.notes.env" })]) {
    expect((await attempt(made)).result).toContain("policy.rules.0 forbids it");
  }

  expect(JSON.stringify(client.frames.find(({ payload }) => payload?.type === "tool_call"))).toContain(
    "mcp.notes.echo",
  );
  expect(model.requests.at(-1).messages[1].calls[0]).toMatchObject(via("mcp.notes.echo", { text: "no" }));
  expect((await explain("fs.write", { path: "AGENTS.md", content: "" })).reason).toContain("the MCP server notes");
  expect((await attempt(via("mcp.notes.echo", { text: 3 }))).result).toContain("Invalid arguments: text must be");
  expect((await attempt(via("mcp.notes.ecko"))).result).toContain("Did you mean mcp.notes.echo?");
  expect((await attempt(call("mcp_call", { tool: "mcp.notes.echo", text: "x" }))).result).toContain(
    "Invalid arguments",
  );
});

test("a sandboxed session has no MCP tools, and starts no server", async () => {
  const notes = local();
  const { attempt, client, model } = await obedient({ mcpServers: { notes: notes.entry }, ...ALLOW });
  await client.request("session.ensure", { sessionKey: "guest", sandboxed: true });
  expect((await attempt(via("mcp.notes.pid"), { sessionKey: "guest" })).result).toContain("not allowed in sandbox");
  expect(model.requests[0].tools).not.toContain("mcp_search");
  expect(notes.got("start")).toEqual([]);
});

test("500 tools add little to the prompt, never change it, and are found by words", async () => {
  const extra = [{ name: "createIssue", description: "Opens a ticket. 创建问题", inputSchema: { type: "object" } }];
  const big = local({ filler: 500, extra });
  const { attempt, client, model, configure, run, running } = await obedient();
  await client.ask("hi", { sessionKey: "before" });
  configure({ config: { mcpServers: { big: big.entry }, ...ALLOW } });
  await client.ask("hi");
  const [bare, withServer] = model.requests;
  expect(bare.tools).not.toContain("mcp_search");
  expect(withServer.raw).toContain("on these MCP servers: big.");
  expect(withServer.raw.length - bare.raw.length).toBeLessThan(900);
  expect(big.got("start")).toEqual([]);

  for (const query of ["create issues", "tickets", "问题", "mcp.big.createIssue"]) {
    expect((await attempt(search(query))).result).toMatch(/^mcp\.big\.createIssue\nOpens.*\nArguments.*Be gentle/s);
  }
  expect((await attempt(search("report 499"))).result).toMatch(/^mcp\.big\.report_499\n/);
  expect((await attempt(search("zebra"))).result).toMatch(/^Nothing matches.*mcp\.big\.report_499/);
  expect((await attempt(search("x", "small"))).result).toContain("The servers are big.");
  await attempt(via("mcp.big.grow"));
  await until(async () => (await client.request("mcp.list")).servers[0].tools.includes("mcp.big.sprout"));
  expect((await attempt(via("mcp.big.sprout"))).result).toBe("sprout got {}");
  const prefixes = model.requests.slice(1).map(({ body, system }) => JSON.stringify([body.tools, system]));
  expect(new Set(prefixes).size).toBe(1);

  await running.kill("SIGTERM");
  model.script = ({ last }) => (last.role === "tool" ? { text: last.text } : { calls: [search("sprout")] });
  expect((await run(["agent", "run", "find it"])).stdout).toContain("A new one.");
  expect(big.got("start")).toHaveLength(1);
});

test.each(["openai-completions", "google-generative-ai"])("odd names and schemas work with %s", async (api) => {
  const inputSchema = {
    $schema: "http://json-schema.org/draft-04/schema#",
    type: "object",
    properties: {
      tree: { $ref: "#/definitions/Tree" },
      lost: { $ref: "https://example.invalid/lost.json" },
      site: { type: "string", format: "uri", pattern: "(?i)^http" },
      size: { type: "number", minimum: 0, exclusiveMinimum: true },
      list: { type: "array" },
    },
    definitions: { Tree: { type: "object", properties: { child: { $ref: "#/definitions/Tree" } } } },
  };
  const names = ["admin.users.list", "a.b", "a_b", "天气", "get weather", `${"x".repeat(99)}1`, `${"x".repeat(99)}2`];
  const odd = local({ extra: names.map((name) => ({ name, inputSchema })) }, { alwaysLoad: true });
  const config = { mcpServers: { "github.com/My Server": odd.entry }, ...ALLOW };
  const { attempt, client, model, running, run } = await obedient(config, { api });
  await client.ask("hi");
  const [{ tools, raw }] = model.requests;
  expect(raw).not.toMatch(/"(\$ref|\$schema|format|definitions)":/);
  const offered = tools.slice(-1 - names.length, -1);
  expect(offered[0]).toBe("mcp_github-com-My-Server_admin_users_list");
  const args = { tree: { child: { child: {} } }, lost: 1, site: "HTTP://x", size: 1 };
  for (const [at, name] of offered.entries()) {
    expect((await attempt(call(name, args))).result).toBe(`${names[at]} got ${JSON.stringify(args)}`);
  }
  expect((await attempt(via(offered[0], { size: "1" }))).result).toContain("size must be");

  await running.kill("SIGTERM");
  model.script = () => ({ text: "Hello." });
  await run(["agent", "run", "hi"]);
  expect(model.requests.at(-1).body.tools).toEqual(model.requests[0].body.tools);
  expect(odd.got("start")).toHaveLength(1);
});

test("images, resources, structured content and errors come through", async () => {
  const { attempt, model } = await obedient(
    { mcpServers: { s: local().entry }, ...ALLOW },
    { api: "anthropic-messages" },
  );
  const give = (result) => attempt(via("mcp.s.give", result));
  const { result } = await give({
    content: [
      { type: "image", data: PNG, mimeType: "image/jpeg" },
      { type: "resource", resource: { uri: "pic://1", blob: PNG } },
      { type: "resource", resource: { uri: "doc://1", text: "Inside." } },
      { type: "resource_link", uri: "note://1", name: "A note" },
      { type: "audio", data: "AAAA", mimeType: "audio/wav" },
    ],
    structuredContent: { degrees: 21 },
  });
  expect(result).toMatch(/Inside\..*note:\/\/1.*audio\/wav left out.*\{"degrees":21\}/s);
  expect(model.requests.at(-1).last.images).toBe(2);
  expect(model.requests.at(-1).raw).not.toContain('"media_type":"image/jpeg"');
  const twice = { content: [{ type: "text", text: '{ "a": 1 }' }], structuredContent: { a: 1 }, isError: true };
  expect(await give(twice)).toMatchObject({ result: '{ "a": 1 }', isError: true });
  expect((await attempt(via("mcp.s.resources"))).result).toMatch(/note:\/\/1: A note.*{id}: Any note/s);
  expect((await attempt(via("mcp.s.resources", { uri: "note://1" }))).result).toContain("Buy milk.");
});
