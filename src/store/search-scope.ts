import { hash } from "node:crypto";
import type { HistoryQuery } from "../core/search/history.ts";
import { OWNER } from "../core/session.ts";

/** No word's term begins with this. */
export const SCOPE_SIGN = "§";

/**
 * Terms that stand for a session and a guest, with which the index skips everyone else's messages. They only spare
 * work: the query still compares the names. The owner has none, since ranking would count nearly every message for it.
 */
export function scopeOf({ owner, sessionKey }: Pick<HistoryQuery, "owner" | "sessionKey">): string[] {
  return [owner === OWNER ? undefined : owner, sessionKey]
    .filter((name) => name !== undefined)
    .map((name) => SCOPE_SIGN + hash("sha1", name).slice(0, 10));
}
