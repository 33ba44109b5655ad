import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { browserTools } from "../../src/tools/browser/index.ts";
import { calling, gate, installed } from "../support/fixture.ts";
import { TOKEN, until } from "../support/holdfast.ts";
import { agent, answer, PUBLIC, redirect, site, stubReach } from "./sites.ts";

const refOf = (text, label) => Number(new RegExp(`\\[(\\d+)\\] ${label}`).exec(text)[1]);

function processesOf(home) {
  const processes = execFileSync("ps", ["-Aww", "-o", "args="], { encoding: "utf8" });
  return processes.split("\n").filter((line) => line.includes(join(home, "browser")));
}

function newHome() {
  const home = mkdtempSync(join(tmpdir(), "holdfast-browser-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  return home;
}

/** The browser tools without a gateway, on a stub network where all names but two are public. */
function browsing(home = newHome()) {
  const reach = stubReach((name) => (["inner.test", "localhost"].includes(name) ? "127.0.0.1" : PUBLIC));
  const config = { home, env: process.env, browser: { idleMs: 60_000 }, tools: { timeoutMs: 60_000 } };
  let close = async () => {};
  const tools = browserTools(
    () => config,
    () => reach,
    (closer) => {
      close = closer;
    },
    async () => false,
  );
  onTestFinished(close);
  const denies = (url) => (url.includes("denied.test") ? "a rule forbids it." : undefined);
  const context = { sessionKey: "main", callId: "call", abortSignal: new AbortController().signal, denies };
  const tool = (name) => tools.find((it) => it.name === `browser.${name}`);
  const call = (name, args = {}, more = {}) => tool(name).handler(args, { ...context, ...more });
  const text = async (...args) => (await call(...args)).content;
  return { home, reach, close, call, text, preview: (name, args) => tool(name).preview(args, context) };
}

test("the browser fills in and submits a form, with one approval that shows what is typed and where", async () => {
  const pages = await site({
    "/": `<title>Order</title><form method="post" action="/order">
      <label>Name <input name="name" value="old"></label><label>Note <input name="note" value="old"></label>
      <label>Size <select name="size"><option>Small<option value="l">Large</select></label>
      <label>Day <input type="date" name="day"></label><p style="height: 2000px"></p>
      <label><input type="checkbox" name="gift"> Gift</label><button>Send</button></form>`,
    "/order": '<title>Done</title><p>Thank you. <a href="/receipt">Receipt</a>',
    "/receipt": "Paid",
  });
  const { call, asking, model, running } = await agent({ web: { allowHosts: [pages.host] } });
  onTestFinished(() => running.kill("SIGTERM"));
  const { text } = await call("browser_open", { url: pages.url });
  const first = await asking("browser_type", { ref: refOf(text, 'textbox "Name"'), text: "李 Ada" });
  expect(first.preview).toBe(`On ${pages.url}/\nType "李 Ada" in textbox "Name"\nIts form goes to ${pages.url}/order`);
  expect((await first.answer("always")).text).toContain('textbox "Name" = "李 Ada"');

  await call("browser_type", { ref: refOf(text, 'textbox "Note"'), text: "" });
  await call("browser_type", { ref: refOf(text, 'combobox "Size"'), text: "Large" });
  await call("browser_type", { ref: refOf(text, 'Date "Day"'), text: "2030-12-31" });
  await call("browser_click", { ref: refOf(text, 'checkbox "Gift"') });
  expect((await call("browser_click", { ref: refOf(text, 'button "Send"') })).text).toContain("Thank you.");
  const form = Object.fromEntries(new URLSearchParams(pages.requests.at(-1).body));
  expect(form).toEqual({ name: "李 Ada", note: "", size: "l", day: "2030-12-31", gift: "on" });

  await call("browser_screenshot");
  expect(model.requests.at(-1).raw).toContain("data:image/jpeg;base64,/9j/");
  expect((await call("browser_open", { url: `${pages.url}/receipt` })).text).toContain("Paid");
  expect((await asking("browser_open", { url: `${pages.url}/receipt#secret` })).reason).toContain("composed");
});

test("an action is refused when its page or element is no longer what was shown", async () => {
  const pages = await site();
  const { text, preview } = browsing();
  for (const [change, refusal] of [
    ['document.querySelector("button").textContent = "Pay"', "The page has changed"],
    ['document.forms[0].action = "/pay"', "The page has changed"],
    ['document.body.innerHTML = "<form action=/order><button>Send</button></form>"', "The page has changed"],
    ['history.pushState(null, "", "/other")', "The page has changed"],
    ['document.body.insertAdjacentHTML("beforeend", "<p style=position:fixed;inset:0;margin:0>")', "covers it"],
  ]) {
    const shown = gate();
    // An image, since the tools would wait for a script's request.
    pages.routes["/shown"] = (response) => shown.opened.then(() => response.writeHead(404).end());
    pages.routes["/"] = `<form action="/order"><button>Send</button></form><script>onload = () => setTimeout(() => {
      Object.assign(new Image(), { src: "/shown", onerror() { ${change}; fetch("/changed"); } }) })</script>`;
    const ref = refOf(await text("open", { url: `http://shop.test:${pages.port}/` }), 'button "Send"');
    await preview("click", { ref });
    shown.open();
    await until(() => pages.requests.at(-1).url.pathname === "/changed");
    await expect(text("click", { ref }), change).rejects.toThrow(refusal);
  }
  expect(pages.requests.filter(({ url }) => /order|pay/.test(url.pathname))).toEqual([]);
});

test("nothing that a page loads reaches a private listener or a denied host, and no other name is asked for", async () => {
  const [hidden, pages] = [await site(), await site()];
  const udp = createSocket("udp4");
  onTestFinished(() => udp.close());
  const datagrams = [];
  await once(udp.on("message", (it) => datagrams.push(it)).bind(0, "127.0.0.1"), "listening");
  const udpHost = `127.0.0.1:${udp.address().port}`;
  Object.assign(pages.routes, {
    "/away": redirect(hidden.url),
    "/": `<form><input name="email"><input type="password"></form><iframe src="/away"></iframe>
      <img src="${hidden.url}"><img src="//inner.test:${hidden.port}"><img src="//denied.test:${hidden.port}">
      <link rel="preconnect" href="http://localhost:${hidden.port}"><script>
      const peer = new RTCPeerConnection({ iceServers: [
        { urls: "stun:${udpHost}" }, { urls: "turn:${hidden.host}?transport=tcp", username: "a", credential: "b" }] });
      peer.createDataChannel("");
      peer.setLocalDescription();
      Promise.allSettled([
        fetch("${hidden.url}", { mode: "no-cors" }),
        new Promise((done) => { new WebSocket("ws://${hidden.host}").onclose = done; }),
        new WebTransport("https://${udpHost}").ready,
        new Promise((done) => { peer.onicecandidate = ({ candidate }) => candidate || done(); }),
        new Promise((done) => { new Worker(URL.createObjectURL(new Blob(
          ["fetch('${hidden.url}').catch(() => {}).then(() => postMessage(0))"]))).onmessage = done; }),
      ]).then(() => fetch("/tried"));
      </script>`,
  });
  const { call, text, reach } = browsing();
  // Only a secure context, as loopback is, has WebTransport.
  reach.allowHosts.push(pages.host);
  const opened = await text("open", { url: pages.url });
  expect(opened).toContain(`add ${hidden.host} to web.allowHosts`);
  expect(opened).toContain(`denied.test:${hidden.port} is not allowed: a rule forbids it.`);
  await until(() => pages.requests.some(({ url }) => url.pathname === "/tried"));

  const refused = await call("open", { url: `http://shop.test:${pages.port}/away` });
  expect(refused).toMatchObject({ isError: true, content: expect.stringContaining("not a public address") });
  expect(refused.outside.source).toBe("shop.test");
  expect([...hidden.sockets, ...datagrams]).toEqual([]);
  expect(reach.asked.filter((name) => !/\.test$|^localhost$/.test(name))).toEqual([]);
});

test("frames, new tabs, dialogs, downloads and long pages", async () => {
  const pages = await site();
  const [url, foreign] = ["shop", "other"].map((name) => `http://${name}.test:${pages.port}`);
  Object.assign(pages.routes, {
    "/": `<iframe src="/inner"></iframe><iframe title="Pay" src="${foreign}/inner"></iframe><a href="/file">File</a>
      <div onclick="this.textContent = 'Unfolded'">More</div><a href="mailto:a@shop.test">Mail</a><a href="/find" target="_blank">Tab</a>`,
    "/inner": `<button onclick="if (confirm('Sure?')) this.textContent = 'Gone'">Remove</button>`,
    "/file": answer("text/plain", "x", { headers: { "content-disposition": "attachment; filename=gift.sh" } }),
    "/mail": `<button onclick="location = 'mailto:a@shop.test'">Mail</button>`,
    "/find": '<form action="/long"><input aria-label="Find" name="q"></form>',
    "/long": `${`<p>${"kelp ".repeat(100)}</p>`.repeat(100)}<a href="/end">End</a>`,
  });
  const { call, text, home, preview } = browsing();
  const page = await text("open", { url });
  expect(page.match(/Remove/g)).toHaveLength(1);
  expect(page).toContain(`Iframe "Pay" ${foreign}/inner`);
  const click = (label) => text("click", { ref: refOf(page, label) });
  expect(await click('button "Remove"')).toMatch(/button "Gone".*A dialog was accepted: Sure\?/s);
  expect(await preview("click", { ref: refOf(page, "generic") })).toContain('Click generic\nIt reads "More"');
  expect(await click("generic")).toContain("Unfolded");
  expect(await click('link "File"')).toContain("A download was refused");
  expect(readdirSync(home, { recursive: true }).join()).not.toContain("gift.sh");
  await expect(click('link "Mail"')).rejects.toThrow("not http or https");

  const tab = await click('link "Tab"');
  await expect(click('link "File"')).rejects.toThrow("The latest snapshot has no");
  const first = await call("type", { ref: refOf(tab, 'textbox "Find"'), text: "kelp", submit: true });
  expect(first.outside.links).toEqual([`${url}/long?q=kelp`]);
  const second = await call("snapshot", { offset: Number(/offset=(\d+)/.exec(first.content)[1]) });
  expect(second.outside.links).toEqual([`${url}/long?q=kelp`, `${url}/end`]);

  // Left to itself, Chromium would start the mail program and stay on the page.
  const mail = await text("open", { url: `${url}/mail` });
  expect(await text("click", { ref: refOf(mail, "button") })).toContain("No web page is showing");
});

test("the owner's cookies last, and reach neither a sandboxed session nor a second process", async () => {
  const cookie = (value) => answer("text/html", "ok", { headers: { "set-cookie": `${value}; HttpOnly` } });
  const pages = await site({
    "/in": cookie("who=owner; Max-Age=9999"),
    "/guest": cookie("who=guest; Max-Age=9999"),
    "/out": cookie("who=; Max-Age=0"),
    "/": (response, { headers }) => answer("text/html", `Cookies: ${headers.cookie}`)(response),
  });
  const at = (path) => ({ url: `http://shop.test:${pages.port}${path}` });
  const guest = { sessionKey: "guest", sandboxed: true };
  const first = browsing();
  await first.text("open", at("/in"));
  await expect(first.text("snapshot", {}, guest)).rejects.toThrow("No page is open");
  expect(await first.text("open", at("/"), guest)).toContain("Cookies: undefined");
  await first.text("open", at("/guest"), guest);
  expect(await first.text("snapshot")).toContain("/in ]");

  const second = browsing(first.home);
  expect(await second.text("open", at("/"))).toMatch(/Cookies: undefined\n\[Another process holds the usual profile/);
  await Promise.all([first.close(), second.close()]);
  expect(await second.text("open", at("/"))).toContain("Cookies: who=owner");
  await second.text("open", at("/out"));
  expect(await second.text("open", at("/"), { sessionKey: "other" })).toContain("Cookies: undefined");
});

test("a page that hangs is closed by a stop, and the next one opens", async () => {
  const pages = await site({ "/hang": '<script>fetch("/hanging"); for (;;);</script>', "/": "Fine" });
  const { text } = browsing();
  const stop = new AbortController();
  const hanging = text("open", { url: `http://shop.test:${pages.port}/hang` }, { abortSignal: stop.signal });
  await until(() => pages.requests.length > 0);
  stop.abort();
  await expect(hanging).rejects.toThrow(/has closed|No page is open/);
  expect(await text("open", { url: `http://shop.test:${pages.port}/` })).toContain("Fine");
});

test("the browser exits when idle, and when Holdfast is killed", async () => {
  const pages = await site({ "/": "Hello" });
  const web = { allowHosts: [pages.host] };
  const { fresh, call, home, configure, running } = await agent({ web, browser: { idleMs: 50 } });
  expect(processesOf(home)).toEqual([]);
  expect((await call("browser_open", { url: pages.url })).text).toContain("Hello");
  await until(() => processesOf(home).length === 0);
  expect((await call("browser_snapshot")).text).toContain("No page is open");

  configure({ config: { web } });
  await fresh("browser_open", { url: pages.url });
  expect(processesOf(home).join()).toContain("--remote-debugging-pipe");
  await running.kill();
  await until(() => processesOf(home).length === 0);
});

test("agent run ends with a page open, and the browser gets no secret and no debugging port", async () => {
  const pages = await site({ "/": '<p>Hello<script>setInterval(() => fetch("/"), 300)</script>' });
  const { run, root, home, configure } = await installed(calling({ name: "browser_open", args: { url: pages.url } }));
  const executable = join(root, "chrome");
  writeFileSync(executable, `#!/bin/sh\n{ env; echo "$@"; } > ${root}/seen\nexec chromium "$@"`, { mode: 0o755 });
  configure({ config: { web: { allowHosts: [pages.host] }, browser: { executable } } });
  const ran = await run(["agent", "run", "Open it."], { env: { OPENAI_API_KEY: TOKEN } });
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining("Hello") });
  await until(() => processesOf(home).length === 0);
  const seen = readFileSync(join(root, "seen"), "utf8");
  expect(seen).not.toMatch(new RegExp(`${TOKEN}|debugging-port`));
  expect(seen.includes("--no-sandbox")).toBe(process.getuid() === 0);
});

test("a page outlasts the idle time while its approval waits, and closes after the answer", async () => {
  const pages = await site({ "/": '<a href="/next">Next</a>', "/next": "Arrived" });
  const { client, model, home } = await agent({ web: { allowHosts: [pages.host] }, browser: { idleMs: 1500 } });
  const open = { calls: [{ name: "browser_open", args: { url: pages.url } }] };
  const click = ({ text }) => ({ calls: [{ name: "browser_click", args: { ref: refOf(text, "link") } }] });
  model.script = ({ last }) =>
    last.role === "user" ? open : last.text.includes("[1]") ? click(last) : { text: "Done." };
  const { runId } = await client.send("go");
  const { id } = await client.nextApproval();

  // Another session's page, opened later, shows when the idle time has passed.
  pages.routes["/other"] = '<script>new EventSource("/held")</script>';
  const closed = gate();
  pages.routes["/held"] = (response) =>
    response.on("close", closed.open).writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  model.script = calling({ name: "browser_open", args: { url: `${pages.url}/other` } });
  await client.ask("go", { sessionKey: "other" });
  await closed.opened;

  await client.request("approval.resolve", { id, decision: "once" });
  expect((await client.ended(runId)).text).toContain("Arrived");
  await until(() => processesOf(home).length === 0);
});

test("a long page is read to its end, and one of too many elements is refused", async () => {
  const paragraphs = Array.from({ length: 800 }, (_, at) => `<p>Line ${at} ,{"nodeId":"]</p>`);
  const pages = await site({ "/": paragraphs.join(""), "/huge": `<div hidden>${"<i></i>".repeat(100_000)}` });
  const { text } = browsing();
  const at = (path) => ({ url: `http://long.test:${new URL(pages.url).port}${path}` });
  expect((await text("open", at("/"))).match(/^Line \d+ ,\{"nodeId":"\]$/gm)).toHaveLength(800);
  await expect(text("open", at("/huge"))).rejects.toThrow("too large for the browser tools");
});
