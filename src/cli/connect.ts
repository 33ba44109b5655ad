import { existsSync, realpathSync, statSync } from "node:fs";
import { configSource, connect, type StartOptions } from "../bootstrap.ts";
import type { Config } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import type { Client, SessionChoice } from "../core/protocol.ts";
import { note } from "./output.ts";

export interface Flags {
  config?: string;
  json?: boolean;
}

export interface ConversationFlags extends Flags {
  agent?: string;
  session?: string;
  cwd?: string;
  model?: string;
}

export function startOptions({ config }: Flags): StartOptions {
  return { env: process.env, file: config };
}

export async function readConfig(flags: Flags): Promise<Config> {
  return (await import("../config/load.ts")).loadConfig(configSource(startOptions(flags)));
}

export async function withClient<Result>(flags: Flags, use: (client: Client) => Promise<Result>): Promise<Result> {
  const client = await connect(startOptions(flags));
  process.on("SIGTSTP", refuseToSuspend);
  try {
    return await use(client);
  } finally {
    await client.close();
    process.off("SIGTSTP", refuseToSuspend);
  }
}

/** This process may be the one that runs a session's turns, and a suspended one would keep them from all the others. */
function refuseToSuspend(): void {
  note("\nNot suspended, since other terminals might have to wait for this one. Ctrl-C stops it.");
}

export function sessionChoice({ agent, session, cwd }: ConversationFlags): SessionChoice {
  return { agentId: agent, sessionKey: session, cwd: cwd === undefined ? undefined : realFolder(cwd) };
}

function realFolder(path: string): string {
  // `realpath` alone takes an empty path, as from an unset variable, for the current folder.
  if (existsSync(path) && statSync(path).isDirectory()) return realpathSync(path);
  throw new HoldfastError("invalid_request", `There is no folder ${path || '""'}. Give --cwd one that exists.`);
}
