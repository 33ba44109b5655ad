import { expect, test } from "vitest";
import { echo } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { conformance } from "./conformance.ts";
import { chatting } from "./harness.ts";
import { startSlack } from "./slack-server.ts";

conformance(startSlack);

test("a refresh opens the next socket before the old one closes, and a file that is only named is looked up", async () => {
  const chat = await chatting(startSlack, echo);
  const { state } = chat.platform;
  await chat.sees((await chat.say("before")).place, "Re: before");
  const old = state.socket;
  for (const reason of ["warning", "refresh_requested"]) old.send(JSON.stringify({ type: "disconnect", reason }));
  await until(() => state.connections === 2);
  expect(old.readyState).toBe(old.OPEN);
  old.close();

  state.shared = true;
  await chat.say("read", { file: { name: "a.txt", data: Buffer.from("from another organisation") } });
  await chat.sees(chat.dm, "from another organisation");
  expect(state).toMatchObject({ connections: 2, historyReads: 0 });
});

test("a mention that was missed in a thread from last year is answered", async () => {
  const chat = await chatting(startSlack, echo);
  const { history, people } = chat.platform;
  const daysAgo = (days) => (Date.now() / 1000 - days * 86_400).toFixed(6);
  const old = [400, 300, 200, 100].map((days) => ({
    channel: "CTEAM",
    ts: daysAgo(days),
    user: people.guest,
    text: "x",
  }));
  history.push(...old);
  const place = `CTEAM/${old[0].ts}`;
  await chat.restart(() => chat.say("still there?", { group: place }));
  await chat.sees(place, "Re: still there?");
});
