/** An OpenClaw state folder and its configuration. Nothing here writes. */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import JSON5 from "json5";
import { layerEnvironment, parseDotenv } from "../../config/dotenv.ts";
import { expandTilde, readText } from "../../config/files.ts";
import { parseFile } from "../../config/inspect.ts";
import { isSection, type Section, valueAt } from "../../config/tree.ts";
import type { Environment } from "../../core/config.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { plainText } from "../../core/text.ts";
import { isFolder } from "../files.ts";
import { REFERENCE } from "../settings.ts";

// biome-ignore lint/suspicious/noExplicitAny: what is taken from another program's data is checked where it goes in
export type Foreign = any;

const CONFIG_FILES = ["openclaw.json", "openclaw.yaml", "openclaw.yml"];
const INCLUDE_DEPTH = 10;

export class Source {
  readonly folder: string;
  readonly file: string | undefined;
  /** Its texts spell variables as Holdfast's do. */
  config: Foreign = {};
  /** Those of its `.env` and its configuration. */
  variables: Environment = {};
  readonly includes: string[] = [];
  readonly #env: Environment;

  static async open(given: string | undefined, env: Environment): Promise<Source> {
    const profile = env.OPENCLAW_PROFILE && env.OPENCLAW_PROFILE !== "default" ? `-${env.OPENCLAW_PROFILE}` : "";
    const path = resolve(expandTilde(given ?? (env.OPENCLAW_STATE_DIR || `~/.openclaw${profile}`), env));
    const named = given === undefined && env.OPENCLAW_CONFIG_PATH ? [expandTilde(env.OPENCLAW_CONFIG_PATH, env)] : [];
    const folder = isFolder(path) ? path : dirname(path);
    const file = (folder === path ? [...named, ...CONFIG_FILES] : [path])
      .map((it) => resolve(folder, it))
      .find(existsSync);
    if (given === "" || (!file && !isFolder(join(path, "agents")))) {
      const remedy = "Name the folder that holds openclaw.json or openclaw.yaml.";
      throw new HoldfastError(
        "invalid_request",
        `There is no OpenClaw state in ${given === "" ? '""' : path}. ${remedy}`,
      );
    }
    const source = new Source(realpathSync(folder), file, env);
    await source.#read();
    return source;
  }

  private constructor(folder: string, file: string | undefined, env: Environment) {
    this.folder = folder;
    this.file = file;
    this.#env = env;
  }

  /** An `openclaw.yaml` has the shape of our own configuration. */
  get isYaml(): boolean {
    return /\.ya?ml$/.test(this.file ?? "");
  }

  /** A variable that is not set stays as it is written. */
  expand(text: string): string {
    const env = layerEnvironment(this.#env, this.variables);
    return text.replace(REFERENCE, (match, name: string | undefined) => (name ? env[name] || match : "${"));
  }

  /** A state that was copied from another machine or folder still names its old place. */
  path(text: string): string {
    const path = resolve(this.folder, expandTilde(this.expand(text), this.#env));
    const moved = join(this.folder, /\/\.openclaw[\w-]*\/(.+)/.exec(path)?.[1] ?? "\0");
    return !existsSync(path) && existsSync(moved) ? moved : path;
  }

  /** A secret may be a reference. One to a program is not followed, since importing runs nothing. */
  secret(value: Foreign): string | undefined {
    if (!isSection(value)) return value ? String(value) : undefined;
    const { source, provider, id } = value as Foreign;
    if (source === "env") return `\${${id}}`;
    if (source !== "file") throw new Error(`Its secret comes from OpenClaw's "${source}" source. Set it by hand.`);
    const { path = "", mode } = this.config.secrets?.providers?.[provider] ?? {};
    if (mode === "singleValue") return this.secretInFile(path);
    const steps = id.split("/").map((step: string) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const found = valueAt(readJson(this.path(path)), steps.slice(1));
    if (typeof found !== "string") throw new Error(`${path} has no secret at ${id}.`);
    return found;
  }

  secretInFile(path: string): string {
    return readFileSync(this.path(path), "utf8").trim();
  }

  async #read(): Promise<void> {
    const { file } = this;
    const saved = file && ((await readText(file)) ?? "");
    if (file && saved?.trim()) {
      const tree = this.isYaml ? ((await parseFile(file, saved)).tree ?? {}) : this.#resolve(readJson(file), file, 0);
      if (!isSection(tree)) throw new HoldfastError("invalid_config", `${file} holds no section of keys.`);
      this.config = tree;
    }
    const { vars, ...direct } = this.config.env ?? {};
    const stated = Object.entries({ ...direct, ...vars }).filter(([, value]) => typeof value === "string");
    this.variables = parseDotenv((await readText(join(this.folder, ".env"))) ?? "");
    const expanded = stated.map(([name, value]) => [name, this.expand(String(value))]);
    this.variables = { ...Object.fromEntries(expanded), ...this.variables };
  }

  /** Follows `$include`, and escapes each `${` that is no variable to OpenClaw. */
  #resolve(value: unknown, file: string, depth: number): unknown {
    if (typeof value === "string") return value.replace(/(?<!\$)\$\{(?![A-Z_][A-Z\d_]*\})/g, "$$$&");
    if (Array.isArray(value)) return value.map((item) => this.#resolve(item, file, depth));
    if (!isSection(value)) return value;
    const { $include = [], ...own } = value;
    const layers = [$include].flat().map((name) => {
      if (depth >= INCLUDE_DEPTH)
        throw new HoldfastError("invalid_config", `${file}: $include goes round in a circle.`);
      const path = resolve(dirname(file), String(name));
      this.includes.push(path);
      return this.#resolve(readJson(path), path, depth + 1);
    });
    const rest = Object.entries(own).map(([key, child]) => [key, this.#resolve(child, file, depth)]);
    return [...layers, ...(rest.length > 0 || layers.length === 0 ? [Object.fromEntries(rest)] : [])].reduce(merged);
  }
}

function merged(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...base, ...over];
  if (!isSection(base) || !isSection(over)) return over;
  const changed = Object.entries(over).map(([key, child]) => [key, merged(valueAt(base, [key]), child)]);
  return { ...base, ...Object.fromEntries(changed) };
}

export function readJson(file: string): Foreign {
  try {
    const text = plainText(readFileSync(file, "utf8"));
    try {
      // Many times faster, and a session index can take tens of megabytes.
      return JSON.parse(text);
    } catch {
      return JSON5.parse(text);
    }
  } catch (cause) {
    throw new HoldfastError("invalid_config", `${file} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

export function entriesOf(section: unknown): [string, Foreign][] {
  return isSection(section) ? Object.entries(section as Section).filter(([, value]) => value != null) : [];
}

export function listOf(value: unknown): Foreign[] {
  return Array.isArray(value) ? value.filter((item) => item != null) : [];
}
