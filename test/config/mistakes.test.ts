import { expect, test } from "vitest";
import { userHome } from "./home.ts";

test.each([
  ["gateway:\n  host: x\n  prot: 1", "3: gateway.prot: unknown key. Did you mean gateway.port?"],
  ["\ngatway: { port: 1 }", "2: gatway: unknown key. Did you mean gateway?"],
  ["model: gpt-4", "1: model: unknown key. Did you mean agents.defaults.model?"],
  ["constructor: 1", expect.stringMatching(/:1: constructor: unknown key/)],
  [
    "agents:\n  list:\n    - id: a\n    - id: b\n      modle: x",
    "5: agents.list.b.modle: unknown key. Did you mean agents.list.b.model?",
  ],
  ["agents:\n  list:\n    - idd: a", "3: agents.list.0.idd: unknown key. Did you mean agents.list.0.id?"],
  ["gateway:\n  port: eighty", "2: gateway.port: expected a whole number, got text."],
  ["gateway:\n  port:", "2: gateway.port: expected a whole number, got nothing."],
  ["gateway:\n  port: 70000", expect.stringMatching(/:2: gateway.port: .*65535/)],
  ["acp:\n  enabled: no", "2: acp.enabled: expected true or false, got text."],
  ["gateway:\n  token: 1234", "2: gateway.token: expected text, got a number; put it in quotes."],
  ["sandbox:\n  allowedTools:", "2: sandbox.allowedTools: expected a list, got nothing."],
  ["- a", "1: expected a section of keys, got a list."],
  [
    "acp:\n  sandbox: { mode: required }",
    "2: acp.sandbox.mode: expected one of inherit, require, optional. Did you mean require?",
  ],
  [
    "agents:\n  defaults:\n    provider: antropic",
    '3: agents.defaults.provider: unknown provider "antropic". Did you mean anthropic?',
  ],
  [
    "agents:\n  defaults:\n    fallbacks:\n      - openai/a\n      - opnai/b",
    '5: agents.defaults.fallbacks.1: unknown provider "opnai". Did you mean openai?',
  ],
  [
    "agents:\n  defaults:\n    model: antropic/opus",
    expect.stringMatching(/:3: agents.defaults.model: .*Did you mean anthropic\/opus\?/),
  ],
  ["acp:\n  agents:\n    allowed: [mian]", '3: acp.agents.allowed.0: unknown agent "mian". Did you mean main?'],
  ["agents:\n  list:\n    - id: a\n    - id: a", '4: agents.list.a.id: duplicate agent id "a".'],
  ["agents:\n  list: [{ id: 'a:b' }]", expect.stringMatching(/:2: .*part of session keys/)],
  [
    "agents:\n  list:\n    - { id: a, default: true }\n    - { id: b, default: true }",
    "4: agents.list.b.default: a is already the default agent.",
  ],
  [
    "agents:\n  list: [{ id: a, runtime: acp, backend: cladue }]",
    '2: agents.list.a.backend: unknown backend "cladue". Did you mean claude?',
  ],
  [
    "agents:\n  defaults:\n    memory: { maxTokens: 9 }",
    "3: agents.defaults.memory.maxTokens: this has no effect unless type is sliding_window.",
  ],
  [
    "providers:\n  box:\n    api: openai-completions",
    "2: providers.box.baseUrl: required, since box is not a built-in provider.",
  ],
  [
    "providers:\n  openai:\n    baseUrl: localhost:8080",
    "3: providers.openai.baseUrl: expected an address that starts with http:// or https://.",
  ],
  [
    "store:\n  url: postgres://me:pw@db/holdfast\n  type: mine",
    "2: store.url: this cannot be set together with store.type.",
  ],
  ['store: { url: "postgres://…" }', expect.stringMatching(/:1: store.url: expected an address such as postgres:/)],
  [
    `gateway:\n  port: \${MY_PROT}`,
    "2: gateway.port: the variable MY_PROT is not set; export it, or put it in .env. Did you mean MY_PORT?",
  ],
  [`gateway:\n  host: \${HOST:-x}`, expect.stringMatching(/:2: gateway.host: a variable is written/)],
  [`\ngateway: { port: \${MY_PORT} }`, expect.stringMatching(/:2: invalid YAML: .*a variable needs quotes/)],
  ["```yaml\ngateway: {}\n```", "1: this line is Markdown, not YAML; remove it."],
  ["gateway:\n\u00a0\u00a0port: 1", "2: this line has a no-break or wide space; type a plain one."],
  ["gateway:\n  host:\u3000x", "2: this line has a no-break or wide space; type a plain one."],
  ["gateway:\n  port：1", "2: this key has a wide colon (：); type a plain one, and a space."],
  ["gateway.port: 1", '1: gateway.port: in the file, a key has no dots; indent the rest under "gateway:".'],
  ["policy:\n  rules: [{ action: deny, path: “~/private” }]", expect.stringMatching(/:2: .*path: curly quotes/)],
  ["notes:\n  vault: $HOME/notes", `2: notes.vault: a variable needs braces, as in \${HOME}.`],
  ["notes:\n  vault: ~", expect.stringMatching(/:2: notes.vault: .* in quotes if that is ~/)],
  ["web:\n  allowHosts: nas.lan", "2: web.allowHosts: expected a list, got text; put it in [ ]."],
  ["gateway:\n\tport: 1", "2: invalid YAML: YAML is indented with spaces, not tabs."],
  ["gateway: { port: 1 }\ngateway: { port: 2 }", "2: gateway: duplicate key."],
  ["providers:\n  __proto__: { apiKey: x }", "2: __proto__: this cannot be a key."],
  ["agents: &a\n  defaults: *a", "2: this alias refers to a section that contains it."],
])("%j is one error, with its line", async (yaml, problem) => {
  const expected = typeof problem === "string" ? `holdfast.yaml:${problem}` : problem;
  expect(await userHome(yaml, { env: { MY_PORT: "1" } }).problems()).toEqual([expected]);
});

test("all mistakes are listed at once, in the order of their lines", async () => {
  const yaml = "agents:\n  defaults: { provider: nobody }\ngateway:\n  prot: 1\n  host: []\nextra: 1";
  const lines = (await userHome(yaml).problems()).map((problem) => problem.split(":")[1]);
  expect(lines).toEqual(["2", "4", "5", "6"]);
});

test("a misspelt provider in provider/model is not sent to the provider whose key is set", async () => {
  const home = userHome("agents: { defaults: { model: antropic/opus } }", { env: { OPENAI_API_KEY: "sk-dummy" } });
  expect(await home.problems()).toEqual([expect.stringContaining("Did you mean anthropic/opus?")]);
});

test("an override does not hide a mistake in the file", async () => {
  const home = userHome("gateway: { port: x }", { env: { HOLDFAST_GATEWAY_PORT: "1" } });
  expect(await home.problems()).toEqual(["holdfast.yaml:1: gateway.port: expected a whole number, got text."]);
});

test.each([
  [
    { env: { HOLDFAST_GATEWAY_PROT: "1" } },
    "HOLDFAST_GATEWAY_PROT: unknown variable. Did you mean HOLDFAST_GATEWAY_PORT?",
  ],
  [{ env: { HOLDFAST_HOM: "/" } }, "HOLDFAST_HOM: unknown variable. Did you mean HOLDFAST_HOME?"],
  [{ env: { HOLDFAST_GATEWAY_PORT: "x" } }, "HOLDFAST_GATEWAY_PORT: gateway.port: expected a whole number, got text."],
  [
    { env: { HOLDFAST_STORE_URL: "db:5432" } },
    expect.stringMatching(/^HOLDFAST_STORE_URL: store.url: expected an address such as postgres:/),
  ],
  [
    { dotenv: "A=1\n\nexport HOLDFAST_GATEWAY_PROT=1" },
    ".env:3: HOLDFAST_GATEWAY_PROT: unknown variable. Did you mean HOLDFAST_GATEWAY_PORT?",
  ],
  [
    { dotenv: "# port\r\nHOLDFAST_GATEWAY_PORT=x" },
    ".env:2: HOLDFAST_GATEWAY_PORT: gateway.port: expected a whole number, got text.",
  ],
  [{ dotenv: "HOLDFAST_HOME=/" }, ".env:1: HOLDFAST_HOME: this works only in the process environment."],
  [{ overrides: { "gateway.port": "x" } }, "--port: gateway.port: expected a whole number, got text."],
])("%j is blamed by name", async (layers, problem) => {
  expect(await userHome(undefined, layers).problems()).toEqual([problem]);
});

test("a file that was named has to exist", async () => {
  const home = userHome();
  home.source.file = `${home.home}/other.yaml`;
  expect(await home.problems()).toEqual([
    "other.yaml: there is no such configuration file; check --config and HOLDFAST_CONFIG.",
  ]);
});

test("a file that is not UTF-8 is refused", async () => {
  const home = userHome(Buffer.from("# café\ngateway: { port: 1 }", "latin1"));
  expect(await home.problems()).toEqual(["holdfast.yaml: this is not UTF-8 text; save it as UTF-8."]);
});
