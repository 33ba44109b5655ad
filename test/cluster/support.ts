import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { NAMING, startNode } from "../support/cluster.ts";
import { installed } from "../support/fixture.ts";
import type { Script } from "../support/model-server.ts";
import { createDatabase, type PostgresServer, startPostgres } from "../support/postgres.ts";

/** Starts a server for the file. Each test makes a database on it. */
export function withPostgres() {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.remove());

  async function cluster(script?: Script, config = {}) {
    const database = await createDatabase(server.url);
    const holdfast = await installed(script, { ...NAMING, config: { store: { url: database.url }, ...config } });
    holdfast.env.TEST_NODE = "guest";
    async function node(name: string, env = {}) {
      const running = await startNode(holdfast, name, env);
      return { ...running, client: await running.socket() };
    }
    return { ...holdfast, database, node };
  }
  return { cluster, server: () => server };
}

/** The network between one node and the test's database, with the faults that a real one has. */
export async function faultyLink(server: PostgresServer, databaseUrl: string) {
  const sockets = new Set<Socket>();
  const proxy = createServer((node) => {
    const database = connect(server.socket);
    let cutting = false;
    for (const [from, to] of [
      [node, database],
      [database, node],
    ]) {
      sockets.add(from.on("error", () => {}).on("close", () => link.silent || to.destroy()));
    }
    node.on("data", (data) => {
      cutting = link.losesAnswerTo(data.toString());
      if (!link.silent) database.write(data);
    });
    database.on("data", (data) => (cutting ? node.destroy() : link.silent || node.write(data)));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  });
  const link = {
    url: databaseUrl.replace("@/", `@127.0.0.1:${(proxy.address() as AddressInfo).port}/`).replace(/\?.*/, ""),
    silent: false,
    losesAnswerTo: (_sent: string) => false,
  };
  return link;
}
