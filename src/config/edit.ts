import { nearest } from "../core/nearest.ts";
import { plainText } from "../core/text.ts";
import { withVariable } from "./dotenv.ts";
import { type ConfigSource, locate, readText, savedLike } from "./files.ts";
import { type Inspection, inspect, parseFile } from "./inspect.ts";
import { findKey, type Target } from "./keys.ts";
import { AGENT_LIST, withImpliedAgent } from "./overrides.ts";
import { formatProblem, invalidConfig } from "./problems.ts";
import { OWNER_ONLY, reviseFile } from "./save.ts";
import { isSection, keyOf, type Path, type Shape, shapeAt, startsWith, valueAt } from "./tree.ts";
import { readTyped } from "./values.ts";

type Change = [key: string, read: (shape: Shape) => unknown];
type Write = [path: Path, value: unknown];

/** Sets one key to text, read by the key's type. Empty text removes the key. */
export function setConfigValue(source: ConfigSource, key: string, text: string): Promise<void> {
  return edit(source, [[key, (shape) => (text === "" ? undefined : readTyped(text, shape, key))]]);
}

/** Sets several keys in one write. `undefined` removes a key. */
export function setConfigValues(source: ConfigSource, values: Record<string, unknown>): Promise<void> {
  return edit(
    source,
    Object.entries(values).map(([key, value]) => [key, () => value]),
  );
}

/** Sets one variable in the home folder's `.env`, which only its owner may then read. */
export async function storeSecret(source: ConfigSource, variable: string, value: string): Promise<void> {
  await reviseFile(locate(source).envFile, async (saved) => withVariable(saved, variable, value), OWNER_ONLY);
}

function edit(source: ConfigSource, changes: Change[]): Promise<void> {
  return reviseFile(locate(source).file, (saved) => withChanges(source, saved, changes));
}

/** The file's new text, or nothing if it stays as it is. */
async function withChanges(source: ConfigSource, saved: string, changes: Change[]): Promise<string | undefined> {
  const { rewrite } = await import("./rewrite.ts");
  const locations = locate(source);
  const before = { yaml: saved, dotenv: (await readText(locations.envFile)) ?? "" };
  const edited: Path[] = [];
  let text = plainText(before.yaml);
  for (const [key, read] of changes) {
    const { tree } = await parseFile(locations.file, text);
    const target = findKey(withImpliedAgent(tree), key);
    const value = await read(shapeAt(target.path) ?? { type: "string" });
    for (const [path, content] of plan(tree, key, target, value)) {
      text = rewrite(text, await parseFile(locations.file, text), path, content);
    }
    if (value !== undefined) edited.push(target.path);
  }
  if (text === plainText(before.yaml) && edited.length === 0) return undefined;

  const yaml = savedLike(before.yaml, text);
  const refusals = objections(
    await inspect(source, before),
    await inspect(source, { ...before, yaml }, edited),
    edited,
  );
  if (refusals.length > 0) throw invalidConfig(refusals);
  return yaml;
}

/** The writes that one change takes. */
function plan(tree: unknown, key: string, { path, absent, unknown }: Target, value: unknown): Write[] {
  // A misspelt key that is in the file can be removed, but not one that merely starts like it.
  const removable = valueAt(tree, path) !== undefined && (!unknown || key.endsWith(String(path.at(-1))));
  if (value === undefined && removable) return [[path, undefined]];
  if (unknown) throw invalidConfig([formatProblem([key], "unknown key", unknown.suggestion)]);
  if (value === undefined) return [];

  const writes: Write[] = [];
  if (path.length > AGENT_LIST.length && startsWith(path, AGENT_LIST) && valueAt(tree, AGENT_LIST) == null) {
    writes.push([AGENT_LIST, valueAt(withImpliedAgent(tree), AGENT_LIST)]);
  }
  const item = absent.find((it) => typeof it.path.at(-1) === "number");
  if (!item || /^\d+$/.test(item.name)) return [...writes, [path, value]];

  // The key names a list item by an id that is not there yet.
  const { name: id, siblings } = item;
  if (path.length === item.path.length) return [...writes, [path, isSection(value) ? { id, ...value } : value]];
  if (siblings.length > 0 && path.at(-1) !== "id") {
    const message = `there is no "${id}" in the list; to add it, set ${keyOf(tree, item.path.slice(0, -1))}.${id}.id first`;
    throw invalidConfig([formatProblem([key], message, nearest(id, siblings))]);
  }
  return [...writes, [item.path, { id }], [path, value]];
}

/**
 * The problems that stand in the way of an edit. The new value itself must be sound. Beyond it, a section may be left
 * unfinished for the next key, and a file that was already broken may stay so.
 */
function objections(before: Inspection, after: Inspection, edited: Path[]): string[] {
  const wasBroken = before.problems.some(({ unfinished, origin }) => !unfinished && !origin);
  return after.problems
    .filter(({ path, unfinished, origin }) => {
      if (origin) return false;
      const key = edited.find((candidate) => startsWith(path, candidate));
      if (unfinished) return key !== undefined && path.length > key.length;
      return key !== undefined || !wasBroken;
    })
    .map(({ text }) => text);
}
