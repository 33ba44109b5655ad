import { expect, test } from "vitest";
import { spawn, team } from "../subagents/team.ts";
import { calling, echo, gate, inOrder, said, served } from "../support/fixture.ts";
import { browsing, eventually, PHONE, signedIn, textsOf } from "./harness.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("a turn shows its reasoning, diff, Markdown and timeline, and can be undone", async () => {
  const rest = gate();
  const { page, say, sees, button, read, write, isAccessible } = await browsing(
    inOrder(
      {
        reasoning: "It needs a new line.",
        calls: [{ name: "fs_write", args: { path: "new.py", content: "x = 2\n" } }],
      },
      {
        text: ["**Done**, so far", "\n\n```python\nimport os # why\n```\n\n| a |\n|---|\n| b |\n\n- [x] tested"],
        pause: rest.opened,
      },
    ),
  );
  write("other.txt", "kept");
  await say("Write it");
  await textsOf(page.locator(".markdown strong")).toEqual(["Done"]);
  await button("Stop").waitFor();
  rest.open();
  await textsOf(page.locator(".sh-keyword, td, .diff .added")).toEqual(["+x = 2", "import", "b"]);
  expect(await page.getByText("It needs a new line.").count()).toBe(0);
  await button("Reasoning").click();
  await sees("It needs a new line.");
  await button(/fs\.write new\.py \+1 −0 \d/).waitFor();
  await button(/tokens/).click();
  await textsOf(page.locator(".timeline li > .clip")).toEqual(["Model", "fs.write", "Model"]);
  await isAccessible();
  await button("Theme: system").click();
  await button("Theme: light").click();
  expect(await page.evaluate("getComputedStyle(document.body).colorScheme")).toBe("dark");
  await isAccessible();

  await button("Undo changes").click();
  await sees('Undid the turn "Write it"');
  expect(() => read("new.py")).toThrow(/ENOENT/);
  expect(read("other.txt")).toBe("kept");
});

test("by keyboard: Enter during composition does not send, and a turn is steered, queued behind and stopped", async () => {
  const first = gate();
  const { page, field, sees, button, transcript, model } = await browsing((request) =>
    said(request.last.text) === "你好"
      ? { text: ["One", " moment"], pause: first.opened }
      : said(request.last.text) === "forever"
        ? { text: "Endless", stall: true }
        : echo(request),
  );
  const { keyboard } = page;
  const enter = async (text: string, key = "Enter") => {
    await keyboard.insertText(text);
    await keyboard.press(key);
  };
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.imeSetComposition", { text: "nihao", selectionStart: 5, selectionEnd: 5 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await devtools.send("Input.insertText", { text: "你好" });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  expect(await field.inputValue()).toBe("你好");
  await keyboard.press("Enter");
  await sees("One");

  await enter("never mind", "Alt+Enter");
  await button("Withdraw").press("Enter");
  await field.focus();
  await enter("shorter");
  await sees("Joins at the next step");
  first.open();
  await sees("Re: shorter");
  await button("Send").waitFor();
  await enter("forever");
  await sees("Endless");
  await keyboard.press("Escape");
  await textsOf(page.locator(".notice")).toEqual(["Stopped.", "Stopped."]);
  await transcript().toEqual(["你好", "One moment", "shorter", "Re: shorter", "never mind", "forever", "Endless"]);
  expect(model.requests.at(-1)?.raw).not.toContain("never mind");

  await enter("/sta", "Tab");
  await keyboard.press("Enter");
  await sees("Session: main, idle");
});

test("files are attached by paste, drop and picker, and outlast a reload, sent or not", async () => {
  const { page, field, say, sees, button, model, isAccessible } = await browsing();
  const give = (type: string, name: string, bytes: Buffer) =>
    field.evaluate(
      (element, { type, name, bytes }) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        element.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
      },
      { type, name, bytes: [...bytes] },
    );
  await give("paste", "shot.png", Buffer.from(PIXEL, "base64"));
  await button("Remove shot.png").waitFor();
  await give("drop", "笔记.txt", Buffer.from("\ufeffGrüße\r\n", "utf16le"));
  await button("Remove 笔记.txt").waitFor();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "a.zip", mimeType: "", buffer: Buffer.from([0x50, 0, 0xff]) });
  await sees("a.zip is neither Unicode text nor");
  await isAccessible();
  await page.reload();
  await button("Remove shot.png").waitFor();
  await say("Look");
  await sees("Hello.");
  expect(model.requests[0]?.last).toMatchObject({ images: 1, text: expect.stringContaining("\nGrüße\r\n") });

  await page.reload();
  await eventually(() =>
    page.getByAltText("Attachment 1").evaluate((image: HTMLImageElement) => image.naturalWidth),
  ).toBe(1);
  await button("笔记.txt").click();
  await sees("Grüße");
});

test("a new chat takes the chosen agent and model, and what is refused can be edited", async () => {
  const agents = { list: [{ id: "main" }, { id: "poet", name: "Poet", systemPrompt: "Rhyme." }] };
  const { page, field, say, sees, button, go, model } = await browsing(inOrder({ text: "Roses." }, { status: 401 }), {
    config: { agents },
  });
  await button("New chat").click();
  await page.getByRole("heading", { name: "New chat" }).waitFor();
  await page.getByLabel("Agent", { exact: true }).selectOption("poet");
  await sees("Talking to poet");
  await page.getByLabel("Model").selectOption("mock/second");
  await say("A poem, please");
  await sees("Roses.");
  expect(model.requests[0]).toMatchObject({ model: "second", system: expect.stringContaining("Rhyme.") });
  await say("Another");
  await page.getByRole("alert").getByText("Scripted failure").waitFor();

  await say("/agent nobody");
  await sees("Not sent.");
  await button("Edit").click();
  await go("Main chat");
  await sees("What shall we work on?");
  await go("A poem, please");
  await eventually(() => field.inputValue()).toBe("/agent nobody");
});

test("on a phone, a call is approved in the chat and nothing is wider than the screen", async () => {
  const command = `echo ${"long".repeat(60)} > made.txt`;
  const { page, say, sees, button, go, read, isAccessible } = await browsing(
    calling({ name: "shell_exec", args: { command } }),
    {},
    PHONE,
  );
  await say("Make it");
  await textsOf(page.locator(".approval pre")).toEqual([command]);
  await isAccessible();
  expect(await page.locator(".scroller").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  await button("Allow once").tap();
  await sees("Result:");
  expect(read("made.txt")).toMatch(/^long/);
  await button(/tokens/).tap();
  await textsOf(page.locator(".timeline li > .clip")).toEqual(["Model", "Approval", "shell.exec", "Model"]);

  await button("Menu").tap();
  await go("Approvals");
  await sees("No call is waiting");
  expect(await page.getByRole("dialog").count()).toBe(0);
});

test("subagents appear as a live tree, and ask in their parent's chat", async () => {
  const research = gate();
  const { page, say, sees, button, write, isAccessible } = await browsing(
    team({
      plan: { calls: [spawn("research"), spawn("tidy")] },
      research: { calls: [spawn("dig")] },
      dig: () => research.opened.then(() => ({ text: "Found." })),
      tidy: { calls: [{ name: "fs_delete", args: { path: "old.txt" } }] },
    }),
  );
  write("old.txt", "");
  await say("plan");
  await button("0/3 subagents").click();
  const node = (task: string) => page.locator(".node", { hasText: task });
  await node("tidy").getByText("Needs approval").waitFor();
  await page
    .locator(".tree .tree")
    .getByRole("link", { name: /dig.*Working/ })
    .waitFor();
  await sees("From the subagent");
  await isAccessible();
  await button("Deny").click();
  research.open();
  await textsOf(page.locator(".node .tag")).toEqual(["Done", "Done", "Done"]);
  await textsOf(page.getByRole("button", { name: /A subagent finished/ })).toHaveLength(2);
  await node("dig").click();
  await sees("Found.");
});

test("a long session opens at its end, and scrolls back through all of it in order", async () => {
  const { client } = await served((request) =>
    request.last.role === "tool" ? { text: "Listed." } : { calls: [{ name: "fs_readdir", args: { path: "." } }] },
  );
  const asked = Array.from({ length: 70 }, (_, index) => `Message ${index}`);
  for (const text of asked) await client.ask(text);
  const { page, button, transcript } = await signedIn(client);
  const scroller = page.getByRole("region", { name: "Conversation" });
  await eventually(() => page.locator(".bubble").last().textContent()).toBe("Message 69");
  expect(await page.locator(".bubble").count()).toBeLessThan(asked.length);
  await eventually(async () => {
    await scroller.press("Home");
    return page.locator(".bubble").first().textContent();
  }).toBe("Message 0");
  await transcript().toEqual(asked.flatMap((text) => [text, "Listed."]));
  expect(await page.locator(".call").count()).toBe(asked.length);
  // The key's scrolling is animated, and its last frames would count as scrolling up again.
  await scroller.press("Home");
  await eventually(() => scroller.evaluate((it) => it.scrollTop)).toBe(0);
  await button("Go to the end").click();
  await eventually(() => scroller.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight)).toBeLessThan(2);
});
