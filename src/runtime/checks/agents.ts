import { constants, existsSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { AgentConfig } from "../../core/config.ts";
import { NO_MODEL } from "../../core/errors.ts";
import { formatModelRef } from "../../core/model.ts";
import { isInside } from "../../core/paths.ts";
import type { Check } from "../../core/protocol.ts";
import { type NewSession, OWNER } from "../../core/session.ts";
import type { Services } from "../services.ts";
import { reportWindow } from "../window.ts";
import { check, inTime, requireNone } from "./check.ts";
import { may } from "./home.ts";

/** Each model once, however many agents use it. */
export function checkModels({ config, models }: Services): Promise<Check>[] {
  const refs = config.current.agents.flatMap(({ runtime, model, fallbacks }) =>
    runtime === "embedded" && model ? [model, ...fallbacks] : [],
  );
  return [...new Map(refs.map((ref) => [formatModelRef(ref), ref]))].map(([name, ref]) =>
    check(`model ${name}`, async () =>
      inTime((await models.get(ref)).diagnose?.() ?? Promise.resolve("not contacted")),
    ),
  );
}

export async function checkAgent({ config, runtimes }: Services, agent: AgentConfig): Promise<string> {
  const { runtime, model, workspace } = agent;
  if (!model) throw new Error(NO_MODEL);
  if (runtime !== "embedded") await runtimes.get(runtime);
  let folder = workspace;
  while (!existsSync(folder)) folder = dirname(folder);
  if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder. Set workspace to one.`);
  if (!may(constants.W_OK, folder)) {
    throw new Error(`You may not write to ${folder}. Change its permissions, or set workspace to another folder.`);
  }
  const { home } = config.current;
  if (existsSync(home) && isInside(realpathSync(home), realpathSync(folder))) {
    throw new Error(`${workspace} is inside ${home}, which is closed to tools. Set workspace to another folder.`);
  }
  return `${formatModelRef(model)}, working in ${workspace}`;
}

export async function checkWorkspace(services: Services, { id: agentId }: AgentConfig): Promise<string> {
  const settings = { agentId };
  const session: NewSession = { key: "", owner: OWNER, mode: "oneshot", sandboxed: false, cwd: undefined, settings };
  const { used, threshold, parts, problems } = await reportWindow(services, session);
  const start = `a conversation starts at about ${used} tokens`;
  const tooSmall = `There is no room: ${start}, and is shortened past ${threshold}. Raise the model's contextWindow.`;
  requireNone(threshold !== null && used >= threshold ? [...problems, tooSmall] : problems);
  return `${start}: ${parts.map(({ name, tokens }) => `${name} ${tokens}`).join(", ")}`;
}
