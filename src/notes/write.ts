import type { Effect } from "../core/effects.ts";
import { MASK } from "../core/secrets.ts";
import type { ToolContext, ToolResult } from "../core/tool.ts";
import { knowledgeOf } from "../tools/fs/change.ts";
import { unifiedDiff } from "../tools/fs/diff.ts";
import { lineEnd } from "../tools/fs/lines.ts";
import { masksSecret, replaceAroundSecrets } from "../tools/fs/masked.ts";
import { versionOf } from "../tools/fs/version.ts";
import { newlyLoaded } from "./embeds.ts";
import { changeNote, isNote, loadForChange } from "./files.ts";
import { checkNewName, locate, missingSection, type Place } from "./locate.ts";
import { type Span, sectionOf, withLines } from "./markdown.ts";
import { withoutNewMentions } from "./mentions.ts";
import { withProperties } from "./properties.ts";
import { sightingKey } from "./read.ts";
import type { Plan, WriteParams } from "./tools.ts";
import type { Vault } from "./vault.ts";

const UNSEEN = {
  none: "exists and you have not read it",
  part: "was read only in part",
  stale: "has changed since you last read it",
};

export async function plan(vault: Vault, params: WriteParams, judging: ToolContext): Promise<Plan> {
  const { text, replace, properties } = params;
  if (text === undefined && (replace || !properties)) throw new Error("Give text, properties or both.");
  const place = await locate(vault, params.note);
  const { name, path } = place;
  if (!isNote(name)) throw new Error(`${name} is an attachment. Only Markdown notes can be written.`);

  async function edit(before: string | undefined, context: ToolContext): Promise<{ after: string; loads: string[] }> {
    if (before === undefined) checkNewName(name);
    if (before === undefined && replace && replace !== "*")
      throw new Error(`There is no note ${name} to replace text in.`);
    const base = before ?? (await place.template?.()) ?? "";
    const { secrets } = vault.config();
    if (replace === "*" && before !== undefined) checkSeen(before, place, context);
    const edited = withProperties(await withText(base, place, params, secrets), properties ?? {});
    if (masksSecret(Buffer.from(base), edited, secrets))
      throw new Error(`${name} holds a secret that you see as ${MASK}. Replace the text before or after it.`);
    const after = withoutNewMentions(before ?? "", edited);
    return { after, loads: newlyLoaded(base, after) };
  }

  // Why it fails is told only once policy has allowed reading it too, since the reason may quote the note.
  const { before } = await loadForChange(path).catch(() => ({ before: undefined }));
  const trial = await edit(before, judging).catch(() => undefined);

  async function run(context: ToolContext): Promise<ToolResult> {
    const { before, text: after } = await changeNote(path, async (current) => {
      const { after, loads } = await edit(current, context);
      if (loads.some((url) => !trial?.loads.includes(url))) throw new Error(`${name} changed meanwhile. Try again.`);
      context.abortSignal.throwIfAborted();
      return after;
    });
    vault.listing.touch(name);
    const knowsText =
      before === undefined ? !place.template : knowledgeOf(Buffer.from(before), context.knownFile(path)) === "whole";
    return {
      content: `${before === undefined ? "Created" : replace || !text ? "Edited" : "Added to"} ${name}.`,
      diff: await unifiedDiff(name, before, after),
      seen: knowsText ? { path, version: versionOf(after), from: 0, written: true } : undefined,
    };
  }

  const besides: Effect[] = trial ? trial.loads.map((url) => ({ kind: "fetch", url })) : [{ kind: "read", path }];
  return {
    effects: [{ kind: "write", path }, ...besides],
    preview: async () => (trial ? unifiedDiff(name, before, trial.after) : JSON.stringify(params, null, 2)),
    run,
  };
}

/** Replacing all of a note or section must lose nothing that the model has not seen. */
function checkSeen(note: string, place: Place, { knownFile }: ToolContext): void {
  const section = sectionOf(note, place.anchor);
  const lost = section ? note.slice(section.start, section.end) : "";
  const knowledge = knowledgeOf(Buffer.from(note), knownFile(place.path));
  if (knowledge === "whole" || lost.trim() === "") return;
  if (knowledgeOf(Buffer.from(lost), knownFile(sightingKey(place))) === "whole") return;
  throw new Error(
    `${place.name} ${UNSEEN[knowledge]}, so nothing was replaced. Read it with notes_read first, or append.`,
  );
}

async function withText(
  note: string,
  place: Place,
  { text, replace }: WriteParams,
  secrets: readonly string[],
): Promise<string> {
  if (text === undefined) return note;
  const section = sectionOf(note, place.anchor);
  if (!section) {
    if (replace || /^\^|.#/.test(place.anchor.replace(/^#+/, ""))) throw missingSection(place, note);
    const gap = /^\uFEFF?$|\n\r?\n$/.test(note) ? "" : "\n";
    return withLines(
      note,
      { start: note.length, end: note.length },
      `${gap}## ${place.anchor.replace(/^#+\s*/, "")}\n${text}`,
    );
  }
  const start = Math.max(section.start, Number(note.startsWith("\uFEFF")));
  if (replace && replace !== "*") {
    const edit = { oldText: replace, newText: text };
    const replaced = await replaceAroundSecrets(note.slice(start, section.end), edit, secrets);
    return note.slice(0, start) + replaced.text + note.slice(section.end);
  }
  const end = place.anchor ? endOfText(note, section) : section.end;
  return withLines(note, { start: replace ? start : end, end }, text);
}

/** Before the blank lines that part a section from the next. */
function endOfText(note: string, { start, end }: Span): number {
  const { length } = note.slice(start, end).trimEnd();
  return length === 0 ? start : lineEnd(note, start + length - 1);
}
