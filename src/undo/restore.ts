import { hash } from "node:crypto";
import { chmodSync, mkdirSync, type PathLike, renameSync, rmdirSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { messageOf, systemCodeOf } from "../core/errors.ts";
import { formatBytes } from "../core/limits.ts";
import { rest, restIsDue } from "../core/pace.ts";
import type { Doubt, TurnChange } from "./changes.ts";
import type { Copies } from "./copies.ts";
import { giveBack, syncFolder, writeSynced } from "./durable.ts";
import type { Kept } from "./kept.ts";
import { ancestorsOf, childOf, onDisk, parentOf } from "./names.ts";
import { canCopy, copyOf, type Gap, isFolder, isLink, MAX_FILE_BYTES, same, stampAt, type Version } from "./version.ts";

const EDITED = "changed since";
const BEHIND_LINK = "a folder on the way is now a link";
const NO_COPY = "no copy was kept: it was unreadable, or room (undo.maxMegabytes) or time ran out";
const TOO_LARGE = `over ${formatBytes(MAX_FILE_BYTES)}`;
const REASONS: Record<Gap | Doubt, string> = {
  git: "version control's own state, which undo never touches",
  ignored: "an ignored folder",
  outside: "outside the workspace",
  closed: "closed to tools",
  special: "not a file, a folder or a link",
  unreadable: "could not be read",
  crash: "changed during or after a call that was cut short",
  shared: "another session was at work on it at the same time",
};
const SYSTEM_REASONS: Record<string, string> = {
  ENOTEMPTY: "it holds other files",
  ENOENT: "its folder is gone",
  ENOTDIR: "its folder is gone",
  EACCES: "no permission to change it",
};
const OWNER_ACCESS = 0o700;
const FILES_AT_ONCE = 8;

export interface Outcome extends TurnChange {
  /** Why it was not restored. */
  left?: string;
}

interface Job {
  outcome: Outcome;
  /** What is at the path now. */
  found: Version | undefined;
}

/** Puts one workspace's changes back. It goes by what it finds, so after a crash it can simply run again. */
export class Restorer {
  readonly #root: string;
  readonly #copies: Copies;
  readonly #kept: Kept;

  constructor(root: string, copies: Copies, kept: Kept) {
    this.#root = root;
    this.#copies = copies;
    this.#kept = kept;
  }

  async restore(changes: TurnChange[], keptUnder: string): Promise<Outcome[]> {
    const outcomes = changes.map((change): Outcome => ({ ...change }));
    const jobs = new Map<Outcome, Job>();
    await together(outcomes, async (outcome) => {
      const job = await attempt(outcome, () => this.#plan(outcome));
      if (job?.replaced) await this.#kept.add("replaced", childOf(keptUnder, outcome.path), job.replaced);
      if (job) jobs.set(outcome, { outcome, found: job.found });
    });
    await this.#kept.sync();

    const inward = outcomes.flatMap((outcome) => jobs.get(outcome) ?? []);
    const outward = inward.toReversed();
    // A read-only folder is opened up while its entries are restored.
    await each(inward, (job) => this.#setFolderMode(job, (job.found?.mode ?? 0) | OWNER_ACCESS));
    await each(outward, (job) => this.#clear(job));
    await each(inward, (job) => this.#putBackFolder(job));
    await together(inward, (job) => each([job], () => this.#putBackFile(job)));
    for (const job of outward) {
      const { left, before, after } = job.outcome;
      await attempt(job.outcome, () => this.#setFolderMode(job, (left ? after : before)?.mode));
    }
    const folders = new Set(inward.map(({ outcome }) => parentOf(outcome.path)));
    await together([...folders], (folder) => syncFolder(this.#at(folder)));

    for (const { path, left, interrupted, original } of outcomes) {
      const pieces = (left || interrupted) && (await this.#contentOf(original));
      if (pieces) await this.#kept.add("earlier", childOf(keptUnder, path), pieces);
    }
    await this.#kept.sync();
    return outcomes;
  }

  /** Gives nothing when the path is already as it was, and throws why it must be left. */
  async #plan(outcome: Outcome): Promise<(Job & { replaced?: Uint8Array[] }) | undefined> {
    const { path, before, after, doubt } = outcome;
    const obstacle = doubt ?? before?.gap ?? after?.gap;
    if (obstacle) throw new Error(REASONS[obstacle]);
    if ([before, after].some((it) => it && !isFolder(it) && !canCopy(it))) throw new Error(TOO_LARGE);
    if (before && !isFolder(before) && !(await this.#contentOf(before))) throw new Error(NO_COPY);
    if (this.#isBehindLink(path)) {
      if (after) throw new Error(BEHIND_LINK);
      // It may be the turn's own link, where a folder is about to be put back.
      return { outcome, found: undefined };
    }
    if (stampAt(this.#draftFor(path))) unlinkSync(this.#draftFor(path));
    const stamp = stampAt(this.#at(path));
    const copy = stamp && canCopy(stamp) ? await copyOf(this.#at(path), stamp) : undefined;
    const job = { outcome, found: copy?.version ?? stamp, replaced: copy?.pieces };
    if (same(job.found, before)) return undefined;
    if (!same(job.found, after) && !isHalfway(job)) throw new Error(EDITED);
    return job;
  }

  /** Takes away what cannot be replaced in one step. */
  #clear(job: Job): void {
    const { before } = job.outcome;
    if (!job.found || (before && isFolder(before) === isFolder(job.found))) return;
    (isFolder(job.found) ? rmdirSync : unlinkSync)(this.#unchanged(job));
    job.found = undefined;
  }

  #putBackFolder(job: Job): void {
    const { path, before } = job.outcome;
    if (!before || !isFolder(before) || isFolder(job.found)) return;
    mkdirSync(this.#unchanged(job), OWNER_ACCESS);
    giveBack(this.#at(path), before);
    job.found = stampAt(this.#at(path));
    this.#setFolderMode(job, before.mode | OWNER_ACCESS);
  }

  async #putBackFile(job: Job): Promise<void> {
    const { path, before } = job.outcome;
    if (!before || isFolder(before) || isFolder(job.found)) return;
    const pieces = await this.#contentOf(before);
    if (!pieces) throw new Error(NO_COPY);
    this.#unchanged(job);
    const draft = this.#draftFor(path);
    try {
      if (isLink(before)) symlinkSync(Buffer.concat(pieces), draft);
      else await writeSynced(draft, pieces, before);
      renameSync(draft, this.#unchanged(job));
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    job.found = undefined;
  }

  #setFolderMode(job: Job, mode: number | undefined): void {
    if (!job.found || !isFolder(job.found) || mode === undefined || mode === job.found.mode) return;
    chmodSync(this.#unchanged(job), mode & 0o7777);
    job.found = stampAt(this.#at(job.outcome.path));
  }

  /** Gives the path after a last look, to be used in the same tick. */
  #unchanged({ outcome: { path }, found }: Job): PathLike {
    if (this.#isBehindLink(path)) throw new Error(BEHIND_LINK);
    const now = stampAt(this.#at(path));
    // Not the change time, which also moves when another name of the same file is restored.
    const fields = isFolder(found) ? (["mode", "ino"] as const) : (["mode", "ino", "size", "mtimeMs"] as const);
    if (fields.some((field) => now?.[field] !== found?.[field])) throw new Error(EDITED);
    return this.#at(path);
  }

  #isBehindLink(path: string): boolean {
    const folders = ancestorsOf(childOf(this.#root, path).replace(/\/$/, "")).slice(0, -1);
    return folders.reverse().some((folder) => isLink(stampAt(onDisk(folder, ""))));
  }

  async #contentOf(version: Version | undefined): Promise<Uint8Array[] | undefined> {
    return version?.hash === undefined ? undefined : this.#copies.read(version.hash);
  }

  /** The same name after a crash, so that no draft is left behind. */
  #draftFor(path: string): PathLike {
    return this.#at(childOf(parentOf(path), `.holdfast-${hash("sha1", this.#kept.undoId + path).slice(0, 16)}.tmp`));
  }

  #at(path: string): PathLike {
    return onDisk(this.#root, path);
  }
}

/** A step that fails leaves its path as it is, and the others go on. */
async function attempt<Result>(outcome: Outcome, step: () => Result): Promise<Awaited<Result> | undefined> {
  if (restIsDue()) await rest();
  try {
    return await step();
  } catch (error) {
    outcome.left ??= SYSTEM_REASONS[systemCodeOf(error) ?? ""] ?? messageOf(error);
    return undefined;
  }
}

async function each(jobs: Job[], step: (job: Job) => unknown): Promise<void> {
  for (const job of jobs) if (!job.outcome.left) await attempt(job.outcome, () => step(job));
}

/** A disk commits the syncs that wait at one time together. A failure is thrown once no step is running. */
async function together<Item>(items: Item[], step: (item: Item) => Promise<void>): Promise<void> {
  const queue = items.values();
  async function work(): Promise<void> {
    for (const item of queue) await step(item);
  }
  for (const ended of await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, work))) {
    if (ended.status === "rejected") throw ended.reason;
  }
}

/** The states that an undo passes through, and may have crashed in. Nobody's work is in them. */
function isHalfway({ outcome: { before, after }, found }: Job): boolean {
  if (!found) return isFolder(before) !== isFolder(after);
  return isFolder(found) && [before, after].some((it) => it && found.mode === (it.mode | OWNER_ACCESS));
}
