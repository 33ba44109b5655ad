import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { rest, restIsDue } from "../core/pace.ts";
import { matchingLines } from "../core/search/excerpt.ts";
import { parseQuery } from "../core/search/query.ts";
import { TextIndex } from "../core/search/text-index.ts";
import { redact } from "../core/secrets.ts";
import { MEMORY_FOLDER, type Reader, type Workspaces } from "../core/workspace.ts";
import { readText, stampOf, statOf } from "./disk.ts";

const LINES_SHOWN = 5;
const INDEXED_WORKSPACES = 8;

const indexes = new Map<string, TextIndex>();

/** The files are the truth: each search first reads those that have changed. */
export async function searchMemory(
  reader: Reader,
  query: string,
  limit: number,
  secrets: readonly string[],
): ReturnType<Workspaces["searchMemory"]> {
  const terms = parseQuery(query);
  if (indexes.size > INDEXED_WORKSPACES) indexes.clear();
  const index = indexes.get(reader.workspace) ?? new TextIndex();
  indexes.set(reader.workspace, index);
  const problems: string[] = [];
  const realPaths = new Map<string, string>();
  const read = (path: string): string => redact(readText(path), secrets);

  for (const name of memoryFiles(reader.workspace)) {
    if (restIsDue()) await rest();
    try {
      const path = realpathSync.native(join(reader.workspace, name));
      const [barred, stats] = [reader.barred(path), statOf(path)];
      if (barred) throw new Error(barred);
      if (!stats) continue;
      const stamp = stampOf(stats);
      if (!index.has(name, stamp)) await index.set(name, stamp, `${name.slice(0, -".md".length)}\n${read(path)}`);
      realPaths.set(name, path);
    } catch (error) {
      problems.push(`${name} was not searched: ${messageOf(error)}`);
    }
  }
  index.keepOnly(new Set(realPaths.keys()));
  const best = index
    .search(terms)
    .filter((name) => realPaths.has(name))
    .slice(0, limit);
  const hits = best.map(async (path) => ({
    path,
    lines: await matchingLines(read(realPaths.get(path) as string), terms, LINES_SHOWN),
  }));
  return { hits: await Promise.all(hits), problems };
}

function memoryFiles(workspace: string): string[] {
  const inFolder = (folder: string): string[] =>
    readdirSync(join(workspace, folder), { withFileTypes: true }).flatMap((entry) => {
      const name = join(folder, entry.name);
      if (entry.name.startsWith(".")) return [];
      return entry.isDirectory() ? inFolder(name) : /\.md$/i.test(name) ? [name] : [];
    });
  return [
    ...["MEMORY.md", "USER.md"].filter((name) => existsSync(join(workspace, name))),
    ...(statOf(join(workspace, MEMORY_FOLDER))?.isDirectory() ? inFolder(MEMORY_FOLDER) : []),
  ];
}
