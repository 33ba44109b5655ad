import { hash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Config } from "../core/config.ts";
import { messageOf } from "../core/errors.ts";
import type { TurnOptions } from "../core/inbox.ts";
import { addressesIn, sameAddress } from "../core/outside.ts";
import { isInside } from "../core/paths.ts";
import type { Standing } from "../core/policy/types.ts";
import { type NewSession, OWNER } from "../core/session.ts";
import type { KnownFiles } from "../core/sightings.ts";
import type { SessionState } from "../core/state.ts";
import type { Profile } from "./profile.ts";

export interface Caller {
  session: NewSession;
  state: SessionState;
  profile: Profile;
  options: TurnOptions;
  /** Replaces the state's, for a call that a tool makes. */
  files?: KnownFiles;
}

/** Where calls are made from, with the real paths of Holdfast's own state. The workspace is created on first use. */
export function standingOf(
  config: Config,
  { session, state, profile, options }: Caller,
): Standing & { statePaths: string[] } {
  const workspace = prepare(profile.workspace);
  const home = realOrGiven(config.home);
  // These may be links to files elsewhere.
  const files = [
    config.file,
    `${config.home}/.env`,
    ...config.plugins.map(({ module }) => module).filter(isAbsolute),
  ].map(realOrGiven);
  const livesInHome = workspace !== home && isInside(home, workspace);
  const { source: mark, addresses } = state.exposure;
  return {
    agentId: profile.agent.id,
    onBehalfOf: options.onBehalfOf ?? [],
    askedBy: options.asker?.sender,
    // The owner gave an agent its own workspace to work in for whoever asks, but not for a page.
    askedFrom: !session.sandboxed && (session.cwd ?? options.mark) ? options.asker?.workspace : undefined,
    sender: options.sender ?? (session.sandboxed ? session.owner : OWNER),
    workspace,
    userHome: realOrGiven(homedir()),
    notes: config.notes,
    sandboxed: session.sandboxed,
    sharedFolders: session.sandboxed ? config.sandbox.sharedFolders : [],
    outputFolder: outputFolder(home, session.key),
    readOnly: state.settings.permissions === "read-only" || options.readOnly === true,
    overheard: !session.sandboxed && (options.inGroup ?? state.settings.inGroup) === true,
    mark,
    knowsAddress(url) {
      const address = sameAddress(url);
      return (
        addresses.has(address) ||
        addressesIn(profile.agent.systemPrompt ?? "").some((it) => sameAddress(it) === address)
      );
    },
    statePaths: [home, ...files],
    isState: (path) => files.includes(path) || (isInside(home, path) && !(livesInHome && isInside(workspace, path))),
  };
}

/** Where a session's long results are kept. */
export function outputFolder(home: string, sessionKey: string): string {
  return join(home, "output", hash("sha1", sessionKey));
}

function prepare(workspace: string): string {
  try {
    mkdirSync(workspace, { recursive: true });
    return realpathSync.native(workspace);
  } catch (error) {
    throw new Error(
      `The workspace ${workspace} cannot be used (${messageOf(error)}). Set workspace to another folder.`,
    );
  }
}

function realOrGiven(path: string): string {
  try {
    // Most homes have no .env, and an error costs far more than this look.
    return existsSync(path) ? realpathSync.native(path) : path;
  } catch {
    return path;
  }
}
