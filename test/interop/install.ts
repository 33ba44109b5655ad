import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const FOLDER = resolve(import.meta.dirname, "../../.interop");
const OUR_MAJOR = Number.parseInt(process.versions.node, 10);

/**
 * Installs `name@version` into a folder of its own, once, and runs none of its scripts.
 * Gives that folder's `node_modules`, whose `.bin` has the package's programs.
 */
export function installPackage(pinned: string, overrides: Record<string, string> = {}): string {
  const folder = join(FOLDER, pinned.replaceAll("/", "+"));
  if (!existsSync(folder)) {
    mkdirSync(FOLDER, { recursive: true });
    // Moved into place when whole, so that an interrupted installation is never taken for a finished one.
    const unfinished = mkdtempSync(`${folder}.`);
    try {
      writeFileSync(join(unfinished, "package.json"), JSON.stringify({ overrides }));
      const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
      execFileSync("npm", ["install", "--prefix", unfinished, ...flags, pinned], { stdio: ["ignore", 2, 2] });
      renameSync(unfinished, folder);
    } finally {
      rmSync(unfinished, { recursive: true, force: true });
    }
  }
  return join(folder, "node_modules");
}

/** For counterparts that need Node 24 or later. */
export const node24 = () => nodeOf(Math.max(24, OUR_MAJOR));

/** A Node of this major version: the running one if it fits, or else conda-forge's, through `micromamba`. */
export function nodeOf(major: number): string {
  if (major === OUR_MAJOR) return process.execPath;
  const folder = join(FOLDER, `node${major}`);
  const node = join(folder, "bin/node");
  const create = ["create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", `nodejs=${major}`];
  try {
    if (!existsSync(node)) execFileSync("micromamba", create, { stdio: ["ignore", 2, 2] });
  } catch (cause) {
    throw new Error(`This test needs Node ${major}. Run it with that, or install micromamba to fetch it.`, { cause });
  }
  return node;
}
