import { compile, type ValidationError } from "@earendil-works/pi-schema";
import { nearest } from "../core/nearest.ts";
import { nearestKey } from "./keys.ts";
import type { Problem } from "./problems.ts";
import { configSchema } from "./schema.ts";
import { type Path, type Shape, shapeAt, valueAt } from "./tree.ts";

const validator = compile(configSchema);

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a section of keys",
};

/** Where the settings depart from the schema. No message repeats a value, which could be a secret. */
export function schemaProblems(tree: unknown): Problem[] {
  return validator.errors(tree).map((error) => explain(tree, pathOf(tree, error.path), error));
}

function pathOf(tree: unknown, pointer: string): Path {
  const path: (string | number)[] = [];
  for (const token of pointer.split("/").slice(1)) {
    path.push(Array.isArray(valueAt(tree, path)) ? Number(token) : token.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return path;
}

function explain(tree: unknown, path: Path, { keyword, message }: ValidationError): Problem {
  const value = valueAt(tree, path);
  const shape = shapeAt(path);
  switch (keyword) {
    case "additionalProperties": {
      const [first, ...nested] = String(path.at(-1)).split(".");
      if (first && nested.length > 0 && shapeAt(path.with(-1, first))) {
        return { path, message: `in the file, a key has no dots; indent the rest under "${first}:"` };
      }
      const hint = String(path.at(-1)).includes(":") ? "; a colon needs a space after it" : "";
      return { path, message: `unknown key${hint}`, suggestion: nearestKey(tree, path) };
    }
    case "required":
      return { path, message: "this key is required", unfinished: true };
    case "enum": {
      const choices = shape?.enum ?? [];
      const suggestion = typeof value === "string" ? nearest(value, choices) : undefined;
      return { path, message: `expected one of ${choices.join(", ")}`, suggestion };
    }
    case "type": {
      const expected = TYPE_NAMES[shape?.type ?? "object"];
      return { path, message: `expected ${expected}, got ${kindOf(value)}${adviceOn(value, shape)}` };
    }
    case "minLength":
    case "minItems":
      return { path, message: "must not be empty" };
    default:
      return { path, message };
  }
}

function adviceOn(value: unknown, shape: Shape | undefined): string {
  const plain = typeof value !== "object";
  if (shape?.type === "array" && plain) return "; put it in [ ]";
  if (shape?.type !== "string") return "";
  if (value === null) return "; give it a value, in quotes if that is ~ or starts with #";
  return plain ? "; put it in quotes" : "";
}

function kindOf(value: unknown): string {
  if (value === null) return "nothing";
  if (typeof value === "boolean") return String(value);
  return TYPE_NAMES[Array.isArray(value) ? "array" : typeof value] ?? typeof value;
}
