/** Holdfast's own rules. In each table, the first that has something to say decides. */
import { isNotesTool } from "../notes.ts";
import { isInside } from "../paths.ts";
import { holdsCredentials, holdsMemory, holdsNotes, instructs, runsLater } from "./guarded.ts";
import type { Action, Case, Deed } from "./types.ts";

export interface BuiltInRule {
  name: string;
  action: Action;
  /** Gives the reason when the rule applies. */
  applies(deed: Deed, call: Case): string | false;
}

/** The settings that give an agent no further reach. */
const OPEN_SETTINGS =
  /^(tools\.timeoutMs|agents\.(defaults|list\.[^\s.]+)\.(name|provider|model|fallbacks|reasoning|systemPrompt|maxSteps|maxRetries|memory\.(type|keepLast|maxTokens)))$/;

const OVERHEARD = "and everyone in this group chat reads the answer.";

export function pathOf(deed: Deed): string | undefined {
  return deed.kind === "execute" ? deed.cwd : "path" in deed ? deed.path : undefined;
}

const changesFile = (deed: Deed): deed is Extract<Deed, { path: string }> =>
  deed.kind === "write" || deed.kind === "delete";
const withinReach = ({ kind }: Deed, path: string, { workspace, sharedFolders, notes, tool }: Case): boolean =>
  [workspace, ...(kind === "read" ? sharedFolders : []), ...(notes && isNotesTool(tool) ? [notes.vault] : [])].some(
    (folder) => isInside(folder, path),
  );
const afterReading = ({ mark }: Case): string => `after reading outside text from ${mark}.`;

/** Nothing overrides these. */
export const FIXED: BuiltInRule[] = [
  {
    name: "read-only",
    action: "deny",
    applies: ({ kind }, { readOnly }) =>
      readOnly && !["read", "recall", "fetch", "none"].includes(kind) && "this session is read-only.",
  },
  {
    name: "own-output",
    action: "allow",
    applies: (deed, { outputFolder }) =>
      deed.kind === "read" &&
      isInside(outputFolder, deed.path) &&
      "it is the output of an earlier call in this session.",
  },
  {
    name: "own-state",
    action: "deny",
    applies(deed, { isState }) {
      const path = pathOf(deed);
      return !!path && isState(path) && `${path} is part of Holdfast's own state, which is closed to tools.`;
    },
  },
  {
    name: "channel-folder",
    action: "deny",
    applies: (deed, { notes, tool }) =>
      !!notes?.channelFolder &&
      changesFile(deed) &&
      !isNotesTool(tool) &&
      isInside(notes.channelFolder, deed.path) &&
      `a line in ${notes.channelFolder} can speak for the owner, so only the notes tools change what is there.`,
  },
  {
    name: "sandbox-folder",
    action: "deny",
    applies(deed, call) {
      const path = pathOf(deed);
      return (
        call.sandboxed &&
        !!path &&
        !withinReach(deed, path, call) &&
        `${path} is outside this sandboxed session's folder.`
      );
    },
  },
  {
    name: "sandbox-confinement",
    action: "deny",
    applies: (deed, { sandboxed }) =>
      sandboxed &&
      deed.kind === "execute" &&
      deed.confinement === "unconfined" &&
      "a sandboxed session runs only confined commands.",
  },
  {
    name: "owner-settings",
    action: "deny",
    applies(deed) {
      if (deed.kind !== "configure") return false;
      // A variable could bring a secret into a prompt.
      const open = OPEN_SETTINGS.test(deed.key) && !deed.value.includes("${");
      return !open && `only the owner can make this change to ${deed.key}, with \`holdfast config set\`.`;
    },
  },
];

/** Only a rule that names the path or the host overrides these. */
export const GUARDS: BuiltInRule[] = [
  {
    // A request would show the group the lines around the change.
    name: "group-memory-change",
    action: "deny",
    applies: (deed, { overheard, workspace }) =>
      overheard &&
      changesFile(deed) &&
      deed.purpose !== "note" &&
      holdsMemory(deed.path, workspace) &&
      "in a group chat, only memory_write changes the owner's memory.",
  },
  {
    name: "runs-later",
    action: "ask",
    applies: (deed) =>
      changesFile(deed) && runsLater(deed.path) && `it changes ${deed.path}, which can run code later by itself.`,
  },
  {
    name: "credentials",
    action: "ask",
    applies: (deed, { userHome, workspace }) =>
      "path" in deed &&
      holdsCredentials(deed.path, userHome, workspace) &&
      `it ${deed.kind}s ${deed.path}, where credentials are kept.`,
  },
  {
    name: "group-memory",
    action: "ask",
    applies: (deed, { overheard, workspace, tool }) =>
      overheard &&
      deed.kind === "read" &&
      (deed.purpose === "note" || isNotesTool(tool) || holdsMemory(deed.path, workspace)) &&
      `it reads your private memory or notes, ${OVERHEARD}`,
  },
  {
    name: "job-grants",
    action: "ask",
    applies: (deed) => deed.kind === "schedule" && deed.grants && "the job will use these grants with nobody watching.",
  },
  {
    name: "marked-instructions",
    action: "ask",
    applies: (deed, call) =>
      !!call.mark &&
      changesFile(deed) &&
      instructs(deed.path, call.workspace) &&
      !(deed.purpose === "note" && holdsNotes(deed.path, call.workspace)) &&
      `it changes the instructions in ${deed.path} ${afterReading(call)}`,
  },
  {
    name: "marked-pin",
    action: "ask",
    applies: (deed, call) => !!call.mark && deed.kind === "pin" && `it pins a standing rule ${afterReading(call)}`,
  },
  {
    name: "marked-settings",
    action: "ask",
    applies: (deed, call) =>
      !!call.mark && deed.kind === "configure" && `it changes the setting ${deed.key} ${afterReading(call)}`,
  },
  {
    name: "marked-address",
    action: "ask",
    applies: (deed, call) =>
      !!call.mark &&
      deed.kind === "fetch" &&
      !call.knowsAddress(deed.url) &&
      `the model composed this address ${afterReading(call)} It could carry data out.`,
  },
  {
    name: "marked-message",
    action: "ask",
    applies: (deed, call) =>
      !!call.mark &&
      deed.kind === "message" &&
      deed.toAnotherPerson &&
      `it writes to another person ${afterReading(call)}`,
  },
];

/** What holds unless the owner says otherwise. Whatever none of them names is allowed. */
export const DEFAULTS: BuiltInRule[] = [
  {
    name: "undeclared",
    action: "ask",
    applies: ({ kind }) => kind === "undeclared" && "this tool does not declare what it does.",
  },
  {
    name: "mcp-tool",
    action: "ask",
    applies: (deed) => deed.kind === "mcp" && `it is run by the MCP server ${deed.server}, with that server's rights.`,
  },
  {
    name: "unconfined-command",
    action: "ask",
    applies: (deed) =>
      deed.kind === "execute" &&
      deed.confinement === "unconfined" &&
      `it runs UNCONFINED, with all the rights of your account.${deed.obstacle ? ` ${deed.obstacle}` : ""}`,
  },
  {
    name: "network-command",
    action: "ask",
    applies: (deed) =>
      deed.kind === "execute" &&
      deed.confinement === "network" &&
      "it runs WITH NETWORK access, so it can send out what it reads. It can write only to the workspace.",
  },
  {
    name: "another-workspace",
    action: "ask",
    applies(deed, { askedFrom, workspace }) {
      const path = pathOf(deed);
      const beyond = !!path && !!askedFrom && isInside(workspace, path) && !isInside(askedFrom, path);
      const doing = deed.kind === "execute" ? "runs confined in" : `${deed.kind}s`;
      return beyond && `it ${doing} ${path}, for a session that works in ${askedFrom}.`;
    },
  },
  {
    name: "policy.confinedCommands",
    action: "allow",
    applies: ({ kind }, { policy }) => kind === "execute" && policy.confinedCommands === "allow" && "it runs confined.",
  },
  {
    name: "confined-command",
    action: "ask",
    applies: ({ kind }) =>
      kind === "execute" && "it runs confined: it can write only to the workspace, and has no network.",
  },
  { name: "delete", action: "ask", applies: (deed) => deed.kind === "delete" && `it deletes ${deed.path}.` },
  {
    name: "outside-workspace",
    action: "ask",
    applies: (deed, call) =>
      "path" in deed &&
      deed.purpose !== "skill" &&
      !withinReach(deed, deed.path, call) &&
      `it ${deed.kind}s ${deed.path}, outside the workspace.`,
  },
  {
    name: "browser-action",
    action: "ask",
    applies: (deed) => deed.kind === "act" && `it acts on the page ${deed.url}.`,
  },
  {
    name: "group-history",
    action: "ask",
    applies: ({ kind }, { overheard }) =>
      overheard && kind === "recall" && `it reads your other conversations or jobs, ${OVERHEARD}`,
  },
  {
    name: "another-person",
    action: "ask",
    applies: (deed) => deed.kind === "message" && deed.toAnotherPerson && "it writes to another person's session.",
  },
  {
    name: "configure",
    action: "ask",
    applies: (deed) => deed.kind === "configure" && `it changes the setting ${deed.key}.`,
  },
];
