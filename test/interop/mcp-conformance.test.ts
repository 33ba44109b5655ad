import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installPackage, node24 } from "./install.ts";

const EXCEPTIONS = [
  "elicitation-sep1034-client-defaults",
  "auth/2025-03-26-oauth-metadata-backcompat",
  "auth/cross-app-access-complete-flow",
];

const suite = join(installPackage("@modelcontextprotocol/conformance@0.1.16"), ".bin/conformance");
const listed = execFileSync(node24(), [suite, "list", "--client"], { encoding: "utf8" });
const scenarios = listed.match(/(?<=^ +- )\S+/gm) ?? [];

test.each(scenarios.filter((name) => !EXCEPTIONS.includes(name)))("%s", (scenario) => {
  const command = "node --import tsx test/interop/mcp-conformance-client.ts";
  const args = [suite, "client", "--command", command, "--scenario", scenario, "--timeout", "90000"];
  const { status, stdout, stderr } = spawnSync(node24(), args, { encoding: "utf8" });
  expect(stdout + stderr).toMatch(/Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/);
  expect(status).toBe(0);
});

test("the manual lists every exception", () => {
  expect(scenarios).toEqual(expect.arrayContaining(EXCEPTIONS));
  for (const name of EXCEPTIONS) expect(readFileSync("docs/mcp.md", "utf8")).toContain(name);
});
