/** Awaiting what is already there lets no socket or timer in, so long work shares slices of the event loop's time. */

const SLICE_MS = 10;

const resting: (() => void)[] = [];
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
  return new Promise((resume) => {
    if (resting.push(resume) === 1) resumeNext();
  });
}

/** Does a short piece of work, after a rest if one is due. Nothing comes between the asking and the work. */
export function paced<Result>(work: () => Result | Promise<Result>): Result | Promise<Result> {
  return restIsDue() ? rest().then(work) : work();
}

/** One a round, in order. What arrives from outside in between gets a slice of its own, and need not queue. */
function resumeNext(): void {
  setImmediate(() => {
    sliceBegan = performance.now();
    resting.shift()?.();
    if (resting.length > 0) resumeNext();
  });
  setImmediate(endSlice);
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
