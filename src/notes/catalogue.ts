import { join } from "node:path";
import { rest, restIsDue } from "../core/pace.ts";
import { TextIndex } from "../core/search/text-index.ts";
import { isNote, loadNote, wordsIn } from "./files.ts";
import { linksIn } from "./links.ts";
import type { Listing } from "./listing.ts";
import { proseOf } from "./markdown.ts";
import { folded, withoutExtension } from "./names.ts";
import { listOf, propertiesOf } from "./properties.ts";

const READS_AT_ONCE = 16;
const WIKILINK = /\[\[(?:(?!\[\[).)*?\]\]/g;
const TAG = /#(?<!\S#)((?:[\p{L}\p{M}\p{N}_/-]|\p{Extended_Pictographic}|\u200d)+)/gu;

/** What is known of a note without reading it again. All but the properties is folded. */
export interface Card {
  /** The last part of its name, and its aliases. */
  titles: string[];
  tags: string[];
  targets: string[];
  properties: Record<string, unknown>;
}

/** The words, tags and links of every note, in memory. A note is read again only when it has changed. */
export class Catalogue {
  readonly cards = new Map<string, Card>();
  readonly words = new TextIndex();
  /** What could not be read at the last refresh. It keeps the card that it had. */
  unreadable: string[] = [];
  readonly #root: string;
  readonly #listing: Listing;
  #refreshing: Promise<unknown> = Promise.resolve();

  constructor(root: string, listing: Listing) {
    this.#root = root;
    this.#listing = listing;
  }

  refresh(): Promise<void> {
    const refreshed = this.#refreshing.then(() => this.#refresh());
    this.#refreshing = refreshed.catch(() => {});
    return refreshed;
  }

  /** The notes with a link whose target holds this file's title, whichever file it leads to. */
  mentioning(name: string): [string, Card][] {
    const title = titleOf(name);
    return [...this.cards].filter(([, { targets }]) => targets.some((target) => target.includes(title)));
  }

  backlinks(name: string): string[] {
    const { names } = this.#listing;
    return this.mentioning(name)
      .filter(([source, { targets }]) => source !== name && targets.some((it) => names.resolve(it, source) === name))
      .map(([source]) => source);
  }

  async #refresh(): Promise<void> {
    await this.#listing.refresh();
    const { files, news } = this.#listing;
    const outdated = [...news].filter(isNote);
    news.clear();
    const gone = outdated.filter((name) => !files.has(name) && this.cards.delete(name));
    if (gone.length > 0) this.words.keepOnly(new Set(this.cards.keys()));
    const failed: string[] = [];
    const queue = outdated.values();
    const reader = async (): Promise<void> => {
      for (const name of queue) await this.#index(name).catch(() => failed.push(name));
    };
    await Promise.all(Array.from({ length: READS_AT_ONCE }, reader));
    for (const name of failed) news.add(name);
    this.unreadable = [...this.#listing.unreadable, ...failed];
  }

  async #index(name: string): Promise<void> {
    if (restIsDue()) await rest();
    const version = this.#listing.files.get(name)?.version;
    const existing = version && (await loadNote(join(this.#root, name), this.#listing.isLocal));
    if (!existing) return;
    if (restIsDue()) await rest();
    const text = wordsIn(existing);
    // A copy, since slices would keep the whole text in memory.
    this.cards.set(name, structuredClone(await cardOf(name, text)));
    await this.words.set(name, version, `${withoutExtension(name)}\n${text}`);
  }
}

function titleOf(name: string): string {
  return folded(withoutExtension(name.slice(name.lastIndexOf("/") + 1)));
}

async function cardOf(name: string, text: string): Promise<Card> {
  const properties = propertiesOf(text);
  const prose = proseOf(text);
  if (restIsDue()) await rest();
  const stated = listOf(properties, /^tags?$/i).flatMap((tag) => tag.split(/[\s#]+/));
  const written = Array.from(prose.replace(WIKILINK, "_").matchAll(TAG), ([, tag = ""]) => tag);
  if (restIsDue()) await rest();
  const distinct = (texts: string[]): string[] => [...new Set([...new Set(texts)].map(folded))];
  return {
    titles: distinct([titleOf(name), ...listOf(properties, /^alias(es)?$/i)]),
    tags: distinct([...stated, ...written].filter((tag) => /\D/.test(tag))),
    targets: distinct(linksIn(text, prose).map(({ target }) => target)),
    properties,
  };
}
