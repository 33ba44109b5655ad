import { int, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Config } from "../../core/config.ts";
import type { Tool } from "../../core/tool.ts";
import { parseAddress, withoutFragment } from "./address.ts";
import { VIEWS } from "./convert/job.ts";
import type { Reach } from "./dial.ts";

export const urlParameter = str({ description: "http(s) address" });
export const offsetParameter = opt(int({ description: "Character to read on from", minimum: 0 }));

const fetchSchema = obj({
  url: urlParameter,
  offset: offsetParameter,
  view: opt(oneOf(VIEWS, { description: "Of HTML; default main" })),
});
const searchSchema = obj({ query: str({ description: "Keywords", minLength: 1, maxLength: 400 }) });

export function webTools(config: () => Config, reach: () => Reach): Tool[] {
  const fetch: Tool<Static<typeof fetchSchema>> = {
    name: "web.fetch",
    description: "Read a web page as Markdown, or a PDF, text or image.",
    inputSchema: fetchSchema,
    repeatable: true,
    effects: ({ url }) => [{ kind: "fetch", url: withoutFragment(parseAddress(url)).href }],
    preview: ({ url }) => `GET ${withoutFragment(parseAddress(url))}`,
    async handler({ url, offset = 0, view = "main" }, context) {
      const { fetchPage } = await import("./fetch.ts");
      return fetchPage({ url: withoutFragment(parseAddress(url)), offset, view }, reach(), context);
    },
  };

  const search: Tool<Static<typeof searchSchema>> = {
    name: "web.search",
    description: "Search the web. Gives titles, addresses and excerpts.",
    inputSchema: searchSchema,
    repeatable: true,
    offered: () => config().web.search !== undefined,
    effects: () => [],
    async handler({ query }, { abortSignal }) {
      const settings = config().web.search;
      if (!settings) throw new Error("No search service is configured. The owner can set web.search.provider.");
      return (await import("./search.ts")).search(query, settings, reach(), abortSignal);
    },
    async diagnose() {
      const settings = config().web.search;
      if (!settings) return "not offered. Set web.search to have it.";
      await (await import("./search.ts")).search(
        "weather",
        settings,
        reach(),
        AbortSignal.timeout(config().tools.timeoutMs),
      );
      return `${settings.provider} answers`;
    },
  };

  return [fetch, search];
}
