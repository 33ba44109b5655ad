/** Opens the store that the configuration chooses, with the processes that share it. */
import type { Cluster } from "../core/cluster.ts";
import type { Config } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Peers } from "../core/peers.ts";
import type { Store } from "../core/store.ts";
import type { Undo } from "../core/undo.ts";
import type { Registry } from "../plugins/registry.ts";
import { lazyUndo } from "../undo/lazy.ts";

/** What a process shares with the others of its home. */
export interface Shared {
  store: Store;
  peers: Peers;
  close(): Promise<void>;
}

export interface Storage extends Shared {
  undo?: Undo;
  cluster?: Cluster;
}

export async function openShared(home: string | undefined, options?: { upgrade: boolean }): Promise<Shared> {
  const [{ openStore }, { joinPeers }] = await Promise.all([import("../store/open.ts"), import("../peers/join.ts")]);
  const store = await openStore(home, options);
  const peers = await joinPeers(home).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  let closed: Promise<void> | undefined;
  // The peers go last: once they see this process gone, they take its leases.
  return { store, peers, close: () => (closed ??= store.close().finally(() => peers.close())) };
}

/** A store that is missing is never replaced by another, where the history would seem lost. */
export async function openStorage(
  config: () => Config,
  plugins: Registry,
  log: Logger,
  home: Shared,
): Promise<Storage> {
  const { type, url } = config().store;
  const undo = lazyUndo(config);
  try {
    if (url !== undefined) {
      const { PostgresCluster } = await import("../store/postgres/cluster.ts");
      const cluster = await PostgresCluster.join({ url, home: config().home, undo, log });
      const { store } = cluster;
      const close = (): Promise<void> => store.close().finally(() => cluster.close().finally(home.close));
      return { store, peers: cluster, cluster, undo: cluster.undo, close };
    }
    if (type === undefined) return { ...home, undo };
    const store = await plugins.stores.get(type)?.();
    if (store) return { store, peers: home.peers, undo, close: () => store.close().finally(home.close) };
    const problems = [`store.type: no plugin adds a store named ${type}.`, ...plugins.problems];
    throw new HoldfastError("invalid_config", problems.join("\n"));
  } catch (error) {
    await home.close();
    throw error;
  }
}
