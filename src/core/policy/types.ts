import type { Confinement, EFFECT_KINDS, Effect, Execution } from "../effects.ts";
import type { NotesSettings } from "../notes.ts";

export const ACTIONS = ["allow", "ask", "deny"] as const;
export type Action = (typeof ACTIONS)[number];

/** One of the owner's rules. It applies when all that it names is so. */
export interface Rule {
  action: Action;
  tool?: string;
  effect?: (typeof EFFECT_KINDS)[number];
  /** Real and absolute, or relative to the workspace. */
  path?: string;
  command?: string;
  confinement?: Confinement;
  host?: string;
  agent?: string;
  sender?: string;
}

export interface Policy {
  rules: Rule[];
  confinedCommands: "ask" | "allow";
  approvalTimeoutMs: number;
}

/** What is known about a command's text. */
export interface Reading {
  /** The same for all spellings of one command. */
  canonical: string;
  /** The words of every simple command in it, however deep. */
  programs: string[][];
  /** The pipelines that it lists, if its words say all that will run. */
  steps: string[] | undefined;
}

/** An effect as policy sees it. A call that has none, or does not say, is judged too. */
export type Deed = Exclude<Effect, Execution> | (Execution & Reading) | { kind: "none" } | { kind: "undeclared" };

/** Who makes a call, and from where. Paths are real paths. */
export interface Standing {
  agentId: string;
  /** The agents that asked for this turn, whose rules hold too. */
  onBehalfOf: readonly string[];
  /** For whom the session that asked for this turn acted. Rules about that sender hold too. */
  askedBy: string | undefined;
  /** The folder that was open to that session, when it bounds this turn too. */
  askedFrom: string | undefined;
  /** `owner`, or the id of another person. */
  sender: string;
  workspace: string;
  /** The home folder of the account that Holdfast runs as. */
  userHome: string;
  notes: NotesSettings | undefined;
  sandboxed: boolean;
  /** What a sandboxed session may read beside its own folder. */
  sharedFolders: readonly string[];
  /** Where this session's long results are kept. */
  outputFolder: string;
  readOnly: boolean;
  /** It has the owner's rights, but others read what it says. */
  overheard: boolean;
  /** The source of the outside text that the session has read, if it has. */
  mark: string | undefined;
  knowsAddress(url: string): boolean;
  /** Whether a path is part of Holdfast's own state. */
  isState(path: string): boolean;
}

export interface Case extends Standing {
  tool: string;
  policy: Policy;
}

export interface Verdict {
  action: Action;
  /** The name of the rule that decided. */
  rule: string;
  /** The end of a sentence about the call. */
  reason: string;
}
