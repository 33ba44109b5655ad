import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import type { Child } from "../child.ts";
import { Sandbox, TOKEN } from "../sandbox.ts";
import { Gauge, WITH_PROBE } from "../strain.ts";
import type { Installation, Server, Subject } from "../subject.ts";
import { SocketChat } from "./chat.ts";
import { multiply } from "./multiply.ts";
import { seed } from "./seed.ts";

const ROOT = resolve(import.meta.dirname, "../..");
const CLI = resolve(ROOT, process.env.TEST_DIST ?? "dist", "cli.js");

export const holdfast: Subject = {
  name: "Holdfast",
  readCall: (path) => ({ name: "fs_read", args: { path } }),
  commandCall: (command) => ({ name: "shell_exec", args: { command } }),
  searchNotesCall: (query) => ({ name: "notes_search", args: { query } }),
  installedPaths,
  install,
};

/** The files of the package, and the packages that it needs to run. */
function installedPaths(): string[] {
  const npm = (...args: string[]): string => execFileSync("npm", args, { cwd: ROOT, encoding: "utf8" });
  const [, ...dependencies] = npm("ls", "--omit=dev", "--all", "--parseable").trim().split("\n");
  return [...["package.json", "README.md", ...manifest.files].map((path) => join(ROOT, path)), ...dependencies];
}

function install(modelUrl: string): Installation {
  const sandbox = new Sandbox();
  const home = sandbox.folder("home");
  const workspace = sandbox.folder("workspace");
  const models = [{ id: "bench", contextWindow: 200_000 }];
  const config = {
    providers: { local: { api: "openai-completions", baseUrl: modelUrl, models } },
    agents: { defaults: { provider: "local", model: "bench", workspace } },
    gateway: { port: 0 },
    policy: { rules: [{ action: "allow", command: "touch *", confinement: "unconfined" }] },
  };
  const configure = (sections: object): void =>
    writeFileSync(join(home, "holdfast.yaml"), stringify(Object.assign(config, sections)));
  configure({});

  const env = { HOLDFAST_HOME: home, HOLDFAST_GATEWAY_TOKEN: TOKEN };
  const launch = (...args: string[]): Child => sandbox.launch([CLI, ...args], env);
  let nodes = 0;

  return {
    workspace,
    configure,
    addVault() {
      const vault = join(sandbox.root, "vault");
      configure({ notes: { vault } });
      return vault;
    },
    seed: (sessions) => seed(join(home, "holdfast.db"), sessions),
    multiply: (multiples) => multiply(join(home, "holdfast.db"), multiples),
    runOnce: (text, answer) => launch("agent", "run", text).answers(answer),
    command: (args) => launch(...args).succeeds(),
    startServer: () => serverIn(launch("gateway", "start")),
    async startGauged() {
      const child = sandbox.launch([...WITH_PROBE, CLI, "gateway", "start"], env);
      return { ...(await serverIn(child)), gauge: new Gauge(child) };
    },
    pageLink: () => launch("gateway", "link").prints((output) => /(http\S+)\s/.exec(output)?.[1]),
    startNode(databaseUrl) {
      const own = { ...env, HOLDFAST_HOME: join(sandbox.root, `node-${++nodes}`), HOLDFAST_STORE_URL: databaseUrl };
      return serverIn(sandbox.launch([CLI, "gateway", "start", "--config", join(home, "holdfast.yaml")], own));
    },
    remove: () => sandbox.remove(),
  };
}

async function serverIn(child: Child): Promise<Server> {
  const url = await child.prints((output) => /listens on (\S+)\s/.exec(output)?.[1]);
  return {
    process: child,
    openai: { baseUrl: `${url}/v1`, key: TOKEN, model: "main" },
    connect: () => SocketChat.open(url, TOKEN),
  };
}
