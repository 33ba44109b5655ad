import type { ConfigSource } from "../../config/files.ts";
import { realAsFarAsItGoes } from "../../config/sections/policy.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { isInside } from "../../core/paths.ts";
import { channelOf } from "../../core/session.ts";
import type { Store } from "../../core/store.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { addAgents } from "../agents.ts";
import type { Item, Step } from "../plan.ts";
import { type Addition, SettingsDraft } from "../settings.ts";
import { admittedIn, ownersIn } from "./channels.ts";
import { translateJson } from "./from-json.ts";
import { translateYaml } from "./from-yaml.ts";
import { planJobs } from "./jobs.ts";
import { addKeys, findKeys } from "./keys.ts";
import { leftovers } from "./leftovers.ts";
import { translateProviders } from "./models.ts";
import { Sessions } from "./sessions.ts";
import { entriesOf, listOf, Source } from "./source.ts";
import { openState } from "./state.ts";
import { Translation } from "./translation.ts";
import { planWorkspaces } from "./workspaces.ts";

export interface Request {
  folder: string | undefined;
  /** Further owners, as `channel:id`. */
  owners: string[];
  /** Picks the owner's accounts among the people of new channels that would have no owner. */
  chooseOwners?(people: string[]): Promise<string[]>;
}

export interface Host {
  settings: ConfigSource;
  /** Creates nothing in a home that has no store yet. */
  reading<Result>(use: (store: Store) => Promise<Result>): Promise<Result>;
  writing<Result>(use: (runtime: Runtime) => Promise<Result>): Promise<Result>;
}

export interface Plan {
  source: string;
  warnings: string[];
  items: Item[];
  /** Each step is whole or absent, so a later plan holds exactly those that an interrupted one did not get to. */
  apply(): Promise<Item[]>;
}

export async function planImport(request: Request, host: Host): Promise<Plan> {
  const { env, catalogue } = host.settings;
  const source = await Source.open(request.folder, env);
  const draft = await SettingsDraft.open(host.settings, source.variables);
  const { home, file } = await draft.config();
  if ([home, file].some((path) => isInside(source.folder, realAsFarAsItGoes(path)))) {
    throw new HoldfastError(
      "invalid_request",
      `${source.folder} holds Holdfast's own state. Give OpenClaw's a folder of its own.`,
    );
  }
  const state = openState(source);
  const keys = findKeys(state, catalogue);
  const named = await ownersFor(request, source, draft);
  const from = new Translation(source);
  if (source.isYaml) translateYaml(from);
  else {
    translateProviders(from, keys.usable, catalogue);
    translateJson(from, named);
  }

  const steps: Step[] = [];
  const add = async (additions: Addition[]): Promise<void> => {
    for (const addition of additions) steps.push(await draft.add(addition));
  };
  await host.reading(async (store) => {
    const hasSessions = (await store.listSessions({ limit: 1, offset: 0 })).length > 0;
    await add(from.early);
    steps.push(...addKeys(draft, keys, from.early, catalogue), ...(await addAgents(draft, from.agents, hasSessions)));
    await add(from.late);
    const config = await draft.config();
    const configured = entriesOf(draft.at("channels")).flatMap(([name, { owners }]) =>
      listOf(owners).map((id) => `${name}:${id}`),
    );
    const destination = {
      config,
      store,
      owners: [...named, ...configured],
      secrets: longestFirst([...config.secrets, ...keys.secrets]),
    };
    steps.push(...planWorkspaces(from, config), ...(await planJobs(state, destination, from.defaultAgent)));
    for (const step of await new Sessions(state, destination).plan()) steps.push(step);
  });
  const used = [...source.includes, ...from.agents.list.flatMap(({ workspace }) => workspace ?? [])];
  steps.push(...from.leftBehind(), ...leftovers(state, used, draft));

  async function apply(): Promise<Item[]> {
    await draft.save();
    return host.writing(async (runtime) => {
      const items: Item[] = [];
      for (const { run, ...item } of steps) {
        const failure = await run?.(runtime).catch(messageOf);
        items.push(failure === undefined ? item : { ...item, status: "failed", note: failure });
      }
      return items;
    });
  }
  return { source: source.folder, warnings: state.warnings, items: steps.map(({ run, ...item }) => item), apply };
}

async function ownersFor(request: Request, source: Source, draft: SettingsDraft): Promise<string[]> {
  const named = [...new Set([...ownersIn(source), ...request.owners])];
  const isSettled = (channel: string): boolean =>
    draft.at("channels", channel) !== undefined || named.some((owner) => channelOf(owner) === channel);
  const people = admittedIn(source).filter((person) => !isSettled(channelOf(person)));
  return people.length > 0 && request.chooseOwners ? [...named, ...(await request.chooseOwners(people))] : named;
}

function longestFirst(texts: string[]): string[] {
  return [...new Set(texts)].sort((a, b) => b.length - a.length);
}
