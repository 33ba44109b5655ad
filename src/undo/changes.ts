import { rest, restIsDue } from "../core/pace.ts";
import { ancestorsOf } from "./names.ts";
import { same, type Tree, type Version } from "./version.ts";

/** Why a change may not be the call's own: it was found only after a crash, or another session was at work there. */
export type Doubt = "crash" | "shared";

/** A version that is absent stands for nothing at that path. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  doubt?: Doubt;
}

export interface TurnChange extends Change {
  /** Someone else changed it between two calls, so `before` is their version. */
  interrupted: boolean;
  /** As it was before the turn. */
  original?: Version;
}

/** What lies in a folder that either side did not look into is unknown, not created or deleted. */
export async function changesBetween(before: Tree, after: Tree): Promise<Change[]> {
  const changes: Change[] = [];
  function add(path: string): void {
    if (ancestorsOf(path).some((folder) => before.get(folder)?.gap ?? after.get(folder)?.gap)) return;
    changes.push({ path, before: before.get(path), after: after.get(path) });
  }
  let shared = 0;
  for (const [path, version] of after) {
    const earlier = before.get(path);
    if (earlier) shared++;
    if (restIsDue()) await rest();
    if (!same(earlier, version)) add(path);
  }
  for (const path of shared < before.size ? before.keys() : []) {
    if (restIsDue()) await rest();
    if (!after.has(path)) add(path);
  }
  return changes;
}

/** What a turn's changes, given in order, come to. A folder comes before what it holds. */
export function netChanges(changes: Change[]): TurnChange[] {
  const net = new Map<string, TurnChange>();
  for (const change of changes) {
    const earlier = net.get(change.path);
    if (!earlier) net.set(change.path, { ...change, original: change.before, interrupted: false });
    // Calls that overlap, as those of subagents do, start from the same version.
    else if (!earlier.doubt && (same(earlier.after, change.before) || same(earlier.before, change.before)))
      net.set(change.path, { ...earlier, after: change.after, doubt: change.doubt });
    else net.set(change.path, { ...change, original: earlier.original, interrupted: true });
  }
  return [...net.values()]
    .filter(({ before, after, interrupted }) => interrupted || !same(before, after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
