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
  /** By term number, its count in the text being indexed. A map for each text is much slower, so texts take turns. */
  readonly #tally: number[] = [];
  #setting: Promise<unknown> = Promise.resolve();

  /** Whether this version of a text is indexed, so that it need not be read again. */
  has(id: string, version: string): boolean {
    return this.#documents.get(id)?.version === version;
  }

  set(id: string, version: string, text: string): Promise<void> {
    const done = this.#setting.then(() => this.#set(id, version, text));
    this.#setting = done.catch(() => {});
    return done;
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

  async #set(id: string, version: string, text: string): Promise<void> {
    const found: number[] = [];
    let length = 0;
    for (const stretch of stretchesOf(text)) {
      if (restIsDue()) await rest();
      length += this.#count(termsOf(stretch), found);
    }
    const terms = new Uint32Array(found).sort();
    const counts = new Uint16Array(terms.length);
    terms.forEach((number, at) => {
      counts[at] = Math.min(this.#tally[number] as number, 0xffff);
      this.#tally[number] = 0;
    });
    this.#documents.set(id, { version, length, terms, counts });
  }

  #count(terms: string[], found: number[]): number {
    for (const term of terms) {
      const number = this.#numbers.get(term) ?? this.#learn(term);
      if ((this.#tally[number] as number)++ === 0) found.push(number);
    }
    return terms.length;
  }

  #learn(term: string): number {
    this.#tally.push(0);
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
