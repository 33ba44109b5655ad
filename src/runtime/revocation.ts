/** Rights follow the person, so what they set going ends when their access does. */
import { findPerson } from "../core/channel.ts";
import { isMessage, type TurnOptions } from "../core/inbox.ts";
import { channelOf } from "../core/session.ts";
import type { Runtime } from "./runtime.ts";
import type { Services } from "./services.ts";
import { stateOf } from "./state-cache.ts";

const REASON = "The sender's access was revoked.";

/** Pauses the jobs that they made or that report to them, and stops their turns, in groups and subagents too. */
export async function endWorkOf(runtime: Runtime, person: string, directChats: string[]): Promise<void> {
  const { store } = runtime.services;
  const isTheirs = (options: TurnOptions): boolean =>
    options.person === person || directChats.includes(options.job?.chat.session.key ?? "");
  for (const { id, options } of await store.jobs.list()) if (isTheirs(options)) await (await runtime.jobs()).pause(id);
  for (const key of directChats) await runtime.stopSession(key, REASON);
  for (const key of await store.unfinishedSessions()) {
    // The inbox first, so that a message that starts meanwhile is found as the turn.
    const waiting = (await store.inbox(key, 0)).filter(isMessage).map(({ runId, input }) => ({ runId, ...input }));
    const session = await store.getSession(key);
    const turn = session && (await stateOf(store, session)).turn;
    for (const { runId, options } of [...waiting.reverse(), ...(turn ? [turn] : [])]) {
      if (isTheirs(options)) await runtime.intake.cancel(key, { runId, reason: REASON });
    }
  }
}

/** Whether the person behind a job has lost the role that they made it in, as by an edit of the configuration. */
export async function hasLostRights({ config, store }: Services, { person, sender }: TurnOptions): Promise<boolean> {
  if (person === undefined) return false;
  const channel = channelOf(person);
  const settings = config.current.channels[channel];
  // A channel that is switched off does not say who its owners are.
  if (!settings) return false;
  const role = (await findPerson(store.ledger, settings, { channel, id: person.slice(channel.length + 1) }))?.role;
  return role !== "owner" && !(role === "guest" && sender !== undefined);
}
