import type { Hub } from "../channels/hub.ts";
import type { Config } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import type { ModelChoice, ProviderInfo } from "../core/page.ts";
import type { GatewayStatus, Method, Params, Result } from "../core/protocol.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Loans } from "./loans.ts";
import type { Subscriptions } from "./subscriptions.ts";

/** What the methods need beyond the runtime: the owner's files, and the server if there is one. */
export interface Administration {
  configSchema: unknown;
  hub: Hub;
  setConfig(key: string, value: string): Promise<void>;
  backUp(path: string): Promise<void>;
  restore(path: string): Promise<string | undefined>;
  setup(): Promise<Setup>;
  gateway?: { status(): Promise<GatewayStatus>; stop(): void; link(url?: string): Promise<string> };
}

export interface Setup {
  listProviders(config: Config): ProviderInfo[];
  listModels(config: Config, provider?: string): Promise<string[]>;
  apply(config: Config, choice: ModelChoice): Promise<string>;
}

export interface Caller {
  runtime: Runtime;
  admin: Administration;
  subscriptions: Subscriptions;
  loans: Loans;
}

export type Handlers = { [Name in Method]: (params: Params<Name>, caller: Caller) => Promise<Result<Name>> };

export function gatewayOf({ gateway }: Administration): NonNullable<Administration["gateway"]> {
  if (gateway) return gateway;
  throw new HoldfastError("unavailable", "No gateway is running. Start one with `holdfast gateway start`.");
}
