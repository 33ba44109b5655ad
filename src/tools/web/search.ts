import { urlToHttpOptions } from "node:url";
import type { ToolResult } from "../../core/tool.ts";
import type { SearchSettings } from "../../core/web.ts";
import { portOf } from "./address.ts";
import type { Reach } from "./dial.ts";
import { withoutEchoes } from "./links.ts";
import { shortened } from "./part.ts";
import { send } from "./request.ts";
import { SEARCH_SERVICES, type SearchService } from "./search-services.ts";

const RESULTS = 10;
const CHECK_ADDRESS = "The owner should check web.search.baseUrl.";

export async function search(
  query: string,
  { provider, apiKey = "", baseUrl }: SearchSettings,
  reach: Reach,
  signal: AbortSignal,
): Promise<ToolResult> {
  const service = SEARCH_SERVICES[provider];
  const { path, headers, body } = service.request(query, RESULTS, apiKey);
  const url = new URL(path, `${baseUrl ?? service.baseUrl}`.replace(/(\/search)?\/*$/, "/"));
  const { auth } = urlToHttpOptions(url);
  const login = auth && { authorization: `Basic ${Buffer.from(auth).toString("base64")}` };
  // No redirect is followed, since the key would go along.
  const { status, body: answer } = await send(
    { url, headers: { accept: "application/json", ...login, ...headers }, body },
    { ...reach, allowHosts: [`${url.hostname}:${portOf(url)}`] },
    signal,
  );
  if (status !== 200) {
    const usual = status === 429 || status >= 500 ? "Try again in a while." : CHECK_ADDRESS;
    throw new Error(`${service.name} answered HTTP ${status}. ${service.remedies[status] ?? usual}`);
  }

  const results = resultsIn(answer, service)
    .filter((it) => typeof it?.url === "string" && /^https?:\/\/\S{1,2000}$/.test(it.url))
    .slice(0, RESULTS);
  if (results.length === 0 && service.failed?.(JSON.parse(answer.toString())))
    throw new Error(`${service.name} found nothing, but some of its engines did not answer. Try again in a while.`);
  if (results.length === 0) return { content: "Nothing was found. Try other words." };
  const entries = results.map((it, at) =>
    `${at + 1}. ${lineOf(it.title, 200)}\n${it.url}\n${lineOf(it[service.excerpt], 1000)}`.trim(),
  );
  const links = results.map((it) => String(it.url));
  return { content: entries.join("\n\n"), outside: { source: url.hostname, links: withoutEchoes(links, query) } };
}

function resultsIn(answer: Buffer, service: SearchService): Record<string, unknown>[] {
  try {
    const results = service.results(JSON.parse(answer.toString()));
    if (Array.isArray(results)) return results;
  } catch {
    // The parser's message would quote the server.
  }
  throw new Error(`The answer is not a list of results from ${service.name}. ${CHECK_ADDRESS}`);
}

function lineOf(value: unknown, most: number): string {
  return typeof value === "string" ? shortened(value.replace(/\s+/g, " ").trim(), most) : "";
}
