import { hash } from "node:crypto";
import type { Environment } from "../core/config.ts";
import { GATEWAY_ROLE } from "../core/peers.ts";
import type { Services } from "../runtime/services.ts";

/** What a gateway tells the other processes of its home. */
export interface GatewayDetails {
  pid: number;
  configFile: string;
  /** Of the variables that override its settings. */
  overrides: string[];
  /** Absent until it listens. The token is for the command line, and lasts as long as the process. */
  address?: { url: string; token: string };
}

/** These only say where Holdfast is and how it listens. */
const LOCATING = /^HOLDFAST_(HOME|CONFIG|GATEWAY_(TOKEN|HOST|PORT))$/;

/** A digest of each variable that changes what a command does, since a value may be a secret. */
export function overridesIn(env: Environment): string[] {
  return Object.entries(env)
    .filter(([name, value]) => value && name.startsWith("HOLDFAST_") && !LOCATING.test(name))
    .map((variable) => hash("sha256", variable.join("=")));
}

export async function runningGateway({
  store,
  peers,
}: Pick<Services, "store" | "peers">): Promise<GatewayDetails | undefined> {
  const role = await store.getRole<GatewayDetails>(GATEWAY_ROLE);
  return role && (await peers.isAlive(role.holder)) ? role.details : undefined;
}
