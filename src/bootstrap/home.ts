import { locate } from "../config/files.ts";
import type { GatewayDetails } from "../gateway/role.ts";
import type { StartOptions } from "./options.ts";
import { openShared, type Shared } from "./storage.ts";

/** The gateway that runs on this home, if one does. It may be of an older release, which has to be stopped to upgrade. */
export async function gatewayOf(options: StartOptions): Promise<GatewayDetails | undefined> {
  const shared = await openShared(locate(options).home, { upgrade: false });
  return findGateway(shared).finally(shared.close);
}

export async function findGateway(shared: Shared): Promise<GatewayDetails | undefined> {
  return (await import("../gateway/role.ts")).runningGateway(shared);
}
