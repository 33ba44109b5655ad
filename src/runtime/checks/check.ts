import { atMost } from "../../core/at-most.ts";
import { messageOf } from "../../core/errors.ts";
import type { Check } from "../../core/protocol.ts";

const PATIENCE_MS = 40_000;

/** `examine` gives what it found, or throws with the cause and the remedy. */
export async function check(name: string, examine: () => string | Promise<string>): Promise<Check> {
  try {
    return { name, ok: true, detail: await examine() };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}

/** For a part's own test, which may never end. */
export async function inTime(examination: Promise<string>): Promise<string> {
  const found = await atMost(PATIENCE_MS, Promise.all([examination]));
  if (!found) throw new Error(`It gave no answer in ${PATIENCE_MS / 1000} s. Check its settings and the network.`);
  return found[0];
}

export function requireNone(problems: readonly string[]): void {
  if (problems.length > 0) throw new Error(problems.join("\n"));
}
