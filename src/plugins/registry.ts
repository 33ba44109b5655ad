import { atMost } from "../core/at-most.ts";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { ChangeBy, Extensions, Hooks, Plugin, PluginApi } from "../core/plugin.ts";
import { register, registerTool } from "../core/registration.ts";
import type { RuntimeLoader } from "../core/runtime.ts";
import type { Tool } from "../core/tool.ts";

/** With what each may change. */
const HOOKS: Record<keyof Hooks, readonly string[]> = {
  beforeTurn: ["text", "refuse"],
  afterTurn: [],
  beforeTool: ["refuse"],
  afterTool: ["content"],
  stop: [],
};

interface Handler {
  plugin: string;
  hook: keyof Hooks;
  handle(facts: object): unknown;
}

/** All that the built-in parts and the plugins have added. */
export class Registry implements Extensions {
  readonly tools = new Map<string, Tool>();
  readonly channels = new Map<string, Parameters<PluginApi["addChannel"]>[0]>();
  readonly providers = new Map<string, Parameters<PluginApi["addProvider"]>[1]>();
  readonly runtimes = new Map<string, RuntimeLoader>();
  readonly stores = new Map<string, Parameters<PluginApi["addStore"]>[1]>();
  readonly health = new Map<string, { problem?: string }>();
  readonly #authors = new Map<Tool, string>();
  readonly #handlers: Handler[] = [];
  readonly #log: Logger;
  readonly #limitMs: number;

  constructor(log: Logger, limitMs: number) {
    this.#log = log;
    this.#limitMs = limitMs;
  }

  /** Adds all that a plugin declares, or nothing if it throws. */
  async install<Options>(plugin: string, setUp: Plugin<Options>, options: Options): Promise<void> {
    const takeBack: (() => unknown)[] = [];
    let open = true;
    const declare = (step: () => () => unknown): void => {
      if (open) takeBack.push(step());
      // Thrown from a timer or a callback, this would end the process.
      else if (!this.health.get(plugin)?.problem)
        this.report(plugin, "to add a part", "Its function had returned already.");
    };
    const add = <Part>(kind: string, parts: Map<string, Part>, name: string, part: Part): void =>
      declare(() => {
        if (typeof name === "string" && /^[^\s/:]+$/.test(name)) return register(kind, parts, name, part);
        throw new Error(`A ${kind.toLowerCase()} needs a name without spaces, slashes or colons.`);
      });
    const api: PluginApi = {
      addTool: (tool) => {
        declare(() => registerTool(this.tools, tool));
        this.#authors.set(tool, plugin);
      },
      addChannel: (channel) => add("Channel", this.channels, channel?.name, channel),
      addProvider: (name, modelFor) => add("Provider", this.providers, name, modelFor),
      addRuntime: (name, runtime) => {
        if (name === "embedded") throw new Error(`Runtime ${name} already registered`);
        add("Runtime", this.runtimes, name, typeof runtime === "function" ? runtime : () => runtime);
      },
      addStore: (name, open) => add("Store", this.stores, name, open),
      on: (hook, handle) =>
        declare(() => {
          const names = Object.keys(HOOKS);
          if (!names.includes(hook)) throw new Error(`There is no hook ${hook}. The hooks are ${names.join(", ")}.`);
          this.#handlers.push({ plugin, hook, handle } as Handler);
          return () => this.#handlers.pop();
        }),
      log: this.#log,
    };
    try {
      await this.#inTime(setUp(api, options));
    } catch (error) {
      for (const step of takeBack) step();
      throw error;
    } finally {
      open = false;
    }
  }

  /** For the built-in tools, which are made later than the plugins but keep their names and their place. */
  async installFirst(setUp: Plugin): Promise<void> {
    const later = [...this.tools];
    this.tools.clear();
    await this.install("holdfast", setUp, {});
    for (const [key, tool] of later) {
      if (!this.tools.has(key)) this.tools.set(key, tool);
      else this.report(this.#authors.get(tool) ?? "", "to add a tool", `Tool ${tool.name} already registered`);
    }
  }

  get problems(): string[] {
    return [...this.health.values()].flatMap(({ problem }) => problem ?? []);
  }

  report(plugin: string, when: string, error: unknown): void {
    const problem = `The plugin ${plugin} failed ${when}: ${messageOf(error)}`;
    this.health.set(plugin, { problem });
    this.#log.error(problem);
  }

  has(hook: keyof Hooks): boolean {
    return this.#handlers.some((handler) => handler.hook === hook);
  }

  async run<Name extends keyof Hooks>(hook: Name, facts: object): Promise<Partial<ChangeBy<Name>>> {
    const changes: Record<string, unknown> = {};
    for (const { plugin, handle } of this.#handlers.filter((handler) => handler.hook === hook)) {
      // A copy, so that a handler changes nothing but by what it returns.
      const seen = structuredClone({ ...facts, ...changes }) as { result?: object };
      if (seen.result && changes.content !== undefined) seen.result = { ...seen.result, content: changes.content };
      try {
        const change = (await this.#inTime(handle(seen))) as typeof changes | undefined;
        for (const key of HOOKS[hook]) if (change?.[key] !== undefined) changes[key] = change[key];
      } catch (error) {
        this.report(plugin, `in ${hook}`, error);
      }
      if (changes.refuse) break;
    }
    return changes as Partial<ChangeBy<Name>>;
  }

  async #inTime(work: unknown): Promise<unknown> {
    if (!(work instanceof Promise)) return work;
    const finished = await atMost(this.#limitMs, Promise.all([work]));
    if (!finished) throw new Error(`it took over ${this.#limitMs} ms (tools.timeoutMs).`);
    return finished[0];
  }
}
