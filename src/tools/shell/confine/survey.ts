/** Finds the files in a writable folder that a command must leave as they are. */
import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { systemCodeOf } from "../../../core/errors.ts";
import { LONG_FOLDER_BYTES } from "../../../core/limits.ts";
import { rest, restIsDue } from "../../../core/pace.ts";
import { isInside } from "../../../core/paths.ts";
import { GIT_CONTROLS } from "../../../core/policy/guarded.ts";
import { listLongFolder } from "../../fs/listing.ts";
import { existing } from "./route.ts";

/** Every command pays for the search, so it is bounded. */
const SEARCH = { depth: 4, folders: 500 } as const;
const INSTALLED = new Set(["node_modules", "__pycache__", "site-packages"]);

/** Each of `names` at the top of `root`, whether or not it exists, and those that may exist in the folders below. */
export async function guardedIn(root: string, names: readonly string[]): Promise<string[]> {
  // The root may be the first half of a name, as ~/.config is.
  const atTop = names.flatMap((name) => [join(root, name), join(dirname(root), name)]);
  const guarded = atTop.filter((path) => path !== root && isInside(root, path));
  const byFirstStep = new Map<string, string[]>();
  for (const name of names) {
    const step = name.toLowerCase().replace(/\/.*/, "");
    byFirstStep.set(step, [...(byFirstStep.get(step) ?? []), name]);
  }

  const queue = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of queue) {
    if (restIsDue()) await rest();
    const isLong = (statOf(folder)?.size ?? 0) > LONG_FOLDER_BYTES;
    const entries = isLong ? await listLongFolder(folder).catch(unlisted) : entriesOf(folder);
    if (!entries) guarded.push(folder);
    for (const entry of entries ?? []) {
      if (isLong && restIsDue()) await rest();
      const name = entry.name.toLowerCase();
      if (name === ".git") guarded.push(...guardedInRepository(join(folder, entry.name)));
      for (const match of (depth > 0 && byFirstStep.get(name)) || []) {
        if (statOf(join(folder, match)) || entry.isSymbolicLink()) guarded.push(join(folder, match));
      }
      const worthSearching = entry.isDirectory() && name !== ".git" && !INSTALLED.has(name);
      if (worthSearching && depth < SEARCH.depth && queue.length < SEARCH.folders) {
        queue.push({ folder: join(folder, entry.name), depth: depth + 1 });
      }
    }
  }
  return guarded.flatMap(withLinksInside);
}

/** The rest of a repository stays writable, or nothing could be committed. */
export function guardedInRepository(gitPath: string): string[] {
  if (!statOf(gitPath)?.isDirectory()) return [gitPath];
  const inner = [...foldersIn(join(gitPath, "worktrees")), ...submodulesIn(join(gitPath, "modules"))];
  return [
    ...GIT_CONTROLS.flatMap((name) => withLinksInside(join(gitPath, name))),
    ...inner.flatMap(guardedInRepository),
  ];
}

/** The repository of which `workspace` is a linked worktree. A command can write a `.git` file, so it must agree. */
export function repositoryOfWorktree(workspace: string): string | undefined {
  const pointer = join(workspace, ".git");
  const named = /^gitdir: (.+)$/s.exec(textOf(pointer))?.[1];
  const [own] = named ? existing([resolve(workspace, named)]) : [];
  if (!own || isInside(workspace, own) || basename(dirname(own)) !== "worktrees") return undefined;
  const [listed] = existing([resolve(own, textOf(join(own, "gitdir")))]);
  const repository = dirname(dirname(own));
  return listed === pointer && statOf(join(repository, "objects")) ? repository : undefined;
}

/** A submodule's name may have slashes in it. */
function submodulesIn(folder: string): string[] {
  return foldersIn(folder).flatMap((path) => (statOf(join(path, "config")) ? path : submodulesIn(path)));
}

/** A hook is often a link to a script that is kept with the sources. */
function withLinksInside(path: string): string[] {
  const links = statOf(path)?.isDirectory() ? entriesOf(path)?.filter((entry) => entry.isSymbolicLink()) : [];
  return [path, ...(links ?? []).map(({ name }) => join(path, name))];
}

function foldersIn(folder: string): string[] {
  return (entriesOf(folder) ?? []).filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

function entriesOf(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    return unlisted(error);
  }
}

/** Gives nothing for a folder that is there but may not be read. */
function unlisted(error: unknown): Dirent[] | undefined {
  return systemCodeOf(error) === "EACCES" ? undefined : [];
}

function statOf(path: string) {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Only a small, plain file is read: a named pipe would never answer. */
function textOf(path: string): string {
  const entry = statOf(path);
  try {
    return entry?.isFile() && entry.size <= 4096 ? readFileSync(path, "utf8").replace(/\r?\n$/, "") : "";
  } catch {
    return "";
  }
}
