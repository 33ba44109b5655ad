import { hash } from "node:crypto";
import type { Tool } from "./tool.ts";

export interface McpOAuthSettings {
  clientId?: string;
  clientSecret?: string;
  privateKey?: string;
  clientMetadataUrl?: string;
  scope?: string;
  callbackPort?: number;
  grant?: "authorization_code" | "client_credentials";
}

export interface McpProgram {
  type: "stdio";
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface McpAddress {
  type: "http" | "sse";
  url: string;
  headers: Record<string, string>;
  oauth: McpOAuthSettings;
}

export interface McpServerConfig {
  /** As it stands in tool names and commands. */
  name: string;
  endpoint: McpProgram | McpAddress;
  description: string | undefined;
  disabled: boolean;
  alwaysLoad: boolean;
  timeoutMs: number | undefined;
  idleMs: number;
}

export interface McpServerStatus {
  name: string;
  type: McpServerConfig["endpoint"]["type"];
  /** A server that is `stopped` starts when it is needed, and so does one that has `failed`. */
  state: "disabled" | "stopped" | "starting" | "running" | "failed" | "needs_login";
  /** The names of its tools, or null while they have never been listed. */
  tools: string[] | null;
  /** The cause of a failure, and the remedy. */
  problem: string | null;
}

/** A server that a client brings for one session. The keys are those of an entry under `mcpServers`. */
export interface LentServer {
  type?: "stdio" | "http" | "sse";
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
}

export interface Loan {
  servers: Record<string, LentServer>;
  /** Where its programs start. */
  cwd: string;
  ended: AbortSignal;
}

export interface McpServers {
  /** Starts nothing. */
  status(): Promise<McpServerStatus[]>;
  /** Has one server, or each that is enabled, list its tools afresh. */
  check(name?: string): Promise<McpServerStatus[]>;
  /** Starts the servers, and gives the tools that reach them as well as the configured ones. */
  borrow(loan: Loan): Promise<Tool[]>;
}

export function describeMcpServer({ state, tools, problem }: McpServerStatus): string {
  return problem ?? (tools ? `${state}, ${tools.length} ${tools.length === 1 ? "tool" : "tools"}` : state);
}

const DIGEST_CHARS = 6;
const SERVER_NAME_CHARS = 32;

/** What a key under `mcpServers` becomes. It has no dot, so `mcp.NAME.*` fits one server only. */
export function mcpServerName(key: string): string {
  return plainName(key.replace(/[ ./:@]+/g, "-"), SERVER_NAME_CHARS);
}

/** The name itself where providers would take it. */
export function plainName(name: string, maxChars: number): string {
  return /^[\w.-]+$/.test(name) && name.length <= maxChars ? name : digestedName(name, maxChars);
}

/** What can be kept of a name, and a digest that tells it from any other. */
export function digestedName(name: string, maxChars: number): string {
  const kept = name.replace(/[^\w.-]+/g, "_").slice(0, maxChars - DIGEST_CHARS - 1);
  return `${kept}_${hash("sha256", name).slice(0, DIGEST_CHARS)}`;
}
