import { availableParallelism, cpus, loadavg } from "node:os";
import { AIMS } from "./aims.ts";
import type { Figure } from "./measure.ts";

const HEADING = ["Measure", "Result", "p95", "Samples", "Aim", "Longest stall", "Peak memory"];

export interface Report {
  machine: { node: string; platform: string; processor: string; cores: number; loadAtStart: number };
  figures: Figure[];
}

export function describeMachine(): Report["machine"] {
  return {
    node: process.version,
    platform: `${process.platform} ${process.arch}`,
    processor: cpus()[0]?.model ?? "unknown processor",
    cores: availableParallelism(),
    loadAtStart: loadavg()[0] ?? 0,
  };
}

export function formatMachine({ node, platform, processor, cores, loadAtStart }: Report["machine"]): string {
  return `Node ${node}, ${platform}, ${cores} cores of ${processor}, load ${loadAtStart.toFixed(1)} at the start.`;
}

export function formatReport({ machine, figures }: Report): string {
  const rows = figures.map(rowOf);
  const isFilled = (_: string, column: number): boolean => rows.some((row) => row[column]);
  const table = formatTable([HEADING, ...rows].map((row) => row.filter(isFilled)));
  return `${formatMachine(machine)}\n\n${table}`;
}

/** Markdown that also lines up in a terminal. The first row is the heading. */
export function formatTable([heading = [], ...rows]: string[][]): string {
  const widths = heading.map((_, column) => Math.max(...[heading, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${widths.map((width, column) => row[column]?.padEnd(width)).join(" | ")} |`;
  return [heading, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

export function amount(value: number | undefined, unit: Figure["unit"]): string {
  if (value === undefined) return "";
  return `${value >= 100 ? Math.round(value).toLocaleString("en") : Number(value.toPrecision(3))} ${unit}`;
}

function rowOf({ label, unit, value, p95, samples, aim, stallMs, peakMb }: Figure): string[] {
  const verdict = aim === undefined ? "" : `${amount(aim, unit)}, ${value <= aim ? "met" : "missed"}`;
  const stall = amount(stallMs, "ms") + ((stallMs ?? 0) > AIMS.stallMs ? ", missed" : "");
  return [label, amount(value, unit), amount(p95, unit), String(samples ?? ""), verdict, stall, amount(peakMb, "MB")];
}
