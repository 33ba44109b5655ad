import { locate } from "../config/files.ts";
import { HoldfastError } from "../core/errors.ts";
import type { Client } from "../core/protocol.ts";
import type { Dial } from "../gateway/client/client.ts";
import type { GatewayDetails } from "../gateway/role.ts";
import { administration } from "./administration.ts";
import { assemble } from "./assemble.ts";
import { findGateway, gatewayOf } from "./home.ts";
import type { StartOptions } from "./options.ts";
import { openShared } from "./storage.ts";

/** Uses the running gateway, or else runs the runtime here. If the gateway goes away, it decides again. */
export async function connect(options: StartOptions): Promise<Client> {
  const { home } = locate(options);
  const dial: Dial = async (receiver) => {
    const shared = await openShared(home);
    try {
      const gateway = await findGateway(shared);
      const suits = gateway?.address && (await isSetUpAsAsked(gateway, options));
      const remote = suits ? await dialTo(gateway)(receiver).catch(() => undefined) : undefined;
      if (remote) return await shared.close().then(() => remote);
      const [{ runtime, hub, stop }, { dialRuntime }] = await Promise.all([
        assemble({ logLevel: "warn", ...options }, shared),
        import("../gateway/client/local.ts"),
      ]);
      return dialRuntime(runtime, await administration(options, hub), () => stop(0), receiver);
    } catch (error) {
      await shared.close();
      throw error;
    }
  };
  return (await import("../gateway/client/client.ts")).FrameClient.open(dial, dial);
}

export async function connectToGateway(options: StartOptions): Promise<Client | undefined> {
  const gateway = await gatewayOf(options);
  return gateway && (await import("../gateway/client/client.ts")).FrameClient.open(dialTo(gateway));
}

/** A gateway answers by its own file and variables, whatever a command was given. */
export async function isSetUpAsAsked(
  { configFile, overrides }: GatewayDetails,
  options: StartOptions,
): Promise<boolean> {
  const asked = (await import("../gateway/role.ts")).overridesIn(options.env);
  return configFile === locate(options).file && !options.customModel && asked.every((it) => overrides.includes(it));
}

function dialTo({ address, pid }: GatewayDetails): Dial {
  return async (receiver) => {
    if (!address) throw new HoldfastError("unavailable", `The gateway (pid ${pid}) is still starting. Try again.`);
    return (await import("../gateway/client/remote.ts")).dialGateway(address, receiver);
  };
}
