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
