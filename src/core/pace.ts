/** Awaiting what is already there lets no socket or timer in, so long work shares slices of the event loop's time. */

const SLICE_MS = 10;
/** Enough that their writes share a sync, and too few to pile up behind something that is slow to load. */
const RESUMED_A_ROUND = 8;

const resting: (() => void)[] = [];
let planned = false;
let sliceBegan: number | undefined;

/** A long loop asks this at each step, so that it never holds up the event loop, even with synchronous file calls. */
export function restIsDue(): boolean {
  if (sliceBegan === undefined) {
    sliceBegan = performance.now();
    setImmediate(endSlice);
  }
  return performance.now() - sliceBegan > SLICE_MS;
}

export function rest(): Promise<void> {
  if (!planned) planRound();
  planned = true;
  return new Promise((resume) => resting.push(resume));
}

/** Does a short piece of work, after a rest if one is due. Nothing comes between the asking and the work. */
export function paced<Result>(work: () => Result | Promise<Result>): Result | Promise<Result> {
  return restIsDue() ? rest().then(work) : work();
}

/**
 * In order, each from an immediate of its own, so that it has gone as far as it can before the time is read again.
 * What arrives from outside between two rounds gets a slice of its own, and need not queue.
 */
function planRound(): void {
  setImmediate(endSlice);
  for (let turn = 0; turn < RESUMED_A_ROUND; turn++) setImmediate(() => restIsDue() || resting.shift()?.());
  setImmediate(() => {
    endSlice();
    planned = resting.length > 0;
    if (planned) planRound();
  });
}

function endSlice(): void {
  sliceBegan = undefined;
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
