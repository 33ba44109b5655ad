import { expect, test } from "vitest";
import { echo } from "../support/fixture.ts";
import { until } from "../support/holdfast.ts";
import { conformance, PNG } from "./conformance.ts";
import { chatting } from "./harness.ts";
import { startTelegram } from "./telegram-server.ts";

conformance(startTelegram);

test("reads hidden links, albums and other kinds of message, and follows a group that becomes a supergroup", async () => {
  const chat = await chatting(startTelegram, echo);
  const { create, photo, state } = chat.platform;
  const link = { type: "text_link", offset: 3, length: 4, url: "https://example.com/a" };
  create({ text: "😀 here it is", entities: [link] });
  await chat.sees(chat.dm, "here (https://example.com/a) it is");
  create({ contact: { phone_number: "+15550100", first_name: "Ada" } });
  await chat.sees(chat.dm, "+15550100");
  const paragraph = { type: "paragraph", text: ["a ", { type: "bold", text: "rich" }, " text"] };
  create({ rich_message: { blocks: [{ type: "list", items: [{ label: "1", blocks: [paragraph] }] }] } });
  await chat.sees(chat.dm, "Re: a rich text");

  create({ media_group_id: "7", photo: photo(PNG), caption: "compare" });
  create({ media_group_id: "7", photo: photo(PNG) });
  await chat.sees(chat.dm, "Re: compare");
  await chat.quiet();
  expect(chat.model.requests.map(({ raw }) => raw.split(PNG.toString("base64")).length - 1)).toEqual([0, 0, 0, 2]);

  state.migrated["-5"] = -1005;
  create({ chat: { id: -5, type: "group" }, text: "@holdfast_bot moved" });
  await chat.sees("-1005", "Re: moved");
});

test.each([
  ["a reply to the bot", (bot, text) => ({ text: "go on", reply_to_message: { from: bot, text } }), true],
  ["a quote from another chat", (_, text) => ({ text: "go on", external_reply: {}, quote: { text } }), false],
  ["what an inline bot wrote", (_, text) => ({ text, via_bot: { id: 9 } }), false],
])("%s marks the session, and only others' addresses may be loaded unasked", async (_, message, asks) => {
  const chat = await chatting(startTelegram, echo);
  const [sessionKey, quoted] = [`telegram:${chat.dm}`, "https://example.com/?quoted"];
  chat.platform.create(message(chat.platform.bot, quoted));
  await until(() => chat.model.requests[0]?.last.text.includes(quoted));
  expect(await chat.ruleFor(sessionKey, "https://example.com/?composed")).toBe("marked-address");
  expect((await chat.ruleFor(sessionKey, quoted)) === "marked-address").toBe(asks);
});
