/** The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte. */
import type { Readable, Writable } from "node:stream";
import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { isLongTree, parseLongTree } from "./long-tree.ts";

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

export type Send = <Name extends keyof Commands>(
  method: Name,
  ...params: Commands[Name]["paramsType"]
) => Promise<Commands[Name]["returnType"]>;

export type DevToolsEvent = { [Name in keyof Events]: { method: Name; params: Events[Name][0] } }[keyof Events] & {
  sessionId?: string;
};

interface Pending {
  sessionId: string | undefined;
  resolve(result: never): void;
  reject(error: Error): void;
}

/** A page decides how large an answer is. */
const MAX_MESSAGE_BYTES = 48 * 1024 * 1024;
export const TOO_LARGE = "The page is too large for the browser tools. Read it with web_fetch.";

export class DevTools {
  readonly listeners = new Set<(event: DevToolsEvent) => void>();
  /** Sends to the browser itself. */
  readonly send = this.sender(undefined);
  readonly #output: Writable;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #chunks: Buffer[] = [];
  #size = 0;

  constructor(output: Writable, input: Readable) {
    this.#output = output.on("error", () => {});
    input.on("data", (chunk: Buffer) => this.#read(chunk)).on("error", () => {});
    input.on("close", () => {
      output.destroy();
      for (const id of this.#pending.keys()) this.#take(id)?.reject(closed());
    });
  }

  /** Sends to one attached page. */
  sender(sessionId: string | undefined): Send {
    return (method, ...[params]) =>
      new Promise((resolve, reject) => {
        if (!this.#output.writable) return reject(closed());
        const id = ++this.#lastId;
        this.#pending.set(id, { sessionId, resolve, reject });
        this.#output.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
      });
  }

  #read(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(0, start);
      const piece = chunk.subarray(start, end < 0 ? undefined : end);
      this.#size += piece.length;
      if (this.#size <= MAX_MESSAGE_BYTES) this.#chunks.push(piece);
      if (end < 0) return;
      const [message, whole] = [Buffer.concat(this.#chunks), this.#size <= MAX_MESSAGE_BYTES];
      [this.#chunks, this.#size, start] = [[], 0, end + 1];
      if (!whole) this.#take(idOf(message))?.reject(new Error(TOO_LARGE));
      else if (isLongTree(message)) this.#take(idOf(message))?.resolve(parseLongTree(message) as never);
      else this.#receive(message.toString());
    }
  }

  #receive(text: string): void {
    const { id, error, result, ...rest } = JSON.parse(text);
    if (error) this.#take(id)?.reject(new Error(`The browser answered: ${error.message}`));
    else if (id) this.#take(id)?.resolve(result as never);
    else this.#announce(rest);
  }

  #announce(event: DevToolsEvent): void {
    for (const listener of this.listeners) listener(event);
    if (event.method !== "Target.detachedFromTarget" && event.method !== "Inspector.targetCrashed") return;
    // A page that is gone answers nothing more.
    const gone = event.params?.sessionId ?? event.sessionId;
    for (const [id, { sessionId }] of this.#pending) {
      if (sessionId === gone) this.#take(id)?.reject(new Error("The page has closed. Open it again."));
    }
  }

  #take(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }
}

function idOf(message: Buffer): number {
  return Number(/^\{"id":(\d+)/.exec(message.toString("latin1", 0, 32))?.[1]);
}

function closed(): Error {
  return new Error("The browser has closed. Open the page again.");
}
