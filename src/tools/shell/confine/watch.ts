/** A mount can protect neither a link nor what does not exist yet. Those are put right when the command has ended. */
import { chmodSync, lstatSync, renameSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../../core/errors.ts";
import { isInside } from "../../../core/paths.ts";
import type { Layout } from "./layout.ts";
import { arrives, type Link, type Route, routeTo } from "./route.ts";

const watches = new Set<Layout>();

/** For a file that policy let a file tool write, so that no running command is blamed for it. */
export function excuse(file: string): void {
  for (const { watched } of watches) {
    for (const path of watched.keys()) if (isInside(path, file)) watched.delete(path);
  }
}

/** Gives the function to call once the command has ended, which gives a note on each thing that it put right. */
export function watch(layout: Layout): () => string[] {
  if (watches.size === 0) process.on("exit", reviewAll);
  watches.add(layout);
  return () => {
    watches.delete(layout);
    if (watches.size === 0) process.off("exit", reviewAll);
    return review(layout);
  };
}

/** Background jobs end with Holdfast, too late for anything else. */
function reviewAll(): void {
  // A command may have named a folder with codes for the terminal.
  for (const note of [...watches].flatMap(review)) process.stderr.write(`${note.replace(/\p{Cc}/gu, " ")}\n`);
}

function review(layout: Layout): string[] {
  return [...layout.watched].flatMap(([path, before]) => {
    try {
      return putRight(path, before, layout);
    } catch (error) {
      return `${path} is protected, but may have been changed (${messageOf(error)}).`;
    }
  });
}

function putRight(path: string, before: Route, layout: Layout): string[] {
  const notes = before.links.flatMap((link) => (layout.letsWrite(link.path) ? restore(link) : []));
  if (before.found !== "nothing") return notes;
  let now = routeTo(path);
  while (now.found === "barred" && layout.letsWrite(now.end) && unlock(now.end)) now = routeTo(path);
  const newLink = now.links.find((link) => !before.links.some((known) => known.path === link.path));
  // Behind a new link may be a file of the user's, so it is the link that goes.
  const culprit = newLink?.path ?? now.end;
  if (!(arrives(now) || culprit === path) || !isThere(culprit) || !layout.letsWrite(culprit)) return notes;
  const renamed = setAside(culprit);
  const note = `${path} appeared while a confined command ran, which may not create it, so it is now ${renamed}.`;
  return [...notes, `${note} If a person made it, they can rename it back: mv ${quoted(renamed)} ${quoted(culprit)}`];
}

function restore({ path, target }: Link): string[] {
  unlock(dirname(path));
  if (routeTo(path).links.some((link) => link.path === path && link.target === target)) return [];
  const kept = isThere(path) ? ` What replaced it is now ${setAside(path)}.` : "";
  symlinkSync(target, path);
  return [`A confined command may not change the link ${path}, so it was put back.${kept}`];
}

/** Nothing is deleted, since a person may have made it while the command ran. */
function setAside(path: string): string {
  let renamed = `${path}.refused`;
  for (let count = 2; isThere(renamed); count++) renamed = `${path}.refused-${count}`;
  unlock(dirname(path));
  renameSync(path, renamed);
  return renamed;
}

/** Gives a folder's owner back the rights that a command took away. Tells whether there were any. */
function unlock(folder: string): boolean {
  const { mode } = statSync(folder);
  if ((mode & 0o300) === 0o300) return false;
  chmodSync(folder, mode | 0o300);
  return true;
}

function quoted(path: string): string {
  return `'${path.replaceAll("'", "'\\''")}'`;
}

function isThere(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
