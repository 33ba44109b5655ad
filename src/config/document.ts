import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  type Range,
  visit,
} from "yaml";
import { formatProblem, invalidConfig } from "./problems.ts";
import type { Path } from "./tree.ts";

export interface ParsedYaml {
  document: Document;
  tree: unknown;
  /** The line of the key at `path`, or of the closest section around it. */
  lineOf(path: Path): number | undefined;
}

interface Flaw {
  offset: number;
  message: string;
}

const SYNTAX_ADVICE: Record<string, string> = {
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs",
  MULTIPLE_DOCS: "a second YAML document starts here; remove the --- line",
  TAG_RESOLVE_FAILED: "a value that starts with ! needs quotes",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; use single quotes",
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put quotes around a value that holds ": "',
  MULTILINE_IMPLICIT_KEY: "a key needs a colon and a space after it; check the indentation too",
  NON_STRING_KEY: "a key must be plain text",
};

/** What comes along from a web page, a chat or an input method, and leads to errors that make no sense. */
const PASTED: [RegExp, string][] = [
  [/^```/gm, "this line is Markdown, not YAML; remove it"],
  [/^[ -]*(?:\w+: *)?(?! )\p{Zs}/gmu, "this line has a no-break or wide space; type a plain one"],
  [/^[ -]*\w+：/gm, "this key has a wide colon (：); type a plain one, and a space"],
];

/** Parses plain text. `place` names a line of it in error messages. */
export function parseYaml(text: string, place: (line: number) => string): ParsedYaml {
  const document = parseDocument(text, { merge: true, stringKeys: true, uniqueKeys: false, prettyErrors: false });
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const reject = (flaws: Flaw[]): Error =>
    invalidConfig(flaws.map(({ offset, message }) => formatProblem([place(lineAt(offset))], message)));

  const pasted = pastingFlaw(text, document);
  if (pasted) throw reject([pasted]);
  // Only the first syntax error is worth reading: the others follow from it.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const [offset] = error.pos;
    const unquotedVariable = text.startsWith("${", offset - 1);
    // The library quotes the source after a colon, and that could be a secret.
    const message = unquotedVariable
      ? `inside { } or [ ], a variable needs quotes, as in "\${NAME}"`
      : (SYNTAX_ADVICE[error.code] ?? error.message.replace(/: .*/s, ""));
    throw reject([{ offset, message: `invalid YAML: ${message}` }]);
  }
  const flaws = structuralFlaws(document);
  if (flaws.length > 0) throw reject(flaws);

  const lineOf = (path: Path): number | undefined => {
    const offset = offsetOf(document, document.contents, path);
    return offset === undefined ? undefined : lineAt(offset);
  };
  try {
    return { document, tree: document.toJS(), lineOf };
  } catch (cause) {
    const tooMany = cause instanceof ReferenceError;
    throw reject([{ offset: 0, message: tooMany ? "aliases expand to too much data" : "<< merges only sections" }]);
  }
}

function pastingFlaw(text: string, document: Document): Flaw | undefined {
  const flaws = PASTED.flatMap(([pattern, message]) =>
    [...text.matchAll(pattern)].map(({ index }) => ({ offset: index, message })),
  );
  if (flaws.length === 0) return undefined;
  const quoted: Range[] = [];
  visit(document, { Scalar: (_, { type, range }) => void (range && type !== "PLAIN" && quoted.push(range)) });
  return flaws.find(({ offset }) => !quoted.some(([start, end]) => start < offset && offset < end));
}

function structuralFlaws(document: Document): Flaw[] {
  const flaws: Flaw[] = [];
  const flag = (node: Node, message: string): void => void flaws.push({ offset: node.range?.[0] ?? 0, message });
  visit(document, {
    Map(_, section) {
      const seen = new Set<unknown>();
      for (const key of section.items.map((pair) => pair.key).filter(isScalar)) {
        if (key.value === "__proto__") flag(key, "__proto__: this cannot be a key");
        if (seen.has(key.value) && key.value !== "<<") flag(key, `${key.value}: duplicate key`);
        seen.add(key.value);
      }
    },
    Alias(_, alias, ancestors) {
      const anchored = alias.resolve(document);
      if (!anchored) flag(alias, "this alias has no anchor above it; a value that starts with * needs quotes");
      else if (ancestors.includes(anchored)) flag(alias, "this alias refers to a section that contains it");
    },
  });
  return flaws;
}

function offsetOf(document: Document, node: unknown, [step, ...rest]: Path): number | undefined {
  if (step === undefined) return undefined;
  const parent = isAlias(node) ? node.resolve(document) : node;
  if (isSeq(parent)) {
    const item = parent.items[Number(step)];
    return isNode(item) ? (offsetOf(document, item, rest) ?? item.range?.[0]) : undefined;
  }
  if (!isMap(parent)) return undefined;
  const pair = parent.items.find(({ key }) => isScalar(key) && key.value === step);
  if (isScalar(pair?.key)) return offsetOf(document, pair.value, rest) ?? pair.key.range?.[0];
  const merged = parent.get("<<", true);
  return (isSeq(merged) ? merged.items : [merged])
    .map((source) => offsetOf(document, source, [step, ...rest]))
    .find((offset) => offset !== undefined);
}
