import { defineConfig } from "vitest/config";

// Two at a time: an installation from git waits for the registry and the disk about as much as it computes.
export default defineConfig({
  test: { include: ["test/install/*.test.ts"], testTimeout: 600_000, hookTimeout: 600_000, maxConcurrency: 2 },
});
