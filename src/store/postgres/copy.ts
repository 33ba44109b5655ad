import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import type pg from "pg";
import { HoldfastError } from "../../core/errors.ts";
import type { SqlValue } from "../database.ts";
import { storePath } from "../open.ts";
import { storeFailure } from "../sqlite-errors.ts";
import { type Connection, openSqliteFile } from "../sqlite-file.ts";
import { connectTo, describeUrl, postgresFailure } from "./connection.ts";
import { ensureFormat, LOCKS } from "./format.ts";

/** Roles describe running processes, and the search index is made anew from the entries. */
const LEFT_OUT = ["sqlite_schema", "roles", "messages"];
const UNINDEXED = { indexed_head: 0, indexed_mark: null };
const BATCH_CHARS = 1_000_000;
const BATCH_ROWS = 50;

type Row = Record<string, SqlValue>;

/** A count and a sum of hashes, which do not depend on the order of the rows. */
class Digest {
  rows = 0;
  sum = 0n;

  add(row: Row): void {
    this.rows++;
    this.sum += BigInt(`0x${hash("sha256", JSON.stringify(Object.entries(row)))}`);
  }
}

/** Copies a home's store into an empty database in one transaction, and gives the rows of each table. */
export async function copyStore(home: string, url: string): Promise<Record<string, number>> {
  const path = storePath(home);
  if (!existsSync(path)) throw new HoldfastError("not_found", `There is no store at ${path} yet.`);
  const source = await openSqliteFile(path);
  let target: pg.Client | undefined;
  try {
    target = await connectTo(url);
    await ensureFormat(target, url);
    await target.query(`BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(${LOCKS.store}, 0)`);
    // Nothing is written to either store until the copy is whole.
    source.exec("BEGIN IMMEDIATE");
    const tables = source.prepare("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'").all();
    const names = tables.map(({ name }) => String(name)).filter((name) => !LEFT_OUT.includes(name));
    for (const table of names) await checkEmpty(target, table, url);
    const counts: Record<string, number> = {};
    for (const table of names.sort()) {
      const [written, read] = [await copyTable(source, target, table), await digestOf(target, table)];
      if (written.sum !== read.sum) {
        throw new HoldfastError("store_failed", `The copy of the table ${table} differs from it. Nothing was changed.`);
      }
      counts[table] = read.rows;
    }
    await target.query("SELECT setval(pg_get_serial_sequence('outbox', 'position'), max(position)) FROM outbox");
    await target.query("ANALYZE sessions, inbox, entries; COMMIT");
    return counts;
  } catch (error) {
    throw "errcode" in (error as object) ? storeFailure(path, error) : postgresFailure(url, error);
  } finally {
    source.close();
    await target?.end();
  }
}

async function checkEmpty(target: pg.Client, table: string, url: string): Promise<void> {
  if ((await target.query(`SELECT FROM "${table}" LIMIT 1`)).rowCount === 0) return;
  throw new HoldfastError("conflict", `${describeUrl(url)} already holds data, in ${table}. Copy to a new database.`);
}

async function copyTable(source: Connection, target: pg.Client, table: string): Promise<Digest> {
  const digest = new Digest();
  const batch: string[] = [];
  let chars = 0;
  const flush = async (): Promise<void> => {
    const statement = `INSERT INTO "${table}" SELECT * FROM json_populate_recordset(NULL::"${table}", $1)`;
    await target.query(statement, [`[${batch.splice(0).join()}]`]);
    chars = 0;
  };
  const rows = source.prepare(`SELECT * FROM "${table}"`);
  for (const row of rows.iterate() as Iterable<Row>) {
    if (table === "sessions") Object.assign(row, UNINDEXED);
    digest.add(row);
    const text = JSON.stringify(row);
    batch.push(text);
    chars += text.length;
    if (chars >= BATCH_CHARS) await flush();
  }
  await flush();
  return digest;
}

async function digestOf(target: pg.Client, table: string): Promise<Digest> {
  const digest = new Digest();
  await target.query(`DECLARE copied CURSOR FOR SELECT * FROM "${table}"`);
  for (let more = true; more; ) {
    const { rows } = await target.query(`FETCH ${BATCH_ROWS} FROM copied`);
    for (const row of rows) digest.add(row);
    more = rows.length === BATCH_ROWS;
  }
  await target.query("CLOSE copied");
  return digest;
}
