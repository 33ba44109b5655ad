import { rest, restIsDue } from "../pace.ts";
import { stretchesOf, termsOf } from "./terms.ts";

/** The usual constants of BM25: how soon repeats stop counting, and how much a long text is discounted. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

interface Document {
  version: string;
  length: number;
  /** Term numbers in rising order, and how often each occurs. Typed, since a folder may hold millions. */
  terms: Uint32Array;
  counts: Uint16Array;
}

/** A ranked index in memory, for texts whose truth lies elsewhere, such as files. It keeps none of the text. */
export class TextIndex {
  readonly #documents = new Map<string, Document>();
  readonly #numbers = new Map<string, number>();

  /** Whether this version of a text is indexed, so that it need not be read again. */
  has(id: string, version: string): boolean {
    return this.#documents.get(id)?.version === version;
  }

  async set(id: string, version: string, text: string): Promise<void> {
    const tally = new Map<number, number>();
    let length = 0;
    for (const stretch of stretchesOf(text)) {
      if (restIsDue()) await rest();
      for (const term of termsOf(stretch)) {
        const number = this.#numbers.get(term) ?? this.#learn(term);
        tally.set(number, (tally.get(number) ?? 0) + 1);
        length++;
      }
    }
    const terms = new Uint32Array([...tally.keys()]).sort();
    const counts = new Uint16Array(terms.length).map((_, at) => Math.min(tally.get(terms[at] as number) ?? 0, 0xffff));
    this.#documents.set(id, { version, length, terms, counts });
  }

  keepOnly(ids: ReadonlySet<string>): void {
    for (const id of this.#documents.keys()) if (!ids.has(id)) this.#documents.delete(id);
  }

  /** The ids of the texts that hold every term, the best first. */
  search(terms: readonly string[]): string[] {
    const numbers = terms.map((term) => this.#numbers.get(term) ?? -1);
    const all = Array.from(this.#documents, ([id, document]) => ({
      id,
      length: document.length,
      counts: numbers.map((number) => countIn(document, number)),
    }));
    const usualLength = all.reduce((sum, { length }) => sum + length, 0) / all.length;
    const rarities = terms.map((_, at) => {
      const holders = all.filter(({ counts }) => counts[at]).length;
      return Math.log(1 + (all.length - holders + 0.5) / (holders + 0.5));
    });
    const scored = all
      .filter(({ counts }) => !counts.includes(0))
      .map(({ id, length, counts }) => {
        const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / usualLength);
        return {
          id,
          score: counts.reduce((sum, count, at) => sum + ((rarities[at] ?? 0) * count) / (count + damping), 0),
        };
      });
    return scored.sort((a, b) => b.score - a.score || (a.id < b.id ? 1 : -1)).map(({ id }) => id);
  }

  #learn(term: string): number {
    // A copy, since a slice would keep the whole of its text in memory.
    this.#numbers.set(Buffer.from(term).toString(), this.#numbers.size);
    return this.#numbers.size - 1;
  }
}

function countIn({ terms, counts }: Document, number: number): number {
  let [low, high] = [0, terms.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((terms[middle] as number) < number) low = middle + 1;
    else high = middle;
  }
  return terms[low] === number ? (counts[low] as number) : 0;
}
