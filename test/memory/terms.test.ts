import fc from "fast-check";
import { expect, test } from "vitest";
import { excerptOf, matchingLines } from "../../src/core/search/excerpt.ts";
import { parseQuery } from "../../src/core/search/query.ts";
import { queryTerms, scanTerms, stretchesOf, termsOf } from "../../src/core/search/terms.ts";
import { TextIndex } from "../../src/core/search/text-index.ts";
import { SEEDED } from "../core/simulation.ts";

const finds = (query, text) => parseQuery(query).every((term) => termsOf(text).includes(term));

test.each([
  ["KEY boiler", "The boiler's key"],
  ["invoice city box movie", "Invoices, cities, boxes and movies"],
  ["cafe STRASSE lodz", "Cafe\u0301 an der Straße in Łódź"],
  ["istanbul ΟΔΟΣ ёлка", "İSTANBUL οδός ЕЛКА"],
  ["天气北京", "今天北京的天气很好"],
  ["猫", "我的猫叫小白"],
  ["wifi 密码", "家里的ＷｉＦｉ密码是"],
  ["ガイド 東京", "東京のｶﾞｲﾄﾞです"],
  ["서울", "서울에서 만나요".normalize("NFD")],
  ["อากาศ", "วันนี้อากาศดี"],
  ["كتب שלום", "كَتَبَ שָׁלוֹם"],
  ['"a" OR (b*', "b or a"],
])("%s finds %s", (query, text) => expect(finds(query, text)).toBe(true));

test.each([
  ["cat", "category"],
  ["北京", "京都在北方"],
  ["काम", "कम"],
  ["red door", "a red car"],
])("%s does not find %s", (query, text) => expect(finds(query, text)).toBe(false));

test("a text has the terms that a scan of it finds, however ASCII and other letters are mixed", () => {
  const unit = fc.constantFrom(..."北京aEs1 .\n\u2028é\u0301\u212a😀", "Cities", "x".repeat(63));
  const property = fc.property(fc.string({ unit, maxLength: 30 }), (text) => {
    const scanned = [];
    scanTerms(text.normalize(), (term) => scanned.push(term));
    expect(termsOf(text)).toEqual(scanned);
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test("texts that are indexed at the same time keep their own words", async () => {
  const index = new TextIndex();
  await Promise.all(["red", "blue"].map((word) => index.set(word, "", `${word} door `.repeat(100_000))));
  expect([["red"], ["blue"], ["door"]].map((terms) => index.search(terms))).toEqual([
    ["red"],
    ["blue"],
    ["red", "blue"],
  ]);
});

test("any text is found by itself, and its terms hold nothing that a database would split or obey", () => {
  const mixed = fc.string({ unit: fc.constantFrom(..."北京的天气ｶﾞがーกี้서울aEs é½ﷺ\u0301\ufe0f'\"😀") });
  const property = fc.property(
    fc.oneof(mixed, fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" })),
    (text) => {
      expect(termsOf(text)).toEqual(expect.arrayContaining(queryTerms(text)));
      for (const term of termsOf(text)) expect(term).toMatch(/^[\p{L}\p{N}\p{M}]+$/u);
    },
  );
  fc.assert(property, SEEDED);
});

test("an index ranks by how much a text is about the words, and follows changes", async () => {
  const index = new TextIndex();
  await index.set("passing", "1", `The boiler was mentioned. ${"Other things. ".repeat(50)} So was a repair.`);
  await index.set("about", "1", "Boiler repair: the boiler leaks.");
  await index.set("half", "1", "Bicycle repair.");
  expect(index.search(parseQuery("repair boiler"))).toEqual(["about", "passing"]);
  await index.set("half", "2", "Boiler repair.");
  index.keepOnly(new Set(["half"]));
  expect([index.has("half", "1"), index.has("half", "2")]).toEqual([false, true]);
  expect(index.search(parseQuery("repair boiler"))).toEqual(["half"]);
  expect(index.search(parseQuery("bicycle"))).toEqual([]);
});

test("a long text is indexed in stretches, and no word is cut between two", async () => {
  const words = Array.from({ length: 10_000 }, (_, at) => `word${at}`);
  const index = new TextIndex();
  await index.set("long", "1", words.join(" "));
  expect(index.search(words)).toEqual(["long"]);
});

test("an excerpt shows where the words come together", async () => {
  const text = `A key. ${"😀 ".repeat(500)}\r\nThe shed's Keys are under the pot.\r\n${"x ".repeat(500)}`;
  expect(excerptOf(text, parseQuery("key shed"))).toMatch(/^…[😀 ]+The shed's Keys are under the pot\.[x ]+…$/u);
  expect(await matchingLines(text, parseQuery("key shed"), 1)).toEqual([
    { line: 2, text: "The shed's Keys are under the pot." },
  ]);
  expect(() => parseQuery("?!")).toThrow("needs a word");
});

test("a long text has the same terms in stretches, and ASCII the same beside other scripts", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.string(), (any, ascii) => {
      const long = `${".".repeat(19_997)}${any}`;
      expect(stretchesOf(long).flatMap(termsOf)).toEqual(termsOf(long));
      expect(termsOf(`${ascii} 猫`)).toEqual([...termsOf(ascii), "猫"]);
    }),
    { ...SEEDED, numRuns: 30 },
  );
});
