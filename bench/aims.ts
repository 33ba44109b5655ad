export const AIMS = {
  commandMs: 150,
  idlePercent: 0.1,
  warmTurnMs: 4,
  pageKb: 150,
  pageOpenMs: 500,
  resumeMs: 1000,
  spawnMs: 5,
  notesSearchMs: 50,
  undoMs: 200,
  searchMs: 100,
  stallMs: 50,
} as const;

/** The rows of the comparison, each with how many times less than the better OpenClaw it should be. */
export const GOALS: Record<string, number> = {
  "server.start": 8,
  run: 8,
  request: 5,
  "memory.settled": 5,
  "turn.warm": 4,
  "turn.new": 10,
  "turn.200": 3,
  "turn.reads": 3,
  "turn.chunks": 8,
  "turn.load": 10,
  "memory.loaded": 5,
  size: 7,
};
