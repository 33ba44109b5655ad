import type { Environment, ProviderCatalogue } from "../core/config.ts";
import { MASK, redact } from "../core/secrets.ts";
import { credentialsInWords, namesCredential } from "./mcp.ts";
import { isSection, leavesOf, type Path, shapeAt, startsWith } from "./tree.ts";
import type { Expansion } from "./values.ts";

const URL_CREDENTIAL = /(?<=:\/\/[^/:@\s]*:)\S+(?=@)|(?<=[?&][\w-]*(?:password|key|token|secret)=)[^&#\s]+/gi;

/** Other headers hold words such as "application/json", which must not be hidden wherever they occur. */
const CREDENTIAL_HEADER = /auth|key|token|secret|password|cookie|credential|signature/i;

export interface Secrets {
  /** The longest first, so that hiding one leaves no part of a longer one behind. */
  values: string[];
  /** What may be shown of the setting at `path`. */
  mask(path: Path, value: unknown): unknown;
}

export function findSecrets(
  trees: unknown[],
  expansions: Expansion[],
  env: Environment,
  catalogue: Pick<ProviderCatalogue, "ids" | "keyVariables">,
): Secrets {
  const valuesOf = (variables: readonly string[]): string[] => variables.flatMap((name) => env[name] || []);
  const leaves = trees.flatMap((tree) => leavesOf(tree));
  /** A program's settings are mostly paths and plain words, so names tell which are secrets. */
  function inProgram(path: Path, value: unknown): string[] {
    const words = [value].flat().map((word) => (path[2] === "env" ? `${path[3]}=${word}` : String(word)));
    return [...credentialsInWords(words), ...words.flatMap((word) => word.match(URL_CREDENTIAL) ?? [])];
  }
  const namedByVariable = expansions.flatMap(({ path, variables }) =>
    path[0] === "mcpServers" || path[0] === "plugins" ? valuesOf(variables.filter(namesCredential)) : [],
  );
  const configured = leaves.flatMap(([path, value]) => {
    const shape = shapeAt(path);
    if (path[0] === "mcpServers" && (path[2] === "env" || path[2] === "args")) return inProgram(path, value);
    if (path[0] === "plugins" && path[2] === "options") return inOptions(String(path.at(-1)), value);
    if (typeof value !== "string") return [];
    if (shape?.format === "uri") return value.match(URL_CREDENTIAL) ?? [];
    if (!shape?.writeOnly) return [];
    if (path.at(-2) === "env" && !CREDENTIAL_HEADER.test(String(path.at(-1)))) return value.match(URL_CREDENTIAL) ?? [];
    const parts = expansions.filter((expansion) => startsWith(expansion.path, path));
    if (path.at(-2) === "headers" && parts.length === 0 && !CREDENTIAL_HEADER.test(String(path.at(-1)))) return [];
    return [value, value.replace(/^(Bearer|Basic) +/i, ""), ...parts.flatMap(({ variables }) => valuesOf(variables))];
  });
  const usualKeys = valuesOf(catalogue.ids.flatMap((id) => catalogue.keyVariables(id)));
  const values = [...new Set([...configured, ...namedByVariable, ...usualKeys])]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const madeFromSecret = expansions
    .filter(({ variables }) => valuesOf(variables).some((value) => values.includes(value)))
    .map(({ text }) => text);

  function mask(path: Path, value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item, at) => mask([...path, at], item));
    if (isSection(value)) {
      return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, mask([...path, name], child)]));
    }
    if (typeof value !== "string") return value;
    if (shapeAt(path)?.writeOnly) return MASK;
    const shown = redact(value.replace(URL_CREDENTIAL, MASK), values);
    return shown === value && madeFromSecret.includes(value) ? MASK : shown;
  }

  return { values, mask };
}

function inOptions(name: string, value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => inOptions(name, item));
  if (isSection(value)) return Object.entries(value).flatMap((entry) => inOptions(...entry));
  if (typeof value !== "string") return [];
  return namesCredential(name) ? [value] : (value.match(URL_CREDENTIAL) ?? []);
}
