import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { ToolContext } from "../../core/tool.ts";
import type { IgnoreRules } from "./ignore-rules.ts";
import { childOf, listFolder } from "./listing.ts";

const BATCH_ENTRIES = 500;

export interface Walk {
  /** Absent to take ignored files too. */
  rules: IgnoreRules | undefined;
  context: ToolContext;
  onUnreadable(): void;
}

/** The files and links under a folder, by name and in batches. Links are never followed. */
export async function* walk(root: string, { rules, context, onUnreadable }: Walk): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let seen = 0;

  async function* visit(folder: string, above: IgnoreRules | undefined): AsyncGenerator<string[]> {
    const entries = await listFolder(folder).catch((error: unknown) => {
      if (folder === root) throw error;
      onUnreadable();
      return [];
    });
    // They are sorted, so a name with a dot in front is settled by the first few.
    const here = await above?.enter(folder, (name) => entries.find((entry) => entry.name >= name)?.name === name);
    for (const entry of entries) {
      if (++seen % BATCH_ENTRIES === 0) {
        yield batch;
        batch = [];
        await yieldToEvents();
        context.abortSignal.throwIfAborted();
      }
      const path = childOf(folder, entry.name);
      if (entry.name === ".git" || context.isClosed(path)) continue;
      if (entry.isDirectory()) {
        if (!here?.ignores(`${path}/`)) yield* visit(path, here);
      } else if ((entry.isFile() || entry.isSymbolicLink()) && !here?.ignores(path)) {
        batch.push(path);
      }
    }
  }

  yield* visit(root, rules);
  yield batch;
}
