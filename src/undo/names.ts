/** A file's name need not be UTF-8, so paths here are "raw": one character for each byte. */

/** Relative to the workspace, all that is not in it. */
export const OUTSIDE = "..";

export function toRaw(path: string): string {
  return Buffer.from(path).toString("latin1");
}

export function fromRaw(path: string): string {
  return Buffer.from(path, "latin1").toString();
}

/** What to give the file system for a raw path under a raw root. The empty path is the root itself. */
export function onDisk(root: string, path: string): string | Buffer {
  const full = path === "" ? root : `${root}/${path}`;
  return /[\x80-\xff]/.test(full) ? Buffer.from(full, "latin1") : full;
}

export function childOf(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** The nearest first, and the root last. */
export function ancestorsOf(path: string): string[] {
  const folders: string[] = [];
  for (let inner = path; inner !== ""; inner = parentOf(inner)) folders.push(parentOf(inner));
  return folders;
}

export function isWithin(folder: string, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}
