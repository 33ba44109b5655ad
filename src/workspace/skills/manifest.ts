/** Reads a SKILL.md as people write it: by the agentskills.io format, with OpenClaw's additions, or carelessly. */
import { parse } from "yaml";

const DESCRIPTION_CHARS = 1024;
/** Phones and word processors turn the three hyphens into a dash. */
const FRONT_MATTER = /^\s*(---|—-?)[ \t]*\n([\s\S]*?\n)??\1[ \t]*(?:\n|$)/;

export interface Needs {
  os: string[];
  bins: string[];
  anyBins: string[];
  env: string[];
  config: string[];
}

export interface Manifest {
  name: string;
  description: string;
  /** The model is not told of it. */
  manual: boolean;
  needs: Needs;
  body: string;
}

type Fields = Record<string, unknown>;

export function parseManifest(text: string, folderName: string): Manifest {
  const [head = "", , frontMatter = ""] = FRONT_MATTER.exec(text) ?? [];
  const body = text.slice(head.length).trim();
  const fields = fieldsIn(asYaml(frontMatter));
  const metadata = asFields(typeof fields.metadata === "string" ? parsed(fields.metadata) : fields.metadata);
  const openclaw = asFields(metadata.openclaw ?? metadata.clawdbot ?? metadata.clawdis);
  const requires = isTrue(openclaw.always) ? {} : asFields(openclaw.requires);
  const firstProse = body.split(/\n\s*\n/).find((paragraph) => !paragraph.startsWith("#"));
  const description = (asText(fields.description) || firstProse || body).replace(/\s+/g, " ").trim();
  if (!description) throw new Error("it is empty.");
  return {
    name: slug(asText(fields.name)) || slug(folderName) || "skill",
    description: [...description.slice(0, 2 * DESCRIPTION_CHARS)].slice(0, DESCRIPTION_CHARS).join(""),
    manual: isTrue(fields["disable-model-invocation"]),
    needs: {
      os: asList(openclaw.os),
      bins: asList(requires.bins),
      anyBins: asList(requires.anyBins),
      env: asList(requires.env),
      config: asList(requires.config),
    },
    body,
  };
}

/** Undoes what editors and input methods do to the structure: odd spaces, tabs, an indent, wide colons, curly quotes. */
function asYaml(typed: string): string {
  const spaced = typed.replace(/[\t\p{Zs}]/gu, " ");
  const indent = /^ *(?=\S)/m.exec(spaced)?.[0] ?? "";
  return spaced
    .replace(new RegExp(`^${indent}`, "gm"), "")
    .replace(/^([\w-]+) *[:：] ?/gm, (_, key: string) => `${key.toLowerCase()}: `)
    .replace(/(?<=[:,[{] *)[“”]([^“”"\n]*)[“”](?= *([:,\]}]|$))/gm, '"$1"');
}

/** Each key is parsed alone, so that a colon in a description spoils nothing. Such a value is taken as it stands. */
function fieldsIn(frontMatter: string): Fields {
  const fields = frontMatter.split(/^(?=[\w-]+:)/m).map((block) => {
    const [, key = "", written = ""] = /^([\w-]+):(.*)/s.exec(block) ?? [];
    // Apart from its comments, the JSON5 under metadata is also YAML.
    const source = key === "metadata" ? block.replace(/("(?:\\.|[^"\\\n])*")|(?<=\s)\/\/.*/g, "$1") : block;
    return [
      key,
      asFields(parsed(source))[key] ?? (key === "metadata" ? source.slice("metadata:".length) : written.trim()),
    ];
  });
  return Object.fromEntries(fields);
}

function parsed(source: string): unknown {
  try {
    return parse(source, { logLevel: "error" });
  } catch {
    return undefined;
  }
}

/** A name is also a folder's name, and a word in the prompt. */
function slug(name: string): string {
  const words =
    name
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  return [...words.join("-")].slice(0, 64).join("");
}

const asFields = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {});
const asText = (value: unknown): string => (typeof value === "object" ? "" : String(value ?? ""));
const isTrue = (value: unknown): boolean => /^(true|yes|on)$/i.test(asText(value));

function asList(value: unknown): string[] {
  return (Array.isArray(value) ? value.map(asText) : asText(value).split(",")).map((it) => it.trim()).filter(Boolean);
}
