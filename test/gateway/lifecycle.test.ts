import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calling, echo, gate, inOrder, installed, served } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";

test("a second gateway on one home exits at once and names the first", async () => {
  const { run, running, client } = await served();
  const second = await run(["gateway", "start"]);
  expect(second.code).toBe(1);
  expect(second.stderr).toContain(`pid ${running.child.pid}, at ${running.url}`);
  expect((await client.ask("hi")).text).toBe("Hello.");
});

test("of several gateways started together on a new home, exactly one stays", async () => {
  const { launch } = await installed();
  const all = Array.from({ length: 4 }, () => launch(["gateway", "start"]));
  const ended = () => all.filter(({ child }) => child.exitCode !== null);
  await until(() => ended().length === 3);
  for (const { finished } of ended()) expect((await finished).stderr).toContain("already running");
  await all.find(({ child }) => child.exitCode === null).prints(/http:/);
});

test("a port that is taken is named", async () => {
  const { run, model } = await installed();
  const { port } = new URL(model.url);
  const { code, stderr } = await run(["gateway", "start"], { env: { HOLDFAST_GATEWAY_PORT: port } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${port}: another program is using that port`)]);
});

test("with no model it starts, and refuses messages with the remedy", async () => {
  const { gateway, home } = await installed();
  rmSync(join(home, "holdfast.yaml"));
  const running = await gateway({ env: { HOLDFAST_GATEWAY_PORT: "0" } });
  const { error } = await (await running.socket()).call("message.send", { text: "hi" });
  expect(error).toEqual({ code: "no_model", message: expect.stringContaining("ANTHROPIC_API_KEY") });
});

test("on a signal, the step under way finishes, intake stops, and what waited is answered after the restart", async () => {
  const rest = gate();
  const { client, running, model, gateway } = await served(inOrder({ text: ["fin", "ished"], pause: rest.opened }));
  const [first, second] = [await client.send("one"), await client.send("two")];
  await until(() => model.requests.length === 1);
  const exit = running.kill("SIGTERM");
  await until(async () => (await fetch(`${running.url}/healthz`)).status === 503);
  expect((await client.call("message.send", { text: "late" })).error.code).toBe("unavailable");
  rest.open();
  expect((await client.ended(first.runId)).text).toBe("finished");
  expect((await exit).code).toBe(0);
  expect(model.requests).toHaveLength(1);

  model.script = echo;
  const back = await (await gateway()).socket();
  await back.request("session.subscribe", { sessionKey: "main", cursor: second.cursor });
  expect((await back.ended(second.runId)).text).toBe("Re: two");
});

test("a command that outlasts the grace is ended, recorded as cut short and not repeated", async () => {
  const command = "echo start >> log; sleep 60; echo end >> log";
  const { client, running, gateway, read, write } = await served(calling({ name: "shell_exec", args: { command } }));
  write("log", "");
  const { runId, cursor } = await client.send("go");
  await client.request("approval.resolve", { id: (await client.nextApproval()).id, decision: "always" });
  await until(() => read("log"));
  expect((await running.kill("SIGINT")).code).toBe(0);

  const back = await (await gateway()).socket();
  await back.request("session.subscribe", { sessionKey: "main", cursor });
  const { text, notices } = await back.ended(runId);
  expect(text).toContain("Holdfast shut down while this call was running");
  expect(notices).toEqual(["Going on after a restart."]);
  expect(read("log")).toBe("start\n");
});

test("a good edit of the configuration takes effect, and a bad one leaves it in force", async () => {
  const { client, model, home } = await served();
  await client.request("config.set", { key: "agents.defaults.model", value: "second" });
  await client.ask("hi");
  appendFileSync(join(home, "holdfast.yaml"), "acp: { agents: { allowed: [ghost] } }\n");
  await client.ask("hi");
  expect(model.requests.map((request) => request.model)).toEqual(["second", "second"]);
  expect((await client.request("gateway.status")).problems).toEqual([
    expect.stringMatching(/holdfast\.yaml:\d+: acp\.agents\.allowed.*ghost/),
  ]);
  expect((await client.call("config.validate")).error.code).toBe("invalid_config");
});

test("debug logs show the chosen areas, with tokens and timings but no key", async () => {
  const key = "sk-test-0123456789";
  const { gateway } = await installed(
    calling(
      { name: "fs_read", args: { path: key } },
      { name: "fs_read", args: { path: "a" } },
      { name: "fs_read", args: {} },
    ),
    {
      provider: { apiKey: key },
    },
  );
  const running = await gateway({ env: { LOG_LEVEL: "debug", LOG_INCLUDE: "agent,tools,validation" } });
  await (await running.socket()).ask("hi");
  const { stderr } = await running.kill("SIGTERM");
  expect(stderr).toMatch(/\[agent\].*promptTokens=\d+.*ms=\d+/);
  expect(stderr).toMatch(/\[tools\].*fs\.read.*parameters=/);
  expect(stderr).toMatch(/\[validation\].*path is required/);
  expect(stderr).not.toMatch(/\[(policy|gateway|executor)\]/);
  expect(stderr).not.toContain(key);
});

test("every area of the runtime has debug lines", async () => {
  const calls = [
    { name: "sessions_spawn", args: { task: "help" } },
    { name: "nope", args: {} },
  ];
  const { run } = await installed(inOrder({ calls }, { text: "Done." }));
  const { stderr } = await run(["agent", "run", "go"], { env: { LOG_LEVEL: "debug" } });
  for (const area of ["agent", "acp", "spawn", "tools", "executor", "validation", "gateway", "store", "policy"])
    expect(stderr).toContain(`DEBUG [${area}]`);
});

test("a command's own variables count, and its typos show, also while a gateway runs", async () => {
  const { run, gateway, model } = await installed();
  const [shared, typo] = [{ HOLDFAST_ACP_ENABLED: "false" }, { HOLDFAST_GATEWAY_PROT: "1" }];
  const refusal = { code: 2, stderr: expect.stringContaining("Did you mean HOLDFAST_GATEWAY_PORT?") };
  expect(await run(["gateway", "status"], { env: typo })).toMatchObject(refusal);
  const running = await gateway({ env: { ...shared, LOG_LEVEL: "debug" } });
  expect(await run(["agent", "list"], { env: typo })).toMatchObject(refusal);
  await run(["agent", "run", "hi"], { env: { HOLDFAST_AGENTS_DEFAULTS_MODEL: "third" } });
  await run(["agent", "run", "hi"], { env: shared });
  expect(model.requests.map((request) => request.model)).toEqual(["third", "m"]);
  expect((await running.kill("SIGTERM")).stderr.match(/Calling the model.*/g)).toEqual([
    expect.stringContaining("mock/m"),
  ]);
});

test.each([
  ["bindings: [{ agent: ghost, channel: slack }]", "bindings.0.agent"],
  ["webhooks: { ci: { secret: a-long-secret, agent: ghost } }", "webhooks.ci.agent"],
])("the edit %j names a missing agent, and is reported by field with nobody asking", async (edit, field) => {
  const { running, client, home } = await served();
  appendFileSync(join(home, "holdfast.yaml"), `${edit}\n`);
  await running.prints(new RegExp(`holdfast.yaml:\\d+: ${field}: .*ghost`));
  expect((await client.ask("hi")).text).toBe("Hello.");
});
