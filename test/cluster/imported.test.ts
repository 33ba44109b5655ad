import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { moving, user } from "../importer/support.ts";
import { startNode } from "../support/cluster.ts";
import { echo } from "../support/fixture.ts";
import { createDatabase } from "../support/postgres.ts";
import { withPostgres } from "./support.ts";

const { server } = withPostgres();

test("a session imported into PostgreSQL goes on at one node and is found at another", async () => {
  const { url } = await createDatabase(server().url);
  const holdfast = await moving({ script: echo, config: { store: { url } } });
  holdfast.converse({ "agent:main:main": [{ type: "message", message: user("Aubergines."), timestamp: undefined }] });
  // A time taken from a file has a fraction.
  const sessionId = hash("sha1", "agent:main:main");
  holdfast.put("agents/main/sessions/sessions.json", { "agent:main:main": { sessionId, updatedAt: 1.7e12 + 0.25 } });
  await holdfast.move();

  const [a, b] = await Promise.all(["a", "b"].map(async (name) => (await startNode(holdfast, name)).socket()));
  await a.ask("And courgettes.");
  expect(holdfast.model.requests[0].raw).toContain("Aubergines.");
  expect((await b.request("session.search", { query: "aubergine" })).hits).toHaveLength(1);
});
