import { relative } from "node:path";
import { messageOf } from "../core/errors.ts";
import { isInside } from "../core/paths.ts";
import type { ChangingCall, Undo, Watch } from "../core/undo.ts";
import { changesBetween } from "./changes.ts";
import { Copies } from "./copies.ts";
import { Database } from "./database.ts";
import { type Call, type Findings, History } from "./history.ts";
import { Kept } from "./kept.ts";
import { OUTSIDE, toRaw } from "./names.ts";
import { report } from "./report.ts";
import { type Outcome, Restorer } from "./restore.ts";
import { Space } from "./space.ts";
import { type Scope, SURVEY_LIMITS, TooLarge } from "./survey.ts";
import { isFolder, type Tree } from "./version.ts";

/** How long a workspace that proved too large is not tried again. */
const RETRY_MS = 10 * 60_000;
const BACKGROUND = "It started a background job. What a job changes is not covered.";

/** Compares the files before and after each call, and keeps earlier versions in a folder of its own. */
export class FileUndo implements Undo {
  readonly #database: Database;
  readonly #space: Space;
  readonly #copies: Copies;
  readonly #history: History;
  readonly #running = new Set<number>();
  readonly #tooLargeAt = new Map<string, number>();

  constructor(folder: string, maxBytes: () => number) {
    this.#database = new Database(folder);
    this.#space = new Space(this.#database, maxBytes);
    this.#copies = new Copies(this.#database, this.#space);
    this.#history = new History(this.#database);
  }

  watch(changing: ChangingCall, signal: AbortSignal): Promise<Watch> {
    return this.#explaining(async () => {
      await this.#recover(changing.sessionId);
      const call = await this.#history.begin(changing, scopeOf(changing));
      await this.#space.makeRoom(0);
      if (changing.background) return this.#unwatched(call, BACKGROUND);
      this.#running.add(call.id);
      try {
        const before = await this.#takeFirst(call.scope, signal);
        if (before) return { finish: () => this.#explaining(() => this.#finish(call, before, changing.unconfined)) };
        this.#running.delete(call.id);
        return { ...(await this.#unwatched(call, tooLarge(call))), warning: tooLarge(call) };
      } catch (error) {
        this.#running.delete(call.id);
        await this.#history.end(call, { changes: [] });
        throw error;
      }
    });
  }

  revert(sessionId: string, undoId: string): Promise<string | undefined> {
    return this.#explaining(async () => {
      await this.#recover(sessionId);
      const turn = await this.#history.claim(sessionId, undoId);
      if (!turn) return undefined;
      const kept = new Kept(this.#database.folder, undoId);
      const outcomes: Outcome[][] = [];
      try {
        for (const [root, changes] of turn.changes) {
          // The workspace and the vault may each have a file of one name.
          const keptUnder = turn.changes.size > 1 ? root.slice(1) : "";
          outcomes.push(await new Restorer(root, this.#copies, kept).restore(changes, keptUnder));
        }
      } catch (error) {
        await this.#history.unclaim(sessionId, undoId);
        throw error;
      }
      await this.#history.noteKept(sessionId, undoId, kept.bytes);
      return report(turn, outcomes.flat(), kept);
    });
  }

  lastChangeAt(sessionId: string): Promise<number | undefined> {
    return this.#explaining(() => this.#history.lastChangeAt(sessionId));
  }

  forget(sessionId: string): Promise<void> {
    return this.#explaining(() => this.#space.forget(sessionId));
  }

  async close(): Promise<void> {
    this.#database.close();
  }

  /** Gives nothing when the scope is too large. */
  async #takeFirst(scope: Scope, signal: AbortSignal): Promise<Tree | undefined> {
    if (!scope.paths && Date.now() - (this.#tooLargeAt.get(scope.root) ?? 0) < RETRY_MS) return undefined;
    try {
      return await this.#copies.take(scope, await this.#copies.latest(scope), signal);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      if (!scope.paths) this.#tooLargeAt.set(scope.root, Date.now());
      return undefined;
    }
  }

  async #unwatched(call: Call, shortfall: string): Promise<Watch> {
    await this.#history.end(call, { changes: [], shortfall });
    return { async finish() {} };
  }

  async #finish(call: Call, before: Tree, unconfined: boolean): Promise<void> {
    try {
      const findings = await this.#compare(call, before);
      if (unconfined) findings.unwatched?.push(OUTSIDE);
      await this.#history.end(call, findings);
    } finally {
      this.#running.delete(call.id);
    }
  }

  async #compare(call: Call, before: Tree): Promise<Findings> {
    try {
      const after = await this.#copies.take(call.scope, before);
      const unwatched = [...new Set([...unwatchedIn(before), ...unwatchedIn(after)])];
      return { changes: await changesBetween(before, after), unwatched };
    } catch (error) {
      if (error instanceof TooLarge) return { changes: [], shortfall: tooLarge(call) };
      throw error;
    }
  }

  /**
   * What differs after a crash may be the call's work or a person's since, so none of it will be restored. The earlier
   * versions are held on to, for the undo to hand over.
   */
  async #recover(sessionId: string): Promise<void> {
    for (const call of await this.#history.unended(sessionId)) {
      if (this.#running.has(call.id)) continue;
      const { changes } = await this.#compare(call, await this.#copies.latest(call.scope));
      await this.#history.end(call, {
        changes: changes.filter(({ before }) => before).map((change) => ({ ...change, doubt: "crash" })),
        shortfall: `A call of ${call.tool} was cut short by a crash or a failing disk. What it changed is not covered.`,
      });
    }
  }

  #explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error: unknown) => {
      throw new Error(
        `The undo history in ${this.#database.folder} cannot be used (${messageOf(error)}). Free some disk space, or delete that folder to start a new history.`,
        { cause: error },
      );
    });
  }
}

function scopeOf({ workspace, paths, closedPaths }: ChangingCall): Scope {
  const within = (path: string): string => toRaw(relative(workspace, path));
  const closed = closedPaths.filter((path) => isInside(workspace, path)).map(within);
  return { root: toRaw(workspace), paths: paths?.map(within), closed };
}

function unwatchedIn(tree: Tree): string[] {
  const folders: string[] = [];
  tree.forEach((version, path) => {
    if (version.gap && isFolder(version)) folders.push(path);
  });
  return folders;
}

function tooLarge({ tool, scope }: Call): string {
  // Not toLocaleString, whose first call takes tens of milliseconds.
  const size = `more than ${SURVEY_LIMITS.entries / 1000},000 files, or takes over ${SURVEY_LIMITS.seconds} s to list`;
  return scope.paths
    ? `Undo does not cover a call of ${tool}: its folder holds ${size}.`
    : `Undo does not cover commands here: the workspace holds ${size}. Work in a smaller folder, or name its large ones in .gitignore.`;
}
