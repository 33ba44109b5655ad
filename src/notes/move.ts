import { constants } from "node:fs";
import { access } from "node:fs/promises";
import { basename, dirname, extname, join, relative } from "node:path";
import type { Effect } from "../core/effects.ts";
import { messageOf } from "../core/errors.ts";
import { isInside } from "../core/paths.ts";
import type { ToolResult } from "../core/tool.ts";
import { unifiedDiff } from "../tools/fs/diff.ts";
import { explain } from "../tools/fs/errors.ts";
import { moveFile } from "../tools/fs/save.ts";
import { changeNote, isNote, loadForChange, loadNote } from "./files.ts";
import { withTargets } from "./links.ts";
import { checkNewName, listed, locateFile } from "./locate.ts";
import { withoutNewMentions } from "./mentions.ts";
import { folded, Names, withoutExtension } from "./names.ts";
import type { Plan } from "./tools.ts";
import type { Vault } from "./vault.ts";

type Relink = (source: string, text: string) => string;

export async function plan(vault: Vault, params: { note: string; to: string }): Promise<Plan> {
  const { listing, catalogue, root } = vault;
  listing.touch();
  await catalogue.refresh();
  if (catalogue.unreadable.length > 0)
    throw new Error("Some notes cannot be read just now, so their links could not be updated. Try again later.");
  const { name: from, path: fromPath } = await locateFile(vault, params.note);
  const to = destinationOf(vault, from, params.to);
  const toPath = join(await vault.pathOf(dirname(to)), basename(to));
  const relink = await relinker(vault, from, to);

  // The new name may also capture links that meant another note.
  const suspects = [from, ...[from, to].flatMap((name) => catalogue.mentioning(name).map(([source]) => source))];
  const sources: string[] = [];
  for (const source of new Set([...suspects.filter(isNote), ...[...listing.files.keys()].filter(isCanvas)])) {
    const text = (await loadNote(join(root, source)))?.bytes?.toString() ?? "";
    if (relink(source, text) !== text) sources.push(source);
  }
  const others = sources.filter((source) => source !== from);
  const links = others.length > 0 ? ` links in ${listed(others)}` : "";

  async function run(): Promise<ToolResult> {
    for (const path of sources.map((source) => join(root, source))) {
      await loadForChange(path);
      await access(path, constants.W_OK).catch((error: unknown) => Promise.reject(explain(error, path)));
    }
    const diffs: string[] = [];
    async function update(source: string): Promise<void> {
      const { before, text } = await changeNote(join(root, source), (current) => {
        if (current === undefined) throw new Error("it has gone");
        return relink(source, current);
      });
      diffs.push(await unifiedDiff(source, before, text));
    }
    // The note itself comes first, so that it never lies in the channel's folder with a line that would be answered.
    if (sources.includes(from)) await update(from);
    await moveFile(fromPath, toPath).catch((error: unknown) => Promise.reject(explain(error, toPath)));
    const failures: string[] = [];
    for (const source of others)
      await update(source).catch((error) => failures.push(`${source} (${messageOf(error)})`));
    for (const name of [from, to, ...others]) listing.touch(name);
    const moved = `Moved ${from} to ${to}`;
    const diff = diffs.join("");
    if (failures.length === 0) return { content: `${moved}${links && `, and updated${links}`}.`, diff };
    return {
      content: `${moved}, but could not update ${listed(failures)}. /undo takes all of it back.`,
      diff,
      isError: true,
    };
  }

  const written = [fromPath, toPath, ...others.map((source) => join(root, source))];
  return {
    effects: [{ kind: "read", path: fromPath }, ...written.map((path): Effect => ({ kind: "write", path }))],
    preview: async () => `Move ${from} to ${to}${links && `, and update${links}`}`,
    run,
  };
}

function isCanvas(name: string): boolean {
  return name.endsWith(".canvas");
}

/** A bare name stays in its folder. */
function destinationOf(vault: Vault, from: string, given: string): string {
  const written = given.trim();
  const path = written.endsWith("/")
    ? written + basename(from)
    : written.includes("/")
      ? written
      : join(dirname(from), written);
  if (written === "") throw new Error("Give the new name.");
  const to = vault.nameOf(folded(path).endsWith(folded(extname(from))) ? path : path + extname(from));
  checkNewName(to);
  const taken = vault.listing.names.resolve(`/${to}`, "");
  if (to === from || (taken && taken !== from)) throw new Error(`${taken} exists. Choose another name.`);
  return to;
}

/** Rewrites just the links that would otherwise lead elsewhere after the move, in the vault's own link format. */
async function relinker(vault: Vault, from: string, to: string): Promise<Relink> {
  const { newLinkFormat } = await vault.settings("app");
  const renamed = (name: string): string => (name === from ? to : name);
  const [before, after] = [vault.listing.names, new Names([...vault.listing.files.keys()].map(renamed))];
  const channel = vault.config().notes?.channelFolder;
  const inChannel = (name: string): boolean => !!channel && isInside(channel, join(vault.root, name));

  function spellings(name: string, source: string): string[] {
    const nearby = relative(`/${dirname(source)}`, `/${name}`);
    if (newLinkFormat === "relative") return [nearby, `./${nearby}`];
    const isUnique = after.matches(basename(name)).length === 1;
    return newLinkFormat !== "absolute" && isUnique ? [basename(name), name] : [name];
  }

  return (source, text) => {
    if (isCanvas(source))
      return text.replace(/(?<="file"\s*:\s*)"(?:[^"\\]|\\.)*"/g, (it) =>
        it === JSON.stringify(from) ? JSON.stringify(to) : it,
      );
    const home = renamed(source);
    const relinked = withTargets(text, (target) => {
      const meant = before.resolve(target, source);
      if (!meant || after.resolve(target, home) === renamed(meant)) return undefined;
      const name = renamed(meant);
      const written = spellings(name, home).map((it) => (isNote(target) ? it : withoutExtension(it)));
      return written.find((it) => after.resolve(it, home) === name) ?? `/${name}`;
    });
    return withoutNewMentions(inChannel(home) && !inChannel(source) ? "" : text, relinked);
  };
}
