// Prints docs/settings.md from the configuration's schema.
import { isLeaf, ROOT, type Shape } from "../src/config/tree.ts";

const INTRODUCTION = `# Settings

Every key of \`holdfast.yaml\`. [Configuration](configuration.md) says where the file is, and how variables and commands
set the same keys. \`*\` stands for an item of a list, and \`NAME\` for a name that you choose.

This page is made from the schema by \`npx tsx scripts/settings-page.ts > docs/settings.md\`.`;

/** The pages that explain a section. */
const GUIDES: Record<string, string> = {
  providers: "[Models](models.md)",
  agents: "[Configuration](configuration.md#choosing-the-model) and [Memory](memory.md)",
  budget: "[Budgets](usage.md#budgets)",
  tools: "[Tools](tools.md)",
  mcpServers: "[MCP servers](mcp.md)",
  policy: "[Security](security.md#your-own-rules)",
  confinement: "[Confinement](confinement.md)",
  undo: "[Undo](undo.md)",
  notes: "[Obsidian](notes.md)",
  web: "[The web](web.md)",
  browser: "[The browser](web.md#the-browser)",
  plugins: "[Plugins](plugins.md)",
  acp: "[Subagents](subagents.md) and [ACP](acp.md)",
  sandbox: "[People](channels.md#people)",
  channels: "[Channels](channels.md)",
  webhooks: "[Webhooks](channels/webhooks.md)",
  gateway: "[The gateway](gateway.md)",
  traces: "[Traces](operations.md#traces)",
  store: "[Several gateways](cluster.md)",
  retention: "[Retention](cluster.md#retention)",
};

const TYPES: Record<string, string> = { string: "text", integer: "whole number", number: "number", boolean: "boolean" };
const code = (text: string): string => `\`${text}\``;

function typeOf(shape: Shape): string {
  const { type, items, additionalProperties: named } = shape;
  if (shape.enum) return shape.enum.map(code).join(", ");
  if (items) return isLeaf(items) ? `list of ${typeOf(items)}` : "list";
  if (named && isLeaf(named)) return `${typeOf(named)} by name`;
  if (shape.writeOnly) return "secret";
  if (shape.format === "uri") return "address";
  return type === undefined ? "anything" : (TYPES[type] ?? "section");
}

/** A default that is no plain value ends the description, as "Default: the host's." */
function rowOf(key: string, shape: Shape, required: boolean): string {
  if (!shape.description) throw new Error(`${key} has no description. Give it one in src/config.`);
  const [meaning, inWords = ""] = shape.description.split(/ Default: (.*)\.$/);
  const plain = JSON.stringify(shape.default)?.replaceAll('"', "").replace(/[,:]/g, "$& ");
  const preset = required ? "required" : plain ? code(plain) : inWords;
  return `| ${code(key)} | ${typeOf(shape)} | ${preset} | ${meaning?.replace(/[*_<|]/g, "\\$&")} |`;
}

/** Keys that two sections share are listed under the first. */
const listed = new Map<Shape, string>();

function rowsUnder(key: string, shape: Shape): string[] {
  if (shape.items) return rowsUnder(`${key}.*`, shape.items);
  if (shape.additionalProperties) return rowsUnder(`${key}.NAME`, shape.additionalProperties);
  const shared = new Map<string, string[]>();
  const rows = Object.entries(shape.properties ?? {}).flatMap(([name, child]) => {
    const first = listed.get(child);
    if (first) {
      shared.set(first, [...(shared.get(first) ?? []), name]);
      return [];
    }
    listed.set(child, key);
    const required = shape.required?.includes(name) ?? false;
    return [rowOf(`${key}.${name}`, child, required), ...rowsUnder(`${key}.${name}`, child)];
  });
  const references = [...shared].map(([first, names]) => {
    return `| ${code(`${key}.…`)} | | | ${names.map(code).join(", ")}, as under ${code(first)}. |`;
  });
  return [...rows, ...references];
}

function sectionOf([key, shape]: [string, Shape]): string {
  const own = rowOf(key, shape, false);
  const table = ["| Key | Type | Default | Meaning |", "|---|---|---|---|"];
  const guide = GUIDES[key] ? ` See ${GUIDES[key]}.` : "";
  const parts = isLeaf(shape) ? [[...table, own]] : [[shape.description + guide], [...table, ...rowsUnder(key, shape)]];
  return [`## ${code(key)}`, ...parts.map((lines) => lines.join("\n"))].join("\n\n");
}

console.log([INTRODUCTION, ...Object.entries(ROOT.properties ?? {}).map(sectionOf)].join("\n\n"));
