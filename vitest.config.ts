import picomatch from "picomatch";
import { defineConfig } from "vitest/config";
import { unrunnable } from "./test/support/programs.ts";

/** They have scripts of their own: `test:interop`, `test:install` and `test:postgres`. */
const ELSEWHERE = [
  "test/interop/**",
  "test/install/**",
  ...(process.env.TEST_STORE === "postgres" ? [] : ["test/cluster/failures.test.ts"]),
];

/** The suites that take longest. `npm run test:long` runs them, so that `npm test` stays quick. */
const LONG = [
  "test/acp/backend.test.ts",
  "test/channels/{discord,feishu,silence,teams}.test.ts",
  "test/cli/{chat,doctor}.test.ts",
  "test/cluster/nodes.test.ts",
  "test/docs/examples.test.ts",
  "test/durability/{backup,chaos,commit-boundaries,terminals}.test.ts",
  "test/gateway/lifecycle.test.ts",
  "test/importer/sessions.test.ts",
  "test/memory/compaction.test.ts",
  "test/page/page.test.ts",
  "test/runtime/model-faults.test.ts",
  "test/web/browser.test.ts",
];

export default defineConfig(({ mode }) => {
  const exclude = mode === "quick" ? [...ELSEWHERE, ...LONG] : ELSEWHERE;
  // `npm test` needs only Node. In any other run, a test fails if its program is missing.
  const leftOut = mode === "quick" ? unrunnable(picomatch(exclude)) : undefined;
  return {
    test: {
      include: mode === "long" ? LONG : ["test/**/*.test.ts"],
      exclude: [...exclude, ...(leftOut?.files ?? [])],
      env: leftOut?.files.length ? { TEST_LEFT_OUT: leftOut.notice } : {},
      globalSetup: "test/support/global-setup.ts",
      testTimeout: 30_000,
      hookTimeout: 30_000,
      maxWorkers: 3,
    },
  };
});
