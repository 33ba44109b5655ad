import { HoldfastError, messageOf } from "../core/errors.ts";
import { nearest } from "../core/nearest.ts";
import type { Method, ResponseFrame, ServerFrame } from "../core/protocol.ts";
import { violationsOf } from "../core/validation.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Administration, Caller } from "./caller.ts";
import { Loans } from "./loans.ts";
import { METHODS } from "./methods.ts";
import { PARAMS } from "./params.ts";
import { Subscriptions } from "./subscriptions.ts";

const EXAMPLE = '{"kind":"request","id":"1","method":"message.send","params":{"sessionKey":"main","text":"Hello"}}';
/** These wait for other servers, and must not hold up the messages or the stop that follow them. */
const SLOW: unknown[] = ["doctor.run", "mcp.check", "channel.check", "setup.apply", "skill.add"] satisfies Method[];

export interface Wire {
  /** Gives a promise when the receiver is behind. */
  send(frame: ServerFrame): Promise<void> | undefined;
  fail(reason: string): void;
}

interface Request {
  kind?: unknown;
  id?: unknown;
  method?: unknown;
  params?: { sessionKey?: unknown };
}

/** One client's conversation with Holdfast, whatever carries its frames. */
export class Connection {
  readonly subscriptions: Subscriptions;
  readonly #caller: Caller;
  readonly #wire: Wire;
  /** The last request about each session. Those of one session take turns, so that they keep their order. */
  readonly #lines = new Map<unknown, Promise<void>>();

  constructor(runtime: Runtime, admin: Administration, wire: Wire) {
    this.#wire = wire;
    this.subscriptions = new Subscriptions(runtime, {
      send: (event) => wire.send({ kind: "event", ...event }),
      fail: wire.fail,
    });
    this.#caller = { runtime, admin, subscriptions: this.subscriptions, loans: new Loans(runtime.services) };
  }

  close(): void {
    this.subscriptions.close();
    this.#caller.loans.close();
  }

  /** Resolves once the response is on its way. It never rejects. */
  async receive(text: string): Promise<void> {
    const request = parse(text);
    const line = SLOW.includes(request.method) ? request : (request.params?.sessionKey ?? "main");
    const answered = (this.#lines.get(line) ?? Promise.resolve()).then(async () => {
      await this.#wire.send(await this.#answer(request));
    });
    this.#lines.set(line, answered);
    await answered;
    if (this.#lines.get(line) === answered) this.#lines.delete(line);
  }

  async #answer(request: Request): Promise<ResponseFrame> {
    const id = typeof request.id === "string" || typeof request.id === "number" ? request.id : null;
    try {
      return { kind: "response", id, ok: true, result: await this.#call(request) };
    } catch (error) {
      const code = error instanceof HoldfastError ? error.code : "internal";
      if (code === "internal")
        this.#caller.runtime.services.logs.gateway.error("A request failed", { error: (error as Error).stack });
      return { kind: "response", id, ok: false, error: { code, message: messageOf(error) } };
    }
  }

  async #call({ kind, method, params }: Request): Promise<unknown> {
    if (kind !== "request" || typeof method !== "string") {
      throw new HoldfastError("invalid_request", `A frame must be JSON like this: ${EXAMPLE}`);
    }
    if (!Object.hasOwn(METHODS, method)) {
      const name = method.slice(0, 100);
      throw new HoldfastError(
        "unknown_method",
        `There is no method ${name}. Did you mean ${nearest(name, Object.keys(METHODS))}?`,
      );
    }
    const violations = violationsOf(PARAMS[method as Method], params ?? {});
    if (violations) throw new HoldfastError("invalid_request", `Invalid params: ${violations}`);
    const { config, logs } = this.#caller.runtime.services;
    logs.gateway.debug("Request", { method, session: params?.sessionKey });
    await config.refresh();
    return METHODS[method as Method]((params ?? {}) as never, this.#caller);
  }
}

function parse(text: string): Request {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
