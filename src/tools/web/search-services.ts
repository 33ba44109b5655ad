import type { SearchSettings } from "../../core/web.ts";

export interface SearchService {
  name: string;
  baseUrl?: string;
  request(query: string, count: number, key: string): { path: string; headers?: Record<string, string>; body?: string };
  /** The list of results in its answer, and the field of each that holds the excerpt. */
  results(answer: Record<string, unknown>): unknown;
  excerpt: string;
  /** Whether a list may be empty only because its sources did not answer. */
  failed?(answer: Record<string, unknown>): boolean;
  /** What to do about an HTTP status. */
  remedies: Record<number, string>;
}

const CHECK_KEY = "The owner should check web.search.apiKey.";
const QUOTA = "The plan's quota is used up.";

export const SEARCH_SERVICES: Record<SearchSettings["provider"], SearchService> = {
  brave: {
    name: "Brave Search",
    baseUrl: "https://api.search.brave.com",
    request: (q, count, key) => ({
      path: `res/v1/web/search?${new URLSearchParams({ q, count: String(count), text_decorations: "false" })}`,
      headers: { "x-subscription-token": key },
    }),
    // It leaves `web` out when it has found nothing.
    results: ({ type, web }) => (type === "search" ? ((web as { results?: unknown })?.results ?? []) : undefined),
    excerpt: "description",
    remedies: {
      401: CHECK_KEY,
      402: QUOTA,
      422: `Use at most 50 words. If it has fewer, the key was refused. ${CHECK_KEY}`,
    },
  },
  tavily: {
    name: "Tavily",
    baseUrl: "https://api.tavily.com",
    request: (query, count, key) => ({
      path: "search",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify({ query, max_results: count }),
    }),
    results: ({ results }) => results,
    excerpt: "content",
    remedies: { 400: "It refused the query. Try other words.", 401: CHECK_KEY, 432: QUOTA, 433: QUOTA },
  },
  searxng: {
    name: "SearXNG",
    request: (q) => ({ path: `search?${new URLSearchParams({ q, format: "json" })}` }),
    results: ({ results }) => results,
    excerpt: "content",
    failed: ({ unresponsive_engines: silent }) => Array.isArray(silent) && silent.length > 0,
    remedies: {
      403: "The owner should add json to search.formats in its settings.yml.",
      429: "Its limiter refused the request. Wait, or have the owner exempt this machine from it.",
    },
  },
};
