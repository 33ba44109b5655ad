/** The program of the store's threads. Each chore opens the file for itself, and so sees all that is committed. */
import { on } from "node:events";
import { type MessagePort, parentPort } from "node:worker_threads";
import { DatabaseSync } from "@photostructure/sqlite";
import { HoldfastError, messageOf } from "../core/errors.ts";
import { backUpStore, restoreStore } from "./backup.ts";
import type { SqlValue } from "./database.ts";
import { storeFailure } from "./sqlite-errors.ts";
import { BUSY_TIMEOUT_MS, type Connection } from "./sqlite-file.ts";
import type { Order, Reply } from "./sqlite-thread.ts";

const CHORES = { query, backUpStore, restoreStore };
export type Chores = typeof CHORES;

/** Gives the rows as JSON, which the other thread reads several times faster than cloned objects. */
function query(path: string, statement: string, values: SqlValue[]): string {
  let connection: Connection | undefined;
  try {
    connection = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS, readOnly: true });
    return JSON.stringify(connection.prepare(statement).all(...values));
  } catch (error) {
    throw storeFailure(path, error);
  } finally {
    connection?.close();
  }
}

async function perform({ chore, args }: Order): Promise<Reply> {
  try {
    return { result: await (CHORES[chore] as (...args: unknown[]) => unknown)(...args) };
  } catch (error) {
    return { code: error instanceof HoldfastError ? error.code : "store_failed", message: messageOf(error) };
  }
}

const port = parentPort as MessagePort;
for await (const [order] of on(port, "message")) port.postMessage(await perform(order));
