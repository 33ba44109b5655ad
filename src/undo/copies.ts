import { rest, restIsDue, sorted } from "../core/pace.ts";
import { type Database, PAGE, type Sql } from "./database.ts";
import { onDisk } from "./names.ts";
import type { Space } from "./space.ts";
import { type Scope, survey } from "./survey.ts";
import { type Copy, canCopy, copyOf, hashOf, PIECE_BYTES, type Tree, type Version } from "./version.ts";

/** What is not copied by then is left for the next call. */
const COPYING_MS = 20_000;
/** About what a file's rows take beside its bytes. */
const ROW_BYTES = 600;

type PathCopy = Copy & { path: string };
/** Every command loads a whole workspace of these, and lists parse much faster than objects. */
type Entry = [path: string, hash: string, racy: boolean, number, number, number, number, number, number, number];

/** The contents of files, each stored once, and the latest known version of each path. */
export class Copies {
  readonly #database: Database;
  readonly #space: Space;

  constructor(database: Database, space: Space) {
    this.#database = database;
    this.#space = space;
  }

  /** What was last copied of the scope, by any session. */
  async latest({ root, paths = [""] }: Scope): Promise<Tree> {
    const tree: Tree = new Map();
    async function load(database: Database, from: string, below: string): Promise<void> {
      const [page] = await database.read((sql) =>
        sql<{ entries: string | null; last: string }>(
          `SELECT group_concat(entry) AS entries, max(path) AS last FROM
           (SELECT path, entry FROM files WHERE workspace = ? AND path >= ? AND path < ? ORDER BY path LIMIT ?)`,
          ...[root, from, below, PAGE * 4],
        ),
      );
      if (!page?.entries) return;
      for (const entry of JSON.parse(`[${page.entries}]`) as Entry[]) tree.set(entry[0], versionIn(entry));
      await load(database, `${page.last}\x01`, below);
    }
    for (const path of paths) {
      await load(this.#database, path, `${path}\x01`);
      await load(this.#database, path && `${path}/`, `${path && `${path}/`}\u0100`);
    }
    return tree;
  }

  /** The scope as it is now. Every version in it that has a hash is on disk. */
  async take(scope: Scope, known: Tree, signal?: AbortSignal): Promise<Tree> {
    const tree = await survey(scope, known);
    const wanted: [string, Version][] = [];
    // The other half is for history.
    let allowance = this.#space.maxBytes / 2;
    tree.forEach((version, path) => {
      if (version.hash) allowance -= version.size + ROW_BYTES;
      else if (canCopy(version)) wanted.push([path, version]);
    });
    if (restIsDue()) await rest();
    const outdated = hashedIn(known) > hashedIn(tree) ? [...known.keys()] : [];

    const smallestFirst = await sorted(wanted, ([, a], [, b]) => a.size - b.size);
    const fitting = smallestFirst.filter(([, { size }]) => {
      allowance -= size + ROW_BYTES;
      return allowance >= 0;
    });
    for await (const batch of readInBatches(scope.root, fitting, signal)) {
      if (!(await this.#store(scope.root, batch))) break;
      for (const { path, version } of batch) tree.set(path, version);
    }
    await this.#database.writeEach(
      outdated.filter((path) => !tree.get(path)?.hash && known.get(path)?.hash),
      (sql, path) => dropFile(sql, scope.root, path),
    );
    return tree;
  }

  /** Gives nothing if the copy is gone or damaged. */
  async read(hash: string): Promise<Uint8Array[] | undefined> {
    const pieces: Uint8Array[] = [];
    for (;;) {
      const [piece] = await this.#database.read((sql) =>
        sql<{ bytes: Uint8Array }>("SELECT bytes FROM pieces WHERE hash = ? AND position = ?", hash, pieces.length),
      );
      if (!piece) return (await hashOf(pieces)) === hash ? pieces : undefined;
      pieces.push(piece.bytes);
    }
  }

  /** False when there is no room. */
  async #store(root: string, batch: PathCopy[]): Promise<boolean> {
    const fresh = await this.#database.read((sql) =>
      batch.filter(({ version }) => sql("SELECT 1 FROM contents WHERE hash = ?", version.hash).length === 0),
    );
    const bytes = fresh.reduce((sum, { version }) => sum + version.size, batch.length * ROW_BYTES);
    if (!(await this.#space.makeRoom(bytes))) return false;
    // The further pieces of a large file go first, each in a transaction of its own.
    for (const copy of batch) {
      for (let at = 1; at < copy.pieces.length; at++) await this.#database.write((sql) => addPiece(sql, copy, at));
    }
    await this.#database.writeEach(batch, (sql, copy) => {
      const { path, version } = copy;
      addPiece(sql, copy, 0);
      dropFile(sql, root, path);
      sql("INSERT INTO files VALUES (?, ?, ?, ?)", root, path, version.hash, JSON.stringify(entryOf(copy)));
    });
    return true;
  }
}

function hashedIn(tree: Tree): number {
  let count = 0;
  for (const { hash } of tree.values()) if (hash) count++;
  return count;
}

/** A file that cannot be read stays without a hash, and is reported if a call changes it. */
async function* readInBatches(
  root: string,
  files: [string, Version][],
  signal: AbortSignal | undefined,
): AsyncGenerator<PathCopy[]> {
  const deadline = performance.now() + COPYING_MS;
  let batch: PathCopy[] = [];
  let bytes = 0;
  for (const [path, seen] of files) {
    if (restIsDue()) await rest();
    if (signal?.aborted || performance.now() > deadline) break;
    const copy = await copyOf(onDisk(root, path), seen).catch(() => undefined);
    if (copy) batch.push({ ...copy, path });
    bytes += seen.size + ROW_BYTES;
    if (bytes < PIECE_BYTES / 2) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

function entryOf({ path, version: it }: PathCopy): Entry {
  return [path, it.hash, it.racy === true, it.mode, it.uid, it.gid, it.size, it.ino, it.mtimeMs, it.ctimeMs];
}

function versionIn([, hash, racy, mode, uid, gid, size, ino, mtimeMs, ctimeMs]: Entry): Version {
  return { mode, uid, gid, size, ino, mtimeMs, ctimeMs, hash, racy };
}

function addPiece(sql: Sql, { version: { hash }, pieces }: Copy, position: number): void {
  // It counts as released, so that it is swept if a crash keeps it from ever being used.
  sql(
    "INSERT INTO contents VALUES (?, ?) ON CONFLICT DO UPDATE SET released_at = excluded.released_at",
    hash,
    Date.now(),
  );
  const piece = pieces[position];
  if (piece) sql("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)", hash, position, piece);
}

function dropFile(sql: Sql, root: string, path: string): void {
  const [file] = sql<{ hash: string }>("DELETE FROM files WHERE workspace = ? AND path = ? RETURNING hash", root, path);
  if (file) sql("UPDATE contents SET released_at = ? WHERE hash = ?", Date.now(), file.hash);
}
