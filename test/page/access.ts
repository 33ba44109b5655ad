import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { installed, served } from "../support/fixture.ts";
import { browsing, eventually, newPage, onPage, signedIn, textsOf } from "./harness.ts";

/** Another server on the same host, which notes all that reaches it. */
async function neighbour() {
  const requests: IncomingHttpHeaders[] = [];
  const server = createServer(({ headers }, response) => {
    requests.push(headers);
    response.end("Another program");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

function upgradeStatus(url: string, headers: Record<string, string>, key?: string) {
  const socket = new WebSocket(url, key ? ["holdfast", key] : [], { headers });
  return new Promise((resolve) => {
    socket.on("open", () => resolve(101)).on("unexpected-response", (_, { statusCode }) => resolve(statusCode));
    socket.on("error", () => {});
  }).finally(() => socket.terminate());
}

test("the printed link signs one browser in, once, until it signs out", async () => {
  const { running, url, run } = await served();
  const [link = ""] = await running.prints(/http:\S+#code=\S+/);
  const first = onPage(await newPage());
  await first.page.goto(link);
  await first.sees("What shall we work on?");
  expect(first.page.url()).toBe(`${url}/#/`);
  await first.isAccessible();

  const second = onPage(await newPage({ colorScheme: "dark" }));
  await second.page.goto(link);
  await second.sees("That link was used or has run out.");
  await second.isAccessible();
  await second.page.getByLabel("Or paste the link").fill((await run(["gateway", "link"])).stdout.trim());
  await second.page.route("**/sign-in", (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }), {
    times: 1,
  });
  await second.page.keyboard.press("Enter");
  await second.sees("The gateway does not answer.");
  await second.page.keyboard.press("Enter");
  await second.sees("What shall we work on?");

  const key = await first.page.evaluate<string>("localStorage.getItem('holdfast.key')");
  const cookie = (await first.page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join();
  const copied = new WebSocket(url, ["holdfast", key], { headers: { cookie } });
  await once(copied, "open");
  await Promise.all([first.button("Sign out").click(), once(copied, "close")]);
  await first.sees("Sign in to Holdfast");
  expect(await upgradeStatus(url, { cookie }, key)).toBe(401);
  await second.say("Hi");
  await second.sees("Hello.");
  expect(await first.page.context().cookies()).toEqual([]);
});

test("no link goes into a service's log", async () => {
  const { gateway } = await installed();
  const { prints, output } = await gateway({ env: { JOURNAL_STREAM: "8:1234" } });
  await prints(/opens the web page/);
  expect(output.stdout + output.stderr).not.toContain("#code=");
});

test("the page talks only to its own gateway, and its cookie is of no use to another server", async () => {
  const other = await neighbour();
  const { url, client } = await served();
  const { page, say, sees } = onPage(await newPage());
  const reached = new Set<string>();
  page.on("request", (request) => reached.add(new URL(request.url()).host));
  page.on("websocket", (socket) => reached.add(new URL(socket.url()).host));
  const { link } = await client.request("gateway.link");
  const elsewhere = new URLSearchParams({
    gatewayUrl: other.url.replace("http", "ws"),
    url: other.url,
    host: other.url,
  });
  await page.goto(`${link.replace("#", `?${elsewhere}#`)}&${elsewhere}`);
  await say("Hi");
  await sees("Hello.");
  expect([...reached]).toEqual([new URL(url).host]);
  expect(other.requests).toEqual([]);
  expect(await page.evaluate("document.cookie")).toBe("");

  const key = await page.evaluate<string>("localStorage.getItem('holdfast.key')");
  await page.goto(other.url);
  const cookie = other.requests[0]?.cookie ?? "";
  expect(cookie).toMatch(/^holdfast-/);
  expect(await upgradeStatus(url, { cookie }, key)).toBe(101);
  expect(await upgradeStatus(url, { cookie })).toBe(401);
  expect(await upgradeStatus(url, {}, key)).toBe(401);
  expect(await upgradeStatus(url, { cookie: cookie.replace("=", "=9") }, key)).toBe(401);
  expect(await upgradeStatus(url, { cookie, origin: other.url }, key)).toBe(403);
  expect(await upgradeStatus(url, { cookie, host: "other.example" }, key)).toBe(403);
  expect((await fetch(`${url}/v1/models`, { headers: { cookie } })).status).toBe(401);
  expect((await fetch(`${url}/page/cli.js`)).status).toBe(404);
  expect(await client.call("gateway.link", { url: "agent.example" })).toMatchObject({
    error: { code: "invalid_request" },
  });
});

test("text from a model, a tool or a person is never markup, and no image loads by itself", async () => {
  const other = await neighbour();
  const html = `<img src="${other.url}/a.png" onerror="document.title='ran'"><b>bold</b>`;
  const answer = [
    html,
    `![chart](${other.url}/b.png)`,
    "[run](javascript:document.title='ran')",
    "A &amp; B &#x4e2d; **重要。**后",
    `\`\`\`html\n${html}\n\`\`\``,
  ];
  const { page, url, say, sees, write, button } = await browsing(({ last }) =>
    last.role === "tool"
      ? { text: answer.join("\n\n") }
      : { calls: [{ name: "fs_read", args: { path: "page.html" } }] },
  );
  write("page.html", `${html}\u202e`);
  await say(html);
  await sees("A & B 中 重要。后");
  await button(/fs\.read/).click();
  await sees("<U+202e>");
  await textsOf(page.locator(".markdown > p:first-child, .bubble, .code")).toEqual([html, html, html]);
  expect(await page.locator("body img, body b").count()).toBe(0);
  await textsOf(page.locator(".markdown a")).toEqual(["chart"]);
  expect(other.requests).toEqual([]);
  expect((await fetch(url)).headers.get("content-security-policy")).toMatch(/default-src 'none'.*trusted-types 'none'/);
});

test("with no model, the page sets one up, and saves nothing until it answers", async () => {
  const key = "the-key-of-this-server";
  const { home, model, gateway } = await installed(undefined, { server: { key } });
  const settings = join(home, "holdfast.yaml");
  writeFileSync(settings, "gateway: { port: 0 }\n");
  const { page, say, sees, button, isAccessible } = await signedIn(await (await gateway()).socket());
  await eventually(() => page.getByRole("combobox", { name: "Model" }).inputValue()).toMatch(/^claude/);
  await page.getByLabel("Where does it run?").selectOption("");
  await page.getByLabel("Address").fill(model.baseUrl());
  await page.getByRole("textbox", { name: "Model" }).fill("m");
  await page.getByLabel("API key").fill("a-mistyped-key");
  await button("Check and save").click();
  await sees("did not accept the key");
  expect(await page.getByRole("main").textContent()).not.toContain("a-mistyped-key");
  await isAccessible();
  expect(readFileSync(settings, "utf8")).toBe("gateway: { port: 0 }\n");

  await page.getByLabel("API key").fill(key);
  await button("Check and save").click();
  await say("Hi");
  await sees("Hello.");
  expect(readFileSync(join(home, ".env"), "utf8")).toContain(key);
  expect(readFileSync(settings, "utf8")).not.toContain(key);
});
