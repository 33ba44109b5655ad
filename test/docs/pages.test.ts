import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";
import { scripts } from "../../package.json";
import { program } from "../../src/cli/program.ts";
import { loadConfig } from "../../src/config/load.ts";
import { readCommand } from "../../src/core/policy/command.ts";
import { catalogue } from "../../src/models/catalogue.ts";
import { userHome } from "../config/home.ts";
import { BLOCKS, blocksIn, commandsOf, isInSource, PAGES, tokensOf } from "./manual.ts";

test("every code block is of a kind that this file or examples.test.ts checks", () => {
  const checked = ["yaml", "json", "sh", "js", "markdown", "md", "text", ""];
  expect(BLOCKS.filter(({ lang }) => !checked.includes(lang)).map(({ title }) => title)).toEqual([]);
});

test("no page holds the marks of an unfinished merge", () => {
  expect(PAGES.filter((page) => /^(<{7}|>{7}) /m.test(readFileSync(page, "utf8")))).toEqual([]);
});

const linksOf = (page: string): string[] => [
  ...tokensOf(page, "link", "image").map(({ href }) => href),
  ...tokensOf(page, "html").flatMap(({ text }) => text.match(/(?<=(?:src|href)=")[^"]+/g) ?? []),
];

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file and a heading, and every page is linked to", () => {
  const links = PAGES.flatMap((page) =>
    linksOf(page)
      .filter((href) => !/^[a-z]+:/.test(href))
      .map((href) => {
        const [path, anchor] = href.split("#");
        return { page, href, anchor, file: path ? normalize(join(dirname(page), path)) : page };
      }),
  );
  const broken = links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)));
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
  const isLinked = (target: string) => links.some(({ page, file }) => file === target && page !== target);
  expect(PAGES.filter((page) => page.startsWith("docs") && !isLinked(page))).toEqual([]);
});

test.each(blocksIn("yaml"))("the configuration loads: $title", async ({ text }) => {
  const { root, source } = userHome();
  const file = join(root, "example.yaml");
  writeFileSync(file, text);
  const variables = (text.match(/(?<=\$\{)\w+/g) ?? []).map((name) => [name, "a-value"]);
  const config = await loadConfig({ env: { ...source.env, ...Object.fromEntries(variables) }, catalogue, file });
  expect(config.warnings).toEqual([]);
});

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
for (const command of withDescendants(program)) {
  command.configureOutput({ writeErr() {}, writeOut() {} });
  if (command.commands.length === 0) command.action(() => {});
}

/** The parser's complaint, if it has one. */
const objectionTo = (words: string[]) =>
  program.parseAsync(words, { from: "user" }).then(
    () => undefined,
    (error) => (error.exitCode === 0 ? undefined : error),
  );

test("every holdfast command and npm script in a block exists as it is written", async () => {
  const lines = blocksIn("sh").flatMap(({ text }) => commandsOf(text));
  const programs = lines.flatMap((line) => readCommand(line, "/").programs);
  const editors = blocksIn("json").flatMap(({ text }) => Object.values(JSON.parse(text).agent_servers));
  programs.push(...editors.map(({ command, args }) => [command, ...args]));
  expect(programs.filter(([name]) => name === "holdfast").length).toBeGreaterThan(40);
  for (const [name, ...words] of programs) {
    if (name === "holdfast") expect(await objectionTo(words), words.join(" ")).toBeUndefined();
    if (name !== "npm") continue;
    const [verb, ...rest] = words.filter((word) => word !== "-s");
    if (verb === "run") expect(scripts).toHaveProperty([rest[0]]);
    else if (verb === "start" && rest[0] === "--") expect(await objectionTo(rest.slice(1))).toBeUndefined();
    else expect([...Object.keys(scripts), "install", "pack", "link", "uninstall"]).toContain(verb);
  }
});

test("so does every one within a sentence, which may leave its arguments out", async () => {
  const spans = PAGES.flatMap((page) => tokensOf(page, "codespan").map(({ text }) => text));
  for (const span of spans) {
    const [, script] = /^npm run (?:-s )?(\S+)/.exec(span) ?? [];
    if (script) expect(scripts).toHaveProperty([script]);
    if (!span.startsWith("holdfast ")) continue;
    const objection = await objectionTo(readCommand(span.replace(/[[\]…]/g, ""), "/").programs[0].slice(1));
    expect(objection?.code ?? "fine", span).toMatch(/^fine$|missing|help$/i);
  }
});

test.each(blocksIn("", "text").filter(({ text }) => !text.includes("──")))(
  "the sample of output has the program's words: $title",
  ({ text }) => {
    // What stands before a colon, a number or a placeholder is the fixed part.
    const starts = text
      .split("\n")
      .flatMap((line) => /(?<=^[ -]*|: )[A-Za-z]+( [a-z]+){0,2}(?=[ :.])/.exec(line)?.[0] ?? []);
    expect(starts).not.toEqual([]);
    expect(starts.filter((phrase) => !isInSource(phrase))).toEqual([]);
  },
);

test("every message on the troubleshooting page is still the program's", () => {
  const rows = tokensOf("docs/troubleshooting.md", "table").flatMap(({ rows }) => rows);
  const messages = rows.map(([cell]) => cell.tokens.filter(({ type }) => type === "codespan").map(({ text }) => text));
  expect(messages.filter((quoted) => quoted.length === 0)).toEqual([]);
  const phrases = messages.flat().flatMap((message) => message.split("…").map((phrase) => phrase.trim()));
  expect(phrases.length).toBeGreaterThan(20);
  expect(phrases.filter((phrase) => !isInSource(phrase))).toEqual([]);
});
