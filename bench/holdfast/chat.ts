import { once } from "node:events";
import { WebSocket } from "ws";
import type { Method, Params, Result } from "../../src/core/protocol.ts";
import type { Chat } from "../subject.ts";

type Frame =
  | { kind: "response"; id: number; result?: unknown; error?: { message: string } }
  | {
      kind: "event";
      event: string;
      sessionKey: string;
      cursor: string;
      payload: { type?: string; text?: string; message?: string };
    };

interface Pending<Value> {
  resolve(value: Value): void;
  reject(error: Error): void;
}

/** A plain client of the gateway's WebSocket. */
export class SocketChat implements Chat {
  readonly #socket: WebSocket;
  readonly #requests = new Map<number, Pending<unknown>>();
  readonly #turns = new Map<string, Pending<string> & { text: string }>();
  readonly #cursors = new Map<string, Pending<void>>();
  #lastId = 0;

  static async open(url: string, token: string): Promise<Chat> {
    const socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` } });
    await once(socket, "open");
    return new SocketChat(socket);
  }

  constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("message", (data) => this.#receive(JSON.parse(String(data))));
    socket.on("error", (error) => this.#fail(error));
    socket.on("close", () => this.#fail(new Error("The gateway closed the connection.")));
  }

  ask(sessionKey: string, text: string): Promise<string> {
    return this.#answerAfter(sessionKey, this.send(sessionKey, text));
  }

  async send(sessionKey: string, text: string): Promise<void> {
    await this.request("message.send", { sessionKey, text });
  }

  awaitAnswer(sessionKey: string): Promise<string> {
    return this.#answerAfter(sessionKey, this.request("session.subscribe", { sessionKey, cursor: "0" }));
  }

  nextAnswer(sessionKey: string): Promise<string> {
    return new Promise((resolve, reject) => this.#turns.set(sessionKey, { resolve, reject, text: "" }));
  }

  reaches(cursor: string): Promise<void> {
    return new Promise((resolve, reject) => this.#cursors.set(cursor, { resolve, reject }));
  }

  async historyLength(sessionKey: string): Promise<number> {
    return (await this.request("session.get", { sessionKey })).entries;
  }

  async search(query: string): Promise<number> {
    return (await this.request("session.search", { query })).hits.length;
  }

  request<Name extends Method>(method: Name, params: Params<Name>): Promise<Result<Name>> {
    const id = ++this.#lastId;
    this.#socket.send(JSON.stringify({ kind: "request", id, method, params }));
    return new Promise((resolve, reject) => this.#requests.set(id, { resolve, reject }));
  }

  close(): void {
    this.#socket.close();
  }

  async #answerAfter(sessionKey: string, asked: Promise<unknown>): Promise<string> {
    return (await Promise.all([this.nextAnswer(sessionKey), asked]))[0];
  }

  #receive(frame: Frame): void {
    if (frame.kind === "response") {
      const request = this.#requests.get(frame.id);
      this.#requests.delete(frame.id);
      if (frame.error) request?.reject(new Error(frame.error.message));
      else request?.resolve(frame.result);
      return;
    }
    this.#cursors.get(frame.cursor)?.resolve();
    const turn = this.#turns.get(frame.sessionKey);
    if (!turn || frame.event !== "agent") return;
    const { type, text, message } = frame.payload;
    if (type === "text_delta") turn.text += text;
    else if (type === "done") turn.resolve(turn.text);
    else if (type === "error") turn.reject(new Error(message));
  }

  #fail(error: Error): void {
    for (const { reject } of [...this.#requests.values(), ...this.#turns.values(), ...this.#cursors.values()])
      reject(error);
  }
}
