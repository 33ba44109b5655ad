import { atMost } from "../../core/at-most.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import type { Check } from "../../core/protocol.ts";
import type { AgentRuntime, Capabilities, Handle, RuntimeLoader } from "../../core/runtime.ts";

/** How long a runtime has to close a session. */
const CLOSE_MS = 5000;
const PLAIN: Capabilities = { modes: ["default"], configOptions: [], steer: false, images: true };

/** The runtimes that an agent can name, besides `embedded`. Each is loaded when it is first needed. */
export class RuntimeRegistry {
  readonly #loaders: ReadonlyMap<string, RuntimeLoader>;
  readonly #loaded = new Map<string, Promise<AgentRuntime>>();
  /** By session: the runtime that has it open. */
  readonly #open = new Map<string, { runtime: AgentRuntime; handle: Handle }>();
  readonly #closing = new Set<Promise<void>>();

  constructor(loaders: ReadonlyMap<string, RuntimeLoader>) {
    this.#loaders = loaders;
  }

  async get(name: string): Promise<AgentRuntime> {
    const load = this.#loaders.get(name);
    if (!load) {
      const names = ["embedded", ...this.#loaders.keys()].join(", ");
      throw new HoldfastError("invalid_config", `There is no runtime "${name}". The runtimes are ${names}.`);
    }
    const loaded = this.#loaded.get(name) ?? Promise.resolve(load());
    this.#loaded.set(name, loaded);
    loaded.catch(() => this.#loaded.delete(name));
    return loaded;
  }

  async open(name: string, session: Parameters<AgentRuntime["ensureSession"]>[0]): Promise<Handle> {
    const runtime = await this.get(name);
    const { handle: earlier } = this.#open.get(session.sessionKey) ?? {};
    if (earlier && earlier.agent !== session.agent) await this.release(session.sessionKey, "Another agent took over.");
    const handle = await runtime.ensureSession(session);
    this.#open.set(session.sessionKey, { runtime, handle });
    return handle;
  }

  /** Never rejects, since the session is left behind either way. */
  async release(sessionKey: string, reason: string): Promise<void> {
    const open = this.#open.get(sessionKey);
    this.#open.delete(sessionKey);
    const closing = atMost(
      CLOSE_MS,
      (async () => open?.runtime.close({ handle: open.handle, reason }))().catch(() => {}),
    );
    this.#closing.add(closing);
    await closing;
    this.#closing.delete(closing);
  }

  async capabilities(name: string, handle: Handle | undefined): Promise<Capabilities> {
    return (await (await this.get(name)).getCapabilities?.({ handle })) ?? PLAIN;
  }

  async diagnose(names: string[]): Promise<Check[]> {
    const used = [...new Set(names)].filter((name) => this.#loaders.has(name));
    const reports = used.map((name) =>
      this.get(name)
        .then(async (runtime) => (await runtime.doctor?.())?.checks ?? [])
        .catch((error: unknown) => [{ name: `runtime ${name}`, ok: false, detail: messageOf(error) }]),
    );
    return (await Promise.all(reports)).flat();
  }

  async stop(): Promise<void> {
    for (const sessionKey of this.#open.keys()) void this.release(sessionKey, "Holdfast is stopping.");
    await Promise.all(this.#closing);
  }
}
