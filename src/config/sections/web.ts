import { bool, obj, oneOf, opt } from "@earendil-works/pi-schema";
import { parseHost, SEARCH_PROVIDERS, type SearchSettings } from "../../core/web.ts";
import type { Report } from "../problems.ts";
import { milliseconds, secret, text, texts, url } from "./fields.ts";

const search = obj(
  {
    provider: oneOf(SEARCH_PROVIDERS, { description: "Who answers web.search." }),
    apiKey: opt(secret("The key for Brave or Tavily.")),
    baseUrl: opt(
      url(
        "The server's address. SearXNG needs it, and json among its search.formats. It may be private, which opens it to web.search alone. Default: the service's own.",
      ),
    ),
  },
  { description: "The search service. Without one, there is no web.search." },
);

export const web = obj(
  {
    allowHosts: opt(
      texts(
        "Hosts, or host:port, that may be reached although their address is private. Write each as the address does.",
        [],
      ),
    ),
    proxyDns: opt(
      bool({ description: "A proxy resolves names, as one does that answers with 198.18.x.x.", default: false }),
    ),
    search: opt(search),
  },
  { description: "What the web and browser tools can reach." },
);

export const browser = obj(
  {
    executable: opt(
      text(
        "Chrome or Chromium: a path, or a name on PATH. A newly installed one is offered after a restart. Default: the one that is installed.",
      ),
    ),
    idleMs: opt(
      milliseconds(
        "How long a page stays open unused, unless its session waits for an approval. The browser exits with its last page.",
        300_000,
      ),
    ),
  },
  { description: "The browser that the agent drives." },
);

export function checkWeb(
  { allowHosts = [], search = {} }: { allowHosts?: (string | undefined)[]; search?: Partial<SearchSettings> },
  report: Report,
): void {
  allowHosts.forEach((entry, at) => {
    if (entry === undefined || parseHost(entry)) return;
    report({ path: ["web", "allowHosts", at], message: "expected a host or host:port, such as nas.lan or [::1]:3000" });
  });
  const needed = search.provider === "searxng" ? "baseUrl" : "apiKey";
  if (search.provider && search[needed] === undefined) {
    report({ path: ["web", "search", needed], message: `${search.provider} needs this setting`, unfinished: true });
  }
}
