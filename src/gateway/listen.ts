import { once } from "node:events";
import type { Server } from "node:net";
import { HoldfastError, messageOf, systemCodeOf } from "../core/errors.ts";

const CAUSES: Record<string, string> = {
  EADDRINUSE: "another program is using that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
  EACCES: "only root may use that port",
};

export async function listen(server: Server, { host, port }: { host: string; port: number }): Promise<void> {
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const cause = CAUSES[systemCodeOf(error) ?? ""] ?? messageOf(error);
    const message = `Cannot listen on ${host}:${port}: ${cause}. Change gateway.port or gateway.host.`;
    throw new HoldfastError("unavailable", message);
  });
}
