const SLICE_MS = 10;
let restedAt = 0;

/** A long loop asks this at each step, so that it never holds up the event loop, even with synchronous file calls. */
export function restIsDue(): boolean {
  return performance.now() - restedAt > SLICE_MS;
}

export async function rest(): Promise<void> {
  await new Promise((resolve) => setImmediate(resolve));
  restedAt = performance.now();
}

const SORTED_AT_ONCE = 10_000;

/** A stable sort that rests as it goes. */
export async function sorted<Item>(items: Item[], compare: (a: Item, b: Item) => number): Promise<Item[]> {
  if (items.length <= SORTED_AT_ONCE) return items.toSorted(compare);
  const half = items.length >> 1;
  const first = await sorted(items.slice(0, half), compare);
  await rest();
  const second = await sorted(items.slice(half), compare);
  const merged: Item[] = [];
  for (let a = 0, b = 0; merged.length < items.length; ) {
    if (merged.length % 100 === 0 && restIsDue()) await rest();
    const takesFirst = b === second.length || (a < half && compare(first[a] as Item, second[b] as Item) <= 0);
    merged.push((takesFirst ? first[a++] : second[b++]) as Item);
  }
  return merged;
}
