import { arr, bool, int, map, obj, oneOf, opt, type Static, str, unknown } from "@earendil-works/pi-schema";
import type { Environment } from "../../core/config.ts";
import { type McpServerConfig, mcpServerName } from "../../core/mcp.ts";
import { expandTilde } from "../files.ts";
import { milliseconds, secret, text, url } from "./fields.ts";

const IDLE_MS = 600_000;

const oauth = obj(
  {
    clientId: opt(
      text(
        "For a service without open registration. Register http://127.0.0.1:PORT/callback there. Default: Holdfast registers itself.",
      ),
    ),
    clientSecret: opt(secret("That client's secret.")),
    clientMetadataUrl: opt(url("The https address of a client id metadata document of yours.")),
    scope: opt(text("Scopes besides those that the server asks for, with spaces between them.")),
    callbackPort: opt(
      int({ description: "The port that a login returns to. Default: any free one.", minimum: 1, maximum: 65_535 }),
    ),
    grant: opt(
      oneOf(["authorization_code", "client_credentials"], {
        description:
          "The second is for a machine account, with clientId and clientSecret, and needs no login. Default: the first.",
      }),
    ),
  },
  { description: "For a server whose OAuth does not work without settings." },
);

const ignored = () => opt(unknown({ description: "Other programs write this. It has no effect here." }));

const server = obj({
  type: opt(
    oneOf(["stdio", "http", "streamable-http", "streamableHttp", "sse"], {
      description: "The transport. Default: stdio for a command, sse for a url that ends in /sse, and else http.",
    }),
  ),
  command: opt(text("The program to start. A leading ~ is your home folder, also in args.")),
  args: opt(arr(str(), { description: "Its arguments.", default: [] })),
  env: opt(map({ ...str(), writeOnly: true }, { description: "Its variables. It inherits only a few harmless ones." })),
  cwd: opt(
    text(
      "Where it starts. In a workspace, npx would run what the model put there. A relative path starts at the configuration file's folder.",
      "~",
    ),
  ),
  url: opt(url("The address of a remote server.")),
  headers: opt(map(secret("The header's value."), { description: "Extra HTTP headers." })),
  oauth: opt(oauth),
  description: opt(text("Tells the model what the server is for.")),
  disabled: opt(
    bool({ description: "Keeps the entry, but never uses it. Its variables need not be set.", default: false }),
  ),
  alwaysLoad: opt(bool({ description: "Sends its tools in every request, not only on demand.", default: false })),
  timeoutMs: opt(milliseconds("The time limit of one call. Default: tools.timeoutMs.")),
  idleMs: opt(
    milliseconds("How long it stays open unused. Raise it for a server that holds state, such as a browser.", IDLE_MS),
  ),
  autoApprove: ignored(),
  alwaysAllow: ignored(),
  gallery: ignored(),
  version: ignored(),
});

export const mcpServers = map(server, { description: "Model Context Protocol servers, by name." });
export type McpSettings = Static<typeof server>;

export function resolveMcpServers(
  servers: Record<string, McpSettings>,
  env: Environment,
  resolvePath: (path: string) => string,
): McpServerConfig[] {
  function endpointOf(settings: McpSettings): McpServerConfig["endpoint"] {
    const { type, command = "", args = [], cwd = "~", url, headers = {}, oauth = {} } = settings;
    if (url !== undefined) {
      return { type: (type ? type === "sse" : /\/sse\/?(\?|$)/.test(url)) ? "sse" : "http", url, headers, oauth };
    }
    const program = { command: expandTilde(command, env), args: args.map((arg) => expandTilde(arg, env)) };
    return { type: "stdio", ...program, env: settings.env ?? {}, cwd: resolvePath(cwd) };
  }
  return Object.entries(servers).map(([key, settings]) => {
    const { description, disabled = false, alwaysLoad = false, timeoutMs, idleMs = IDLE_MS } = settings;
    const endpoint = endpointOf(settings);
    return { name: mcpServerName(key), endpoint, description, disabled, alwaysLoad, timeoutMs, idleMs };
  });
}
