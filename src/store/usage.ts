/** What model calls have cost: for reports, and for the caps on a day, a turn and a tree of subagents. */
import { promptTokens } from "../core/model.ts";
import {
  type Charge,
  type Spending,
  USAGE_DIMENSIONS,
  type UsageDimension,
  type UsageQuery,
  type UsageRow,
} from "../core/usage.ts";
import type { Database, Sql } from "./database.ts";
import { charge as chargeTree } from "./trees.ts";

const TURN_KEPT_MS = 30 * 86_400_000;
const COLUMNS: Record<UsageDimension, string> = {
  day: "day",
  agent: "agent_id",
  session: "session_key",
  model: "model",
};

export async function recordCharge(sql: Sql, key: string, charge: Charge): Promise<void> {
  const { usage, day, agentId, model, tree, turn } = charge;
  const { input, output, cacheRead, cacheWrite, cost } = usage;
  const tokens = promptTokens(usage) + output;
  const unpricedTokens = cost === null ? tokens : 0;
  await sql.all(
    `INSERT INTO usage (day, session_key, agent_id, model, requests, input, output, cache_read, cache_write, cost,
       unpriced, unpriced_tokens)
     VALUES (?, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (day, session_key, agent_id, model) DO UPDATE SET
       requests = usage.requests + 1, input = usage.input + excluded.input, output = usage.output + excluded.output,
       cache_read = usage.cache_read + excluded.cache_read, cache_write = usage.cache_write + excluded.cache_write,
       cost = usage.cost + excluded.cost, unpriced = usage.unpriced + excluded.unpriced,
       unpriced_tokens = usage.unpriced_tokens + excluded.unpriced_tokens`,
    ...[
      day,
      key,
      agentId,
      model,
      input,
      output,
      cacheRead,
      cacheWrite,
      cost ?? 0,
      Number(cost === null),
      unpricedTokens,
    ],
  );
  if (tree) await chargeTree(sql, tree, usage);
  if (!turn) return;
  await sql.all("DELETE FROM turn_usage WHERE began_at < ?", Date.now() - TURN_KEPT_MS);
  await sql.all(
    `INSERT INTO turn_usage (run_id, began_at, tokens, cost, unpriced_tokens) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (run_id) DO UPDATE SET tokens = turn_usage.tokens + excluded.tokens,
       cost = turn_usage.cost + excluded.cost, unpriced_tokens = turn_usage.unpriced_tokens + excluded.unpriced_tokens`,
    ...[turn, Date.now(), tokens, cost ?? 0, unpricedTokens],
  );
}

export async function spending(sql: Sql, of: { day: string } | { turn: string }): Promise<Spending> {
  const [tokens, source, value] =
    "day" in of
      ? ["input + output + cache_read + cache_write", "usage WHERE day = ?", of.day]
      : ["tokens", "turn_usage WHERE run_id = ?", of.turn];
  const [row] = await sql.all<Spending>(
    `SELECT ${total(tokens)} AS tokens, ${total("cost")} AS cost, ${total("unpriced_tokens")} AS "unpricedTokens"
     FROM ${source}`,
    value,
  );
  return row as Spending;
}

export function usageRows(database: Database, query: UsageQuery): Promise<UsageRow[]> {
  const { by = ["model"], sessionKey, agentId, model, from, to } = query;
  const filters = Object.entries({
    "session_key = ?": sessionKey,
    "agent_id = ?": agentId,
    "model = ?": model,
    "day >= ?": from,
    "day <= ?": to,
  }).filter(([, value]) => value !== undefined);
  const dimensions = USAGE_DIMENSIONS.filter((dimension) => by.includes(dimension));
  const groups = dimensions.map((dimension) => COLUMNS[dimension]).join(", ");
  return database.scan(
    `SELECT ${dimensions.map((dimension) => `${COLUMNS[dimension]} AS "${dimension}", `).join("")}
       ${total("requests")} AS requests, ${total("input")} AS input, ${total("output")} AS output,
       ${total("cache_read")} AS "cacheRead", ${total("cache_write")} AS "cacheWrite", ${total("cost")} AS cost,
       ${total("unpriced")} AS unpriced
     FROM usage WHERE ${["TRUE", ...filters.map(([condition]) => condition)].join(" AND ")}
     ${groups && `GROUP BY ${groups} ORDER BY ${groups}`}`,
    ...filters.map(([, value]) => value as string),
  );
}

function total(expression: string): string {
  return `coalesce(sum(${expression}), 0)`;
}
