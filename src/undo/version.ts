import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, lstatSync, openSync, type PathLike, readlinkSync, readSync } from "node:fs";
import { systemCodeOf } from "../core/errors.ts";
import { rest, restIsDue } from "../core/pace.ts";

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const PIECE_BYTES = 512 * 1024;

/** Why something is not looked into. */
export type Gap = "git" | "ignored" | "outside" | "closed" | "special" | "unreadable";

export interface Stamp {
  mode: number;
  uid: number;
  gid: number;
  size: number;
  ino: number;
  mtimeMs: number;
  ctimeMs: number;
}

/** A file, link or folder at one moment. */
export interface Version extends Stamp {
  /** Of a file's bytes or a link's target, once they are copied. */
  hash?: string;
  /** It was read so soon after a change that another could follow and leave the stamp as it is. */
  racy?: boolean;
  gap?: Gap;
}

/** By raw path, relative to the workspace. */
export type Tree = Map<string, Version>;

export interface Copy {
  version: Version & { hash: string };
  pieces: Uint8Array[];
}

const hasType = (type: number) => (stamp: Stamp | undefined) => ((stamp?.mode ?? 0) & constants.S_IFMT) === type;
export const isFile = hasType(constants.S_IFREG);
export const isLink = hasType(constants.S_IFLNK);
export const isFolder = hasType(constants.S_IFDIR);

/** Without the rest of a `Stats`. */
export function stampOf({ mode, uid, gid, size, ino, mtimeMs, ctimeMs }: Stamp): Stamp {
  return { mode, uid, gid, size, ino, mtimeMs, ctimeMs };
}

export function stampAt(path: PathLike): Stamp | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCodeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function sameStamp(a: Stamp, b: Stamp): boolean {
  return (
    a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode
  );
}

/** Whether a further change could still get the same timestamp. */
function isRecent({ ctimeMs }: Stamp): boolean {
  // Disks that count in whole seconds may count in twos. The others follow the kernel's tick.
  return Date.now() - ctimeMs < (ctimeMs % 1000 === 0 ? 2100 : 50);
}

/** By content where both are known. A folder's entries are versions of their own. */
export function same(a: Version | undefined, b: Version | undefined): boolean {
  if (!a || !b || a === b) return a === b;
  if (a.mode !== b.mode) return false;
  if (a.hash && b.hash) return a.hash === b.hash;
  return (isFolder(a) && !a.gap && !b.gap) || sameStamp(a, b);
}

export function canCopy(version: Version): boolean {
  return !version.gap && (isFile(version) || isLink(version)) && version.size <= MAX_FILE_BYTES;
}

/** Reads the file or link that was seen there. If it changes meanwhile, its stamp no longer fits the copy's. */
export async function copyOf(path: PathLike, seen: Stamp): Promise<Copy> {
  const racy = isRecent(seen);
  const pieces = isLink(seen) ? [readlinkSync(path, "buffer")] : await readPieces(path, seen);
  // Not a spread, which would give each version a hidden class of its own and slow every pass over a tree.
  return { version: Object.assign(stampOf(seen), { hash: await hashOf(pieces), racy }), pieces };
}

export async function hashOf(pieces: Uint8Array[]): Promise<string> {
  const hash = createHash("sha256");
  for (const piece of pieces) {
    if (restIsDue()) await rest();
    hash.update(piece);
  }
  return hash.digest("base64url").slice(0, 24);
}

async function readPieces(path: PathLike, seen: Stamp): Promise<Buffer[]> {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    if (!sameStamp(fstatSync(file), seen)) throw new Error("it is being changed");
    const pieces: Buffer[] = [];
    for (let position = 0; position < seen.size; position += PIECE_BYTES) {
      if (restIsDue()) await rest();
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, seen.size - position));
      if (readSync(file, piece, 0, piece.length, position) < piece.length) throw new Error("it is being changed");
      pieces.push(piece);
    }
    return pieces;
  } finally {
    closeSync(file);
  }
}
