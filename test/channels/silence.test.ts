import { expect, test, vi } from "vitest";
import { echo, gate } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { chatting } from "./harness.ts";
import { startSlack } from "./slack-server.ts";
import { startTelegram } from "./telegram-server.ts";

const PATIENCE = { timeout: 60_000 };

test("a Slack socket that is open but silent is replaced, and what it swallowed is fetched", PATIENCE, async () => {
  const chat = await chatting(startSlack, echo);
  const { state } = chat.platform;
  state.socket.pause();
  state.socket = undefined;
  await chat.say("anyone?");
  await vi.waitUntil(() => state.connections === 2, PATIENCE);
  expect((await chat.sees(chat.dm, "Re:")).text).toBe("Re: anyone?");
});

// The stand-in counts a second poll beside the hanging one as a violation.
test("a Telegram poll that hangs is closed, and made again", PATIENCE, async () => {
  const chat = await chatting(startTelegram, echo);
  const { state } = chat.platform;
  await until(() => state.polls === 2);
  state.hangs = true;
  await chat.say("one");
  await until(() => !state.hangs);
  await chat.say("two");
  await vi.waitUntil(() => chat.textsIn(chat.dm).length === 2, PATIENCE);
  expect(chat.textsIn(chat.dm)).toEqual(["Re: one", "Re: two"]);
});

test("a chat is told once that its messages wait, and that a steer has joined", PATIENCE, async () => {
  const held = gate();
  const chat = await chatting(startTelegram, (request) => held.opened.then(() => echo(request)));
  await chat.say("one");
  await until(() => chat.model.requests.length === 1);
  for (const text of ["/steer briefly", "two", "three"]) await chat.say(text);
  await chat.sees(chat.dm, "Added to the running turn.");
  await vi.waitUntil(() => chat.textsIn(chat.dm).length > 1, PATIENCE);
  held.open();
  await chat.sees(chat.dm, "Re: three");
  expect(chat.textsIn(chat.dm).filter((text) => text.includes("waits for the running turn"))).toHaveLength(1);
});
