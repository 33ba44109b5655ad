import { atMost } from "../core/at-most.ts";
import type { SessionEvent } from "../core/events.ts";
import type { Receipt } from "../core/protocol.ts";
import type { Intake } from "./intake.ts";
import type { Services } from "./services.ts";

const STOP_WAIT_MS = 10_000;

interface Parts {
  services: Services;
  intake: Intake;
  follow(receipt: Receipt, until: AbortSignal): AsyncGenerator<SessionEvent>;
}

export async function stopRuns(runtime: Parts, sessionKey: string, reason: string): Promise<void> {
  const session = await runtime.services.store.getSession(sessionKey);
  const runs = session ? await runtime.intake.openRuns(session) : [];
  // The last first, so that none begins because the one before it has ended.
  const receipts = await Promise.all(
    runs.reverse().map((runId) => runtime.intake.cancel(sessionKey, { runId, reason })),
  );
  if (runs.length === 0) await runtime.intake.cancel(sessionKey, { reason });
  const impatience = new AbortController();
  const ends = receipts.map(async (receipt) => {
    if (receipt) for await (const _ of runtime.follow(receipt, impatience.signal));
  });
  await atMost(STOP_WAIT_MS, Promise.all(ends));
  impatience.abort("done");
}
