import type { ModelServer } from "./model-server.ts";
import type { Contender, Subject } from "./subject.ts";

export interface Figure {
  /** Stays the same between releases, for scripts that read `--json`. */
  id: string;
  label: string;
  unit: "ms" | "MB" | "KB" | "turns/s" | "a turn" | "%";
  /** The median, when there were several samples. */
  value: number;
  p95?: number;
  samples?: number;
  /** The most that `value` should be. */
  aim?: number;
  /** The longest that the gateway's event loop stood still meanwhile, and the most memory that it held. */
  stallMs?: number;
  peakMb?: number;
}

export interface Bench<Measured extends Contender = Subject> {
  subject: Measured;
  model: ModelServer;
  /** Removed when the measure ends. */
  install(): ReturnType<Measured["install"]>;
}

/** For a measure that every runtime can be put through. */
export type SharedBench = Bench<Contender>;

export type Measure = (bench: Bench) => Promise<Figure[]>;
