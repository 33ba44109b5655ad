import type { BackendConfig } from "../core/backends.ts";
import type { Config } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import { commandEnvironment } from "../tools/shell/environment.ts";

interface Preset extends BackendConfig {
  command: string[];
  /** The npm package that has the program. */
  package: string;
  /** The only secrets of Holdfast's that it is given. */
  keys: string[];
  signIn?: string;
}

const ANTHROPIC_KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
const GOOGLE_KEYS = ["GEMINI_API_KEY", "GOOGLE_API_KEY"];

const PRESETS: Record<string, Preset> = {
  claude: {
    command: ["claude-agent-acp"],
    package: "@agentclientprotocol/claude-agent-acp",
    keys: [...ANTHROPIC_KEYS, "CLAUDE_CODE_OAUTH_TOKEN"],
    mode: "default",
  },
  codex: {
    command: ["codex-acp"],
    package: "@agentclientprotocol/codex-acp",
    keys: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    // Its adapter passes over a key until it is told to sign in with it, which saves the key in ~/.codex.
    signIn: "Run `codex login`, or for a key `printenv OPENAI_API_KEY | codex login --with-api-key`.",
    env: { INITIAL_AGENT_MODE: "read-only" },
    mode: "read-only",
    readOnlyMode: "read-only",
  },
  gemini: { command: ["gemini", "--acp"], package: "@google/gemini-cli", keys: GOOGLE_KEYS, mode: "default" },
  opencode: {
    command: ["opencode", "acp"],
    package: "opencode-ai",
    keys: [...ANTHROPIC_KEYS, ...GOOGLE_KEYS, "OPENAI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"],
    // None of its modes asks, unless its permissions say so.
    env: { OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask", webfetch: "ask", websearch: "ask" }) },
    mode: "build",
  },
};

export interface Backend extends Omit<BackendConfig, "env"> {
  name: string;
  command: string[];
  env: NodeJS.ProcessEnv;
  /** What to do when the program is not found. */
  remedy: string;
  /** What to do when it wants a sign-in. */
  signIn: string;
}

export function backendOf({ agents, acp, env, secrets }: Config, agentId: string): Backend {
  const name = agents.find(({ id }) => id === agentId)?.backend ?? "";
  const preset = Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
  const own = acp.backends?.[name];
  const command = own?.command ?? preset?.command;
  if (!command) throw new HoldfastError("invalid_config", `The agent ${agentId} has no backend. Set backend to one.`);
  const keys = Object.fromEntries((preset?.keys ?? []).map((key) => [key, env[key]]));
  const install = preset ? `Run \`npm install -g ${preset.package}\`` : "Install it";
  return {
    ...preset,
    ...own,
    name,
    command,
    env: { ...commandEnvironment(secrets), ...keys, ...preset?.env, ...own?.env },
    signIn: preset?.signIn ?? `Sign in with its own program, or put a key in acp.backends.${name}.env.`,
    remedy: `${install}, or set acp.backends.${name}.command.`,
  };
}
