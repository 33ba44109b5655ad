import type { Bench, Figure } from "../../measure.ts";
import type { Gauge } from "../../strain.ts";
import type { Chat, Installation, Server } from "../../subject.ts";
import { milliseconds, repeat, timed } from "../../timing.ts";
import { answered } from "../../turns.ts";

export const MB = 1024 * 1024;
/** The start of a result as it is sent. The bare word would also be found in an error that quotes the command. */
export const RAN = '"content":"ran\\n';
const LINE = "The quick brown fox jumps over the lazy dog again\n";
const USUAL_SAMPLES = 5;

interface Gateway {
  server: Server & { gauge: Gauge };
  chat: Chat;
  tool: string;
}

export function lines(bytes: number): string {
  return LINE.repeat(Math.round(bytes / LINE.length));
}

/** Times whole turns in one home. A turn whose tool gives anything but the expected result stops the run. */
export class Trials {
  readonly figures: Figure[] = [];
  readonly home: Installation;
  readonly #model: Bench["model"];
  #gateway: Gateway | undefined;
  #sessions = 0;

  constructor({ install, model }: Bench) {
    this.#model = model;
    this.home = install();
    this.home.configure({
      policy: {
        confinedCommands: "allow",
        rules: ["fs.delete", "notes.delete"].map((tool) => ({ action: "allow", tool })),
      },
    });
  }

  /** Each tool gets a new gateway, so that it is not charged for the memory of another. */
  async begin(tool: string): Promise<void> {
    await this.start(tool);
    await this.#ask(this.#newSession());
  }

  /** The same, without a first turn to warm it up. */
  async start(tool: string): Promise<void> {
    await this.#gateway?.server.process.stop();
    const server = await this.home.startGauged();
    this.#gateway = { server, chat: await server.connect(), tool };
  }

  /** The median of several calls, after one that loads the tool's code. */
  async usual(label: string, argsAt: (index: number) => object, expected: string): Promise<void> {
    await this.call(argsAt(0), expected);
    await this.record(label, (index) => this.call(argsAt(index + 1), expected), USUAL_SAMPLES);
  }

  large(label: string, args: object, expected: string): Promise<void> {
    return this.record(label, () => this.call(args, expected));
  }

  turn(label: string): Promise<void> {
    return this.record(label, () => this.#ask(this.#newSession()));
  }

  /** Of the latest call. */
  undo(label: string): Promise<void> {
    return this.record(`/undo ${label}`, async () => {
      const report = await this.#running.chat.ask(`bench-${this.#sessions}`, "/undo");
      if (!report.startsWith("Undid the turn") || report.includes("Left ("))
        throw new Error(`The undo failed: ${report}`);
    });
  }

  /** Gives the result. */
  async call(args: object, expected: string, tool = this.#running.tool, session = this.#newSession()): Promise<string> {
    let result = "";
    this.#model.behaviour = (tail) => {
      if (!tail.startsWith('"role":"tool"')) return { name: tool.replace(".", "_"), args };
      result = tail.slice(0, tail.indexOf('"tool_call_id"'));
      return "answer";
    };
    await answered(this.#running.chat.ask(session, "Go."));
    if (result.includes(expected)) return result;
    throw new Error(`Expected ${expected} from ${tool}, and got ${result.slice(0, 500)}`);
  }

  async record(what: string, work: (index: number) => Promise<unknown>, samples = 1): Promise<void> {
    const { server, tool } = this.#running;
    let times: number[] = [];
    const strain = await server.gauge.during(async () => {
      times = await repeat(samples, (index) => timed(() => work(index)));
    });
    const id = `${tool}.${what.replace(/\W+/g, "-")}`;
    this.figures.push({ id, label: `${tool}: ${what}`, ...strain, ...milliseconds(times) });
  }

  get #running(): Gateway {
    if (!this.#gateway) throw new Error("No tool has been begun.");
    return this.#gateway;
  }

  #newSession(): string {
    return `bench-${++this.#sessions}`;
  }

  #ask(session: string): Promise<void> {
    this.#model.behaviour = () => "answer";
    return answered(this.#running.chat.ask(session, "hi"));
  }
}
