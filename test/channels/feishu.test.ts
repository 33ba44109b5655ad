import { expect, test } from "vitest";
import { clockAt } from "../schedules/support.ts";
import { echo } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { conformance } from "./conformance.ts";
import { startFeishu } from "./feishu-server.ts";
import { chatting, settingsOf } from "./harness.ts";

conformance(startFeishu);

test("reads rich text and quotes, renews its token, and says why it cannot receive", async () => {
  const chat = await chatting(startFeishu, echo);
  const { create, people, state } = chat.platform;
  const line = [
    { tag: "text", text: "看 " },
    { tag: "a", text: "这里", href: "https://example.com/" },
  ];
  const { id } = create(people.owner, "post", { title: "标题", content: [line] });
  await chat.sees(chat.dm, "Re: 标题");
  expect(chat.model.requests[0].last.text).toContain("标题\n看 这里 (https://example.com/)");
  create(people.owner, "text", { text: "about that" }, { parent_id: id, root_id: id });
  expect((await chat.sees(chat.dm, "Re: about that")).text).toContain("看 这里");
  await until(() => state.reactions === 0);
  state.token = "t-2";
  await chat.sees((await chat.say("later")).place, "Re: later");

  state.scopes = state.scopes.filter((scope) => !scope.includes("p2p"));
  expect((await chat.client.request("channel.check")).checks[0].detail).toContain("can send but not receive");
  const feishu = { ...settingsOf(chat.platform).feishu, appSecret: "a-wrong-secret" };
  chat.configure({ config: { channels: { feishu } } });
  await until(async () => (await chat.status()).problem?.includes("app secret invalid"));
  await until(() => state.socket.readyState === state.socket.CLOSED);
  expect(await chat.running.kill("SIGTERM")).toMatchObject({ code: 0 });
});

test("what Feishu has given up repeating is fetched from the direct chat, in order and once", async () => {
  const chat = await chatting(startFeishu, echo);
  const { acknowledged } = await chat.say("one");
  await chat.sees(chat.dm, "Re: one");
  await until(acknowledged);
  await chat.quiet();
  await chat.restart(async () => {
    for (const text of ["two", "three"]) await chat.say(text);
    chat.platform.unacknowledged.clear();
  });
  await chat.sees(chat.dm, "Re: three");
  expect(chat.textsIn(chat.dm)).toEqual(["Re: one", "Re: two", "Re: three"]);
});

test("mentions that were missed in a group and its threads are fetched, and doctor says when they cannot be", async () => {
  const chat = await chatting(startFeishu, echo);
  const { state, unacknowledged } = chat.platform;
  const old = await chat.say("an old topic", { group: true, mention: false });
  await until(old.acknowledged);
  let fresh = old;
  await chat.restart(async () => {
    await chat.say("chatter", { group: true, mention: false });
    await chat.say("in the thread", { group: old.place });
    fresh = await chat.say("a new topic", { group: true });
    unacknowledged.clear();
    state.limitsHistory = true;
  });
  await chat.sees(old.place, "Re: in the thread");
  await chat.sees(fresh.place, "Re: a new topic");
  expect([chat.model.requests.length, state.connections, state.limitsHistory]).toEqual([2, 2, false]);

  state.scopes = state.scopes.filter((scope) => scope !== "im:message.group_msg");
  await chat.restart();
  await until(() => chat.running.output.stderr.includes("need scope: im:message.group_msg"));
  expect((await chat.client.request("channel.check")).checks[0]).toMatchObject({
    ok: true,
    detail: expect.stringContaining("mentions in groups are lost"),
  });
});

test("an event that comes again after 6 minutes and after 7 hours, each after a restart, is logged and answered once", async () => {
  const chat = await chatting(startFeishu, echo);
  const first = await chat.say("hi");
  await chat.sees(chat.dm, "Re: hi");
  for (const minutes of [6, 420]) {
    await chat.quiet();
    Object.assign(chat.env, clockAt(new Date(Date.now() + minutes * 60_000).toISOString()).env, { LOG_LEVEL: "debug" });
    await chat.restart();
    await first.repeat();
    await chat.say(`after ${minutes}`);
    await chat.sees(chat.dm, `after ${minutes}`);
  }
  expect(chat.textsIn(chat.dm)).toEqual(["Re: hi", "Re: after 6", "Re: after 420"]);
  await chat.running.prints(/(\[feishu\] Received a message.*){2}\[feishu\] Delivered/s);
});
