import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked, type Token } from "marked";

const filesUnder = (folder: string, ending: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => ending.test(name))
    .map((name) => join(folder, name));

export const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...filesUnder("docs", /\.md$/).sort()];

export function tokensOf(page: string, ...types: string[]) {
  const found: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

export const BLOCKS = PAGES.flatMap((page) =>
  tokensOf(page, "code").map(({ lang = "", text }) => ({ page, lang, text, title: `${page}: ${text.split("\n")[0]}` })),
);
export const blocksIn = (...languages: string[]) => BLOCKS.filter(({ lang }) => languages.includes(lang));

/** The commands of a shell block, each with its continued lines. */
export const commandsOf = (block: string) => block.split(/(?<!\\)\n/).filter((line) => !/^\s*(#|$)/.test(line));

const SOURCE = filesUnder("src", /\.ts$/).map((file) => readFileSync(file, "utf8").replaceAll("\\`", "`"));

export const isInSource = (phrase: string) => SOURCE.some((text) => text.includes(phrase));
