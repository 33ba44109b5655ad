import {
  arr,
  bool,
  int,
  map,
  num,
  obj,
  oneOf,
  opt,
  type Schema,
  type Static,
  unknown,
} from "@earendil-works/pi-schema";
import { BACKEND_PRESETS } from "../core/backends.ts";
import { WIRE_APIS } from "../core/config.ts";
import { REASONING_LEVELS } from "../core/model.ts";
import { backendSettings } from "./sections/backends.ts";
import { budget } from "./sections/budget.ts";
import { bindings, channels, webhooks } from "./sections/channels.ts";
import { confinement } from "./sections/confinement.ts";
import { count, milliseconds, secret, text, texts, url } from "./sections/fields.ts";
import { mcpServers } from "./sections/mcp.ts";
import { notes } from "./sections/notes.ts";
import { plugins } from "./sections/plugins.ts";
import { policy } from "./sections/policy.ts";
import { retention, store } from "./sections/store.ts";
import { undo } from "./sections/undo.ts";
import { browser, web } from "./sections/web.ts";

export const IMPLIED_AGENT = "main";

const price = (description: string): Schema<number> => num({ description, minimum: 0 });

const model = obj({
  id: text("The name that the server knows the model by."),
  input: opt(
    arr(oneOf(["text", "image"]), {
      description:
        "What the model can read. A note stands in for an image that it cannot. Default: as in the catalogue, or text.",
      minItems: 1,
    }),
  ),
  contextWindow: opt(
    count(
      "The tokens for prompt and answer together. Default: as in the catalogue, or 32768, or 128000 at a built-in provider's own address.",
    ),
  ),
  maxTokens: opt(
    count(
      "The longest answer, in tokens. It is lowered when the window is nearly full. Default: as in the catalogue, or 4096.",
    ),
  ),
  reasoning: opt(bool({ description: "Whether a reasoning level is sent. Default: as in the catalogue, or false." })),
  tools: opt(
    bool({
      description:
        "False for a model without tool support: it gets no tools, and earlier calls as text. Default: true.",
    }),
  ),
  cost: opt(
    obj(
      {
        input: price("Prompt tokens."),
        output: price("Answer tokens."),
        cacheRead: opt(price("Prompt tokens read from a cache. Default: as input.")),
        cacheWrite: opt(price("Prompt tokens written to a cache. Default: as input.")),
      },
      { description: "US dollars for a million tokens. Default: as in the catalogue, or unknown." },
    ),
  ),
  compat: opt(map(unknown(), { description: "Provider library options for a server that departs from its format." })),
});

const provider = obj({
  api: opt(oneOf(WIRE_APIS, { description: "The wire format. A server of your own needs it." })),
  baseUrl: opt(url("The http(s) address. A server of your own needs it.")),
  apiKey: opt(secret("The key, if the server asks for one. Default: a built-in provider's usual variable.")),
  headers: opt(map(secret("The header's value."), { description: "Extra HTTP headers." })),
  models: opt(arr(model, { description: "The models on offer. The first is the default of a server of your own." })),
  firstTokenTimeoutMs: opt(
    milliseconds("How long to wait for the first text, reasoning or call. Default: 10 minutes."),
  ),
  stallTimeoutMs: opt(milliseconds("How long an answer may pause. Keep-alives are no progress. Default: 2 minutes.")),
});

const memory = obj(
  {
    type: opt(oneOf(["summary", "sliding_window"], { description: "How history is shortened.", default: "summary" })),
    keepLast: opt(count("For summary: the recent messages that are kept whole.", 20)),
    maxTokens: opt(count("For sliding_window, which needs it: the tokens of history that are sent.")),
  },
  { description: "What the model sees of a long conversation." },
);

const inheritable = {
  provider: opt(text("A built-in provider, or one under providers.")),
  model: opt(text("The model's id, or provider/model. Default: the provider's usual one.")),
  fallbacks: opt(texts("Models to try when the first fails, each as provider/model.", [])),
  reasoning: opt(oneOf(REASONING_LEVELS, { description: "How hard a reasoning model thinks." })),
  systemPrompt: opt(text("Instructions for the agent.")),
  workspace: opt(text("The agent's folder. A relative path starts at the configuration file's folder.", "~/assistant")),
  memory: opt(memory),
  maxSteps: opt(count("The most model steps in one turn.", 100)),
  maxRetries: opt(int({ description: "Retries of a step after every model has failed.", minimum: 0, default: 5 })),
  runtime: opt(text("What runs the agent: embedded, acp, or a plugin's runtime.", "embedded")),
  backend: opt(text(`For runtime acp: ${BACKEND_PRESETS.join(", ")}, or one under acp.backends.`)),
};

const agentDefaults = obj(inheritable, { description: "Settings that every agent has unless it overrides them." });

const agent = obj({
  id: text("The agent's name in commands and session keys: letters, digits, _, . and -."),
  name: opt(text("The name shown to people. Default: the id.")),
  default: opt(bool({ description: "Makes this the default agent. Default: main, or else the first." })),
  ...inheritable,
});

const agents = obj(
  {
    defaults: opt(agentDefaults),
    list: opt(arr(agent, { description: "The agents.", minItems: 1, default: [{ id: IMPLIED_AGENT }] })),
  },
  { description: "Who answers." },
);

const afterEditHook = obj({
  glob: text("The files that the command is for."),
  command: text("A shell command. {file} stands for the edited file."),
});

const tools = obj(
  {
    timeoutMs: opt(milliseconds("The time limit of one tool call.", 30_000)),
    afterEdit: opt(arr(afterEditHook, { description: "Formatters and linters to run after an edit.", default: [] })),
  },
  { description: "How tools run." },
);

const childSandboxMode = oneOf(["inherit", "require", "optional"], {
  description: "Whether children are sandboxed: as the parent, always, or as the call chooses.",
  default: "optional",
});

const acp = obj(
  {
    enabled: opt(bool({ description: "False forbids all spawning.", default: true })),
    agents: opt(
      obj(
        {
          allowed: opt(texts("The agents that may be spawned. Default: every listed agent.")),
          readFreely: opt(texts("External agents that may work for one whose reading a rule restricts.")),
        },
        { description: "Who may be given work." },
      ),
    ),
    sandbox: opt(obj({ mode: opt(childSandboxMode) }, { description: "The sandbox of children." })),
    maxDepth: opt(count("How deep subagents may go.", 3)),
    maxChildren: opt(count("The subagents that may follow from one person's message.", 50)),
    maxTokens: opt(count("The uncached tokens that they, and the turns that they wake, may use.", 10_000_000)),
    maxCost: opt(num({ description: "The US dollars that they may spend.", minimum: 0, default: 20 })),
    ...backendSettings,
  },
  { description: "Child agents and the Agent Client Protocol." },
);

const SANDBOX_TOOLS = ["sessions.list", "sessions.get", "config.get", "fs.read", "fs.readdir", "web.fetch"];

const sandbox = obj(
  {
    allowedTools: opt(texts("The only tools that a sandboxed session has.", SANDBOX_TOOLS)),
    sharedFolders: opt(texts("Folders that a sandboxed session may read.", [])),
  },
  { description: "The limits on anyone but the owner." },
);

const gateway = obj(
  {
    host: opt(text("The address to listen on.", "127.0.0.1")),
    port: opt(int({ description: "The port. 0 takes any free one.", minimum: 0, maximum: 65_535, default: 18_789 })),
    token: opt(secret("The owner's bearer token. Default: one made on first start.")),
    metricsToken: opt(secret("A bearer token that opens only /metrics.")),
    allowedHosts: opt(texts("Further Host headers to accept, such as a proxy's name.", [])),
    allowedOrigins: opt(texts("Further Origin headers to accept.", [])),
    drainMs: opt(milliseconds("How long a stopping gateway serves on while others take over its turns.", 60_000)),
  },
  { description: "The long-running server." },
);

const traces = obj(
  {
    url: url("Where OpenTelemetry spans are posted, such as http://127.0.0.1:4318/v1/traces."),
    headers: opt(map(secret("The header's value."), { description: "Extra HTTP headers." })),
  },
  { description: "Traces of turns, model requests and tool calls. A change needs a restart." },
);

/** The one source of keys, types, defaults and variable names. `writeOnly` marks a secret. */
export const configSchema = obj(
  {
    providers: opt(map(provider, { description: "Servers of your own, and changes to built-in providers, by name." })),
    agents: opt(agents),
    timeZone: opt(
      text(
        "Your time zone, such as Asia/Shanghai, for schedules, budgets and the time that the model is told. Default: the host's.",
      ),
    ),
    budget: opt(budget),
    tools: opt(tools),
    mcpServers: opt(mcpServers),
    policy: opt(policy),
    confinement: opt(confinement),
    undo: opt(undo),
    notes: opt(notes),
    web: opt(web),
    browser: opt(browser),
    plugins: opt(plugins),
    acp: opt(acp),
    sandbox: opt(sandbox),
    channels: opt(channels),
    bindings: opt(bindings),
    webhooks: opt(webhooks),
    gateway: opt(gateway),
    traces: opt(traces),
    store: opt(store),
    retention: opt(retention),
  },
  { title: "Holdfast configuration" },
);

export type Settings = Static<typeof configSchema>;
export type AgentDefaults = Static<typeof agentDefaults>;
export type AgentSettings = Static<typeof agent>;
