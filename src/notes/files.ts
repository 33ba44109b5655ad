/** Reading and changing files in a folder that a sync program may be working on. */
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "../core/errors.ts";
import { editableText } from "../tools/fs/edit.ts";
import { explain } from "../tools/fs/errors.ts";
import { exclusively } from "../tools/fs/lock.ts";
import { type Existing, load, revise } from "../tools/fs/save.ts";
import { excuse } from "../tools/shell/confine/watch.ts";

const RETRY_MS = [20, 100];
/** A program that saves in place empties the file first. */
const REFILL_MS = 500;

export function isNote(path: string): boolean {
  return /\.md$/i.test(path);
}

/** For searching, where a damaged text is better than none. */
export function wordsIn(note: Existing | undefined): string {
  return note?.bytes ? legacyHookDecode(note.bytes) : "";
}

export async function requireVault(root: string): Promise<void> {
  if ((await stat(root).catch(() => undefined))?.isDirectory()) return;
  throw new Error(
    `The vault ${root} is not a folder that can be opened. It must be mounted, or notes.vault corrected. No other folder will do.`,
  );
}

/** A read that fails or comes up short is tried again, and never passes for the note's text. */
export async function loadNote(path: string, isLocal = false, waits = RETRY_MS): Promise<Existing | undefined> {
  try {
    const existing = await load(path, isLocal);
    if (existing?.bytes && existing.bytes.length !== existing.stats.size) throw new Error("it came up short");
    return existing;
  } catch (error) {
    if (waits.length === 0) throw new Error(`${path} cannot be read just now (${messageOf(error)}). Try again later.`);
    await sleep(waits[0]);
    return loadNote(path, isLocal, waits.slice(1));
  }
}

/** Nothing if there is no such note. It rejects for one that an edit could damage. */
export async function loadForChange(path: string): Promise<{ existing: Existing | undefined; before?: string }> {
  let existing = await loadNote(path);
  if (existing?.stats.size === 0 && Date.now() - existing.stats.ctimeMs < REFILL_MS)
    existing = await sleep(REFILL_MS).then(() => loadNote(path));
  if (!existing && existsSync(join(dirname(path), `.${basename(path)}.icloud`)))
    throw new Error(`${path} is in iCloud but not on this computer. Download it first.`);
  return { existing, before: existing && editableText(path, existing) };
}

/** `change` is given the note as it is, and again if someone else saves first. */
export function changeNote(
  path: string,
  change: (before: string | undefined) => string | Promise<string>,
): Promise<{ before?: string; text: string }> {
  return exclusively(path, () =>
    revise(path, async () => {
      const loaded = await loadForChange(path);
      return { ...loaded, text: await change(loaded.before) };
    }).then(
      (changed) => {
        excuse(path);
        return changed;
      },
      (error: unknown) => Promise.reject(explain(error, path)),
    ),
  );
}
