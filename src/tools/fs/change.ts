import { relative } from "node:path";
import { formatBytes } from "../../core/limits.ts";
import { rest, restIsDue } from "../../core/pace.ts";
import { isInside } from "../../core/paths.ts";
import type { KnownFile } from "../../core/sightings.ts";
import type { Tool, ToolContext, ToolSpec } from "../../core/tool.ts";
import type { ToolSettings } from "../settings.ts";
import { withNotes } from "../text.ts";
import { runAfterEdit, timeLimitWithHooks } from "./after-edit.ts";
import { unifiedDiff } from "./diff.ts";
import { exclusively } from "./lock.ts";
import { pathTool } from "./path-tool.ts";
import { type Existing, load, revise } from "./save.ts";
import { versionOf } from "./version.ts";

export interface Target {
  /** What to call the file. */
  name: string;
  existing: Existing | undefined;
  /** How much the session has seen of the file as it is now. `stale` is only an earlier version. */
  knowledge: "whole" | "part" | "stale" | "none";
}

export interface Change {
  text: string;
  summary: string;
  /** The model gave all of the text. */
  whole?: boolean;
}

export interface ChangeTool<Params> extends ToolSpec {
  /** Works out the file's new text, or throws why not. */
  plan(target: Target, params: Params): Change | Promise<Change>;
}

/** All that writing and editing share: the preview, taking turns, saving, the owner's hooks and the diff. */
export function changeTool<Params extends { path: string }>(
  config: () => ToolSettings,
  { plan, ...spec }: ChangeTool<Params>,
): Tool<Params> {
  const apply = (path: string, params: Params, context: ToolContext): Promise<Target & Change> =>
    revise(path, async () => {
      const target = await targetAt(path, context);
      if (restIsDue()) await rest();
      const change = await plan(target, params);
      if (restIsDue()) await rest();
      context.abortSignal.throwIfAborted();
      return { ...target, ...change };
    });

  return pathTool<Params>({
    ...spec,
    effect: "write",
    timeoutMs: () => timeLimitWithHooks(config()),
    async preview(path, params, context) {
      const target = await targetAt(path, context);
      try {
        return (await diffFrom(target, (await plan(target, params)).text)) || `${target.name} would stay as it is.`;
      } catch (error) {
        if (!target.existing || target.knowledge !== "none") throw error;
        // The reason may quote the file, which the model is perhaps not allowed to read.
        throw new Error(`${target.name} exists and you have not read it. Read it with fs_read, and then change it.`);
      }
    },
    // The hooks run inside the lock, or a formatter could write over the next edit.
    run: (path, params, context) =>
      exclusively(path, async () => {
        const { text, summary, whole, ...target } = await apply(path, params, context);
        const reports = await runAfterEdit(path, config(), context);
        const reformatted = reports.length > 0 ? await textIfChanged(path, text) : undefined;
        const note = reformatted !== undefined && "[A formatter then changed the file. Read it before editing again.]";
        if (restIsDue()) await rest();
        const knowsText = whole || target.knowledge === "whole";
        return {
          content: withNotes(summary, note, ...reports),
          diff: await diffFrom(target, reformatted ?? text),
          seen: knowsText ? { path, version: versionOf(text), from: 0, written: true } : undefined,
        };
      }),
  });
}

async function targetAt(path: string, { cwd, knownFile }: ToolContext): Promise<Target> {
  const existing = await load(path);
  return { name: nameOf(path, cwd), existing, knowledge: knowledgeOf(existing?.bytes, knownFile(path)) };
}

export function knowledgeOf(bytes: Buffer | undefined, known: KnownFile | undefined): Target["knowledge"] {
  if (!known) return "none";
  if (!bytes || versionOf(bytes) !== known.version) return "stale";
  return known.upTo === undefined ? "whole" : "part";
}

function nameOf(path: string, cwd: string): string {
  return (isInside(cwd, path) && relative(cwd, path)) || path;
}

async function textIfChanged(path: string, saved: string): Promise<string | undefined> {
  const now = await load(path).catch(() => undefined);
  if (!now) return "";
  return now.bytes && !now.bytes.equals(Buffer.from(saved)) ? now.bytes.toString() : undefined;
}

function diffFrom({ name, existing }: Target, text: string): Promise<string> {
  const before = existing && (existing.bytes?.toString() ?? `[${formatBytes(existing.stats.size)}, not shown]\n`);
  return unifiedDiff(name, before, text);
}
