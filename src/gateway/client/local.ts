import type { Runtime } from "../../runtime/runtime.ts";
import type { Administration } from "../caller.ts";
import { Connection } from "../connection.ts";
import type { Receiver, Transport } from "./client.ts";

/** The protocol without a socket, for a command that runs the runtime itself. */
export function dialRuntime(
  runtime: Runtime,
  admin: Administration,
  stop: () => Promise<void>,
  receiver: Receiver,
): Transport {
  const connection = new Connection(runtime, admin, {
    send: (frame) => void receiver.frame(frame),
    fail: () => void close().finally(() => receiver.lost()),
  });
  const close = (): Promise<void> => {
    connection.close();
    return stop();
  };
  return { send: (text) => void connection.receive(text), settled: () => runtime.settled(), close };
}
