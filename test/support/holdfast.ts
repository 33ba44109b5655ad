import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { stringify } from "yaml";
import type { Api, Json } from "./model-server/types.ts";
import { type Script, type ServerOptions, startModelServer } from "./model-server.ts";
import { createDatabase } from "./postgres.ts";

export const DIST = resolve(import.meta.dirname, "../..", process.env.TEST_DIST ?? "dist");
export const CLI = join(DIST, "cli.js");
export const TOKEN = "a-token-for-tests-0123456789";

export interface InstallOptions {
  api?: Api;
  server?: ServerOptions;
  /** Added to the provider `mock`, to `agents.defaults`, and to the top of the configuration. */
  provider?: object;
  defaults?: object;
  config?: Json;
}

export type Installation = Awaited<ReturnType<typeof install>>;
export type Launched = ReturnType<typeof watch>;

/** A throwaway home and workspace, configured for a scripted model. `remove` ends all that it started. */
export async function install(script: Script = () => ({ text: "Hello." }), options: InstallOptions = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "holdfast-")));
  const home = join(root, "home");
  const workspace = join(root, "ws");
  mkdirSync(home, { mode: 0o700 });
  mkdirSync(workspace);
  const model = await startModelServer(script, options.server);
  const database =
    process.env.TEST_POSTGRES && !options.config?.store ? await createDatabase(process.env.TEST_POSTGRES) : undefined;
  const env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: root,
    HOLDFAST_HOME: home,
    HOLDFAST_GATEWAY_TOKEN: TOKEN,
  };
  const launched: Launched[] = [];

  function configure({ api = "openai-completions", provider, defaults, config = {} }: InstallOptions) {
    const models = ["m", "second", "third"].map((id) => ({ id, input: ["text", "image"], contextWindow: 200_000 }));
    const settings = {
      ...(database && { store: { url: database.url } }),
      ...config,
      providers: { mock: { api, baseUrl: model.baseUrl(api), models, ...provider }, ...config.providers },
      agents: { ...config.agents, defaults: { provider: "mock", model: "m", workspace, ...defaults } },
      gateway: { port: 0, ...config.gateway },
    };
    writeFileSync(join(home, "holdfast.yaml"), stringify(settings));
  }
  configure(options);

  /** Starts a Node program. Its stdin is closed after `input`, or left open when that is null. */
  function node(args: string[], { input = "" as string | Buffer | null, env: more = {} } = {}) {
    const child = spawn(process.execPath, args, { cwd: root, env: { ...env, ...more } });
    child.stdin.on("error", () => {});
    if (input !== null) child.stdin.end(input);
    launched.push(watch(child));
    return launched.at(-1) as Launched;
  }
  const launch = (args: string[], more?: Parameters<typeof node>[1]) => node([CLI, ...args], more);

  return {
    root,
    home,
    workspace,
    model,
    /** Only with TEST_STORE=postgres. */
    database,
    env,
    configure,
    node,
    launch,
    run: (args: string[], more?: Parameters<typeof node>[1]) => launch(args, more).finished,
    async gateway(more: { env?: object; args?: string[] } = {}) {
      const started = more.args ? node(more.args, more) : launch(["gateway", "start"], more);
      const [url = ""] = await started.prints(/http:\/\/\S+:\d+/);
      return { ...started, url, socket: () => openSocket(url) };
    },
    write(path: string, content: string | Buffer) {
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), content);
    },
    read: (path: string) => readFileSync(join(workspace, path), "utf8"),
    async remove() {
      await Promise.all(launched.map(({ kill }) => kill()));
      await Promise.all([model.close(), database?.drop()]);
      rmSync(root, { recursive: true, force: true });
    },
  };
}

export function watch(child: ChildProcess) {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  let over = false;
  const finished = once(child, "close").then(([code, signal]) => {
    over = true;
    return { code: code as number | null, signal: signal as string | null, ...output };
  });
  return {
    child,
    output,
    finished,
    kill(signal: NodeJS.Signals = "SIGKILL") {
      child.kill(signal);
      return finished;
    },
    prints: (pattern: RegExp) =>
      until(() => {
        const match = pattern.exec(output.stdout + output.stderr);
        if (!match && over) throw new Error(`It ended without printing ${pattern}:\n${output.stdout}${output.stderr}`);
        return match;
      }),
  };
}

/** Polls until `look` gives something. */
export async function until<Found>(look: () => Found | Promise<Found>, limitMs = 20_000): Promise<NonNullable<Found>> {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(3)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${look}`);
}

export type Socket = Awaited<ReturnType<typeof openSocket>>;

export async function openSocket(url: string, token = TOKEN) {
  const ws = new WebSocket(url, { headers: { authorization: `Bearer ${token}` } });
  const frames: Json[] = [];
  const waiting = new Map<string, { resolve(frame: Json): void; reject(error: Error): void }>();
  ws.on("message", (data) => {
    frames.push(JSON.parse(String(data)));
    waiting.get(frames.at(-1).id)?.resolve(frames.at(-1));
  });
  await once(ws, "open");
  ws.on("error", () => {});
  const closed = new Promise((done) => ws.once("close", done)).then(() => {
    for (const { reject } of waiting.values()) reject(new Error("The socket closed."));
  });

  /** Gives the response frame. */
  function call(method: string, params?: object): Promise<Json> {
    const id = String(waiting.size + 1);
    return new Promise((resolve, reject) => {
      waiting.set(id, { resolve, reject });
      ws.send(JSON.stringify({ kind: "request", id, method, params }), (error) => error && reject(error));
    });
  }
  async function request(method: string, params?: object): Promise<Json> {
    const { ok, result, error } = await call(method, params);
    if (!ok) throw Object.assign(new Error(error.message), { code: error.code });
    return result;
  }
  const eventsOf = (runId: string): Json[] =>
    frames.filter((frame) => frame.event === "agent" && frame.runId === runId).map(({ payload }) => payload);
  async function ended(runId: string) {
    const outcome = await until(() => eventsOf(runId).find(({ type }) => type === "done" || type === "error"));
    return { runId, outcome, ...summarise(eventsOf(runId)) };
  }
  const send = (text: string, params = {}) => request("message.send", { sessionKey: "main", text, ...params });
  const seenApprovals = new Set<Json>();

  return {
    ws,
    frames,
    closed,
    call,
    request,
    send,
    eventsOf,
    ended,
    ask: async (text: string, params = {}) => ended((await send(text, params)).runId),
    async nextApproval(): Promise<Json> {
      const frame = await until(() => frames.find((frame) => frame.event === "approval" && !seenApprovals.has(frame)));
      seenApprovals.add(frame);
      return frame.payload;
    },
  };
}

/** What a client that honours `discard` would show. */
export function summarise(events: Json[]) {
  let text = "";
  let settled = 0;
  for (const event of events) {
    if (event.type === "text_delta" && event.stream !== "thought") text += event.text;
    if (event.type === "usage_update") settled = text.length;
    if (event.code === "discard") text = text.slice(0, settled);
  }
  const isNotice = ({ type, used, code }: Json) => type === "status" && used === undefined && code !== "discard";
  return {
    events,
    text,
    notices: events.filter(isNotice).map((event) => event.text as string),
    results: events.filter(({ type }) => type === "tool_result"),
  };
}

/** A process that has ended but was never collected, as happens in containers, does not count. */
export function isRunning(pid: number): boolean {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}
