/** Every turn looks at the same few files, so what is made of each is kept until the file changes. */
import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { formatBytes } from "../core/limits.ts";
import { decodeText, plainText } from "../core/text.ts";

const TEXT_BYTES = 16 * 1024 * 1024;
const REMEMBERED = 2000;
/** Two changes this close may share a timestamp. */
const SETTLED_MS = 50;

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A file stands where a folder is needed, or a folder is closed to this user.
    return undefined;
  }
}

export function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino}:${size}:${Math.abs(Date.now() - ctimeMs) < SETTLED_MS ? Math.random() : ctimeMs}`;
}

/** Gives nothing for a path that does not exist. */
export function untilChanged<Value>(load: (path: string) => Value): (path: string) => Value | undefined {
  const known = new Map<string, { stamp: string; value: Value }>();
  return (path) => {
    const stats = statOf(path);
    if (!stats) return undefined;
    const stamp = stampOf(stats);
    if (known.size > REMEMBERED) known.clear();
    if (known.get(path)?.stamp !== stamp) known.set(path, { stamp, value: load(path) });
    return known.get(path)?.value;
  };
}

export const namesIn = untilChanged((folder): ReadonlySet<string> => {
  try {
    return new Set(readdirSync(folder).sort());
  } catch {
    return new Set();
  }
});

/** Takes the byte order mark and line endings that editors write. */
export function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file.");
  if (stats.size > TEXT_BYTES) throw new Error(`it is over ${formatBytes(TEXT_BYTES)}. Split it.`);
  const bytes = readFileSync(path);
  try {
    return plainText(decodeText(bytes));
  } catch {
    throw new Error("it is not UTF-8 text. Save it as UTF-8.");
  }
}
