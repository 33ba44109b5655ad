import type { Dirent } from "node:fs";
import { opendir, readdir, stat } from "node:fs/promises";
import { LONG_FOLDER_BYTES } from "../../core/limits.ts";
import { sorted } from "../../core/pace.ts";

/** A folder's entries in the order of their names. */
export async function listFolder(path: string): Promise<Dirent[]> {
  const isLong = (await stat(path)).size > LONG_FOLDER_BYTES;
  const entries = await (isLong ? readInBatches(path) : readdir(path, { withFileTypes: true }));
  return sorted(entries, (a, b) => (a.name < b.name ? -1 : 1));
}

async function readInBatches(path: string): Promise<Dirent[]> {
  const entries: Dirent[] = [];
  for await (const entry of await opendir(path, { bufferSize: 1000 })) entries.push(entry);
  return entries;
}

/** `path.join` without the normalising, which shows when it is done for every file of a large tree. */
export function childOf(folder: string, name: string): string {
  return folder === "/" ? `/${name}` : `${folder}/${name}`;
}
