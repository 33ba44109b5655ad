import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { calling, installed } from "../support/fixture.ts";
import { isRunning, until } from "../support/holdfast.ts";
import { article, PIXEL, pdf } from "./documents.ts";
import { agent, answer, proxyTo, redirect, site } from "./sites.ts";

async function reading(routes, config = {}) {
  const pages = await site(routes);
  const gateway = await agent({ web: { allowHosts: [pages.host] }, ...config });
  const read = (path, more) => gateway.fresh("web_fetch", { url: pages.url + path, ...more });
  return { ...gateway, pages, read };
}

test("HTML becomes Markdown with absolute links, in each of three views", async () => {
  const body = `See <a href="../Kelp_(alga)?a=1&amp;b=2">this</a>.<table><tr><th>Sea<th>Depth<tr><td>North<td>95</table>`;
  const { read, pages } = await reading({ "/old": redirect("/a/b/page"), "/a/b/page": article("Kelp", body) });
  const [main, whole, source] = await Promise.all(
    ["main", "whole", "source"].map((view) => read("/old#top", { view })),
  );
  expect(main.text).toContain(`[From ${pages.url}/a/b/page ]\n# Kelp\n\nKelp grows fast`);
  expect(main.text).toContain(`[this](${pages.url}/a/Kelp_%28alga%29?a=1&b=2)`);
  expect(main.text).toContain("| North | 95 |");
  expect(main.text).not.toMatch(/Menu|track/);
  expect(whole.text).toContain(`[Menu](${pages.url}/menu)`);
  expect(source.text).toContain("<script>track()</script>");
});

test("a very long page is given whole, with its headings, lists, code and links", async () => {
  const start =
    '<title>Long</title><base href="/docs/"><script>track()</script><h2>Part <i>one</i></h2><p hidden>Unseen';
  const body = `${start}</p><ul><li><a href="a(1)">First</a><li>Second</ul><pre>x\n  y</pre>${"<p>More".repeat(31_000)}`;
  const { read, pages } = await reading({ "/": body });
  const { text } = await read("/");
  expect(text).toContain(
    `# Long\n\n## Part one\n\n- [First](${pages.url}/docs/a%281%29)\n- Second\n\n\`\`\`\nx\n  y\n\`\`\`\n\nMore\n\nMore`,
  );
  expect(text).toMatch(/very long.*\n.*Read on/);
});

test.each([5000, 31_000])("a page of %i tags that are never closed is read in order", async (tags) => {
  const { read } = await reading({ "/": `<p>First${"<span>".repeat(tags)} then <a href="/on">last</a>` });
  expect((await read("/")).text).toMatch(/First.*then.*\[last\]\(http.*\/on\)/s);
});

test("each kind of answer is read, or refused with the reason", async () => {
  const gbk = Buffer.from("c4e3bac3a3accac0bde7", "hex");
  const packed = (encoding, body) => answer("text/plain", body, { headers: { "content-encoding": encoding } });
  const cases = [
    [answer("text/plain; charset=GBK", gbk), "你好，世界"],
    [answer("text/html", Buffer.concat([Buffer.from('<meta charset="gb2312"><p>'), gbk])), "你好，世界"],
    [answer("text/plain; charset=iso-8859-1", Buffer.of(0x80, 0xe9)), "€é"],
    [answer("text/plain", gbk), "is not valid UTF-8"],
    [answer("application/json", '{"id":12345678901234567890}'), '\n{"id":12345678901234567890}'],
    [packed("gzip", gzipSync("unpacked")), "\nunpacked"],
    [packed("br", brotliCompressSync("unpacked")), "\nunpacked"],
    [answer("application/octet-stream", pdf("First", "Second")), "[Page 1 of 2]\nFirst\n\n[Page 2 of 2]\nSecond"],
    [answer("application/pdf", "%PDF-1.4 and no more"), "The PDF cannot be read: Invalid PDF structure", true],
    [answer("text/html", "<p>Gone fishing", { status: 503 }), /HTTP 503 Service Unavailable.*\nGone fishing/, true],
    [answer("application/zip", Buffer.from("PK\x03\x04\0\0")), "application/zip of 6 B, which is not text", true],
    [packed("gzip", gzipSync(Buffer.alloc(21 * 2 ** 20))), "over the limit of 20 MB", true],
    [packed("gzip", "not gzip"), "gave a broken answer", true],
    [
      (response) => response.writeHead(200, { "content-length": 9 }).write("half", () => response.destroy()),
      "broken",
      true,
    ],
  ];
  const { read } = await reading(Object.fromEntries(cases.map(([route], at) => [`/${at}`, route])));
  expect(await Promise.all(cases.map((_, at) => read(`/${at}`)))).toEqual(
    cases.map(([, text, isError = false]) => ({
      text: typeof text === "string" ? expect.stringContaining(text) : expect.stringMatching(text),
      isError,
    })),
  );
});

test("an image reaches the model as an image", async () => {
  const { read, model } = await reading({ "/": answer("image/jpeg", PIXEL) });
  await read("/");
  expect(model.requests.at(-1).raw).toContain(`data:image/png;base64,${PIXEL.toString("base64")}`);
});

test("a long text comes in parts that need no approval, and only the links that were read are known", async () => {
  const { call, asking, pages } = await reading({});
  const whole = `${Array.from({ length: 8000 }, (_, at) => `line ${at}`).join("\n")}\n${pages.url}/last`;
  pages.routes["/"] = answer("text/plain", whole);
  const url = `${pages.url}/`;
  let read = "";
  for (let offset = 0; offset !== undefined; ) {
    const { text } = await call("web_fetch", { url, offset });
    const [, part, next] = /^.*\n([^[]*)(?:\[Characters .* offset=(\d+)\.\])?$/.exec(text);
    if (offset === 0) await (await asking("web_fetch", { url: `${url}last` })).answer("deny");
    read += part;
    offset = next && Number(next);
  }
  expect(read).toBe(whole);
  expect(pages.requests).toHaveLength(1);
  expect((await call("web_fetch", { url: `${url}last` })).text).toContain("HTTP 404");
});

test("after a page, even an error page, an address that the model composed asks", async () => {
  const { call, asking, pages } = await reading({
    "/find": (response, { url }) => answer("text/plain", `No ${url.searchParams.get("q")}`, { status: 404 })(response),
  });
  const composed = `${pages.url}/leak?secret=1`;
  const { text } = await call("web_fetch", { url: `${pages.url}/find?q=${encodeURIComponent(composed)}` });
  expect(text).toContain(`No ${composed}`);
  const approval = await asking("web_fetch", { url: `${composed}#unsent` });
  expect(approval).toMatchObject({ preview: `GET ${composed}`, reason: expect.stringContaining("from 127.0.0.1") });
  await approval.answer("deny");
  expect(pages.requests).toHaveLength(1);
});

test("a redirect reaches neither a private listener nor a host that policy denies", async () => {
  const [hidden, denied, open] = [await site(), await site(), await site()];
  Object.assign(open.routes, { "/a": redirect(hidden.url), "/b": redirect(`http://localhost:${denied.port}/`) });
  const { fresh } = await agent({
    web: { allowHosts: [open.host, "localhost"] },
    policy: { rules: [{ action: "deny", host: "localhost" }] },
  });
  expect((await fresh("web_fetch", { url: `${open.url}/a` })).text).toContain(`add ${hidden.host} to web.allowHosts`);
  expect((await fresh("web_fetch", { url: `${open.url}/b` })).text).toContain("policy.rules.0 forbids it");
  expect((await fresh("web_fetch", { url: "file:///notes.txt" })).text).toContain("starts with http://");
  expect([...hidden.sockets, ...denied.sockets]).toEqual([]);
});

test("the gateway answers while hostile HTML is parsed, and a stop ends the parser", async () => {
  const { pages, client, model, running } = await reading({ "/": `${"<div>".repeat(50_000)}x` });
  model.script = calling({ name: "web_fetch", args: { url: pages.url } });
  const { runId } = await client.send("Read it.");
  const parser = await until(() => {
    const processes = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
    return new RegExp(`(\\d+) +${running.child.pid} .*convert\\.js`).exec(processes)?.[1];
  });
  expect((await client.ask("/status")).text).toContain("main");
  expect(isRunning(parser)).toBe(true);
  await client.send("/stop");
  await client.ended(runId);
  await until(() => !isRunning(parser));
});

test("HTTPS works through HTTPS_PROXY, and the certificate must fit the name", async () => {
  const { root, run, model } = await installed(undefined, { config: { web: { allowHosts: ["a.test", "b.test"] } } });
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert";
  const names = "-subj /CN=a.test -addext subjectAltName=DNS:a.test";
  execFileSync("openssl", `${request} ${names}`.split(" "), { cwd: root, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(root, name)));
  const secure = await site({ "/": answer("text/plain", "sealed") }, (serve) => createServer({ key, cert }, serve));
  const proxy = await proxyTo(secure.port);
  model.script = calling(...["a", "b"].map((name) => ({ name: "web_fetch", args: { url: `https://${name}.test/` } })));
  await run(["agent", "run", "Read."], { env: { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: join(root, "cert") } });
  expect(model.requests.at(-1).messages.slice(-2)).toMatchObject([
    { text: "[From https://a.test/ ]\nsealed" },
    { text: expect.stringContaining("b.test has a certificate that cannot be trusted") },
  ]);
  expect(proxy.tunnels.map(({ target }) => target).sort()).toEqual(["a.test:443", "b.test:443"]);
});
