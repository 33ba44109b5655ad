import { hash } from "node:crypto";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCodeOf } from "../core/errors.ts";

/** A lock file is held for a single tick, so one that stays this long was left by a crash. */
const ABANDONED_MS = 5000;

/** Runs a short step while no other Holdfast process runs one for the same path. */
export async function acrossProcesses<Result>(path: string, step: () => Result): Promise<Result> {
  const lock = join(dirname(path), `.holdfast-${hash("sha1", path).slice(0, 16)}.lock`);
  while (!take(lock)) await sleep(2);
  try {
    return step();
  } finally {
    rmSync(lock, { force: true });
  }
}

function take(lock: string): boolean {
  try {
    writeFileSync(lock, "", { flag: "wx" });
    return true;
  } catch (error) {
    if (systemCodeOf(error) !== "EEXIST") throw error;
    const held = lstatSync(lock, { throwIfNoEntry: false });
    if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED_MS) rmSync(lock, { force: true });
    return false;
  }
}
