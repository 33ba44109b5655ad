import { join } from "node:path";
import { matchingLines } from "../core/search/excerpt.ts";
import { parseQuery } from "../core/search/query.ts";
import { redact } from "../core/secrets.ts";
import type { ToolContext, ToolResult } from "../core/tool.ts";
import { counted, withNotes } from "../tools/text.ts";
import type { Card } from "./catalogue.ts";
import { loadNote, wordsIn } from "./files.ts";
import { isOpen, listed } from "./locate.ts";
import { folded } from "./names.ts";
import type { Plan } from "./tools.ts";
import type { Vault } from "./vault.ts";

const WITH_LINES = 10;
const LINES_EACH = 2;
const NAMES_SHOWN = 100;
const TAGS_SHOWN = 500;
const OPERATOR = /(?<=^|\s)(?:(tag:#?|#|path:)("[^"]*"|\S+)|\[([^[\]:]+)(?::([^\]]*))?\](?=\s|$))/gi;

type Filter = (name: string, card: Card) => boolean;

export async function plan(vault: Vault, { query }: { query: string }): Promise<Plan> {
  async function run(context: ToolContext): Promise<ToolResult> {
    await vault.catalogue.refresh();
    const open = isOpen(vault, context);
    const found = /^\s*tags?:#?\s*$/i.test(query) ? tagsOf(vault, open) : await search(vault, query, open);
    const unread = vault.catalogue.unreadable.filter(open);
    const doubt = `[These could not be read just now, so the results may be out of date: ${listed(unread, 5)}]`;
    return { content: withNotes(found, unread.length > 0 && doubt) };
  }
  return { effects: [{ kind: "read", path: vault.root }], run };
}

async function search(vault: Vault, query: string, open: (name: string) => boolean): Promise<string> {
  const { cards, words } = vault.catalogue;
  const filters = Array.from(query.matchAll(OPERATOR), filterOf);
  const phrase = query.replace(OPERATOR, "").trim();
  const terms = phrase ? parseQuery(phrase) : [];
  const title = folded(phrase);
  const age = (name: string): number => -(vault.listing.files.get(name)?.modifiedAt ?? 0);
  const ranked = phrase ? words.search(terms) : [...cards.keys()].sort((a, b) => age(a) - age(b));

  const [named, others]: [string[], string[]] = [[], []];
  for (const name of ranked) {
    const card = cards.get(name);
    if (card && filters.every((fits) => fits(name, card))) (card.titles.includes(title) ? named : others).push(name);
  }
  // Policy is asked about no more notes than are shown.
  const hits: string[] = [];
  for (const name of [...named, ...others]) if (open(name) && hits.push(name) > NAMES_SHOWN) break;
  if (hits.length === 0) return "No note matches.";

  const detailed = phrase ? hits.slice(0, WITH_LINES) : [];
  return withNotes(
    (await Promise.all(detailed.map((name) => withLines(vault, name, terms)))).join("\n"),
    hits.slice(detailed.length, NAMES_SHOWN).join("\n"),
    hits.length > NAMES_SHOWN && `[More than ${counted(NAMES_SHOWN, "note")} match. Narrow the query.]`,
  );
}

async function withLines(vault: Vault, name: string, terms: string[]): Promise<string> {
  const text = wordsIn(await loadNote(join(vault.root, name)).catch(() => undefined));
  const lines = await matchingLines(redact(text, vault.config().secrets), terms, LINES_EACH);
  return [name, ...lines.map(({ line, text }) => `  ${line}: ${text}`)].join("\n");
}

function filterOf([, operator, operand, property = "", value]: RegExpMatchArray): Filter {
  const bare = (text = ""): string => folded(text.trim().replace(/^"(.*)"$/, "$1"));
  const [wanted, key] = [bare(operand ?? value), bare(property)];
  if (operator?.toLowerCase() === "path:") return (name) => folded(name).includes(wanted);
  if (operator) return (_, { tags }) => tags.some((tag) => tag === wanted || tag.startsWith(`${wanted}/`));
  return (_, { properties }) =>
    Object.entries(properties).some(([name, held]) => folded(name) === key && folded(String(held)).includes(wanted));
}

function tagsOf({ catalogue }: Vault, open: (name: string) => boolean): string {
  const counts = new Map<string, number>();
  for (const [name, { tags }] of catalogue.cards) {
    if (tags.length > 0 && open(name)) for (const tag of tags) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  }
  const tags = [...counts].sort(([a, one], [b, other]) => other - one || a.localeCompare(b));
  return (
    listed(
      tags.map(([tag, count]) => `#${tag} (${count})`),
      TAGS_SHOWN,
    ) || "No note has a tag."
  );
}
