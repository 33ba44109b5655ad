import { lstat, rmdir, unlink } from "node:fs/promises";
import { bool, obj, opt, type Static } from "@earendil-works/pi-schema";
import { formatBytes } from "../../core/limits.ts";
import { rest, restIsDue } from "../../core/pace.ts";
import type { ToolContext } from "../../core/tool.ts";
import { counted } from "../text.ts";
import { childOf, listFolder } from "./listing.ts";
import { exclusively } from "./lock.ts";
import { pathParameter, pathTool } from "./path-tool.ts";

const UNLINKS_AT_ONCE = 64;

const schema = obj({
  path: pathParameter,
  recursive: opt(bool({ description: "With a folder's contents" })),
});
type Params = Static<typeof schema>;

interface Removal {
  description: string;
  files: string[];
  /** Each comes before those inside it. */
  folders: string[];
}

export const deleteTool = pathTool<Params>({
  name: "fs.delete",
  description: "Delete a file, a link or an empty folder.",
  inputSchema: schema,
  effect: "delete",
  preview: async (path, params, context) => `Delete ${(await plan(path, params, context)).description}`,
  run: (path, params, context) =>
    exclusively(path, async () => {
      const removal = await plan(path, params, context);
      await remove(removal, context.abortSignal);
      return { content: `Deleted ${removal.description}.` };
    }),
});

/** Looks at everything first, so that a refusal leaves the folder whole. */
async function plan(root: string, { recursive }: Params, context: ToolContext): Promise<Removal> {
  const stats = await lstat(root);
  if (stats.isSymbolicLink()) return { description: `the link ${root}`, files: [root], folders: [] };
  if (!stats.isDirectory()) return { description: `${root} (${formatBytes(stats.size)})`, files: [root], folders: [] };
  if (!recursive) return { description: `the folder ${root}`, files: [], folders: [root] };

  const files: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    context.abortSignal.throwIfAborted();
    for (const entry of await listFolder(folder)) {
      if (restIsDue()) await rest();
      const path = childOf(folder, entry.name);
      if (context.isClosed(path)) {
        throw new Error(
          `${root} holds Holdfast's own state or a path that policy guards, so nothing was deleted. Delete its other entries singly.`,
        );
      }
      (entry.isDirectory() ? folders : files).push(path);
    }
  }
  const contents = `${counted(files.length, "file")} and ${counted(folders.length - 1, "subfolder")}`;
  return { description: `the folder ${root} with ${contents}`, files, folders };
}

/** Not `fs.rm`, which cannot be stopped and would also take whatever has appeared since the plan. */
async function remove({ files, folders }: Removal, signal: AbortSignal): Promise<void> {
  for (let done = 0; done < files.length; done += UNLINKS_AT_ONCE) {
    signal.throwIfAborted();
    await Promise.all(files.slice(done, done + UNLINKS_AT_ONCE).map((file) => unlink(file)));
  }
  for (const folder of folders.toReversed()) {
    signal.throwIfAborted();
    await rmdir(folder);
  }
}
