/** Installing copies files, and runs none of them. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { chmod, copyFile, mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Config } from "../../core/config.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { formatBytes } from "../../core/limits.ts";
import { nearest } from "../../core/nearest.ts";
import { isInside } from "../../core/paths.ts";
import { type AddOptions, isGitAddress, type Reader, type SkillInfo } from "../../core/workspace.ts";
import { readText } from "../disk.ts";
import { clone, shownAddress } from "./clone.ts";
import { consentFor, forgetConsent, LITTER, recordConsent } from "./consent.ts";
import { inspectSkills, requireManifest } from "./find.ts";
import { skillFolders, skillsUnder } from "./folders.ts";
import { parseManifest } from "./manifest.ts";

const SEARCH_DEPTH = 4;
const MOST_FILES = 5000;
const MOST_BYTES = 100 * 1024 * 1024;

const refusal = (message: string): HoldfastError => new HoldfastError("invalid_request", message);

export async function addSkills(
  config: Config,
  reader: Reader,
  source: string,
  options: AddOptions,
): Promise<SkillInfo[]> {
  const download = isGitAddress(source) ? await mkdtemp(join(tmpdir(), "holdfast-skill-")) : undefined;
  try {
    const given = download ? await clone(source, download) : source.replace(/\/SKILL\.md$/, "");
    if (!isAbsolute(given) || !existsSync(given)) {
      throw refusal(`There is no folder ${shownAddress(source)}. Give one that holds a SKILL.md, or a git address.`);
    }
    const root = realpathSync(download ?? given);
    const chosen = choose(realpathSync(given), shownAddress(source), options.only);
    const folders = await install(config, reader, chosen, { ...options, root, source: shownAddress(source) });
    return await inspectSkills(config, reader, folders, "whole");
  } finally {
    if (download) await rm(download, { recursive: true, force: true });
  }
}

/** Their folders, by name. */
function choose(folder: string, source: string, only: string | undefined): Map<string, string> {
  const found = new Map<string, string>();
  for (const skill of skillsUnder(folder, SEARCH_DEPTH).reverse()) {
    try {
      requireManifest(skill);
      found.set(parseManifest(readText(join(skill, "SKILL.md")), basename(skill)).name, skill);
    } catch (error) {
      if (only === undefined || only === basename(skill)) {
        throw refusal(`The SKILL.md of ${basename(skill)} cannot be used: ${messageOf(error)} Nothing was added.`);
      }
    }
  }
  if (found.size === 0) throw refusal(`There is no SKILL.md in ${source}, or up to ${SEARCH_DEPTH} folders below it.`);
  if (only === undefined) return found;
  if (found.has(only)) return new Map([...found].filter(([name]) => name === only));
  throw refusal(`${source} has no skill ${only}. Did you mean ${nearest(only, found.keys())}?`);
}

/** All are copied before any is put in place, so that a fault in one adds none. */
async function install(
  { home }: Config,
  { workspace }: Reader,
  skills: Map<string, string>,
  { root, source, replace }: AddOptions & { root: string; source: string },
): Promise<string[]> {
  await mkdir(join(workspace, "skills"), { recursive: true });
  const shelf = realpathSync(join(workspace, "skills"));
  const staging = await mkdtemp(join(shelf, ".adding-"));
  try {
    const plans = [...skills].map(([name, from]) => {
      const inPlace = isInside(shelf, from);
      return { name, from, inPlace, to: inPlace ? from : join(shelf, name), copy: join(staging, name) };
    });
    for (const { name, from, inPlace, to, copy } of plans) {
      if (inPlace) continue;
      if (existsSync(to) && !replace) {
        throw new HoldfastError("conflict", `The skill ${name} is already in ${to}. Add --replace to replace it.`);
      }
      await copyFolder(from, copy, root, { files: 0, bytes: 0 });
    }
    for (const { inPlace, to, copy } of plans) {
      recordConsent(home, to, (inPlace && consentFor(home, to)?.source) || source, inPlace ? to : copy);
      if (inPlace) continue;
      if (existsSync(to)) await rename(to, `${copy}.old`);
      await rename(copy, to);
    }
    return plans.map(({ to }) => to);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** A link is copied as what it leads to, if that came with the skill. */
async function copyFolder(
  from: string,
  to: string,
  root: string,
  total: { files: number; bytes: number },
): Promise<void> {
  await mkdir(to);
  for (const name of await readdir(from)) {
    if (LITTER.includes(name) || name.startsWith(".adding-")) continue;
    const path = existsSync(join(from, name)) ? realpathSync(join(from, name)) : "";
    if (!isInside(root, path) || isInside(path, from)) {
      throw refusal(
        `${name} in ${basename(from)} is a link to something that is not part of the skill. Nothing was added.`,
      );
    }
    const stats = statSync(path);
    total.bytes += stats.size;
    if (++total.files > MOST_FILES || total.bytes > MOST_BYTES) {
      throw refusal(`A skill holds at most ${MOST_FILES} files and ${formatBytes(MOST_BYTES)}. Nothing was added.`);
    }
    if (stats.isDirectory()) await copyFolder(path, join(to, name), root, total);
    else if (stats.isFile()) {
      await copyFile(path, join(to, name));
      await chmod(join(to, name), (stats.mode & 0o755) | 0o600);
    }
  }
}

/** Gives the folder that it deleted. Of a link, only the link goes. */
export async function removeSkill(config: Config, reader: Reader, name: string): Promise<string> {
  const skills = await inspectSkills(config, reader, skillFolders(config, reader), "glance");
  const { folder } = skills.find((skill) => skill.name === name) ?? {};
  if (!folder) throw new HoldfastError("not_found", `There is no skill ${name}. \`holdfast skills list\` shows them.`);
  const real = join(realpathSync(dirname(folder)), basename(folder));
  if (!isInside(reader.workspace, folder)) {
    throw refusal(
      `${name} is in ${folder}, outside this workspace, where others may use it. Delete that folder yourself.`,
    );
  }
  await rm(real, { recursive: true });
  forgetConsent(config.home, real);
  return folder;
}
