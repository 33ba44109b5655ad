import { registerTool } from "../../core/registration.ts";
import { estimateTextTokens } from "../../core/tokens.ts";
import {
  type Audience,
  type JSONSchema,
  type Tool,
  type ToolSource,
  type ToolSpec,
  wireName,
} from "../../core/tool.ts";

/** The tools that a model is shown. */
export interface Offer {
  specs: readonly ToolSpec[];
  tokens: number;
}

export class ToolRegistry {
  readonly #tools = new Map<string, Tool>();
  readonly #offers = new Map<string, Offer>();
  readonly #sources: ToolSource[] = [];
  readonly #ofSessions = new Map<string, ToolRegistry[]>();

  register(tool: Tool): void {
    registerTool(this.#tools, tool);
    if (tool.source) this.#sources.push(tool.source);
  }

  /** For one session, these take the place of their namesakes until `ended`. The latest that has not ended counts. */
  replaceFor(sessionKey: string, replacements: Tool[], ended: AbortSignal): void {
    const own = new ToolRegistry();
    for (const tool of this.all()) own.register(replacements.find(({ name }) => name === tool.name) ?? tool);
    this.#ofSessions.set(sessionKey, [own, ...(this.#ofSessions.get(sessionKey) ?? [])]);
    ended.addEventListener("abort", () => {
      const others = this.#ofSessions.get(sessionKey)?.filter((it) => it !== own) ?? [];
      if (others.length > 0) this.#ofSessions.set(sessionKey, others);
      else this.#ofSessions.delete(sessionKey);
    });
  }

  of(sessionKey: string): ToolRegistry {
    return this.#ofSessions.get(sessionKey)?.[0] ?? this;
  }

  /** Brings the tools that come and go up to date, for a call to `name` or else for a request to the model. */
  async prepare(signal: AbortSignal, name?: string): Promise<void> {
    for (const source of this.#sources) await source.prepare(signal, name);
  }

  find(name: string): Tool | undefined {
    return this.#tools.get(wireName(name)) ?? this.#sources.map((source) => source.find(name)).find(Boolean);
  }

  all(): Tool[] {
    return [...this.#tools.values()];
  }

  /** The tools that are on offer now, or only the named ones among them. */
  offer(only?: readonly string[], audience: Audience = {}): Offer {
    const candidates = [...this.all(), ...this.#sources.flatMap((source) => source.offered())];
    const tools = candidates.filter(
      (tool) => (only?.includes(tool.name) ?? true) && (tool.offered?.(audience) ?? true),
    );
    const key = tools.map(({ name }) => name).join();
    let offer = this.#offers.get(key);
    if (!offer?.specs.every((spec, at) => isCurrent(spec, tools[at]))) {
      const specs = tools.map((tool) => ({
        name: tool.name,
        description: tool.description,
        inputSchema: shownOf(tool),
      }));
      offer = { specs, tokens: specs.length === 0 ? 0 : estimateTextTokens(JSON.stringify(specs)) };
      this.#offers.set(key, offer);
    }
    return offer;
  }
}

function isCurrent({ description, inputSchema }: ToolSpec, tool: Tool | undefined): boolean {
  return description === tool?.description && inputSchema === shownOf(tool);
}

function shownOf(tool: Tool): JSONSchema {
  return tool.shownSchema ?? tool.inputSchema;
}
