import type { Measure } from "../measure.ts";
import { cluster, crowd } from "./cluster.ts";
import { commands } from "./commands.ts";
import { endurance } from "./endurance.ts";
import { floor } from "./floor.ts";
import { gateway } from "./gateway.ts";
import { idle } from "./idle.ts";
import { largeStore } from "./large-store/index.ts";
import { longSession } from "./long-session.ts";
import { notes } from "./notes.ts";
import { page } from "./page.ts";
import { resume } from "./resume.ts";
import { runStart } from "./run-start.ts";
import { search } from "./search.ts";
import { serverStart } from "./server-start.ts";
import { size } from "./size.ts";
import { socketTurn } from "./socket-turn.ts";
import { spawn } from "./spawn.ts";
import { TOOL_MEASURES } from "./tools/index.ts";
import { undo } from "./undo.ts";

/** Those that the comparison takes of every runtime. */
export const SHARED_MEASURES = { "server-start": serverStart, "run-start": runStart, gateway, size };

/** These take a minute or more, and run only when they are named. */
export const SLOW_MEASURES: Record<string, Measure> = {
  endurance,
  idle,
  search,
  "large-store": largeStore,
  ...TOOL_MEASURES,
};

export const MEASURES: Record<string, Measure> = {
  ...SHARED_MEASURES,
  resume,
  commands,
  "socket-turn": socketTurn,
  undo,
  notes,
  spawn,
  "long-session": longSession,
  crowd,
  cluster,
  page,
  floor,
};
