import { setTimeout as sleep } from "node:timers/promises";

/** Half a second at first, then 2.5 times as long each time. The jitter keeps many waiters from returning at once. */
export function backoffMs(attempt: number, longestMs: number): number {
  return Math.round(Math.min(500 * 2.5 ** attempt, longestMs) * (0.9 + Math.random() * 0.2));
}

/** Returns early, and quietly, when the signal fires. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
