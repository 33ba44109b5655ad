import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { atMost } from "../core/at-most.ts";
import { LIMITS } from "../core/limits.ts";
import type { ServerFrame } from "../core/protocol.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Administration } from "./caller.ts";
import { Connection } from "./connection.ts";

/** With more than this unsent, a client is given nothing further until it has read. */
const MAX_UNSENT_BYTES = 256 * 1024;
/** With this many unanswered, a client's further requests stay in its socket. */
const MAX_OPEN_REQUESTS = 256;
const PING_INTERVAL_MS = 30_000;
const GOING_AWAY = 1001;
const INTERNAL_ERROR = 1011;

/** The WebSocket clients of a gateway. Their requests to upgrade have been checked. */
export class Sockets {
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: LIMITS.requestBytes, clientTracking: false });
  readonly #connections = new Map<WebSocket, Connection>();
  readonly #runtime: Runtime;
  readonly #admin: Administration;

  constructor(runtime: Runtime, admin: Administration) {
    this.#runtime = runtime;
    this.#admin = admin;
  }

  get count(): number {
    return this.#connections.size;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => this.#serve(socket, stream));
  }

  /** Sends what the runtime said last, then says goodbye. */
  async close(withinMs: number): Promise<void> {
    this.#server.close();
    const farewells = [...this.#connections].map(async ([socket, connection]) => {
      const closed = new Promise((resolve) => socket.once("close", resolve));
      await connection.subscriptions.drained();
      socket.close(GOING_AWAY, "Holdfast is shutting down.");
      await closed;
    });
    await atMost(withinMs, Promise.all(farewells));
    for (const socket of this.#connections.keys()) socket.terminate();
  }

  #serve(socket: WebSocket, stream: Duplex): void {
    const log = this.#runtime.services.logs.gateway;
    const connection = new Connection(this.#runtime, this.#admin, {
      send: (frame) => send(socket, stream, frame),
      fail(reason) {
        log.error("A subscription failed", { reason });
        socket.close(INTERNAL_ERROR, "The store cannot be read.");
      },
    });
    this.#connections.set(socket, connection);

    let open = 0;
    socket.on("message", async (data) => {
      if (++open >= MAX_OPEN_REQUESTS) socket.pause();
      await connection.receive(String(data));
      if (--open < MAX_OPEN_REQUESTS && socket.isPaused) socket.resume();
    });
    socket.on("error", (error) => log.info("A connection failed", { error: error.message }));
    socket.on("close", () => {
      connection.close();
      this.#connections.delete(socket);
    });
    dropWhenSilent(socket, stream);
  }
}

function send(socket: WebSocket, stream: Duplex, frame: ServerFrame): Promise<void> | undefined {
  // The frames of one tick leave in one write.
  if (stream.writableCorked === 0) {
    stream.cork();
    process.nextTick(() => stream.uncork());
  }
  const text = JSON.stringify(frame);
  if (socket.bufferedAmount < MAX_UNSENT_BYTES) return void socket.send(text);
  return new Promise((resolve) => socket.send(text, () => resolve()));
}

/** A client that vanishes without closing would otherwise be kept for ever. */
function dropWhenSilent(socket: WebSocket, stream: Duplex): void {
  let heard = true;
  const hear = (): void => {
    heard = true;
  };
  const timer = setInterval(() => {
    if (!heard) return socket.terminate();
    heard = false;
    socket.ping();
  }, PING_INTERVAL_MS);
  stream.on("data", hear).on("drain", hear);
  socket.on("close", () => clearInterval(timer));
}
