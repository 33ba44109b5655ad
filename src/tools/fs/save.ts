import { closeSync, constants, lstatSync, openSync, readFileSync, renameSync, type Stats } from "node:fs";
import { access, type FileHandle, mkdir, open, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { acrossProcesses } from "../../disk/lock.ts";
import { requireFile } from "./errors.ts";
import { READ_FLAGS } from "./open.ts";

/** The largest file that is held in memory to be edited or compared. */
export const EDITABLE_BYTES = 16 * 1024 * 1024;
const SMALL_BYTES = 64 * 1024;

/** How often a change is worked out anew because someone else saved the file first. */
const ATTEMPTS = 50;

export interface Existing {
  stats: Stats;
  /** Absent when the file is over `EDITABLE_BYTES`. */
  bytes?: Buffer;
}

/** With `isLocal`, a small file is read in this tick, at a fraction of the cost. Elsewhere a read may take seconds. */
export async function load(path: string, isLocal = false): Promise<Existing | undefined> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  requireFile(path, stats);
  if (stats.size > EDITABLE_BYTES) return { stats };
  // A file without blocks may be one that a sync program has yet to download.
  const isQuick = isLocal && stats.blocks > 0 && stats.size <= SMALL_BYTES;
  return { stats, bytes: isQuick ? readNow(path) : await readFile(path, { flag: READ_FLAGS }) };
}

/** Saves the text that `plan` works out from what it loaded, and has it plan again if the file changed meanwhile. */
export async function revise<Plan extends { existing: Existing | undefined; text: string }>(
  path: string,
  plan: () => Promise<Plan>,
): Promise<Plan> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const planned = await plan();
    if (await save(path, planned.text, planned.existing)) return planned;
  }
  throw new Error(`${path} keeps being changed by something else, so it was left alone. Try again later.`);
}

/**
 * Gives false, and changes nothing, if the file is no longer what was loaded. After a crash at any moment, it holds
 * either all the old text or all the new.
 */
export async function save(path: string, text: string, loaded: Existing | undefined): Promise<boolean> {
  const replaced = loaded?.stats;
  const folder = dirname(path);
  // A rename would go through even where the owner has made the file read-only.
  if (replaced) await access(path, constants.W_OK);
  const firstCreated = replaced ? undefined : await mkdir(folder, { recursive: true });
  const draft = join(folder, `.holdfast-${crypto.randomUUID()}.tmp`);
  try {
    await synced(await open(draft, "wx", replaced ? 0o600 : 0o666), async (handle) => {
      await handle.writeFile(text);
      if (replaced) await copyPermissions(replaced, handle);
    });
    const saved = await acrossProcesses(path, () => {
      if (!isStill(path, loaded)) return false;
      renameSync(draft, path);
      return true;
    });
    if (saved) await syncFolders(folder, dirname(firstCreated ?? path));
    return saved;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Never replaces another file. On a disk that ignores letter case, `to` may be `from` in another spelling. */
export async function moveFile(from: string, to: string): Promise<void> {
  const firstCreated = await mkdir(dirname(to), { recursive: true });
  await acrossProcesses(to, () => {
    const taken = lstatSync(to, { throwIfNoEntry: false });
    if (taken && taken.ino !== lstatSync(from).ino) throw new Error(`${to} exists. Choose another name.`);
    renameSync(from, to);
  });
  await syncFolders(dirname(to), dirname(firstCreated ?? to));
  await syncFolders(dirname(from), dirname(from));
}

/** Two saves can share a timestamp, so the bytes are compared too. The last look leaves an editor microseconds. */
function isStill(path: string, loaded: Existing | undefined): boolean {
  const hasStamp = (): boolean => {
    const now = lstatSync(path, { throwIfNoEntry: false });
    return now?.ino === loaded?.stats.ino && now?.ctimeMs === loaded?.stats.ctimeMs;
  };
  return hasStamp() && (!loaded?.bytes || loaded.bytes.equals(readNow(path))) && hasStamp();
}

function readNow(path: string): Buffer {
  const file = openSync(path, READ_FLAGS);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}

async function copyPermissions({ uid, gid, mode }: Stats, handle: FileHandle): Promise<void> {
  // Only root may give a file away, and some disks have no owners at all.
  await handle.chown(uid, gid).catch(() => {});
  await handle.chmod(mode & 0o7777);
}

async function syncFolders(deepest: string, highest: string): Promise<void> {
  // The file is in place by now, so a disk that cannot sync folders must not make this a failure.
  await open(deepest, "r")
    .then(synced)
    .catch(() => {});
  if (deepest.length > highest.length) await syncFolders(dirname(deepest), highest);
}

async function synced(handle: FileHandle, fill?: (handle: FileHandle) => Promise<void>): Promise<void> {
  try {
    await fill?.(handle);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
