import { type ErrorCode, HoldfastError } from "../../core/errors.ts";
import { isOutcome, type SessionEvent } from "../../core/events.ts";
import { newId } from "../../core/ids.ts";
import type { Client, Method, Params, ResponseFrame, Result, ServerFrame } from "../../core/protocol.ts";

export interface Transport {
  send(text: string): void;
  settled(): Promise<void>;
  close(): Promise<void>;
}

export interface Receiver {
  frame(frame: ServerFrame): void;
  lost(): void;
}

export type Dial = (receiver: Receiver) => Promise<Transport>;

/** What is unanswered is sent again after a loss. With an id, that cannot double it. */
const TAKE_REQUEST_ID: readonly Method[] = ["message.send", "cron.add", "cron.run"];

interface Pending {
  method: Method;
  params: { sessionKey?: string };
  text: string;
  resolve(result: never): void;
  reject(error: unknown): void;
}

/** Speaks the protocol over any transport. Given `redial`, it carries on over a new one when the first is lost. */
export class FrameClient implements Client, Receiver {
  readonly #redial: Dial | undefined;
  readonly #pending = new Map<unknown, Pending>();
  readonly #cursors = new Map<string, string>();
  /** The last `mcp.lend` of each session, since a loan ends with its connection. */
  readonly #loans = new Map<string, string>();
  readonly #listeners = new Set<(event: SessionEvent) => void>();
  /** Runs that this client started and has not seen end, with their sessions. */
  readonly #openRuns = new Map<string, string>();
  /** Frames that wait until the caller has had the response before them. */
  #held: ServerFrame[] | undefined;
  #transport: Promise<Transport>;
  #lastId = 0;
  #closed = false;

  private constructor(dial: Dial, redial: Dial | undefined) {
    this.#redial = redial;
    this.#transport = dial(this);
  }

  static async open(dial: Dial, redial?: Dial): Promise<Client> {
    const client = new FrameClient(dial, redial);
    await client.#transport;
    return client;
  }

  request<Name extends Method>(method: Name, given: Params<Name>): Promise<Result<Name>> {
    const params: object = TAKE_REQUEST_ID.includes(method) ? withRequestId(given) : given;
    const id = ++this.#lastId;
    const text = JSON.stringify({ kind: "request", id, method, params });
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { method, params, text, resolve, reject });
      this.#transport
        .then((transport) => transport.send(text))
        .catch((error: unknown) => {
          this.#pending.delete(id);
          reject(error);
        });
    });
  }

  onEvent(listener: (event: SessionEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async settled(): Promise<void> {
    await (await this.#transport.catch(() => undefined))?.settled();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#transport.catch(() => undefined))?.close();
  }

  frame(frame: ServerFrame): void {
    if (this.#held) this.#held.push(frame);
    else if (frame.kind === "response") this.#settle(frame);
    else {
      const { kind: _, ...event } = frame;
      this.#emit(event as SessionEvent);
    }
  }

  lost(): void {
    if (this.#held) return void setImmediate(() => this.lost());
    if (this.#closed) return;
    const unanswered = [...this.#pending.values()];
    const gone = new HoldfastError("unavailable", "The connection to the gateway was lost.");
    this.#transport = (this.#redial?.(this) ?? Promise.reject(gone)).then((transport) => {
      for (const text of this.#loans.values()) transport.send(text);
      for (const [sessionKey, cursor] of this.#cursors) {
        transport.send(
          JSON.stringify({ kind: "request", method: "session.subscribe", params: { sessionKey, cursor } }),
        );
      }
      for (const { text } of unanswered) transport.send(text);
      return transport;
    });
    this.#transport.catch((error: Error) => this.#giveUp(error));
  }

  #giveUp(error: Error): void {
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
    const message = `${error.message} The message is kept, and its turn goes on at the next start.`;
    for (const [runId, sessionKey] of this.#openRuns) {
      const cursor = this.#cursors.get(sessionKey) ?? "0";
      this.#emit({
        event: "agent",
        sessionKey,
        runId,
        cursor,
        payload: { type: "error", code: "unavailable", message },
      });
    }
  }

  #emit(event: SessionEvent): void {
    if (this.#cursors.has(event.sessionKey)) this.#cursors.set(event.sessionKey, event.cursor);
    if (event.event === "agent" && isOutcome(event.payload)) this.#openRuns.delete(event.runId);
    for (const listener of this.#listeners) listener(event);
  }

  #settle(frame: ResponseFrame): void {
    const pending = this.#pending.get(frame.id);
    if (!pending) return;
    this.#pending.delete(frame.id);
    if (frame.ok) {
      this.#track(pending, frame.result);
      pending.resolve(frame.result as never);
    } else pending.reject(new HoldfastError(frame.error.code as ErrorCode, frame.error.message));

    const held: ServerFrame[] = [];
    this.#held = held;
    setImmediate(() => {
      this.#held = undefined;
      for (const later of held) this.frame(later);
    });
  }

  /** Notes what to ask for again after a loss. */
  #track({ method, text, params: { sessionKey = "" } }: Pending, result: unknown): void {
    if (method === "mcp.lend") this.#loans.set(sessionKey, text);
    if (method === "session.unsubscribe") this.#cursors.delete(sessionKey);
    if (method === "session.subscribe") this.#cursors.set(sessionKey, (result as Result<typeof method>).cursor);
    if (method !== "message.send" && method !== "approval.resolve" && method !== "cron.run") return;
    const receipt = result as Result<typeof method>;
    if (!this.#cursors.has(receipt.sessionKey)) this.#cursors.set(receipt.sessionKey, receipt.cursor);
    this.#openRuns.set(receipt.runId, receipt.sessionKey);
  }
}

function withRequestId(params: object): object {
  return { ...params, requestId: (params as { requestId?: string }).requestId ?? newId("req") };
}
