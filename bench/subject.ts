/** What the measures ask of a runtime: `Contender` of each one that is compared, and `Subject` of Holdfast alone. */
import type { Method, Params, Result } from "../src/core/protocol.ts";
import type { Child } from "./child.ts";
import type { Multiples } from "./holdfast/multiply.ts";
import type { Gauge } from "./strain.ts";

export interface Contender {
  name: string;
  /** The call with which its model reads a file in the workspace. */
  readCall(path: string): ToolCall;
  /** What npm puts on the disk for it. */
  installedPaths(): string[];
  /** A new home that holds only a configuration for this OpenAI-compatible server. */
  install(modelUrl: string): Home;
}

export interface ToolCall {
  name: string;
  args: object;
}

export interface Home {
  workspace: string;
  /** Runs one turn in a new process. Gives the milliseconds until `answer` was printed. */
  runOnce(text: string, answer: string): Promise<number>;
  /** It may not be listening yet. */
  startServer(): Promise<Endpoint>;
  /** Ends its processes and deletes its files. */
  remove(): Promise<void>;
}

export interface Endpoint {
  process: Child;
  openai: { baseUrl: string; key: string; model: string };
}

export interface Subject extends Contender {
  /** The call with which its model runs a shell command. Its homes let `touch` run unasked. */
  commandCall(command: string): ToolCall;
  searchNotesCall(query: string): ToolCall;
  install(modelUrl: string): Installation;
}

export interface Installation extends Home {
  /** Replaces these sections of its configuration. */
  configure(sections: object): void;
  /** Configures a vault of notes, and gives its folder. */
  addVault(): string;
  /** Adds sessions to a store that exists, while nothing runs on it. User and model take turns. */
  seed(sessions: Iterable<string[]>): void;
  /** The same for a store with one turn in it, which is copied. */
  multiply(multiples: Multiples): void;
  /** Gives the milliseconds until the process ended. */
  command(args: string[]): Promise<number>;
  /** Resolves once it listens. */
  startServer(): Promise<Server>;
  /** The same, with a gauge on it. It needs Linux. */
  startGauged(): Promise<Server & { gauge: Gauge }>;
  /** Gives a link that signs a browser in to the running server's web page. */
  pageLink(): Promise<string>;
  /** A further server with a home of its own, on this PostgreSQL database. */
  startNode(databaseUrl: string): Promise<Server>;
}

export interface Server extends Endpoint {
  connect(): Promise<Chat>;
}

export interface Chat {
  /** Gives the answer once the turn has ended. One turn at a time in each session. */
  ask(session: string, text: string): Promise<string>;
  /** Resolves once the message is accepted. */
  send(session: string, text: string): Promise<void>;
  /** The answer to the session's only message, whenever that was sent. */
  awaitAnswer(session: string): Promise<string>;
  /** The next answer in a session that it is subscribed to. */
  nextAnswer(session: string): Promise<string>;
  /** Resolves when an event with this cursor comes. */
  reaches(cursor: string): Promise<void>;
  request<Name extends Method>(method: Name, params: Params<Name>): Promise<Result<Name>>;
  close(): void;
  historyLength(session: string): Promise<number>;
  /** Gives how many messages it shows. */
  search(query: string): Promise<number>;
}
