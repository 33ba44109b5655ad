import { join } from "node:path";
import type { Child } from "./child.ts";
import type { Figure } from "./measure.ts";
import { timed } from "./timing.ts";

/** Node's arguments for a process that a `Gauge` is to read. */
export const WITH_PROBE = ["--import", join(import.meta.dirname, "holdfast/probe.mjs")];

export type Strain = Required<Pick<Figure, "unit" | "value" | "stallMs" | "peakMb">>;

/** Tells what a piece of work costs a gateway: the longest stall of its event loop, and its peak of resident memory. */
export class Gauge {
  readonly #gateway: Child;
  #readings = 0;

  constructor(gateway: Child) {
    this.#gateway = gateway;
  }

  /** One at a time. */
  async during(work: () => unknown): Promise<Strain> {
    await this.read();
    const value = await timed(work);
    return { unit: "ms", value, ...(await this.read()) };
  }

  /** The worst since the last reading, or since the start. */
  async read(): Promise<Pick<Strain, "stallMs" | "peakMb">> {
    const line = new RegExp(`probe ${++this.#readings} (.+)\n`);
    process.kill(this.#gateway.pid, "SIGUSR2");
    return JSON.parse(await this.#gateway.prints((output) => line.exec(output)?.[1]));
  }
}
