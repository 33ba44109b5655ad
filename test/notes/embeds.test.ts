import fc from "fast-check";
import { Lexer, walkTokens } from "marked";
import { expect, test } from "vitest";
import { newlyLoaded } from "../../src/notes/embeds.ts";
import { SEEDED } from "../core/simulation.ts";

const ADDRESS = "https://pics.example/1";
const PICTURE = `![a](${ADDRESS})`;

test("every picture that a full reading of the Markdown finds is found", () => {
  const marks = ["\n", "\n\n", " ", "*", "~~", "`", "```\n", "> ", "- ", "[", "](x)", "|a|\n|-|\n|", "|", "# "];
  const pieces = fc.constantFrom(...marks, PICTURE, "![a][r]", `\n\n[r]: ${ADDRESS}\n`);
  const property = fc.property(fc.array(pieces, { size: "medium", maxLength: 20 }), (parts) => {
    const text = parts.join("");
    walkTokens(Lexer.lex(text), ({ type, href }) => {
      if (type === "image" && href === ADDRESS) expect(newlyLoaded("", text)).toContain(ADDRESS);
    });
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test.each([
  ["endless emphasis", `${"*a ".repeat(20_000)}${PICTURE}`],
  ["endless brackets", `${"![".repeat(50_000)} ![a][r]\n\n[r]: ${ADDRESS}`],
  ["endless quotes", `${"> ".repeat(50_000)}![a](${ADDRESS} )`],
  ["many paragraphs", `${"A [link](https://other.example), and ![a](b.png).\n\n".repeat(10_000)}${PICTURE}`],
])("a picture is found after %s", (_, text) => expect(newlyLoaded("", text)).toEqual([ADDRESS]));
