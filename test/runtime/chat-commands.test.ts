import { expect, test } from "vitest";
import { echo, said, served } from "../support/fixture.ts";
import { TOKEN } from "../support/holdfast.ts";

test("no chat command reaches the model, and each ends in one done", async () => {
  const { client, model } = await served(echo);
  const commands =
    "/new /stop /steer /undo /approve /deny /model /agent /status /compact /pin /usage /help /HELP".split(" ");
  for (const command of commands) {
    const { text, events } = await client.ask(command);
    expect(text, command).not.toBe("");
    expect(events.filter(({ type }) => type === "done")).toHaveLength(1);
  }
  expect(model.requests).toEqual([]);
  expect((await client.ask("/new/file.txt is odd")).text).toBe("Re: /new/file.txt is odd");
});

test("/new empties the context and keeps the history, also after a restart", async () => {
  const { client, model, running, gateway } = await served(echo);
  for (const text of ["before", "/model mock/second", "/new", "after"]) await client.ask(text);
  await running.kill();
  const back = await (await gateway()).socket();
  await back.ask("later");
  expect(model.requests.at(-1).messages.map(({ text }) => said(text))).toEqual(["after", "Re: after", "later"]);
  expect(model.requests.at(-1).model).toBe("second");
  expect(JSON.stringify(await back.request("session.history", { sessionKey: "main" }))).toContain("Re: before");
});

test("/model and /agent change one session, and refuse what does not exist", async () => {
  const list = [{ id: "main" }, { id: "poet", model: "third", systemPrompt: "Rhyme." }];
  const { client, model } = await served(echo, { config: { agents: { list } } });
  await expect(client.send("/model nowhere/x")).rejects.toThrow("nowhere");
  await expect(client.send("/model second")).rejects.toThrow("provider/model");
  await expect(client.send("/agent pote")).rejects.toThrow("Did you mean poet?");
  for (const text of ["/model mock/second", "a", "/model default", "b", "/agent poet", "c"]) await client.ask(text);
  await client.ask("d", { sessionKey: "other" });
  expect(model.requests.map((request) => request.model)).toEqual(["second", "m", "third", "m"]);
  expect(model.requests[2].system).toContain("Rhyme.");
  expect((await client.ask("/status")).text).toContain("Agent: poet");
});

test("/usage gives the cost where the price is known, and never calls an unknown one free", async () => {
  const models = [{ id: "m", cost: { input: 2, output: 10 } }, { id: "second" }];
  const { client } = await served(() => ({ text: "Hi.", usage: { input: 1000, output: 100 } }), {
    provider: { models },
  });
  await client.ask("a");
  await client.ask("b", { model: "mock/second" });
  expect((await client.ask("/usage")).text).toMatch(
    /mock\/m: 1 request, 1000 tokens in.*\$0\.0030\n.*mock\/second.*price unknown/,
  );
});

test("/agent holds for a client that names its agent with every message, and nothing is promised without a session", async () => {
  const agents = { list: ["main", "poet", "cook"].map((id) => ({ id, systemPrompt: `I am ${id}.` })) };
  const { url } = await served(({ system }) => ({ text: system.split("\n")[0] }), { config: { agents } });
  async function ask(content, model, user) {
    const body = JSON.stringify({ model, user, messages: [{ role: "user", content }] });
    const headers = { authorization: `Bearer ${TOKEN}` };
    const { choices } = await (await fetch(`${url}/v1/chat/completions`, { method: "POST", headers, body })).json();
    return choices[0].message.content;
  }
  await ask("/agent poet", "main", "ann");
  expect([await ask("who?", "main", "ann"), await ask("who?", "cook", "ann")]).toEqual(["I am poet.", "I am cook."]);
  await ask("/agent main", "main", "ann");
  expect(await ask("who?", "main", "ann")).toBe("I am main.");
  for (const command of ["/agent poet", "/model mock/second", "/pin Rhyme."])
    expect(await ask(command, "main")).toContain("no session that could keep that");
});
