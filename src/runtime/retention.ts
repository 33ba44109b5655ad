import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { DAY_MS } from "../core/ledger.ts";
import { findProfile } from "./profile.ts";
import type { Runtime } from "./runtime.ts";
import { pause } from "./waiting.ts";

const EVERY_MS = 3_600_000;
/** A chat channel puts a hash before the name, which tells its files from those that a person keeps there. */
const RECEIVED = /^[\da-f]{8}-/;

/** Prunes now and then every hour. Any number of gateways may do so at once. */
export async function keepPruning(runtime: Runtime, until: AbortSignal): Promise<void> {
  const log = runtime.services.logs.store;
  for (; !until.aborted; await pause(EVERY_MS, until)) {
    try {
      const pruned = { sessions: await pruneSessions(runtime, until), files: await pruneFiles(runtime) };
      if (pruned.sessions + pruned.files > 0) log.info("Pruned", pruned);
    } catch (error) {
      if (!until.aborted) log.error("Pruning failed, and is tried again in an hour", { error: messageOf(error) });
    }
  }
}

async function pruneSessions(runtime: Runtime, until: AbortSignal): Promise<number> {
  const { store, config } = runtime.services;
  const { sessionDays } = config.current.retention;
  if (sessionDays === undefined) return 0;
  const since = Date.now() - sessionDays * DAY_MS;
  const ofJobs = new Set((await store.jobs.list()).map(({ session }) => session.key));
  let count = 0;
  for (const key of await store.idleSessions(since)) {
    if (until.aborted) break;
    const session = ofJobs.has(key) ? undefined : await runtime.discard(key, "The session expired.", since);
    if (!session) continue;
    const sandbox =
      session.sandboxed && findProfile(config.current, session, { agentId: config.current.defaultAgent.id });
    if (sandbox) await rm(sandbox.workspace, { recursive: true, force: true });
    await runtime.sweep();
    count++;
  }
  return count;
}

async function pruneFiles({ services }: Runtime): Promise<number> {
  const { home, agents, retention } = services.config.current;
  if (retention.fileDays === undefined) return 0;
  const before = Date.now() - retention.fileDays * DAY_MS;
  const foldersIn = async (parent: string): Promise<string[]> =>
    (await namesIn(join(home, parent))).map((name) => join(home, parent, name));
  let count = await removeOld(join(home, "streams"), /\.jsonl$/, before);
  for (const folder of await foldersIn("output")) count += await removeOld(folder, /\.txt$/, before);
  for (const workspace of new Set([...agents.map((agent) => agent.workspace), ...(await foldersIn("sandboxes"))])) {
    count += await removeOld(join(workspace, "received"), RECEIVED, before);
  }
  return count;
}

async function removeOld(folder: string, pattern: RegExp, before: number): Promise<number> {
  // A command could have put a link there, to have files elsewhere deleted.
  if (!(await lstat(folder).catch(() => undefined))?.isDirectory()) return 0;
  let count = 0;
  for (const name of await namesIn(folder)) {
    const file = pattern.test(name) ? await lstat(join(folder, name)).catch(() => undefined) : undefined;
    if (!file?.isFile() || file.mtimeMs >= before) continue;
    await rm(join(folder, name), { force: true });
    count++;
  }
  return count;
}

function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}
