import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment, ProviderCatalogue } from "../core/config.ts";
import { messageOf, systemCodeOf } from "../core/errors.ts";
import { decodeText } from "../core/text.ts";
import { formatProblem, invalidConfig } from "./problems.ts";

export interface ConfigSource {
  env: Environment;
  catalogue: ProviderCatalogue;
  /** What the plugins have added. Until all of them have loaded, a name that one might add is let through. */
  added?: Record<"providers" | "runtimes", readonly string[]>;
  /** The value of `--config`. */
  file?: string;
  /** Flags by dotted key, such as "gateway.port". */
  overrides?: Record<string, string>;
}

export interface Locations {
  home: string;
  file: string;
  envFile: string;
  /** The user named the file, so it has to exist. */
  named: boolean;
}

/** The text of both files. A missing one is empty. */
export interface Contents {
  yaml: string;
  dotenv: string;
}

export function locate({ env, file }: Pick<ConfigSource, "env" | "file">): Locations {
  const home = resolve(expandTilde(env.HOLDFAST_HOME || "~/.holdfast", env));
  const named = file || env.HOLDFAST_CONFIG;
  return {
    home,
    file: named ? resolve(expandTilde(named, env)) : join(home, "holdfast.yaml"),
    envFile: join(home, ".env"),
    named: Boolean(named),
  };
}

export function expandTilde(path: string, env: Environment): string {
  return path.replace(/^~(?=$|[/\\])/, () => env.HOME || homedir());
}

export async function readContents({ file, envFile, named }: Locations): Promise<Contents> {
  const yaml = await readText(file);
  if (yaml === undefined && named)
    throw invalidConfig([
      formatProblem([file], "there is no such configuration file; check --config and HOLDFAST_CONFIG"),
    ]);
  return { yaml: yaml ?? "", dotenv: (await readText(envFile)) ?? "" };
}

const READ_FAILURES: Record<string, string> = {
  EISDIR: "this is a folder; name a file",
  EACCES: "you may not read it; check its owner and mode, and those of its folder",
  ENOTDIR: "a part of this path is a file; set HOLDFAST_HOME to a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "this is not UTF-8 text; save it as UTF-8",
};

/** The text as saved, with any byte order mark, or undefined when there is no file. */
export async function readText(file: string): Promise<string | undefined> {
  try {
    return decodeText(await readFile(file));
  } catch (error) {
    const code = systemCodeOf(error) ?? "";
    if (code === "ENOENT") return undefined;
    throw invalidConfig([formatProblem([file], READ_FAILURES[code] ?? messageOf(error))]);
  }
}

/** Gives plain text the byte order mark and line ends of `saved`. */
export function savedLike(saved: string, plain: string): string {
  const mark = saved.startsWith("\uFEFF") ? "\uFEFF" : "";
  return mark + (saved.includes("\r\n") ? plain.replaceAll("\n", "\r\n") : plain);
}
