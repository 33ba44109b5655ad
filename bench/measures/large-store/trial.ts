import type { Method, Params, Result } from "../../../src/core/protocol.ts";
import { AIMS } from "../../aims.ts";
import type { Figure } from "../../measure.ts";
import type { ModelServer } from "../../model-server.ts";
import type { Gauge } from "../../strain.ts";
import type { Chat, Installation, Server, ToolCall } from "../../subject.ts";
import { milliseconds, repeat } from "../../timing.ts";
import { answered } from "../../turns.ts";

export interface Size {
  name: string;
  sessions: number;
  messages: number;
  clients: number;
  /** Of jobs, approvals, grants and people each. */
  records: number;
  messageBytes: number;
}

/** Times steps against one gateway, and remembers which methods and commands they were. */
export class Trial {
  readonly figures: Figure[] = [];
  readonly covered = new Set<string>();
  readonly size: Size;
  readonly home: Installation;
  readonly model: ModelServer;
  server!: Server & { gauge: Gauge };
  chat!: Chat;

  constructor(size: Size, home: Installation, model: ModelServer) {
    this.size = size;
    this.home = home;
    this.model = model;
  }

  /** Its first request is part of the start. */
  async start(note = ""): Promise<void> {
    this.covered.add("gateway start");
    this.server = await this.home.startGauged();
    const value = this.server.process.ageMs;
    this.chat = await this.server.connect();
    this.#record(`gateway start${note}`, { unit: "ms", value });
  }

  async step<Outcome>(label: string, work: () => Promise<Outcome>): Promise<Outcome> {
    let outcome: Outcome | undefined;
    const strain = await this.server.gauge.during(async () => {
      outcome = await work();
    });
    this.#record(label, strain);
    return outcome as Outcome;
  }

  method<Name extends Method>(name: Name, params: Params<Name>, note = ""): Promise<Result<Name>> {
    this.covered.add(name);
    return this.step(`${name}${note}`, () => this.chat.request(name, params));
  }

  /** Through the gateway. */
  async command(name: string, ...args: string[]): Promise<void> {
    this.covered.add(name);
    const shown = args.map((arg) => (/^(\/|ap_)/.test(arg) ? "…" : arg));
    await this.step([name, ...shown].join(" "), () => this.home.command([...name.split(" "), ...args]));
  }

  /** For when no gateway runs. */
  async quickCommand(line: string): Promise<void> {
    const times = await repeat(5, () => this.home.command(line.split(" ")));
    this.#record(`${line}, with no gateway`, { ...milliseconds(times), aim: AIMS.commandMs });
  }

  /** For a step that the gateway does not outlive. */
  async last(name: string, work: () => Promise<number>): Promise<void> {
    this.covered.add(name);
    this.#record(name, { unit: "ms", value: await work() });
  }

  /** A whole turn with this one call. Gives its result, as the model gets it. */
  async tool(
    call: ToolCall,
    expected: RegExp,
    { session = `tool-${this.figures.length}`, note = "" } = {},
  ): Promise<string> {
    let result = "";
    this.model.behaviour = (tail) => {
      if (!tail.startsWith('"role":"tool"')) return tail.includes("Use the tool.") ? call : "answer";
      result = tail.slice(0, 50_000);
      return "answer";
    };
    await this.step(`A turn with ${call.name}${note}`, () => answered(this.chat.ask(session, "Use the tool.")));
    this.model.behaviour = () => "answer";
    if (!expected.test(result)) throw new Error(`${call.name} gave ${result.slice(0, 500)}`);
    return result;
  }

  #record(label: string, measured: Omit<Figure, "id" | "label">): void {
    const { name } = this.size;
    const id = `${name}.${label.toLowerCase().replace(/[^\w.]+/g, "-")}`;
    this.figures.push({ id, label: `${name}: ${label}`, ...measured });
  }
}

export function check(holds: unknown, what: string): void {
  if (!holds) throw new Error(`Expected ${what}.`);
}
