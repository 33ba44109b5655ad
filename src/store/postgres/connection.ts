import { Socket } from "node:net";
import pg from "pg";
import { HoldfastError, messageOf, systemCodeOf } from "../../core/errors.ts";
import type { Sql, SqlValue } from "../database.ts";

const CONNECT_MS = 3000;
const KEEP_ALIVE_MS = 10_000;
const { INT8, NUMERIC } = pg.types.builtins;

/** Lost connections, a server that stops, starts, is full or has become a standby, and deadlocks. */
const PASSING = /^(08|57P0[1235]|53300|25006|25P03|40)/;
/** Nothing listens there, or the server says that it is starting or stopping. */
const DOWN = ["ECONNREFUSED", "ENOENT", "57P03"];
const KEY_TOO_LONG = ["23514", "54000"];
const REMEDIES: Record<string, string> = {
  "28000": "Check the user in store.url, and the server's pg_hba.conf.",
  "28P01": "Check the user and password in store.url.",
  "3D000": "Create it with `createdb`, or correct store.url.",
  "42501": "Make the user in store.url the owner of the database.",
  "53100": "Free some space on its disk.",
  ECONNREFUSED: "Start the server, or correct store.url.",
  ENOENT: "Start the server, or correct store.url.",
  ENOTFOUND: "Correct the host in store.url.",
};

/** The published types lack this method. */
export type Client = pg.Client & { unref(): void };

const prepared = new Map<string, { name: string; text: string }>();

/** A connection is cut when the signal that was current at its start fires, so that none hangs on a dead network. */
export function clientSettings(url: string, signal?: () => AbortSignal): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  for (const type of [INT8, NUMERIC]) types.setTypeParser(type, Number);
  return {
    connectionString: url,
    types,
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    stream: () => new Socket({ signal: signal?.() }),
  };
}

export async function connectTo(url: string, signal?: () => AbortSignal): Promise<Client> {
  // An error also fails the queries, or is followed by "end".
  const client = new pg.Client(clientSettings(url, signal)).on("error", () => {});
  await client.connect().catch((error: unknown) => {
    void client.end();
    throw error;
  });
  return client as Client;
}

/** The store's statements as they are, each prepared once for each connection. */
export function sqlOn(client: pg.ClientBase): Sql {
  return { all: async (statement, ...values) => (await client.query(prepare(statement), values.map(storable))).rows };
}

function prepare(statement: string): { name: string; text: string } {
  let place = 0;
  const known = prepared.get(statement) ?? {
    name: `s${prepared.size}`,
    text: statement.replaceAll("?", () => `$${++place}`),
  };
  prepared.set(statement, known);
  return { ...known };
}

/** PostgreSQL takes no NUL. What is kept is JSON and has none, but a name that is looked up may. */
function storable(value: SqlValue): SqlValue {
  return typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value;
}

/** Whether trying again may help. The client library reports the network's faults as plain errors. */
export function isPassing(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return PASSING.test(error.code ?? "");
  return !(error instanceof HoldfastError || error instanceof TypeError || error instanceof SyntaxError);
}

export function isDown(error: unknown): boolean {
  return DOWN.includes(systemCodeOf(error) ?? "");
}

/** Without the user, the password and the options. */
export function describeUrl(url: string): string {
  return url.replace(/(?<=\/\/)[^/]*@/, "").replace(/\?.*/s, "");
}

export function postgresFailure(url: string, error: unknown): HoldfastError {
  if (error instanceof HoldfastError) return error;
  const code = systemCodeOf(error) ?? "";
  if (KEY_TOO_LONG.includes(code)) {
    const limits = "a session key holds 2,000 bytes of UTF-8, and 2,600 with a request id";
    return new HoldfastError("invalid_request", `On PostgreSQL ${limits}. Use shorter ones.`);
  }
  const remedy = REMEDIES[code] ?? "Check the server and its log, and store.url.";
  const message = `Cannot use the store ${describeUrl(url)}: ${messageOf(error) || code}. ${remedy}`;
  return new HoldfastError("store_failed", message, { cause: error });
}
