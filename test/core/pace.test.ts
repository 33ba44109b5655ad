import { expect, test } from "vitest";
import { sorted } from "../../src/core/pace.ts";

test("a long list is sorted as in one step, equal items included, while other work goes on", async () => {
  const items = Array.from({ length: 45_001 }, (_, at) => ({ at, key: (at * 7919) % 1000 }));
  const byKey = (a, b) => a.key - b.key;
  let interrupted = false;
  setImmediate(() => {
    interrupted = true;
  });
  const order = (await sorted(items, byKey)).map(({ at }) => at);
  expect(interrupted).toBe(true);
  expect(order).toEqual(items.toSorted(byKey).map(({ at }) => at));
});
