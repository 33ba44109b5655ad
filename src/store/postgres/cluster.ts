import { randomUUID } from "node:crypto";
import { linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { atMost } from "../../core/at-most.ts";
import type { Cluster, ClusterNode, Duty, SharedFolder } from "../../core/cluster.ts";
import { messageOf, systemCodeOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import type { Notice } from "../../core/peers.ts";
import type { Undo } from "../../core/undo.ts";
import { SqlStore } from "../sql-store.ts";
import { connectTo, postgresFailure } from "./connection.ts";
import { PostgresDatabase } from "./database.ts";
import { ensureFormat } from "./format.ts";
import { Notices, RESYNC } from "./notices.ts";
import { Presence } from "./presence.ts";
import { SharedFolders } from "./shared-folders.ts";
import { UndoHomes } from "./undo-homes.ts";

const FAREWELL_MS = 2000;
const ORPHANS =
  "SELECT key FROM sessions WHERE unfinished = 1 AND NOT EXISTS (SELECT FROM nodes WHERE nodes.id = lease_holder)";

export interface ClusterSupplies {
  url: string;
  home: string;
  undo: Undo;
  log: Logger;
}

/** This process as one of the nodes that share a PostgreSQL database. All that they know of each other is in it. */
export class PostgresCluster implements Cluster {
  readonly store: SqlStore;
  readonly undo: UndoHomes;
  readonly #db: PostgresDatabase;
  readonly #presence: Presence;
  readonly #notices: Notices;
  readonly #folders: SharedFolders;
  readonly #log: Logger;
  #listener: (notice: Notice) => void = () => {};
  #roster: string[] = [];
  #alone = false;

  private constructor({ url, home, undo, log }: ClusterSupplies) {
    const name = nameOfHome(home);
    this.#log = log;
    this.#presence = new Presence(url, name, log);
    this.#db = new PostgresDatabase(url, this.#presence);
    this.#notices = new Notices(url, this.#presence, (notice) => this.#hear(notice));
    this.#folders = new SharedFolders(this.#db, name);
    this.store = new SqlStore(this.#db);
    this.undo = new UndoHomes(this.#db, name, undo);
  }

  static async join(supplies: ClusterSupplies): Promise<PostgresCluster> {
    const cluster = new PostgresCluster(supplies);
    await cluster.#join(supplies.url).catch(async (error: unknown) => {
      await cluster.#notices.close();
      cluster.#presence.close();
      throw postgresFailure(supplies.url, error);
    });
    return cluster;
  }

  get id(): string {
    return this.#presence.id;
  }

  get duty(): Duty {
    return this.#presence.duty;
  }

  get tenure(): AbortSignal {
    return this.#presence.tenure;
  }

  async isAlive(node: string): Promise<boolean> {
    return node === this.id || (await this.#db.all("SELECT FROM nodes WHERE id = ?", node)).length > 0;
  }

  nodes(): Promise<ClusterNode[]> {
    return this.#db.all("SELECT id, home, duty FROM nodes ORDER BY home, seen_at DESC");
  }

  async orphans(): Promise<string[]> {
    return (await this.#db.all<{ key: string }>(ORPHANS)).map(({ key }) => key);
  }

  async isOrphan(sessionKey: string): Promise<boolean> {
    return (await this.#db.all(`${ORPHANS} AND key = ?`, sessionKey)).length > 0;
  }

  async become(duty: Duty): Promise<void> {
    this.#presence.duty = duty;
    await this.#db.all("UPDATE nodes SET duty = ? WHERE id = ?", duty, this.id);
  }

  folderProblem(folder: SharedFolder): Promise<string | undefined> {
    return this.#folders.problemWith(folder);
  }

  async undoNode(sessionId: string): Promise<string | undefined> {
    const home = await this.undo.elsewhere(sessionId);
    return home && (await this.nodes()).find((node) => node.home === home && node.duty === "serving")?.id;
  }

  broadcast(notice: Notice): void {
    if (!this.#alone || notice.type !== "update") this.#notices.send(notice);
  }

  listen(listener: (notice: Notice) => void): void {
    this.#listener = listener;
  }

  stopWaiting(): void {
    this.#db.stopWaiting();
  }

  /** If the others cannot be told, they find this node silent. */
  async close(): Promise<void> {
    this.#listener = () => {};
    const farewell = this.#presence.leave().then(() => this.#notices.send(RESYNC));
    const told = farewell.catch(() => {}).then(() => this.#notices.close());
    await atMost(FAREWELL_MS, told);
    void this.#notices.close();
    this.#presence.close();
  }

  async #join(url: string): Promise<void> {
    const client = await connectTo(url);
    try {
      await ensureFormat(client, url);
      await client.query("DELETE FROM receipts WHERE written_at < now() - interval '7 days'");
    } finally {
      await client.end();
    }
    await this.#notices.open();
    await this.#presence.join({
      onRoster: (nodes) => this.#onRoster(nodes),
      onDeposed: () => this.#listener({ type: "deposed" }),
    });
    this.#notices.send({ type: "joined" });
    this.#forgetDeleted();
  }

  #onRoster(nodes: string[]): void {
    // Whoever left may have had no time to say so.
    if (this.#roster.some((node) => !nodes.includes(node))) this.#listener(RESYNC);
    this.#roster = nodes;
    if (nodes.length > 1) this.#meetCompany();
    else this.#alone = true;
  }

  #hear(notice: Notice): void {
    this.#meetCompany();
    if (notice.type === "update" && notice.update.type === "reset") this.#forgetDeleted();
    if (notice.type !== "joined") this.#listener(notice);
  }

  /** A node that is alone keeps its updates to itself, so a newcomer may have missed some. */
  #meetCompany(): void {
    if (this.#alone) this.#notices.send(RESYNC);
    this.#alone = false;
  }

  #forgetDeleted(): void {
    this.undo.forgetDeleted().catch((error: unknown) => this.#log.debug(messageOf(error)));
  }
}

/** It is kept in the home, since a container's host name changes while its volume stays. */
function nameOfHome(home: string): string {
  const file = join(home, "node-name");
  const suffix = randomUUID().slice(0, 6);
  const draft = `${file}.${suffix}`;
  try {
    writeFileSync(draft, `${hostname()}-${suffix}\n`, { mode: 0o600, flush: true });
    linkSync(draft, file);
  } catch (error) {
    if (systemCodeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  return readFileSync(file, "utf8").trim();
}
