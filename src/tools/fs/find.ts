/** V8 searches well for a piece up to this long. For a longer one in repetitive text, it can take minutes. */
const HEAD_CHARS = 250;

export type Finder = (text: string, from?: number) => number;

/** Gives an `indexOf` for one piece, whose time grows only with the text: the method of Knuth, Morris and Pratt. */
export function finderOf(piece: string): Finder {
  if (piece.length <= HEAD_CHARS) return (text, from) => text.indexOf(piece, from);
  const head = piece.slice(0, HEAD_CHARS);
  /** For each length matched, how much still matches once the start has been given up. */
  const fallback = new Int32Array(piece.length + 1);
  function extend(matched: number, code: number): number {
    let length = matched;
    while (length > 0 && piece.charCodeAt(length) !== code) length = fallback[length] as number;
    return piece.charCodeAt(length) === code ? length + 1 : 0;
  }
  for (let at = 1; at < piece.length; at++) fallback[at + 1] = extend(fallback[at] as number, piece.charCodeAt(at));

  return (text, from = 0) => {
    for (let at = from, matched = 0; at < text.length; at++) {
      if (matched === 0) at = text.indexOf(head, at);
      if (at < 0) break;
      matched = extend(matched, text.charCodeAt(at));
      if (matched === piece.length) return at + 1 - matched;
    }
    return -1;
  };
}
