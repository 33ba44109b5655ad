import type { TestProject } from "vitest/node";
import { startPostgres } from "./postgres.ts";

export default async function setUp(project: TestProject) {
  // With TEST_STORE=postgres, every installation gets a database of its own on one server.
  if (process.env.TEST_STORE === "postgres") {
    const server = await startPostgres("max_connections=300");
    process.env.TEST_POSTGRES = server.url;
    return server.remove;
  }
  const notice = project.config.env.TEST_LEFT_OUT;
  if (!notice) return;
  if (process.env.CI) throw new Error(`CI leaves nothing out.\n${notice}`);
  // Said at once, and again beside the result.
  console.warn(`${notice}\n`);
  return () => console.warn(notice);
}
