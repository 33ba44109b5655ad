import type { Guide } from "../channels/guides.ts";
import type { Hub } from "../channels/hub.ts";
import { locate } from "../config/files.ts";
import { HoldfastError } from "../core/errors.ts";
import type { Administration } from "../gateway/caller.ts";
import { gatewayOf } from "./home.ts";
import { configSource, type StartOptions } from "./options.ts";
import { openShared } from "./storage.ts";

export async function backUp(options: StartOptions, path: string): Promise<void> {
  const { upkeepThread } = await import("../store/sqlite-thread.ts");
  await upkeepThread.run("backUpStore", await homeOfStore(options), path);
}

/** Gives the file that keeps the replaced store. */
export async function restore(options: StartOptions, path: string): Promise<string | undefined> {
  const home = await homeOfStore(options);
  const { upkeepThread } = await import("../store/sqlite-thread.ts");
  const replaced = await upkeepThread.run("restoreStore", home, path);
  const shared = await openShared(home);
  shared.peers.broadcast({ type: "restored" });
  await shared.close();
  return replaced;
}

/** Copies the home's SQLite store to the database at `store.url`, and gives the rows of each table. */
export async function copyStore(options: StartOptions): Promise<Record<string, number>> {
  const { home, store } = await (await import("../config/load.ts")).loadConfig(configSource(options));
  if (!store.url) throw new HoldfastError("invalid_config", "Set store.url to the PostgreSQL database to copy to.");
  if (await gatewayOf(options)) {
    throw new HoldfastError("conflict", "The gateway is running. Stop it with `holdfast gateway stop` first.");
  }
  return (await import("../store/postgres/copy.ts")).copyStore(home, store.url);
}

/** A configuration that does not load must not stand in the way of a backup. */
async function homeOfStore(options: StartOptions): Promise<string> {
  const config = await (await import("../config/load.ts")).loadConfig(configSource(options)).catch(() => undefined);
  const { type, url } = config?.store ?? {};
  if (!type && !url) return locate(options).home;
  const tools = url ? "pg_dump and pg_restore" : `the ${type} store's own tools`;
  throw new HoldfastError("invalid_request", `This works only on SQLite. Use ${tools}.`);
}

export async function channelGuides(): Promise<Record<string, Guide>> {
  return (await import("../channels/guides.ts")).GUIDES;
}

export async function setConfig(options: StartOptions, key: string, value: string): Promise<void> {
  await (await import("../config/edit.ts")).setConfigValue(configSource(options), key, value);
}

export async function administration(options: StartOptions, hub: Hub): Promise<Administration> {
  return {
    hub,
    configSchema: (await import("../config/schema.ts")).configSchema,
    setConfig: (key, value) => setConfig(options, key, value),
    setup: async () => (await import("./setup.ts")).setupOf(configSource(options)),
    backUp: (path) => backUp(options, path),
    restore: (path) => restore(options, path),
  };
}
