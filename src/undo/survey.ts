import { readdirSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { LONG_FOLDER_BYTES } from "../core/limits.ts";
import { rest, restIsDue } from "../core/pace.ts";
import { passesOver, type Rules, USUAL_RULES, withRulesIn } from "./ignored.ts";
import { ancestorsOf, childOf, isWithin, OUTSIDE, onDisk } from "./names.ts";
import { type Gap, isFile, isFolder, isLink, type Stamp, sameStamp, stampAt, stampOf, type Tree } from "./version.ts";

export const SURVEY_LIMITS = { entries: 100_000, seconds: 10 } as const;
const REPOSITORY = /(^|\/)\.(git|hg|svn|jj)(\/|$)/;
/** What the file tools, in this session or another, have in a folder for a moment. */
const TRANSIENT = /^\.holdfast-.*\.(tmp|lock)$/;
const NO_STAMP = { size: 0, ino: 0, mtimeMs: 0, ctimeMs: 0 };

/** What a call may change. All paths are raw, and relative to `root`. */
export interface Scope {
  root: string;
  /** Absent for the whole workspace. */
  paths: string[] | undefined;
  closed: string[];
}

export class TooLarge extends Error {}

/** Lists all that is in scope, and reads no file. What still has the stamp that it has in `known` keeps that version. */
export async function survey({ root, paths = [""], closed }: Scope, known: Tree): Promise<Tree> {
  const tree: Tree = new Map();
  const deadline = performance.now() + SURVEY_LIMITS.seconds * 1000;

  /** Tells whether it is a folder to look into. */
  function note(path: string, gap?: Gap): boolean {
    const stamp = stampAt(onDisk(root, path));
    if (!stamp) return false;
    const earlier = known.get(path);
    if (gap) tree.set(path, { ...stampOf(stamp), ...signOfChange(root, path, gap, stamp), gap });
    else if (earlier?.hash && !earlier.racy && sameStamp(earlier, stamp)) tree.set(path, earlier);
    else
      tree.set(
        path,
        isFile(stamp) || isFolder(stamp) || isLink(stamp) ? stampOf(stamp) : { ...stampOf(stamp), gap: "special" },
      );
    return !gap && isFolder(stamp);
  }

  async function enter(folder: string, above: Rules, isNamed = false): Promise<void> {
    try {
      if (!isNamed && passesOver(root, folder, above)) return void note(folder, "ignored");
      const place = onDisk(root, folder);
      const isLong = (tree.get(folder)?.size ?? 0) > LONG_FOLDER_BYTES;
      const names = isLong ? await readdir(place, "latin1") : readdirSync(place, "latin1");
      if (tree.size + names.length > SURVEY_LIMITS.entries) throw new TooLarge();
      const rules = names.includes(".gitignore") ? withRulesIn(root, folder, above) : above;
      for (const name of names) {
        if (restIsDue()) {
          await rest();
          if (performance.now() > deadline) throw new TooLarge();
        }
        const isHidden = name[0] === ".";
        if (isHidden && TRANSIENT.test(name)) continue;
        const path = childOf(folder, name);
        const gap = closed.includes(path) ? "closed" : isHidden && REPOSITORY.test(name) ? "git" : undefined;
        if (note(path, gap)) await enter(path, rules);
      }
    } catch (error) {
      if (error instanceof TooLarge) throw error;
      note(folder, "unreadable");
    }
  }

  for (const path of paths) {
    const gap = gapOfNamed(path, closed);
    // A write makes the folders that are missing.
    if (!gap) for (const folder of ancestorsOf(path)) note(folder);
    if (note(path, gap)) await enter(path, USUAL_RULES, true);
  }
  return tree;
}

function gapOfNamed(path: string, closed: string[]): Gap | undefined {
  if (isWithin(OUTSIDE, path)) return "outside";
  if (closed.some((folder) => isWithin(folder, path))) return "closed";
  return REPOSITORY.test(path) ? "git" : undefined;
}

/** Holdfast's state changes all the time, and so does `.git` on a mere `git status`. Its reflog tells of commits. */
function signOfChange(root: string, path: string, gap: Gap, stamp: Stamp): Partial<Stamp> {
  if (gap === "closed") return NO_STAMP;
  if (gap !== "git" || !isFolder(stamp)) return {};
  try {
    return { ...NO_STAMP, mtimeMs: stampAt(onDisk(root, `${path}/logs/HEAD`))?.mtimeMs ?? 0 };
  } catch {
    return NO_STAMP;
  }
}
