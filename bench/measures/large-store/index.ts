import { SURFACE } from "../../holdfast/surface.ts";
import type { Bench, Figure } from "../../measure.ts";
import { ANSWER } from "../../model-server.ts";
import { crash, manyClients } from "./clients.ts";
import { largeMessages, longSession } from "./logs.ts";
import { manyApprovals, manyJobs, manyPeople } from "./records.ts";
import { routes, settings, workspace } from "./rest.ts";
import { manySessions, upkeep } from "./sessions.ts";
import { type Size, Trial } from "./trial.ts";

const SIZES: Size[] = [
  { name: "usual", sessions: 2000, messages: 500, clients: 10, records: 10, messageBytes: 10_000 },
  { name: "large", sessions: 100_000, messages: 50_000, clients: 1000, records: 1000, messageBytes: 1_000_000 },
];

const PARTS = [manySessions, longSession, largeMessages, manyClients, crash, manyJobs, manyPeople, manyApprovals];

const UNTIMED = {
  setup: "It waits for a person.",
  demo: "It plays a tour at reading speed, in a home of its own.",
  acp: "It serves an editor until that leaves, with the methods that are timed here.",
  "mcp login": "It waits for a person and another server.",
  "mcp logout": "It deletes the file that a login wrote.",
  "import openclaw": "Its time follows from the other program's files.",
  "store copy": "It needs PostgreSQL, and no gateway may run meanwhile.",
};

/** Every command, method and route, and the tools that read the store, at a usual size and at a large one. */
export async function largeStore({ install, model }: Bench): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const size of SIZES) {
    const trial = new Trial(size, install(), model);
    await trial.home.runOnce("hi", ANSWER);
    trial.home.multiply(size);
    for (const line of ["--help", "config get gateway.port", "session list"]) await trial.quickCommand(line);
    await trial.start();
    for (const part of [...PARTS, routes, settings, workspace, upkeep]) await part(trial);
    const missing = SURFACE.filter((name) => !trial.covered.has(name) && !Object.hasOwn(UNTIMED, name));
    if (missing.length > 0) throw new Error(`Time these, or give a reason in UNTIMED: ${missing.join(", ")}.`);
    figures.push(...trial.figures);
  }
  return figures;
}
