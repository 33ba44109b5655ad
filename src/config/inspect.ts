import { dirname, resolve } from "node:path";
import type { Environment } from "../core/config.ts";
import type { McpServerConfig } from "../core/mcp.ts";
import { redact } from "../core/secrets.ts";
import { plainText } from "../core/text.ts";
import { isTimeZone } from "../core/time.ts";
import { type Agents, resolveAgents } from "./agents.ts";
import type { ParsedYaml } from "./document.ts";
import { layerEnvironment, lineOfVariable, parseDotenv } from "./dotenv.ts";
import { type ConfigSource, type Contents, expandTilde, locate } from "./files.ts";
import { checkMcpServers } from "./mcp.ts";
import { applyOverrides, type Override } from "./overrides.ts";
import { formatProblem, type Problem, type Report } from "./problems.ts";
import { checkHttpUrl, Providers } from "./providers.ts";
import type { Settings } from "./schema.ts";
import { findSecrets, type Secrets } from "./secrets.ts";
import { checkChannels } from "./sections/channels.ts";
import { resolveMcpServers } from "./sections/mcp.ts";
import { checkNotes } from "./sections/notes.ts";
import { checkRules } from "./sections/policy.ts";
import { checkStore } from "./sections/store.ts";
import { checkWeb } from "./sections/web.ts";
import { isSection, keyOf, type Path, shapeAt, startsWith, valueAt, withValue } from "./tree.ts";
import { schemaProblems } from "./validate.ts";
import { expandFile } from "./values.ts";
import { LOCATION_VARIABLES } from "./variables.ts";

/** All that is known about a configuration. The settings are complete only when there are no problems. */
export interface Inspection {
  env: Environment;
  settings: Settings;
  agents: Agents;
  mcpServers: McpServerConfig[];
  secrets: Secrets;
  problems: (Problem & { text: string })[];
}

/** Merges file, variables and flags and finds every problem. Rejects only when YAML cannot be parsed. */
export async function inspect(source: ConfigSource, contents: Contents, pinned: Path[] = []): Promise<Inspection> {
  const { file, envFile } = locate(source);
  const dotenv = parseDotenv(contents.dotenv);
  const env = layerEnvironment(source.env, dotenv);
  const parsed = contents.yaml === "" ? undefined : await parseFile(file, contents.yaml);

  const fileProblems: Problem[] = [];
  const [fileTree, expansions] = expandFile(parsed?.tree ?? null, env, (problem) => fileProblems.push(problem));
  // The file is judged alone first, so that an override does not hide a mistake in it.
  fileProblems.push(...schemaProblems(fileTree).filter((it) => !it.unfinished && !isEcho(it, fileProblems)));

  const laterProblems: Problem[] = [];
  const report: Report = (problem) => {
    if (problem.origin || !isEcho(problem, [...fileProblems, ...laterProblems])) laterProblems.push(problem);
  };
  for (const name of LOCATION_VARIABLES.filter((variable) => dotenv[variable])) {
    report({ path: [], origin: name, message: "this works only in the process environment" });
  }
  const layers = { env, flags: source.overrides ?? {}, expansions, pinned };
  const [tree, overrides] = await applyOverrides(isSection(fileTree) ? fileTree : {}, layers, report);

  // Names are checked in whatever has the right shape, so that one run lists every problem.
  const misshapen = schemaProblems(tree);
  misshapen.forEach(report);
  const settings = misshapen.reduce((rest, { path }) => without(rest, path), tree) as Settings;
  const added = settings.plugins?.length ? source.added : (source.added ?? { providers: [], runtimes: [] });
  const providers = new Providers(settings.providers ?? {}, source.catalogue, env, report, added?.providers);
  providers.check();
  checkHttpUrl(settings.web?.search?.baseUrl, ["web", "search", "baseUrl"], report);
  checkHttpUrl(settings.traces?.url, ["traces", "url"], report);
  checkWeb(settings.web ?? {}, report);
  if (settings.timeZone !== undefined && !isTimeZone(settings.timeZone)) {
    report({ path: ["timeZone"], message: "expected the name of a time zone, such as Asia/Shanghai" });
  }
  checkStore(settings.store ?? {}, report);
  const resolvePath = (path: string): string => resolve(dirname(file), expandTilde(path, env));
  const agents = resolveAgents(settings, { providers, runtimes: added?.runtimes, resolvePath, report });
  checkChannels(
    settings,
    agents.list.map(({ id }) => id),
    report,
  );
  checkNotes(settings, report);
  checkRules(
    settings.policy?.rules ?? [],
    agents.list.map(({ id }) => id),
    report,
  );
  checkMcpServers(settings.mcpServers ?? {}, report);
  const mcpServers = resolveMcpServers(settings.mcpServers ?? {}, env, resolvePath);

  const secrets = findSecrets([fileTree, tree], expansions, env, source.catalogue);
  const lineOf = (problem: Problem): number => parsed?.lineOf(problem.path) ?? 1;
  const place = (problem: Problem, candidates: Override[]): Inspection["problems"][number] => {
    const origin = problem.origin ?? originOf(problem.path, fileTree, candidates) ?? `${file}:${lineOf(problem)}`;
    const inDotenv = origin in dotenv && (!source.env[origin] || LOCATION_VARIABLES.includes(origin));
    const dotenvLine = inDotenv ? `${envFile}:${lineOfVariable(contents.dotenv, origin)}` : "";
    const text = formatProblem([dotenvLine, origin, shownKey(tree, problem.path)], problem.message, problem.suggestion);
    return { ...problem, text: redact(text, secrets.values) };
  };
  const problems = [...fileProblems.map((it) => place(it, [])), ...laterProblems.map((it) => place(it, overrides))];
  return { env, settings, agents, mcpServers, secrets, problems: problems.sort((a, b) => lineOf(a) - lineOf(b)) };
}

export async function parseFile(file: string, saved: string): Promise<ParsedYaml> {
  const { parseYaml } = await import("./document.ts");
  return parseYaml(plainText(saved), (line) => `${file}:${line}`);
}

/** Whether a problem only follows from an earlier one: it has the same key, or a misspelt key explains a missing one. */
function isEcho(problem: Problem, earlier: Problem[]): boolean {
  const key = problem.path.join(".");
  return earlier.some(
    ({ path, origin, suggestion }) => !origin && (path.join(".") === key || (problem.unfinished && suggestion === key)),
  );
}

function without(tree: unknown, path: Path): unknown {
  return valueAt(tree, path) === undefined ? tree : withValue(tree, path, undefined);
}

/** The variable or flag that set the key, or that brought in a section which the file lacks. */
function originOf(path: Path, fileTree: unknown, overrides: Override[]): string | undefined {
  const section = path.slice(0, -1);
  const setter = overrides.findLast((override) => startsWith(path, override.path));
  if (setter || valueAt(fileTree, section) !== undefined) return setter?.origin;
  return overrides.findLast((override) => startsWith(override.path, section))?.origin;
}

/** An unknown key is cut after its first word, since `apiKey:secret` without a space parses as one key. */
function shownKey(tree: unknown, path: Path): string {
  if (shapeAt(path)) return keyOf(tree, path);
  return keyOf(tree, path.with(-1, String(path.at(-1)).replace(/([:=\s]).+/s, "$1…")));
}
