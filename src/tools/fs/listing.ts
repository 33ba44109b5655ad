import type { Dirent } from "node:fs";
import { opendir, readdir, stat } from "node:fs/promises";
import { LONG_FOLDER_BYTES } from "../../core/limits.ts";
import { rest, restIsDue, sorted } from "../../core/pace.ts";

/** A folder's entries in the order of their names. */
export async function listFolder(path: string): Promise<Dirent[]> {
  const isLong = (await stat(path)).size > LONG_FOLDER_BYTES;
  const entries = await (isLong ? listLongFolder(path) : readdir(path, { withFileTypes: true }));
  return sorted(entries, (a, b) => (a.name < b.name ? -1 : 1));
}

/** In the disk's order. */
export async function listLongFolder(path: string): Promise<Dirent[]> {
  const entries: Dirent[] = [];
  const folder = await opendir(path, { bufferSize: 1000 });
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) {
      entries.push(entry);
      if (restIsDue()) await rest();
    }
    return entries;
  } finally {
    folder.closeSync();
  }
}

/** `path.join` without the normalising, which shows when it is done for every file of a large tree. */
export function childOf(folder: string, name: string): string {
  return folder === "/" ? `/${name}` : `${folder}/${name}`;
}
