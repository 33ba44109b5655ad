/** Stand-ins for the search services. They refuse whatever the services' documentation does not allow. */
import { answer, site } from "./sites.ts";

export const KEY = "search-key-0123456789";

const json = (status, body) => answer("application/json", JSON.stringify(body), { status });
const only = (names, allowed) => [...names].every((name) => allowed.includes(name));

function brave({ method, headers, url: { searchParams } }, find) {
  const refuse = (code) => json(422, { type: "ErrorResponse", error: { status: 422, code } });
  if (headers["x-subscription-token"] !== KEY) return refuse("SUBSCRIPTION_TOKEN_INVALID");
  const { q = "", count = "20", text_decorations = "true" } = Object.fromEntries(searchParams);
  const known = only(searchParams.keys(), ["q", "count", "text_decorations"]);
  const valid =
    q &&
    q.length <= 400 &&
    q.split(" ").length <= 50 &&
    count >= 1 &&
    count <= 20 &&
    headers.accept === "application/json";
  if (method !== "GET" || !known || !valid) return refuse("VALIDATION");
  const results = find(q).map(({ title, url, text }) => {
    return { title, url, description: text_decorations === "false" ? text : `<strong>${text}</strong>` };
  });
  const web = { type: "search", results: results.slice(0, count) };
  return json(200, { type: "search", query: { original: q }, ...(results.length > 0 && { web }) });
}

function tavily({ method, headers, body }, find) {
  if (headers.authorization !== `Bearer ${KEY}`) return json(401, { detail: { error: "Unauthorized" } });
  if (method !== "POST" || headers["content-type"] !== "application/json") return json(405, {});
  const { query, max_results = 5, ...unknown } = JSON.parse(body);
  const valid = query && query.length <= 400 && Number.isInteger(max_results) && max_results <= 20;
  if (!valid || Object.keys(unknown).length > 0) return json(400, { detail: { error: "Bad request" } });
  const results = find(query).map(({ title, url, text }) => ({ title, url, content: text, score: 0.5 }));
  return json(200, { query, results: results.slice(0, max_results), response_time: 0.1 });
}

function searxng({ method, url: { searchParams } }, find) {
  if (method !== "GET" || !searchParams.get("q") || !only(searchParams.keys(), ["q", "format"])) return json(400, {});
  if (searchParams.get("format") !== "json") return answer("text/html", "<h1>Results</h1>");
  const results = find(searchParams.get("q")).map(({ title, url, text }) => ({ title, url, content: text }));
  return json(200, { query: searchParams.get("q"), results, answers: [], unresponsive_engines: [] });
}

const SERVICES = {
  brave: ["/res/v1/web/search", brave],
  tavily: ["/search", tavily],
  searxng: ["/search", searxng],
};

export async function searchServer(provider, find) {
  const [path, serve] = SERVICES[provider];
  const server = await site({ [path]: (response, request) => serve(request, find)(response) });
  return { ...server, settings: { provider, baseUrl: server.url, ...(provider !== "searxng" && { apiKey: KEY }) } };
}
