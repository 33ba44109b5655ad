import { dirname, resolve } from "node:path";
import type { AgentConfig, Config } from "../core/config.ts";
import { describer } from "./describe.ts";
import { slipsInDotenv } from "./dotenv.ts";
import { type ConfigSource, type Contents, expandTilde, locate, readContents } from "./files.ts";
import { inspect } from "./inspect.ts";
import { formatProblem, invalidConfig } from "./problems.ts";
import { channelWarnings, enabledChannels } from "./sections/channels.ts";
import { resolveConfinement } from "./sections/confinement.ts";
import { resolveNotes, vaultChannel } from "./sections/notes.ts";
import { resolvePlugins } from "./sections/plugins.ts";
import { realAsFarAsItGoes, resolvePolicy } from "./sections/policy.ts";
import { withDefaults } from "./tree.ts";
import { PREFIX } from "./variables.ts";

export type { ConfigSource };

/** Reads and checks the configuration, and writes nothing. The error lists every problem, one a line. */
export async function loadConfig(source: ConfigSource): Promise<Config> {
  return buildConfig(source, await readContents(locate(source)));
}

export async function buildConfig(source: ConfigSource, contents: Contents): Promise<Config> {
  const inspection = await inspect(source, contents);
  const { env, settings, secrets, problems } = inspection;
  if (problems.length > 0) throw invalidConfig(problems.map(({ text }) => text));

  const { home, file } = locate(source);
  const { budget, tools, policy, confinement, undo, web, browser, acp, sandbox, gateway } = withDefaults(
    settings,
  ) as Config;
  const agents: AgentConfig[] = inspection.agents.list;
  const realPath = (path: string): string => realAsFarAsItGoes(resolve(dirname(file), expandTilde(path, env)));
  const notes = resolveNotes(settings, realPath);
  return {
    home,
    file,
    env,
    secrets: secrets.values,
    warnings: [...dotenvWarnings(source, contents.dotenv), ...channelWarnings(settings)],
    providers: settings.providers ?? {},
    agents,
    defaultAgent: agents.find(({ id }) => id === inspection.agents.defaultId) as AgentConfig,
    timeZone: settings.timeZone,
    budget,
    tools,
    mcpServers: inspection.mcpServers,
    policy: resolvePolicy(policy, env),
    confinement: resolveConfinement(confinement, env),
    undo,
    notes,
    web,
    browser,
    plugins: resolvePlugins(settings.plugins ?? [], file, env),
    traces: settings.traces,
    store: settings.store ?? {},
    retention: settings.retention ?? {},
    acp,
    sandbox: {
      ...sandbox,
      sharedFolders: sandbox.sharedFolders.map(realPath),
    },
    channels: { ...enabledChannels(settings), ...vaultChannel(settings, notes) },
    bindings: settings.bindings ?? [],
    webhooks: settings.webhooks ?? {},
    gateway,
    describe: describer(inspection, source.catalogue),
  };
}

function dotenvWarnings(source: ConfigSource, saved: string): string[] {
  const { ids, keyVariables } = source.catalogue;
  const isKnown = (name: string): boolean =>
    name.startsWith(PREFIX) || ids.some((id) => keyVariables(id).includes(name));
  const { envFile } = locate(source);
  return slipsInDotenv(saved, isKnown).map(({ line, message }) => formatProblem([`${envFile}:${line}`], message));
}
