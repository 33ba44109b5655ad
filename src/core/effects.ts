/** The operating system's limits around a command. `network` is `confined`, but may use the network. */
export const CONFINEMENTS = ["confined", "network", "unconfined"] as const;
export type Confinement = (typeof CONFINEMENTS)[number];

export interface Execution {
  kind: "execute";
  command: string;
  cwd: string;
  /** Only bash is parsed. Any other is judged as its exact text. */
  language?: string;
  /** How it will really run. Default: `unconfined`. */
  confinement?: Confinement;
  /** Why it cannot be confined, when it did not ask to run so. */
  obstacle?: string;
  /** It goes on after the call has returned. */
  background?: boolean;
}

/** What a call would do. Paths are absolute, with every link resolved. */
export type Effect =
  /** A `note` is searched for in memory, or added there with its origin. A `skill` is read from a folder where skills are kept. */
  | { kind: "read" | "write" | "delete"; path: string; purpose?: "note" | "skill" }
  | { kind: "pin"; rule: string }
  | Execution
  /** `fetch` only loads the address. `act` does something on the page that is open there. */
  | { kind: "fetch" | "act"; url: string }
  | { kind: "message"; sessionKey: string; toAnotherPerson: boolean }
  /** Reads what the person has said or scheduled outside this conversation. */
  | { kind: "recall" }
  /** A tool of an MCP server, which may do whatever that server can. */
  | { kind: "mcp"; server: string; local: boolean }
  /** Adds or changes a job. With `grants`, it lets one run that has grants of its own. */
  | { kind: "schedule"; terms: string; grants: boolean }
  | { kind: "configure"; key: string; value: string };

export const EFFECT_KINDS = [
  "read",
  "write",
  "delete",
  "execute",
  "fetch",
  "act",
  "message",
  "recall",
  "mcp",
  "schedule",
  "configure",
  "pin",
] as const;
