import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { redact } from "../../core/secrets.ts";
import { outputFolder } from "../standing.ts";
import type { Step } from "../step.ts";

const FILES_KEPT = 10;

/** Saves output that is too long for a result, and gives the note that says where. It never rejects. */
export async function spill({ services, journal }: Step, text: string): Promise<string> {
  const config = services.config.current;
  const folder = outputFolder(config.home, journal.session.key);
  const path = join(folder, `${newId(String(Date.now()))}.txt`);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const older = (await readdir(folder)).sort().slice(0, 1 - FILES_KEPT);
    await Promise.all(older.map((name) => rm(join(folder, name), { force: true })));
    await writeFile(path, redact(text, config.secrets), { mode: 0o600 });
    return `\n[The output is in ${path}, for fs_read and fs_search.]`;
  } catch (error) {
    return `\n[The rest could not be saved: ${messageOf(error)}]`;
  }
}
