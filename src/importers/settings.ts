/** Adds settings to the owner's configuration. None replaces one of theirs, and none goes in unless it is valid there. */
import { isDeepStrictEqual } from "node:util";
import { layerEnvironment, parseDotenv, withVariable } from "../config/dotenv.ts";
import { type ConfigSource, type Contents, locate, readContents, savedLike } from "../config/files.ts";
import { inspect, parseFile } from "../config/inspect.ts";
import { buildConfig } from "../config/load.ts";
import { credentialsInWords, namesCredential } from "../config/mcp.ts";
import { rewrite } from "../config/rewrite.ts";
import { OWNER_ONLY, saveFile } from "../config/save.ts";
import { isSection, keyOf, type Path, type Section, shapeAt, valueAt } from "../config/tree.ts";
import { PREFIX } from "../config/variables.ts";
import type { Config, Environment } from "../core/config.ts";
import { HoldfastError, messageOf } from "../core/errors.ts";
import { plainText } from "../core/text.ts";
import { type Item, type Kind, left, YOURS_STAYS } from "./plan.ts";

/** Keys of one section that go in together or not at all, or else an item for a list. Texts may hold `${NAME}`. */
export interface Addition {
  kind: Kind;
  name: string;
  path: Path;
  keys?: Section;
  item?: unknown;
  note?: string;
}

export const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)\}/g;

export class SettingsDraft {
  readonly #source: ConfigSource;
  readonly #original: Contents;
  /** The other program's variables. Only those that a setting names come over. */
  readonly #variables: Environment;
  #contents: Contents;
  tree: unknown;

  static async open(source: ConfigSource, variables: Environment): Promise<SettingsDraft> {
    const draft = new SettingsDraft(source, await readContents(locate(source)), variables);
    await draft.config();
    await draft.#adopt(draft.#original);
    return draft;
  }

  private constructor(source: ConfigSource, contents: Contents, variables: Environment) {
    this.#source = source;
    this.#original = contents;
    this.#contents = contents;
    this.#variables = variables;
  }

  /** As it will be once saved. */
  config(): Promise<Config> {
    return buildConfig(this.#source, this.#contents);
  }

  at(...path: Path): unknown {
    return valueAt(this.tree, path);
  }

  hasProvider(id: string): boolean {
    return this.#source.catalogue.ids.includes(id) || this.at("providers", id) !== undefined;
  }

  get stored(): Environment {
    return parseDotenv(this.#contents.dotenv);
  }

  async add({ kind, name, path, keys, item, note }: Addition): Promise<Item> {
    const found = valueAt(this.tree, path);
    try {
      const wanted = new Map<string, string>();
      const value = this.#carried(JSON.parse(JSON.stringify(keys ?? item)), path, wanted);
      const list = Array.isArray(found) ? found : [];
      const writes: [Path, unknown][] = keys
        ? Object.entries(value as Section).map(([key, child]) => [[...path, key], child])
        : [[[...path, list.length], value]];
      const same = keys
        ? writes.every(([at, child]) => isDeepStrictEqual(valueAt(this.tree, at), child))
        : list.some((other) => isDeepStrictEqual(other, value));
      const to = keyOf(this.tree, writes.length === 1 && keys ? (writes[0]?.[0] ?? path) : path);
      if (same) return { kind, name, status: "present", to };
      if (writes.some(([at]) => valueAt(this.tree, at) != null)) return left(kind, name, YOURS_STAYS);
      if (path[0] === "providers" && this.#usesBuiltIn(Object.keys(keys ?? {}))) return left(kind, name, YOURS_STAYS);
      await this.#write(writes, wanted);
      return { kind, name, status: "import", to, note };
    } catch (error) {
      return left(kind, name, messageOf(error));
    }
  }

  /** A built-in provider's key, which it finds by the variable's name. */
  addKey(name: string, variable: string, value: string): Item {
    const own = layerEnvironment(this.#source.env, this.stored)[variable];
    if (own && own !== value) return left("key", name, `${variable} is set to another key, which stays.`);
    if (this.stored[variable]) return { kind: "key", name, status: "present", to: variable };
    try {
      this.#contents = { ...this.#contents, dotenv: withVariable(this.#contents.dotenv, variable, value) };
      return { kind: "key", name, status: "import", to: variable };
    } catch (error) {
      return left("key", name, messageOf(error));
    }
  }

  /** The keys go first, since a configuration that names a missing one does not load. */
  async save(): Promise<void> {
    const locations = locate(this.#source);
    if (!isDeepStrictEqual(await readContents(locations), this.#original)) {
      throw new HoldfastError(
        "conflict",
        "The configuration has changed since the plan was made. Run the import again.",
      );
    }
    const { yaml, dotenv } = this.#contents;
    if (dotenv !== this.#original.dotenv) await saveFile(locations.envFile, dotenv, OWNER_ONLY);
    if (yaml !== this.#original.yaml) await saveFile(locations.file, yaml);
  }

  /** New settings for such a provider could send the owner's key or messages to another server. */
  #usesBuiltIn(ids: string[]): boolean {
    const own = parseDotenv(this.#original.dotenv);
    return ids.some((id) => this.#source.catalogue.keyVariables(id).some((name) => own[name]));
  }

  async #write(writes: [Path, unknown][], variables: Map<string, string>): Promise<void> {
    let text = plainText(this.#contents.yaml);
    for (const [path, value] of writes) text = rewrite(text, await parseFile("", text), path, value);
    const dotenv = [...variables].reduce((saved, pair) => withVariable(saved, ...pair), this.#contents.dotenv);
    const contents = { yaml: savedLike(this.#original.yaml, text), dotenv };
    const { problems, settings } = await inspect(this.#source, contents);
    const [problem] = problems;
    if (problem) throw new Error(`Holdfast would refuse ${keyOf(settings, problem.path)}: ${problem.message}.`);
    await this.#adopt(contents);
  }

  async #adopt(contents: Contents): Promise<void> {
    this.#contents = contents;
    this.tree = (await parseFile("", contents.yaml)).tree;
  }

  /** The value with a variable in place of each secret. `wanted` gets the variables that must be stored for it. */
  #carried(value: unknown, path: Path, wanted: Map<string, string>, previous = ""): unknown {
    if (Array.isArray(value)) {
      return value.map((item, at) => this.#carried(item, [...path, at], wanted, String(value[at - 1] ?? "")));
    }
    if (isSection(value)) {
      const entries = Object.entries(value).map(([key, child]) => [key, this.#carried(child, [...path, key], wanted)]);
      return Object.fromEntries(entries);
    }
    if (typeof value !== "string" || value === "") return value;
    if (!value.includes("${")) {
      const secret = secretIn(value, path, previous);
      return secret ? value.replace(secret, () => this.#refer(variableFor(path), secret, wanted)) : value;
    }
    return value.replace(REFERENCE, (match, name: string | undefined) => {
      const known = name && this.#variables[name];
      return known ? this.#refer(name, known, wanted) : match;
    });
  }

  /** A name is passed over if it has another value here, or if Holdfast would read a meaning into it. */
  #refer(preferred: string, value: string, wanted: Map<string, string>): string {
    const { catalogue, env } = this.#source;
    const taken = { ...layerEnvironment(env, this.stored), ...Object.fromEntries(wanted) };
    const special = (name: string): boolean =>
      name.startsWith(PREFIX) || catalogue.ids.some((id) => catalogue.keyVariables(id).includes(name));
    let name = preferred;
    while (taken[name] ? taken[name] !== value : special(name)) name = `IMPORTED_${name}`;
    if (this.stored[name] === undefined) wanted.set(name, value);
    return `\${${name}}`;
  }
}

function secretIn(value: string, path: Path, previous: string): string | undefined {
  if (/^\w+:\/\/([^/]*@|.*\?)/.test(value)) return value;
  if (path.at(-2) === "args") return credentialsInWords([previous, value]).find((found) => value.includes(found));
  const byName = path.at(-2) === "env" || path.at(-2) === "headers";
  return (byName ? namesCredential(String(path.at(-1))) : shapeAt(path)?.writeOnly) ? value : undefined;
}

function variableFor(path: Path): string {
  const words = path.slice(1).filter((step) => step !== "env" && step !== "headers");
  const name = (path.at(-2) === "args" ? [...words, "secret"] : words).join("_").replace(/([a-z])([A-Z])/g, "$1_$2");
  return name.toUpperCase().replace(/\W/g, "_").replace(/^\d/, "_$&");
}
