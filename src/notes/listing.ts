import { type FSWatcher, lstatSync, type Stats, statfsSync, statSync, watch } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { rest, restIsDue } from "../core/pace.ts";
import { Names } from "./names.ts";

/** NFS, three kinds of SMB, FUSE, 9P and Ceph, where a change made from elsewhere raises no event. */
const SILENT_DISKS = [0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400];
/** The kernel drops events unannounced once some thousands are waiting. */
const TRUSTED_EVENTS = 1000;

export interface Listed {
  version: string;
  modifiedAt: number;
}

/** The files under a folder, kept current by looking only where the system reports a change. Links are left out. */
export class Listing {
  readonly files = new Map<string, Listed>();
  /** What could not be looked at, and is listed as it last was. */
  readonly unreadable = new Set<string>();
  /** The files that have come, changed or gone. Whoever has dealt with one takes it out. */
  readonly news = new Set<string>();
  /** Whether the disk is in this computer, as of the last refresh. */
  isLocal = false;
  readonly #root: string;
  readonly #folders = new Map<string, FSWatcher | undefined>();
  #changed = new Set<string>();
  #events = 0;
  /** Absent until the whole has been listed. */
  #rootId: string | undefined;
  #names: Names | undefined;
  #refreshing: Promise<unknown> = Promise.resolve();

  constructor(root: string) {
    this.#root = root;
  }

  get names(): Names {
    this.#names ??= new Names(this.files.keys());
    return this.#names;
  }

  /** Has the next refresh look at this, or at everything, whether or not an event comes. */
  touch(name = ""): void {
    this.#changed.add(name);
  }

  refresh(): Promise<void> {
    const refreshed = this.#refreshing.then(() => this.#refresh());
    this.#refreshing = refreshed.catch(() => {});
    return refreshed;
  }

  close(): void {
    for (const watcher of this.#folders.values()) watcher?.close();
    this.#rootId = undefined;
  }

  async #refresh(): Promise<void> {
    // Twice, so that the loop has polled for events that were already waiting.
    await rest().then(rest);
    const { dev, ino } = statSync(this.#root);
    this.isLocal = !SILENT_DISKS.includes(statfsSync(this.#root).type >>> 0);
    if (!this.isLocal || this.#rootId !== `${dev}:${ino}` || this.#events > TRUSTED_EVENTS) this.touch();
    const changed = this.#changed.has("") ? [""] : [...this.#changed];
    [this.#changed, this.#events, this.#rootId] = [new Set(), 0, `${dev}:${ino}`];
    this.unreadable.clear();
    for (const name of changed) {
      const found = new Set<string>();
      const known = this.#folders.has(name) ? this.#under(name) : [name];
      await this.#visit(name, found);
      for (const gone of known) if (!found.has(gone)) this.#forget(gone);
    }
  }

  async #visit(name: string, found: Set<string>): Promise<void> {
    if (restIsDue()) await rest();
    const path = join(this.#root, name);
    try {
      const stats = (name === "" ? statSync : lstatSync)(path, { throwIfNoEntry: false });
      if (stats?.isFile()) this.#note(name, stats);
      else if (!stats?.isDirectory()) return;
      found.add(name);
      if (stats.isFile()) return;
      this.#forget(name);
      this.#folders.set(name, this.#watch(name));
      for (const entry of await readdir(path)) if (!entry.startsWith(".")) await this.#visit(join(name, entry), found);
    } catch {
      for (const kept of this.#under(name)) found.add(kept);
      this.unreadable.add(name || this.#root);
      this.touch(name);
    }
  }

  #note(name: string, { ino, size, ctimeMs, mtimeMs }: Stats): void {
    const version = `${ino}:${size}:${ctimeMs}`;
    if (!this.files.has(name)) this.#names = undefined;
    if (this.files.get(name)?.version === version) return;
    this.files.set(name, { version, modifiedAt: mtimeMs });
    this.news.add(name);
  }

  /** A folder that cannot be watched is listed every time. */
  #watch(folder: string): FSWatcher | undefined {
    try {
      return watch(join(this.#root, folder), { persistent: false }, (_, entry) => {
        this.#events++;
        if (!entry?.startsWith(".")) this.touch(entry ? join(folder, entry) : folder);
      }).on("error", () => this.touch(folder));
    } catch {
      return void this.touch(folder);
    }
  }

  #under(folder: string): string[] {
    const all = [...this.files.keys(), ...this.#folders.keys()];
    return all.filter((name) => folder === "" || name === folder || name.startsWith(`${folder}/`));
  }

  #forget(name: string): void {
    this.#folders.get(name)?.close();
    this.#folders.delete(name);
    if (!this.files.delete(name)) return;
    this.#names = undefined;
    this.news.add(name);
  }
}
