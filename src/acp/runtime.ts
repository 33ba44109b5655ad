import { tmpdir } from "node:os";
import * as acp from "@agentclientprotocol/sdk";
import { HoldfastError, messageOf } from "../core/errors.ts";
import type { Check } from "../core/protocol.ts";
import type { AgentRuntime, Capabilities, Handle, RuntimeEvent, RuntimeStatus, TurnInput } from "../core/runtime.ts";
import { redact } from "../core/secrets.ts";
import { type Backend, backendOf } from "./backends.ts";
import { BackendProcess, type Supplies } from "./process.ts";
import { BackendSession } from "./session.ts";

const CONFIG_OPTIONS = ["model", "reasoning"];

/** External agents behind the interface that every kind shares. A backend starts with its session's first turn. */
export class AcpRuntime implements Required<AgentRuntime> {
  readonly #supplies: Supplies;
  readonly #sessions = new Map<string, BackendSession>();

  constructor(supplies: Supplies) {
    this.#supplies = supplies;
  }

  async ensureSession({
    sessionKey,
    agent,
    mode,
    cwd = ".",
  }: Parameters<AgentRuntime["ensureSession"]>[0]): Promise<Handle> {
    const handle = { sessionKey, agent, mode };
    if (this.#sessions.get(sessionKey)?.isFor(agent, cwd)) return handle;
    await this.close({ handle });
    this.#sessions.set(sessionKey, new BackendSession(this.#supplies, agent, cwd));
    return handle;
  }

  async *runTurn(input: TurnInput): AsyncGenerator<RuntimeEvent> {
    const session = this.#session(input.handle);
    if (input.mode === "steer") {
      const taken = await session.steer(input).catch(() => false);
      yield taken ? { type: "done", stopReason: "end_turn" } : { type: "error", message: "It cannot be steered now." };
    } else if (input.host) yield* session.prompt(input, input.host);
    else yield { type: "error", code: "invalid_request", message: "A backend needs a host, to decide what it may do." };
  }

  async cancel({ handle }: { handle: Handle }): Promise<void> {
    this.#sessions.get(handle.sessionKey)?.cancel();
  }

  async close({ handle: { sessionKey } }: { handle: Handle }): Promise<void> {
    const session = this.#sessions.get(sessionKey);
    this.#sessions.delete(sessionKey);
    await session?.stop();
  }

  /** Until a backend has started, it is given the benefit of the doubt about steers and images. */
  async getCapabilities({ handle }: { handle?: Handle } = {}): Promise<Capabilities> {
    const {
      options = [],
      steer = true,
      images = true,
    } = (handle && this.#sessions.get(handle.sessionKey)?.offers) ?? {};
    const readOnly = handle && backendOf(this.#supplies.config(), handle.agent).readOnlyMode;
    const configOptions = [...new Set([...CONFIG_OPTIONS, ...options])];
    return { modes: readOnly ? ["default", "read-only"] : ["default"], configOptions, steer, images };
  }

  async getStatus({ handle }: { handle: Handle }): Promise<RuntimeStatus> {
    return this.#session(handle).status;
  }

  /** This and an option hold from the next turn on. */
  async setMode({ handle, mode }: { handle: Handle; mode: string }): Promise<void> {
    const { modes } = await this.getCapabilities({ handle });
    const known = modes.find((candidate) => candidate === mode);
    if (!known)
      throw new HoldfastError("invalid_request", `The mode must be one of ${modes.join(", ")}, not "${mode}".`);
    this.#session(handle).mode = known;
  }

  async setConfigOption({ handle, key, value }: { handle: Handle; key: string; value: string }): Promise<void> {
    const { configOptions } = await this.getCapabilities({ handle });
    if (!configOptions.includes(key)) {
      throw new HoldfastError("invalid_request", `The key must be one of ${configOptions.join(", ")}, not "${key}".`);
    }
    this.#session(handle).choices.set(key, value);
  }

  /** Starts each backend that an agent uses, and shakes hands. It opens no session, and so calls no model. */
  async doctor(): Promise<{ ok: boolean; checks: Check[] }> {
    const config = this.#supplies.config();
    const backends = config.agents.filter(({ runtime }) => runtime === "acp").map(({ id }) => backendOf(config, id));
    const checks = await Promise.all(
      [...new Map(backends.map((it) => [it.name, it])).values()].map((it) => this.#check(it)),
    );
    return { ok: checks.every(({ ok }) => ok), checks };
  }

  async #check(backend: Backend): Promise<Check> {
    const name = `backend ${backend.name}`;
    const process = new BackendProcess(backend, tmpdir(), this.#supplies, acp.client());
    try {
      const { agentInfo, agentCapabilities: can } = await process.initialize();
      const program = agentInfo ? `${agentInfo.name} ${agentInfo.version}` : backend.command[0];
      const resumes = can?.loadSession || can?.sessionCapabilities?.resume ? "can" : "cannot";
      return { name, ok: true, detail: `${program} answers, and ${resumes} resume sessions` };
    } catch (error) {
      const remedy = `Try ${backend.command[0]} by hand, and check acp.backends.${backend.name}.`;
      return { name, ok: false, detail: redact(`${messageOf(error)}\n${remedy}`, this.#supplies.config().secrets) };
    } finally {
      await process.stop();
    }
  }

  #session({ sessionKey }: Handle): BackendSession {
    const session = this.#sessions.get(sessionKey);
    if (session) return session;
    throw new HoldfastError("not_found", `The session ${sessionKey} is not open.`);
  }
}
