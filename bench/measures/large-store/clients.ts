import { setTimeout as sleep } from "node:timers/promises";
import { repeat } from "../../timing.ts";
import { answered } from "../../turns.ts";
import type { Trial } from "./trial.ts";

const CHUNKS = Array.from({ length: 100 }, () => "word ");

export async function manyClients(trial: Trial): Promise<void> {
  const { chat, model, server, size } = trial;
  const sessionKey = "watched";
  const clients = await trial.step("The clients connect", () => repeat(size.clients, () => server.connect()));
  await trial.step("They idle for a second", () => sleep(1000));
  await trial.step("A turn beside them", () => answered(chat.ask("beside", "hi")));
  await trial.step("All subscribe to one session", () =>
    Promise.all(clients.map((client) => client.request("session.subscribe", { sessionKey }))),
  );
  const watchedTurn = async (expected?: string): Promise<unknown> => {
    const answers = clients.map((client) => answered(client.nextAnswer(sessionKey), expected));
    return Promise.all([...answers, chat.send(sessionKey, "hi")]);
  };
  await trial.step("A turn that all of them see", watchedTurn);
  model.behaviour = () => CHUNKS;
  await trial.step(`The same with ${CHUNKS.length} chunks`, () => watchedTurn(CHUNKS.join("")));
  model.behaviour = () => "answer";
  await trial.step("Each takes a turn in its own session, all at once", () =>
    Promise.all(clients.map((client, index) => answered(client.ask(`own-${index}`, "hi")))),
  );
  await trial.step("They leave", async () => {
    for (const client of clients) client.close();
    while ((await chat.request("gateway.status", {})).connections > 1) await sleep(10);
  });
}

/** As many turns as there are clients are with the model when the gateway is killed. */
export async function crash(trial: Trial): Promise<void> {
  const { model, size } = trial;
  let asked = 0;
  model.behaviour = () => {
    asked++;
    return "silence";
  };
  await Promise.all(Array.from({ length: size.clients }, (_, index) => trial.chat.send(`cut-${index}`, "hi")));
  while (asked < size.clients) await sleep(10);
  await trial.server.process.kill();
  model.behaviour = () => "answer";
  await trial.start(", after a crash");
  await trial.step("The turns that it cut short are finished", async () => {
    while ((await trial.chat.request("gateway.status", {})).unfinishedSessions > 0) await sleep(20);
  });
  // A turn that failed is finished too.
  await repeat(size.clients, (index) => answered(trial.chat.awaitAnswer(`cut-${index}`)));
}
