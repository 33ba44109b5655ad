/** Obsidian loads a note's remote pictures and frames as soon as it shows the note, and an address can carry data out. */
import { Lexer, type Token, Tokenizer, type Tokens } from "marked";
import { proseOf, quoted } from "./markdown.ts";

const ADDRESS = /(?:https?:\/*|\/\/)([^\s"'<>]+)/gi;
const PICTURE = /(?<!!)!+\[(?!\[.{0,1000}?\]\](?![([]))/g;
const TAG = /<(?=[a-z])/gi;
const DISGUISE = /&(#|colon|sol|bsol|tab|newline)|\\/i;
/** The parser's time grows faster than a paragraph's marks, and its stack with the depth of quotes and lists. */
const MOST_MARKS = 2000;
const MARKS = /[[<`\\]/g;
const NESTED_TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){50}/m;

/** Emphasis is the slowest part of Markdown, and decides nothing about pictures and tags. */
class Unemphatic extends Tokenizer {
  override emStrong = (): undefined => undefined;
  override del = (): undefined => undefined;
}

/** Reads only the paragraphs that could load something. */
class Skimmer extends Lexer {
  /** Paragraphs that were not read, because they would take too long. */
  readonly tangled: string[] = [];

  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (!mayEmbed(text, this.#hasDefinitions)) return tokens;
    if ((text.match(MARKS)?.length ?? 0) <= MOST_MARKS) return super.inlineTokens(text, tokens);
    this.tangled.push(text);
    return tokens;
  }

  get #hasDefinitions(): boolean {
    for (const _ in this.tokens.links) return true;
    return false;
  }
}

function mayEmbed(text: string, hasDefinitions = false): boolean {
  return /!\[|<[a-z]/i.test(text) && (hasDefinitions || text.search(ADDRESS) >= 0 || DISGUISE.test(text));
}

/** The addresses that showing a text would load. One that is written in escapes is given as it stands. */
function loadedBy(text: string): string[] {
  return (mayEmbed(text) ? sourcesIn(text) : []).flatMap((source) => {
    const addresses = Array.from(source.matchAll(ADDRESS), ([whole, rest]) =>
      /^https?:\/\//.test(whole) ? whole : `https://${rest}`,
    );
    return DISGUISE.test(source) ? [...addresses, `disguised:${source}`] : addresses;
  });
}

/** Text that is too tangled to read counts whole, with every definition that it could refer to. */
function sourcesIn(text: string): string[] {
  if (NESTED_TOO_DEEP.test(text)) return [text];
  const lexer = new Skimmer({ gfm: true, tokenizer: new Unemphatic() });
  const tokens = lexer.lex(text);
  const defined = lexer.tangled.length > 0 ? Object.values(tokens.links).map(({ href }) => href) : [];
  return [...tokens.flatMap(sourcesOf), ...lexer.tangled, ...defined];
}

/** Not `walkTokens`, whose time grows with the square of their number. */
function sourcesOf(token: Token): string[] {
  if (token.type === "html") return token.raw.match(/<(?!a\s|!--)[a-z](?:"[^"]*"|'[^']*'|[^>])*|<style.*/gis) ?? [];
  const { tokens = [], items = [], header = [], rows = [] } = token as Tokens.Generic;
  const inner = [tokens, items, header, rows].flat(2).flatMap(sourcesOf);
  return token.type === "image" ? [token.href, ...inner] : inner;
}

export function newlyLoaded(before: string, after: string): string[] {
  const loaded = new Set(loadedBy(after));
  if (loaded.size > 0) for (const known of loadedBy(before)) loaded.delete(known);
  return [...loaded];
}

/** Pictures become links, and tags become text, in an answer that could load something from its callout. */
export function withoutLoading(answer: string): string {
  return mayLoad(answer) ? answer.replace(PICTURE, "[").replace(TAG, "&lt;") : answer;
}

function mayLoad(answer: string): boolean {
  // After a quote's mark, a tab is too narrow to make code.
  const shown = quoted(answer).replaceAll("\t", " ");
  // A picture's address may be defined elsewhere in the note, or in a later answer.
  if (proseOf(shown).search(PICTURE) >= 0) return true;
  try {
    return loadedBy(shown).length > 0;
  } catch (error) {
    // Nested deeper than the stack.
    if (error instanceof RangeError) return true;
    throw error;
  }
}
