import { expect, test } from "vitest";
import { browserTools } from "../../src/tools/browser/index.ts";
import { terse } from "../../src/tools/terse.ts";
import { webTools } from "../../src/tools/web/index.ts";
import { search } from "../../src/tools/web/search.ts";
import { inOrder, installed } from "../support/fixture.ts";
import { article } from "./documents.ts";
import { searchServer } from "./search-servers.ts";
import { agent, answer, redirect, site, stubReach } from "./sites.ts";

const ask = (query, settings) => search(query, settings, stubReach({}), new AbortController().signal);

test.each(["brave", "tavily", "searxng"])("%s is asked as it documents, and its results are listed", async (name) => {
  const found = (query) => [
    { title: query, url: "https://kelp.test/a", text: "Grows\n fast." },
    { title: "Not the web", url: "magnet:?xt=1", text: "" },
  ];
  const { settings } = await searchServer(name, (query) => (query === "nothing" ? [] : found(query)));
  expect(await ask("海带 & kelp", settings)).toEqual({
    content: "1. 海带 & kelp\nhttps://kelp.test/a\nGrows fast.",
    outside: { source: "127.0.0.1", links: ["https://kelp.test/a"] },
  });
  expect((await ask("nothing", settings)).content).toContain("Nothing was found");
});

test("a failed search names the remedy, and the key follows no redirect", async () => {
  for (const provider of ["brave", "tavily"]) {
    const { settings } = await searchServer(provider, () => []);
    await expect(ask("kelp", { ...settings, apiKey: "wrong" })).rejects.toThrow("check web.search.apiKey");
  }
  await expect(ask("a ".repeat(60), (await searchServer("brave", () => [])).settings)).rejects.toThrow("50 words");
  const [server, elsewhere] = [await site(), await site()];
  for (const [provider, route, remedy] of [
    ["tavily", answer("application/json", "{}", { status: 400 }), "refused the query"],
    ["searxng", answer("text/html", "Forbidden", { status: 403 }), "add json to search.formats"],
    ["searxng", "<h1>A router's login page</h1>", "not a list of results from SearXNG"],
    ["searxng", '{"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}', "engines did not answer"],
    ["tavily", redirect(elsewhere.url), "HTTP 302. The owner should check web.search.baseUrl"],
  ]) {
    server.routes["/search"] = route;
    await expect(ask("kelp", { provider, apiKey: "key", baseUrl: server.url })).rejects.toThrow(remedy);
  }
  expect(elsewhere.sockets).toEqual([]);
});

test("researching three pages into a note needs no approval", async () => {
  const pages = await site({
    "/one": article("One", 'More in <a href="three">part three</a>,<a href="four">four</a>.'),
    "/two": article("Two", "Otters eat urchins."),
    "/three": article("Three", "Urchins eat kelp."),
  });
  const hits = ["one", "two"].map((name) => ({ title: name, url: `${pages.url}/${name}`, text: "" }));
  const { settings } = await searchServer("brave", () => hits);
  const fetch = (name) => ({ name: "web_fetch", args: { url: `${pages.url}/${name}` } });
  const script = inOrder(
    { calls: [{ name: "web_search", args: { query: "kelp" } }] },
    { calls: [fetch("one"), fetch("two")] },
    { calls: [fetch("three")] },
    { calls: [{ name: "fs_write", args: { path: "kelp.md", content: "Otters protect kelp." } }] },
    { text: "Noted." },
  );
  const { run, read, model } = await installed(script, {
    config: { web: { allowHosts: [pages.host], search: settings } },
  });
  expect(await run(["agent", "run", "Research kelp."])).toMatchObject({ code: 0, stdout: "Noted.\n" });
  expect(read("kelp.md")).toBe("Otters protect kelp.");
  expect(model.requests[0].tools).toContain("web_search");
  expect(model.requests.at(-1).raw).toMatch(/Otters eat urchins.*Urchins eat kelp/);
});

test("a search vouches for no address in its own query, and its server stays closed to web.fetch", async () => {
  const server = await searchServer("searxng", (query) => [{ title: query, url: query, text: query }]);
  const { call, asking, fresh } = await agent({ web: { search: server.settings } });
  const url = `${server.url}/leak?secret=1`;
  expect((await fresh("web_fetch", { url })).text).toContain("not a public address");
  expect((await call("web_search", { query: url })).text).toContain(url);
  expect((await asking("web_fetch", { url })).reason).toContain("the model composed this address");
});

test("what is not configured or installed is not offered, and doctor says so without failing", async () => {
  const { run, model, configure, root } = await installed();
  const env = { PATH: root };
  await run(["agent", "run", "Hello."], { env });
  expect(model.requests[0].tools.filter((name) => /^(web|browser)_/.test(name))).toEqual(["web_fetch"]);
  expect((await run(["doctor"], { env })).stdout).toMatch(/browser\.open.*not offered\. Chrome or Chromium is not/);

  configure({ config: { browser: { executable: "/no/chrome" } } });
  expect(await run(["doctor"])).toMatchObject({ code: 1, stdout: expect.stringContaining("/no/chrome, which is no") });
});

test.each([
  [{ search: { provider: "brave" } }, "web.search.apiKey: brave needs this setting"],
  [{ search: { provider: "searxng" } }, "web.search.baseUrl: searxng needs this setting"],
  [{ search: { provider: "searxng", baseUrl: "localhost:8080" } }, "web.search.baseUrl: expected an address"],
  [{ allowHosts: ["http://nas.lan/"] }, "web.allowHosts.0: expected a host or host:port"],
])("%j is caught at load", async (web, problem) => {
  const { run } = await installed(undefined, { config: { web } });
  expect(await run(["agent", "run", "Hello."])).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) });
});

test("the web and browser tools are described in under 1,800 bytes", () => {
  const tools = [...webTools(), ...browserTools(undefined, undefined, () => {})];
  const specs = tools
    .map(terse)
    .map(({ name, description, shownSchema }) => ({ name, description, inputSchema: shownSchema }));
  expect(Buffer.byteLength(JSON.stringify(specs))).toBeLessThan(1800);
});
