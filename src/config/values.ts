import type { Environment } from "../core/config.ts";
import { CURLY_QUOTED, likelyMeant, type Report, USE_STRAIGHT_QUOTES } from "./problems.ts";
import { childShape, isLeaf, isSection, type Path, ROOT, type Shape } from "./tree.ts";

/** A value of the file that was put together from variables. */
export interface Expansion {
  path: Path;
  text: string;
  variables: string[];
}

/** Keys whose value is prose or is for a shell, and so may hold anything. */
const FREE_TEXT: Path = ["systemPrompt", "prompt", "description", "name", "command", "args"];

/** Converts text to the key's type. Text that does not fit is left for validation to report. */
function readScalar(text: string, shape: Shape | undefined): unknown {
  const word = text.trim().toLowerCase();
  if (shape?.type === "boolean" && (word === "true" || word === "false")) return word === "true";
  const numeric = shape?.type === "integer" || shape?.type === "number";
  return numeric && /^-?\d*\.?\d+(e[-+]?\d+)?$/.test(word) ? Number(word) : text;
}

/** Reads what was typed after a key. Lists and sections are YAML; a plain list may also be `a,b`. */
export async function readTyped(text: string, shape: Shape, origin: string): Promise<unknown> {
  const scalar = shape.enum || (shape.type && shape.type !== "array" && shape.type !== "object");
  if (scalar) return readScalar(text, shape);
  if (shape.items && isLeaf(shape) && !/^\s*(\[|- )/.test(text)) return text.split(",").map((item) => item.trim());
  const { parseYaml } = await import("./document.ts");
  return parseYaml(text, () => origin).tree;
}

/**
 * Replaces `${NAME}` in the file's strings, also as editors spell it (`${env:NAME}`, `${userHome}`), and reads headings
 * with nothing under them as empty.
 */
export function expandFile(tree: unknown, env: Environment, report: Report): [unknown, Expansion[]] {
  const expansions: Expansion[] = [];

  function expandString(template: string, shape: Shape | undefined, path: Path): unknown {
    const slip = shape?.type && !path.some((step) => FREE_TEXT.includes(step)) && slipIn(template, env);
    if (slip) report({ path, message: slip });
    const variables: string[] = [];
    const text = template.replace(/\$\$\{|\$\{(?:(?:env:)?([A-Za-z_]\w*)\})?/g, (match, name: string | undefined) => {
      if (match === "$${") return "${";
      if (name === undefined) {
        report({ path, message: `a variable is written \${NAME}; write $\${ for a literal \${` });
        return match;
      }
      variables.push(name);
      const value = env[name === "userHome" ? "HOME" : name];
      if (typeof value === "string" && value !== "") return value;
      const setNames = Object.keys(env).filter((other) => env[other]);
      report({
        path,
        message: `the variable ${name} is not set; export it, or put it in .env`,
        suggestion: likelyMeant(name, setNames),
      });
      return match;
    });
    if (variables.length > 0) expansions.push({ path, text, variables });
    return readScalar(text, shape);
  }

  function expand(value: unknown, shape: Shape | undefined, path: Path): unknown {
    if (typeof value === "string") return expandString(value, shape, path);
    if (Array.isArray(value)) return value.map((item, at) => expand(item, shape?.items, [...path, at]));
    if (value === null && shape?.type === "object") return {};
    // The variables of a server that is switched off need not be set.
    if (!isSection(value) || (path[0] === "mcpServers" && value.disabled === true)) return value;
    return Object.fromEntries(
      Object.entries(value)
        .filter(([name, child]) => child !== null || !mayBeBlank(childShape(shape, name)))
        .map(([name, child]) => [name, expand(child, childShape(shape, name), [...path, name])]),
    );
  }

  return [expand(tree, ROOT, []), expansions];
}

/** Taken as written, such a value would make a path or a rule that silently fits nothing. */
function slipIn(value: string, env: Environment): string | undefined {
  if (CURLY_QUOTED.test(value)) return USE_STRAIGHT_QUOTES;
  const name = /^(?:Bearer )?\$([A-Z_][A-Z\d_]*)(?:\/|$)/.exec(value)?.[1];
  return name && env[name] ? `a variable needs braces, as in \${${name}}` : undefined;
}

/** A blank `allowedTools:` could mean none or the default, so only lists without that doubt may be blank. */
function mayBeBlank(shape: Shape | undefined): boolean {
  if (!shape?.items) return false;
  return !isLeaf(shape) || (Array.isArray(shape.default) && shape.default.length === 0);
}
