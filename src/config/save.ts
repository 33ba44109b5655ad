import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { mkdir, open, readlink, realpath, rm, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { HoldfastError, messageOf, systemCodeOf } from "../core/errors.ts";
import { decodeText } from "../core/text.ts";
import { acrossProcesses } from "../disk/lock.ts";
import { readText } from "./files.ts";

export const OWNER_ONLY = 0o600;
const CHECK_FOLDER = "Check the permissions of its folder and the disk's free space.";

export async function makePrivateFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw new HoldfastError("unavailable", `${folder} could not be made (${messageOf(cause)}). ${CHECK_FOLDER}`, {
      cause,
    });
  });
}

/** Replaces a file whole or not at all, through any symbolic link. Without `mode`, an existing file keeps its own. */
export async function saveFile(file: string, text: string, mode?: number): Promise<void> {
  await saveIf(() => true, file, text, mode);
}

/** Saves what `revise` makes of a file's text, if anything. It starts again when someone else has saved first. */
export async function reviseFile(
  file: string,
  revise: (saved: string) => Promise<string | undefined>,
  mode?: number,
): Promise<void> {
  const saved = await readText(file);
  const text = await revise(saved ?? "");
  const isUnchanged = (): boolean => (existsSync(file) ? decodeText(readFileSync(file)) : undefined) === saved;
  if (text !== undefined && !(await saveIf(isUnchanged, file, text, mode))) await reviseFile(file, revise, mode);
}

async function saveIf(holds: () => boolean, file: string, text: string, mode?: number): Promise<boolean> {
  await makePrivateFolder(dirname(file));
  try {
    const target = await linkTarget(file);
    const existing = await stat(target).catch(() => undefined);
    return await replaceIf(holds, target, text, mode ?? existing?.mode ?? OWNER_ONLY);
  } catch (cause) {
    const message = `${file} could not be saved (${messageOf(cause)}). ${CHECK_FOLDER}`;
    throw new HoldfastError("unavailable", message, { cause });
  }
}

/** Unlike `realpath`, this also follows a link to a file that is yet to be made. */
async function linkTarget(file: string): Promise<string> {
  try {
    return await realpath(file);
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw error;
    const link = await readlink(file).catch(() => undefined);
    return link === undefined ? file : linkTarget(resolve(await realpath(dirname(file)), link));
  }
}

async function replaceIf(holds: () => boolean, file: string, text: string, mode: number): Promise<boolean> {
  const draft = `${file}.${randomUUID()}.tmp`;
  const handle = await open(draft, "wx", OWNER_ONLY);
  try {
    await handle.writeFile(text);
    await handle.chmod(mode);
    await handle.sync();
    const replaced = await acrossProcesses(file, () => {
      if (!holds()) return false;
      renameSync(draft, file);
      return true;
    });
    if (!replaced) return false;
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
  const folder = await open(dirname(file), "r");
  await folder.sync().finally(() => folder.close());
  return true;
}
