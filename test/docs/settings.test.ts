import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("the page of settings is what the schema gives", () => {
  const page = execFileSync(process.execPath, ["--import", "tsx", "scripts/settings-page.ts"], { encoding: "utf8" });
  const remedy = "Run: npx tsx scripts/settings-page.ts > docs/settings.md";
  expect(readFileSync("docs/settings.md", "utf8"), remedy).toBe(page);
});
