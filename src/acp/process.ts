import { PassThrough, Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type { Config } from "../core/config.ts";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { type Ending, launch } from "../tools/shell/launch.ts";
import type { Backend } from "./backends.ts";

/** How long a backend has to save its state and exit, once its input has ended. */
const FAREWELL_MS = 1000;
const LAST_WORDS_CHARS = 1500;
const NOT_FOUND = 127;
const AUTH_REQUIRED = -32000;
export const RESOURCE_NOT_FOUND = -32002;

export interface Supplies {
  config(): Config;
  log: Logger;
  version: string;
}

/** The backend answered, with an error. */
export class Rejection extends Error {
  readonly code: number;

  constructor({ name, signIn }: Backend, { code, message, data }: acp.RequestError) {
    const details = (data as { details?: unknown } | undefined)?.details ?? (data && JSON.stringify(data));
    const remedy = code === AUTH_REQUIRED ? ` ${signIn}` : "";
    super(`The backend ${name} said: ${message}${details ? ` (${details})` : ""}.${remedy}`);
    this.code = code;
  }
}

/** One running backend and the connection to it. Nothing that it starts outlives it, or this process. */
export class BackendProcess {
  readonly backend: Backend;
  /** Says why it is gone. */
  readonly ended: Promise<string>;
  readonly #supplies: Supplies;
  readonly #connection: acp.ClientConnection;
  readonly #input = new PassThrough();
  readonly #killer = new AbortController();
  #lastWords = "";
  #cause: string | undefined;

  constructor(backend: Backend, cwd: string, supplies: Supplies, app: acp.ClientApp) {
    this.backend = backend;
    this.#supplies = supplies;
    const output = new PassThrough();
    this.#connection = app.connect(acp.ndJsonStream(Writable.toWeb(this.#input), Readable.toWeb(output) as never));
    this.ended = launch({
      interpreter: backend.command,
      source: this.#input,
      cwd,
      env: backend.env,
      signal: this.#killer.signal,
      background: true,
      onOutput: (chunk) => output.writable && output.write(chunk),
      onErrorOutput: (text) => {
        this.#lastWords = (this.#lastWords + text).slice(-LAST_WORDS_CHARS);
      },
    })
      .then(({ ended }) => ended)
      .catch((error: unknown): Ending => ({ kind: "unstarted", reason: messageOf(error) }))
      .then((ending) => this.#describe(ending))
      .finally(() => output.end());
    void this.#connection.closed.then(() => this.kill(`broke off: ${messageOf(this.gone.reason)}.`));
    void this.ended.then((ending) => supplies.log.debug(ending));
  }

  get gone(): AbortSignal {
    return this.#connection.signal;
  }

  get usable(): boolean {
    return this.#cause === undefined && !this.gone.aborted;
  }

  /** Rejects with a `Rejection`, or with the reason why the backend is gone. */
  async request<Method extends acp.AgentRequestMethod>(
    method: Method,
    params: acp.AgentRequestParamsByMethod[Method],
  ): Promise<acp.AgentRequestResponsesByMethod[Method]>;
  async request<Response>(method: string, params: object): Promise<Response>;
  async request(method: string, params: object): Promise<unknown> {
    const { config, log } = this.#supplies;
    const limitMs = config().acp.startTimeoutMs;
    const silent = (): void => this.kill(`did not answer ${method} within ${limitMs / 1000} s (acp.startTimeoutMs).`);
    const timer = method === "session/prompt" ? undefined : setTimeout(silent, limitMs);
    log.debug("Calling a backend", { backend: this.backend.name, method });
    try {
      return await this.#connection.agent.request(method, params);
    } catch (error) {
      if (error instanceof acp.RequestError) throw new Rejection(this.backend, error);
      throw this.gone.aborted || this.#cause ? new Error(await this.ended) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  async initialize(): Promise<acp.InitializeResponse> {
    const response = await this.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "holdfast", version: this.#supplies.version },
      clientCapabilities: { fs: { readTextFile: true, writeTextFile: true }, terminal: true },
    });
    if (response.protocolVersion === acp.PROTOCOL_VERSION) return response;
    this.kill(`speaks version ${response.protocolVersion} of the protocol, and Holdfast ${acp.PROTOCOL_VERSION}.`);
    throw new Error(await this.ended);
  }

  cancel(sessionId: string): void {
    this.#connection.agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  /** `cause` is the rest of a sentence about it. */
  kill(cause: string): void {
    this.#cause ??= cause;
    this.#killer.abort();
  }

  async stop(): Promise<void> {
    this.#cause ??= "was stopped.";
    this.#input.end();
    // An interval, since nothing else keeps Node running until the backend has gone.
    const timer = setInterval(() => this.#killer.abort(), FAREWELL_MS);
    await this.ended;
    clearInterval(timer);
  }

  #describe(ending: Ending): string {
    const { name, command, remedy } = this.backend;
    // The first line may be cut, and half a secret would not be recognised.
    const words = this.#lastWords.length < LAST_WORDS_CHARS ? this.#lastWords : this.#lastWords.replace(/^.*/, "");
    const said = words.trim() && ` It said: ${words.trim()}`;
    if (ending.kind === "exited" && ending.code === NOT_FOUND) {
      return `The backend ${name} could not start ${command[0]}. ${remedy}${said}`;
    }
    const how = ending.kind === "exited" ? `exited with code ${ending.code}.` : "was killed.";
    return `The backend ${name} ${this.#cause ?? (ending.kind === "unstarted" ? `did not start: ${ending.reason}` : how)}${said}`;
  }
}
