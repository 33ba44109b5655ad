import { configSchema } from "./schema.ts";

/** The way to one setting: names in sections, indexes in lists. */
export type Path = readonly (string | number)[];
export type Section = Record<string, unknown>;

/** The part of JSON Schema that `configSchema` uses. */
export interface Shape {
  type?: string;
  description?: string;
  required?: string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | false;
  items?: Shape;
  enum?: readonly string[];
  default?: unknown;
  format?: string;
  writeOnly?: boolean;
}

export const ROOT = configSchema as Shape;

export function isSection(value: unknown): value is Section {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** Whether a key takes one value or one list of plain values, as opposed to holding further keys. */
export function isLeaf(shape: Shape): boolean {
  return (shape.items ?? shape).type !== "object";
}

export function childShape(shape: Shape | undefined, step: string | number): Shape | undefined {
  if (shape?.properties) return valueAt(shape.properties, [step]) as Shape | undefined;
  return shape?.items ?? (shape?.additionalProperties || undefined);
}

export function shapeAt(path: Path): Shape | undefined {
  return path.reduce<Shape | undefined>(childShape, ROOT);
}

export function childrenOf(value: unknown): [step: string | number, child: unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  return isSection(value) ? Object.entries(value) : [];
}

export function valueAt(tree: unknown, path: Path): unknown {
  return path.reduce(
    (value: unknown, step) =>
      typeof value === "object" && value !== null && Object.hasOwn(value, step) ? (value as Section)[step] : undefined,
    tree,
  );
}

/** A copy of `tree` with one value changed. Missing sections and lists on the way are made. */
export function withValue(tree: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValue(valueAt(tree, [step]), rest, value);
  if (typeof step === "number") return (Array.isArray(tree) ? tree : []).toSpliced(step, 1, child);
  const section = { ...(isSection(tree) ? tree : {}), [step]: child };
  if (child === undefined) delete section[step];
  return section;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, depth) => step === path[depth]);
}

/** The name of a child in a dotted key. List items that have an id go by it. */
export function labelOf(step: string | number, child: unknown): string {
  const id = typeof step === "number" ? valueAt(child, ["id"]) : undefined;
  return typeof id === "string" && /^\S+$/.test(id) ? id : String(step);
}

export function keyOf(tree: unknown, path: Path): string {
  return path.map((step, depth) => labelOf(step, valueAt(tree, path.slice(0, depth + 1)))).join(".");
}

/** Every plain value under `value`. A list without sections counts as one, as does a value of no fixed type. */
export function leavesOf(value: unknown, path: Path = []): [path: Path, value: unknown][] {
  const nested = isSection(value) || (Array.isArray(value) && value.some(isSection));
  if (!nested || !shapeAt(path)?.type) return value === undefined ? [] : [[path, value]];
  return childrenOf(value).flatMap(([step, child]) => leavesOf(child, [...path, step]));
}

/** Fills in the defaults of fixed sections. List items are left alone, since agents inherit theirs. */
export function withDefaults(value: unknown, shape: Shape = ROOT): unknown {
  if (!shape.properties) return value ?? structuredClone(shape.default);
  const filled = Object.entries(shape.properties)
    .map(([name, child]) => [name, withDefaults(valueAt(value, [name]), child)])
    .filter(([, child]) => child !== undefined);
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}
