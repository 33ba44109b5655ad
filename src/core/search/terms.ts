/**
 * Turns text into the terms that every search compares, so that no database needs to know a language. A change here
 * needs a migration that empties the stored index.
 */

const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
/** A letter of a script that does not put spaces between its words, or glues particles to them. */
const UNSPACED = `[[${SCRIPTS.map((script) => `\\p{scx=${script}}`).join("")}]&&[\\p{L}\\p{Nl}]]`;
const MARKS = "[\\p{M}\\uFF9E\\uFF9F]*";
const PIECE = new RegExp(`(${UNSPACED}${MARKS})|[[\\p{L}\\p{N}\\p{M}]--${UNSPACED}]+`, "gv");
/** Finds the same in ASCII text, several times faster. */
const ASCII_PIECE = /[a-z\d]+/gi;
const NOT_ASCII = /[\u0080-\uffff]/;
/** An ASCII word, or else the rest of its line, so that one other letter does not slow a whole text. */
const WORD_OR_REST = /[a-zA-Z\d]+(?![a-zA-Z\d\u0080-\uffff])|[a-zA-Z\d\u0080-\uffff].*/g;
const STRETCH = /.{1,20000}[\p{L}\p{N}\p{M}]*/gsu;
const UNSPACED_RUN = new RegExp(`(?:${UNSPACED}${MARKS})+`, "gv");
/** Accents, the vowel points of Hebrew and Arabic, and variation selectors. In other scripts a mark is a letter. */
const OPTIONAL = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0670|\u0640|\p{VS}|[^\p{L}\p{N}\p{M}]/gu;
const PLAIN_LETTERS: Record<string, string> = { ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ς: "σ" };
const TERM_CHARS = 64;

/** Visits each term with its place. Unspaced scripts give every letter, and every pair of neighbours. */
export function scanTerms(text: string, visit: (term: string, at: number) => void): void {
  let previous = { letter: "", at: 0, end: -1 };
  for (const { 0: piece, 1: unspaced, index: at } of text.matchAll(NOT_ASCII.test(text) ? PIECE : ASCII_PIECE)) {
    const term = unspaced ? piece.normalize("NFKC").replace(/\p{VS}/gu, "") : plain(piece);
    if (term) visit(term, at);
    if (!unspaced) continue;
    if (previous.end === at) visit(previous.letter + term, previous.at);
    previous = { letter: term, at, end: at + piece.length };
  }
}

/** Cuts a long text between words, into parts whose terms take a few milliseconds each. */
export function stretchesOf(text: string): string[] {
  return text.match(STRETCH) ?? [];
}

export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const part of text.normalize().match(WORD_OR_REST) ?? []) {
    if (NOT_ASCII.test(part)) scanTerms(part, (term) => terms.push(term));
    else terms.push(singular(part.slice(0, TERM_CHARS).toLowerCase()));
  }
  return terms;
}

/** The terms that a match must all have. Unspaced text is split into words first, so that these come in any order too. */
export function queryTerms(query: string): string[] {
  const unspaced: string[] = [];
  const rest = query.normalize().replace(UNSPACED_RUN, (run) => {
    for (const { segment } of new Intl.Segmenter("und", { granularity: "word" }).segment(run)) {
      // Letters come first and then alternate with pairs, which say all that the letters would.
      const [letter = "", ...others] = termsOf(segment);
      unspaced.push(...(others.length > 0 ? others.filter((_, index) => index % 2 === 1) : [letter]));
    }
    return " ";
  });
  return [...new Set([...termsOf(rest), ...unspaced])].filter(Boolean);
}

/** Without letter case, accents, or an English plural's ending. */
function plain(word: string): string {
  const folded = /^[a-z\d]+$/i.test(word)
    ? word.toLowerCase()
    : word
        .normalize("NFKD")
        .toLowerCase()
        .toUpperCase()
        .toLowerCase()
        .replace(OPTIONAL, "")
        .replace(/[øłđæœς]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
  return singular(
    folded.length > TERM_CHARS ? [...folded.slice(0, 2 * TERM_CHARS)].slice(0, TERM_CHARS).join("") : folded,
  );
}

function singular(term: string): string {
  if (term.length < 4 || !/[es]$/.test(term)) return term;
  return term
    .replace(/(?<=[a-rtv-z])s$/, "")
    .replace(/(?<=ch|sh|ss|x)e$/, "")
    .replace(/(?<=..)ie$/, "y");
}
