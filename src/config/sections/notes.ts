import { join } from "node:path";
import { bool, obj, opt, type Static } from "@earendil-works/pi-schema";
import { isNotesTool, type NotesSettings, type VaultChannelSettings } from "../../core/notes.ts";
import type { Report } from "../problems.ts";
import { milliseconds, text } from "./fields.ts";

const FOLDER = "Holdfast";
const QUIET_MS = 5000;

export const notes = obj(
  {
    vault: opt(text("The vault's folder. Without one, there are no notes tools.")),
    locale: opt(text("The language of day and month names in daily notes, such as de or zh-cn. Default: en.")),
  },
  { description: "An Obsidian vault." },
);

export const obsidian = obj(
  {
    folder: opt(text(`The vault's folder in which lines are answered. Default: ${FOLDER}.`)),
    quietMs: opt(milliseconds(`How long a note must rest before a line in it is taken. Default: ${QUIET_MS}.`)),
    enabled: opt(bool({ description: "Whether lines are answered. Default: true." })),
  },
  { description: "Questions asked from within notes. It needs notes.vault." },
);

interface Stated {
  notes?: Static<typeof notes>;
  channels?: { obsidian?: Static<typeof obsidian> };
  sandbox?: { allowedTools?: (string | undefined)[] };
}

export function checkNotes({ notes, channels, sandbox }: Stated, report: Report): void {
  if (channels?.obsidian && !notes?.vault)
    report({ path: ["notes", "vault"], message: "the obsidian channel needs this setting", unfinished: true });
  if (/^[/~]|(^|\/)\./.test(channels?.obsidian?.folder ?? "")) {
    const message = "expected a folder within the vault that is not hidden, such as Inbox/Holdfast";
    report({ path: ["channels", "obsidian", "folder"], message });
  }
  for (const [at, tool] of sandbox?.allowedTools?.entries() ?? []) {
    const message = "sandboxed sessions get no notes; share a folder with sandbox.sharedFolders instead";
    if (tool && isNotesTool(tool)) report({ path: ["sandbox", "allowedTools", at], message });
  }
}

export function resolveNotes(
  { notes, channels }: Stated,
  realPath: (path: string) => string,
): NotesSettings | undefined {
  if (!notes?.vault) return undefined;
  const vault = realPath(notes.vault);
  const { folder = FOLDER, enabled = true } = channels?.obsidian ?? { enabled: false };
  return { vault, locale: notes.locale ?? "en", channelFolder: enabled ? realPath(join(vault, folder)) : undefined };
}

/** Its one owner is whoever writes in the folder, so messages for the owner can go there. */
export function vaultChannel(
  { channels }: Stated,
  notes: NotesSettings | undefined,
): Record<string, VaultChannelSettings> {
  if (!notes?.channelFolder) return {};
  const quietMs = channels?.obsidian?.quietMs ?? QUIET_MS;
  return { obsidian: { vault: notes.vault, folder: notes.channelFolder, quietMs, owners: ["owner"] } };
}
