import { join } from "node:path";
import type { Store } from "../core/store.ts";
import { SqlStore } from "./sql-store.ts";
import { SqliteDatabase } from "./sqlite.ts";
import { IN_MEMORY, openAsItIs, openSqliteFile } from "./sqlite-file.ts";

export function storePath(home: string): string {
  return join(home, "holdfast.db");
}

/** Without a home, the store lasts as long as the process. */
export async function openStore(home: string | undefined, { upgrade = true } = {}): Promise<Store> {
  const path = home === undefined ? IN_MEMORY : storePath(home);
  return new SqlStore(new SqliteDatabase(await (upgrade ? openSqliteFile : openAsItIs)(path), path));
}
