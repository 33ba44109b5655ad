import type { ToolContext } from "../../../core/tool.ts";
import type { ToolSettings } from "../../settings.ts";
import type { Wrapper } from "../launch.ts";
import { availability } from "./availability.ts";
import { confinedEnvironment } from "./environment.ts";
import { hintFor } from "./hints.ts";
import { planLayout } from "./plan.ts";
import { scratchFor } from "./scratch.ts";
import { watch } from "./watch.ts";

export { availability };

/** The limits around one command. */
export interface Enclosure {
  wrapper: Wrapper;
  env: NodeJS.ProcessEnv;
  /** Must be called when the command has ended. Says what it had to put right. */
  close(): string[];
  explainFailure(output: string): string[];
}

export async function enclose(
  context: ToolContext,
  settings: ToolSettings,
  { cwd, network }: { cwd: string; network: boolean },
): Promise<Enclosure> {
  const { mechanism, obstacle } = await availability();
  if (!mechanism) throw new Error(`The command was not run. ${obstacle}`);
  const scratch = scratchFor(settings.home, context);
  const circumstances = { context, settings, scratch, mounts: mechanism.mounts };
  const layout = await planLayout(circumstances);
  if (!layout.shows(cwd)) {
    throw new Error(`A confined command cannot see ${cwd}. Change cwd, or ask with unconfined=true.`);
  }
  return {
    wrapper: mechanism.wrap({ layout, cwd, network, scratch }),
    env: confinedEnvironment(circumstances, layout, network),
    close: watch(layout),
    explainFailure: (output) => hintFor(output, { network, sandboxed: context.sandboxed }),
  };
}
