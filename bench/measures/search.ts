import { AIMS } from "../aims.ts";
import type { Bench, Figure } from "../measure.ts";
import { ANSWER } from "../model-server.ts";
import { milliseconds, repeat, timed } from "../timing.ts";

const SESSIONS = 1000;
const MESSAGES_EACH = 1000;
const WORDS_EACH = 30;
const VOCABULARY = 50_000;

/** By the rank of each word, from 1 for the commonest. */
const QUERIES = [
  { id: "ordinary", label: "one ordinary word (ranks 100-2,000)", ranks: (at: number) => [100 + 19 * at] },
  { id: "two", label: "two ordinary words", ranks: (at: number) => [100 + at, 300 + 3 * at] },
  { id: "common", label: "an ordinary and a very common word", ranks: (at: number) => [1 + (at % 10), 500 + at] },
  { id: "commonest", label: "the three commonest words", ranks: () => [1, 2, 3] },
];

const word = (rank: number): string => `w${rank.toString(36)}q`;

export async function search({ install }: Bench): Promise<Figure[]> {
  const installation = install();
  await installation.runOnce("hi", ANSWER);
  installation.seed(sessions());
  const { gauge, connect } = await installation.startGauged();
  const chat = await connect();
  const find = (ranks: number[]): Promise<number> =>
    timed(async () => {
      if (!(await chat.search(ranks.map(word).join(" ")))) throw new Error(`Nothing was found for ranks ${ranks}.`);
    });
  const figures: Figure[] = [
    { id: "search.index", label: "Indexing a million messages at once", ...(await gauge.during(() => find([100]))) },
  ];
  for (const { id, label, ranks } of QUERIES) {
    const times = await repeat(100, (at) => find(ranks(at)));
    const measured = { ...milliseconds(times), ...(await gauge.read()), aim: AIMS.searchMs };
    figures.push({ id: `search.${id}`, label: `Search of them: ${label}`, ...measured });
  }
  return figures;
}

/** Words follow Zipf's law, as those of a language do, and are the same in every run. */
function* sessions(): Generator<string[]> {
  let state = 1;
  const nextWord = (): string => {
    state = (state * 48_271) % 2_147_483_647;
    return word(Math.floor(VOCABULARY ** (state / 2_147_483_647)));
  };
  const message = (): string => Array.from({ length: WORDS_EACH }, nextWord).join(" ");
  for (let session = 0; session < SESSIONS; session++) yield Array.from({ length: MESSAGES_EACH }, message);
}
