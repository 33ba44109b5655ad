import type { Measure } from "../../measure.ts";
import { commands } from "./commands.ts";
import { deepWorkspace, files, wideFolder } from "./files.ts";
import { memory, notes, skills } from "./knowledge.ts";
import { Trials } from "./trials.ts";
import { web } from "./web.ts";

const PARTS = { files, folder: wideFolder, workspace: deepWorkspace, commands, web, notes, memory, skills };

/** Each part has a home of its own. */
function measureOf(parts: ((trials: Trials) => Promise<void>)[]): Measure {
  return async (bench) => {
    const figures = [];
    for (const part of parts) {
      const trials = new Trials(bench);
      await part(trials);
      await trials.home.remove();
      figures.push(...trials.figures);
    }
    return figures;
  };
}

/** Every tool at a usual size and at a large one: `tools`, or one part of it, such as `tools-web`. */
export const TOOL_MEASURES: Record<string, Measure> = {
  tools: measureOf(Object.values(PARTS)),
  ...Object.fromEntries(Object.entries(PARTS).map(([name, part]) => [`tools-${name}`, measureOf([part])])),
};
