import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Config } from "../core/config.ts";
import { checkRoomForPin } from "../core/pins.ts";
import { localDay, localHour } from "../core/time.ts";
import type { Tool, ToolContext } from "../core/tool.ts";
import { describeMemoryHit, MEMORY_FOLDER, originTag, type Workspaces } from "../core/workspace.ts";
import { unifiedDiff } from "./fs/diff.ts";
import { exclusively } from "./fs/lock.ts";
import { load, save } from "./fs/save.ts";
import { judgedPath, pathToJudge } from "./real-path.ts";

const FILES_SHOWN = 8;
/** With its origin, such a line is still shown whole by every search. */
const SHORT_LINE = /\S.{0,129}(?=\s|$)|\S.{0,129}/gu;

const searchSchema = obj({ query: str({ description: "Words that must all occur" }) });
const writeSchema = obj({
  text: str({ description: "Clear without context", minLength: 1 }),
  as: opt({
    ...oneOf(["note", "fact", "rule"], {
      description: "Today's note (default), a lasting fact, or the user's rule to pin",
    }),
    type: "string",
  }),
});
type Memo = Static<typeof writeSchema>;

export function memoryTools(config: () => Pick<Config, "timeZone">, workspaces: () => Promise<Workspaces>): Tool[] {
  const search: Tool<Static<typeof searchSchema>> = {
    name: "memory.search",
    description: "Search MEMORY.md and the notes in memory/.",
    inputSchema: searchSchema,
    repeatable: true,
    effects: (_, { cwd }) => [{ kind: "read", path: cwd, purpose: "note" }],
    async handler({ query }, { cwd, agentId, isClosed }) {
      const barred = (path: string): string | undefined =>
        isClosed(path) ? "policy keeps it from searches." : undefined;
      const reader = { workspace: cwd, agentId, barred };
      const { hits, problems } = await (await workspaces()).searchMemory(reader, query, FILES_SHOWN);
      const found = hits.map(describeMemoryHit).join("\n") || "No file of memory holds all these words. Try fewer.";
      return { content: [found, ...problems.slice(0, FILES_SHOWN).map((problem) => `[${problem}]`)].join("\n") };
    },
  };

  const write: Tool<Memo> = {
    name: "memory.write",
    description: "Remember something beyond this conversation.",
    inputSchema: writeSchema,
    async effects(memo, context) {
      if (memo.as === "rule") return [{ kind: "pin", rule: memo.text.trim() }];
      return [
        {
          kind: "write",
          path: await pathToJudge(memo, fileFor(memo, context, config().timeZone), context),
          purpose: "note",
        },
      ];
    },
    preview: ({ text }) => text,
    async handler(memo, context) {
      const text = memo.text.trim();
      if (!text) throw new Error("text is blank. Give what to remember.");
      if (memo.as === "rule") {
        checkRoomForPin(context.lineage.settings.pins, text);
        return { content: "Pinned. It stays in every request of this session until the user unpins it.", pinned: text };
      }
      const { timeZone } = config();
      const name = fileFor(memo, context, timeZone);
      const path = await judgedPath(memo, name, context);
      const diff = await exclusively(path, () => append(path, name, itemOf(text, context.mark, timeZone), context));
      const why = context.mark ? ", with its origin, since this session has read outside text" : "";
      return { content: `Added to ${name}${why}.`, diff };
    },
  };
  return [search, write];
}

/** MEMORY.md is in every prompt, so nothing goes there unasked after outside text. */
function fileFor({ as }: Memo, { mark }: ToolContext, timeZone: string | undefined): string {
  return as === "fact" && !mark ? "MEMORY.md" : join(MEMORY_FOLDER, `${localDay(Date.now(), timeZone)}.md`);
}

function itemOf(text: string, mark: string | undefined, timeZone: string | undefined): string {
  const tag = mark && originTag(mark, localHour(Date.now(), timeZone));
  const lines = tag ? (text.match(SHORT_LINE) ?? []).map((line) => `${tag} ${line}`) : text.split(/\r?\n/);
  return `- ${lines.join("\n  ")}\n`;
}

/** Gives the diff. */
async function append(path: string, name: string, item: string, { abortSignal }: ToolContext): Promise<string> {
  for (;;) {
    abortSignal.throwIfAborted();
    const existing = await load(path);
    if (existing && !(existing.bytes && isUtf8(existing.bytes))) {
      throw new Error(`${name} is too large or not UTF-8, so it was left alone. Ask the owner to split or convert it.`);
    }
    const before = existing?.bytes?.toString();
    const added = (!before || before.endsWith("\n") ? "" : "\n") + item;
    const after = (before ?? "") + (before?.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
    if (await save(path, after, existing)) return unifiedDiff(name, before, after);
  }
}
