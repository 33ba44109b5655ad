import { Worker } from "node:worker_threads";
import { type ErrorCode, HoldfastError } from "../core/errors.ts";
import type { Chores } from "./sqlite-chores.ts";

/** The build puts sqlite-chores.ts here, and this file among the chunks. */
const PROGRAM = new URL("../sqlite-chores.js", import.meta.url);
const IDLE_MS = 30_000;

export type Order = { chore: keyof Chores; args: unknown[] };
export type Reply = { result: unknown } | { code: ErrorCode; message: string };
type Outcome<Name extends keyof Chores> = Awaited<ReturnType<Chores[Name]>>;

/** SQLite cannot pause in a statement, so long ones run here, one after another. The thread exists only while in use. */
class Thread {
  readonly #awaited: ((reply: Reply) => void)[] = [];
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  async run<Name extends keyof Chores>(chore: Name, ...args: Parameters<Chores[Name]>): Promise<Outcome<Name>> {
    clearTimeout(this.#idle);
    this.#worker ??= this.#start();
    this.#worker.ref();
    this.#worker.postMessage({ chore, args } satisfies Order);
    const reply = await new Promise<Reply>((resolve) => this.#awaited.push(resolve));
    if ("result" in reply) return reply.result as Outcome<Name>;
    throw new HoldfastError(reply.code, reply.message);
  }

  #start(): Worker {
    const worker = new Worker(PROGRAM, { execArgv: [] });
    worker.on("message", (reply: Reply) => {
      this.#awaited.shift()?.(reply);
      if (this.#awaited.length > 0) return;
      worker.unref();
      this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
    });
    return worker.on("error", ({ message }: Error) => {
      this.#end();
      const failure = { code: "store_failed", message: `The store's thread failed: ${message}` } as const;
      for (const settle of this.#awaited.splice(0)) settle(failure);
    });
  }

  #end(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}

/** There are two, so that no search waits for a backup. */
export const [queryThread, upkeepThread] = [new Thread(), new Thread()];
