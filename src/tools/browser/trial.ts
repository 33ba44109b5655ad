import { rm } from "node:fs/promises";
import { join } from "node:path";
import { newId } from "../../core/ids.ts";
import { launch } from "./chromium.ts";

/** Starts the browser as a tool would, but in a profile of its own, which leaves the owner's free. */
export async function tryBrowser(executable: string, home: string): Promise<string> {
  const folder = join(home, "browser", newId("trial"));
  try {
    await (await launch(executable, folder)).close();
    return `${executable} starts`;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
