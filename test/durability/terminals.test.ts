import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { addJob, finished } from "../schedules/support.ts";
import { echo, gate, installed, said } from "../support/fixture.ts";
import { type Installation, summarise, until } from "../support/holdfast.ts";
import { allFinished, never, query, storeOf, turnsOf } from "./helpers.ts";

const shown = (stdout: string) => summarise(stdout.match(/.+/g)?.map((line) => JSON.parse(line)) ?? []).text;
const asked = ({ model }: Installation) => model.requests.map(({ last }) => said(last.text));

describe.each(["with", "without"])("%s a gateway", (mode) => {
  async function prepared() {
    const installation = await installed();
    if (mode === "with") await installation.gateway();
    return installation;
  }

  test("terminals share a session, and each sees its own answer while it is being written", async () => {
    const installation = await prepared();
    const rests = { one: gate(), two: gate(), three: gate() };
    installation.model.script = ({ last }) => ({
      text: [`Begun ${said(last.text)}, `, "finished."],
      pause: rests[said(last.text)].opened,
    });
    const words = Object.keys(rests);
    const terminals = [];
    for (const word of words) {
      terminals.push(installation.launch(["agent", "run", word, "--json"]));
      await terminals.at(-1).prints(/Begun|Waiting for the turn before/);
    }
    for (const [index, word] of words.entries()) {
      await terminals[index].prints(new RegExp(`Begun ${word}`));
      rests[word].open();
      const { code, stdout } = await terminals[index].finished;
      expect([code, shown(stdout)]).toEqual([0, `Begun ${word}, finished.`]);
    }
    expect(asked(installation)).toEqual(words);
    expect(installation.model.requests[2].messages).toHaveLength(5);
  });

  test("when a terminal is killed, its turn is finished and the next terminal is answered", async () => {
    const installation = await prepared();
    const killed = gate();
    installation.model.script = async (request) => ({ ...(await echo(request)), pause: killed.opened });
    const first = installation.launch(["agent", "run", "one", "--json"]);
    await first.prints(/Re: /);
    const second = installation.launch(["agent", "run", "two"]);
    await second.prints(/Waiting for the turn before/);
    await first.kill();
    killed.open();
    expect(await second.finished).toMatchObject({ code: 0, stdout: "Re: two\n" });
    const history = installation.model.requests.at(-1)?.messages.map(({ text }) => said(text));
    expect(history).toEqual(["one", "Re: one", "two"]);
  });
});

test("the message of a terminal that was killed while it waited is answered by the one before it", async () => {
  const killed = gate();
  const installation = await installed(async (request) => ({ ...(await echo(request)), pause: killed.opened }));
  const first = installation.launch(["agent", "run", "one", "--json"]);
  await first.prints(/Re: /);
  const second = installation.launch(["agent", "run", "two"]);
  await second.prints(/Waiting for the turn before/);
  await second.kill();
  killed.open();
  expect((await first.finished).code).toBe(0);
  expect((await installation.run(["session", "export", "main"])).stdout).toContain("Re: two");
});

test("when the gateway is killed, its terminals carry on by themselves and print each answer once", async () => {
  const installation = await installed(() => ({ text: ["Half ", "of it"], pause: never }));
  const gateway = await installation.gateway();
  const first = installation.launch(["agent", "run", "one"]);
  await until(() => installation.model.requests[0]);
  const second = installation.launch(["agent", "run", "two"]);
  await second.prints(/Waiting for the turn before/);
  installation.model.script = echo;
  await gateway.kill();
  expect(await first.finished).toMatchObject({ code: 0, stdout: "Re: one\n" });
  expect(await second.finished).toMatchObject({ code: 0, stdout: "Re: two\n" });
  expect(asked(installation)).toEqual(["one", "one", "two"]);
});

test("a gateway takes over from a terminal that is killed, unprompted", async () => {
  const installation = await installed(() => never);
  const terminal = installation.launch(["agent", "run", "one"]);
  await until(() => installation.model.requests[0]);
  const client = await (await installation.gateway()).socket();
  installation.model.script = echo;
  await terminal.kill();
  await allFinished(client);
  expect(await turnsOf(client)).toMatchObject([{ text: "Re: one", notices: ["Going on after a crash."] }]);
});

test("a gateway, its scheduler and terminals that all write to one new home answer each message once", async () => {
  const installation = await installed(echo);
  const { run, gateway, home, write, workspace } = installation;
  // A terminal with a configuration of its own does not use the gateway, so it writes to the store itself.
  write("own.yaml", readFileSync(`${home}/holdfast.yaml`));
  const typed = ["a", "b", "c", "d", "e", "f"];
  const terminals = Promise.all(
    typed.map((word) => run(["agent", "run", word], { env: { HOLDFAST_CONFIG: `${workspace}/own.yaml` } })),
  );
  const client = await (await gateway()).socket();
  const job = await addJob(client, { every: undefined, at: "1s", message: "job" });
  const sent: string[] = [];
  let running = true;
  const stopSending = () => {
    running = false;
  };
  void terminals.then(stopSending);
  do {
    sent.push(`g${sent.length}`);
    expect((await client.ask(sent.at(-1))).text).toBe(`Re: ${sent.at(-1)}`);
  } while (running);

  expect(await terminals).toMatchObject(typed.map((word) => ({ code: 0, stdout: `Re: ${word}\n` })));
  expect(await finished(client, job)).toHaveLength(1);
  const firstWords = asked(installation).map((text) => text.split(/\s/)[0]);
  expect(firstWords.sort()).toEqual([...typed, ...sent, "job"].sort());
  expect(query(storeOf(installation), "PRAGMA integrity_check")).toMatchObject([{ integrity_check: "ok" }]);
});
