/** What should not depend on the size of the store at all. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { complete, completeStreamed, textOfEvents } from "../../completions.ts";
import { answered } from "../../turns.ts";
import { check, type Trial } from "./trial.ts";

export async function routes(trial: Trial): Promise<void> {
  const { server, size } = trial;
  const headers = { authorization: `Bearer ${server.openai.key}` };
  for (const path of ["/healthz", "/metrics", "/v1/models", "/v1/models/main", "/"]) {
    await trial.step(`GET ${path}`, async () => {
      const response = await fetch(new URL(path, server.openai.baseUrl), { headers });
      check(response.ok && (await response.text()), `an answer from ${path}`);
    });
  }
  const route = "POST /v1/chat/completions";
  await trial.step(route, () => answered(complete(server, "http")));
  await trial.step(`${route}, streamed`, () => answered(completeStreamed(server, "http", "hi").then(textOfEvents)));
  const text = "word ".repeat(size.messageBytes / 5);
  await trial.step(`${route}, a large message`, () => answered(complete(server, "heavy", text)));
}

export async function settings(trial: Trial): Promise<void> {
  const asked = ["gateway.status", "gateway.link", "agent.list", "model.list", "setup.providers"] as const;
  const checked = ["channel.list", "channel.check", "mcp.list", "mcp.check"] as const;
  for (const name of [...asked, ...checked, "config.get", "config.validate", "config.schema"] as const) {
    await trial.method(name, {});
  }
  await trial.method("mcp.lend", { sessionKey: "main", servers: {} });
  const key = "agents.defaults.model";
  await trial.method("config.set", { key, value: "bench" });
  await trial.method("setup.apply", {
    model: "bench",
    server: { api: "openai-completions", baseUrl: trial.model.url, contextWindow: 200_000 },
  });
  await trial.command("config set", key, "bench");
  await trial.command("gateway install", "--print");
  for (const name of ["config get", "config validate", "config schema", "agent list", "mcp list"])
    await trial.command(name);
  for (const name of ["gateway status", "gateway link"]) await trial.command(name);
  await trial.tool({ name: "config_get", args: {} }, /bench/);
  trial.home.configure({ policy: { rules: [{ action: "allow", tool: "config.set" }] } });
  await trial.tool({ name: "config_set", args: { key, value: "bench" } }, /Set agents/);
}

export async function workspace(trial: Trial): Promise<void> {
  const { workspace } = trial.home;
  const source = join(workspace, "offered");
  mkdirSync(source);
  writeFileSync(join(source, "SKILL.md"), "---\nname: offered\ndescription: Says hello.\n---\nSay hello.\n");
  await trial.method("skill.add", { source });
  await trial.method("skill.list", {});
  await trial.method("skill.remove", { name: "offered" });
  await trial.command("skills add", source);
  await trial.command("skills list");
  await trial.command("skills remove", "offered");
  mkdirSync(join(workspace, "memory"), { recursive: true });
  for (let day = 0; day < trial.size.records; day++) {
    writeFileSync(join(workspace, "memory", `${day}.md`), `- The boiler was seen to on day ${day}.\n`.repeat(50));
  }
  check((await trial.method("memory.search", { query: "boiler" })).hits.length > 0, "a note");
  await trial.command("memory search", "boiler");
  await trial.tool({ name: "memory_search", args: { query: "boiler" } }, /boiler/);
}
