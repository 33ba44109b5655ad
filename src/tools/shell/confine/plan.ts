/** Decides what a confined command sees and may change, whichever mechanism then enforces it. */
import { mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isInside } from "../../../core/paths.ts";
import { CREDENTIALS, INSTRUCTION_FOLDERS, INSTRUCTIONS, RUNS_LATER } from "../../../core/policy/guarded.ts";
import type { ToolContext } from "../../../core/tool.ts";
import type { ToolSettings } from "../../settings.ts";
import { Layout } from "./layout.ts";
import { arrives, existing, routeTo } from "./route.ts";
import type { Scratch } from "./scratch.ts";
import { guardedIn, guardedInRepository, repositoryOfWorktree } from "./survey.ts";

const TEMPORARY = ["/tmp", "/var/tmp"];
/** Where other programs keep their sockets and passing files. */
const SHARED = process.platform === "darwin" ? TEMPORARY : [...TEMPORARY, "/run", "/var/run", "/mnt/wslg"];
/** All that a sandboxed session sees of the machine. */
const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/run/current-system"],
  ...["/System", "/Library", "/Applications/Xcode.app", "/private/var/db", "/private/var/select"],
];
/** Root owns these, and so needs no capability to read them. */
const ROOT_CREDENTIALS = [
  "/etc/shadow",
  "/etc/shadow-",
  "/etc/gshadow",
  "/etc/gshadow-",
  "/etc/ssh",
  "/etc/ssl/private",
];
/** Programs that are installed into ~/.cache, and would be missed in an empty one. */
const INSTALLED_IN_CACHE = ["ms-playwright", "puppeteer", "Cypress", "node/corepack", "pypoetry/virtualenvs"];

export interface Circumstances {
  context: ToolContext;
  settings: ToolSettings;
  scratch: Scratch;
  /** Whether the mechanism can show one folder in the place of another. */
  mounts: boolean;
}

export async function planLayout(circumstances: Circumstances): Promise<Layout> {
  const { context, scratch, mounts } = circumstances;
  const layout = new Layout(context.sandboxed ? "hidden" : "read");
  for (const path of existing(SHARED)) layout.set({ path, access: "hidden" });
  if (mounts) mountScratch(layout, circumstances);

  const closed = closedPaths(circumstances);
  const realClosed = existing(closed);
  const isOpen = (path: string): boolean => !realClosed.some((folder) => isInside(folder, routeTo(path).end));
  const repository = context.sandboxed ? undefined : repositoryOfWorktree(context.cwd);
  const folders = [context.cwd, ...furtherWritable(circumstances).filter(isOpen)];
  const frozen = existing(context.frozenPaths);
  for (const path of repository && isOpen(repository) ? [...folders, repository] : folders) {
    layout.set({ path, access: frozen.some((folder) => isInside(folder, path)) ? "read" : "write" });
  }
  // One may lie inside another, from where it could be swapped for a link.
  for (const path of folders) layout.pinAbove(path);

  for (const path of needed(context).filter(isOpen)) layout.reveal(path);
  for (const path of [...closed, ...hostSockets()]) layout.hide(path);
  layout.reveal(process.execPath);
  // Conda's and Homebrew's builds keep most of Node in libraries beside the program.
  if ("node_shared" in process.config.variables && process.config.variables.node_shared) {
    layout.reveal(join(process.execPath, "../../lib"));
  }

  for (const path of await guardedPaths(context, folders, repository)) layout.freeze(path);

  if (!mounts) for (const path of [scratch.temporary, scratch.cache]) layout.set({ path, access: "write" });
  return layout;
}

async function guardedPaths(
  { cwd, mark, frozenPaths }: ToolContext,
  folders: string[],
  repository?: string,
): Promise<Set<string>> {
  const names = mark ? [...RUNS_LATER, ...INSTRUCTIONS] : RUNS_LATER;
  return new Set([
    ...frozenPaths,
    ...(mark ? INSTRUCTION_FOLDERS.map((name) => join(cwd, name)) : []),
    ...(await Promise.all(folders.map((folder) => guardedIn(folder, names)))).flat(),
    ...(repository ? guardedInRepository(repository) : []),
  ]);
}

function mountScratch(layout: Layout, { context, scratch }: Circumstances): void {
  for (const path of existing(TEMPORARY)) layout.set({ path, access: "write", standIn: scratch.temporary });
  const cache = join(homedir(), ".cache");
  if (context.sandboxed || isInside(context.cwd, join(routeTo(homedir()).end, ".cache"))) return;
  try {
    mkdirSync(cache, { mode: 0o700 });
  } catch {
    // It is there already, or this user has no home to write to.
  }
  for (const path of existing([cache])) layout.set({ path, access: "write", standIn: scratch.cache });
}

function closedPaths({ context, settings }: Circumstances): string[] {
  const personal = CREDENTIALS.map((name) => join(homedir(), name));
  if (process.getuid?.() === 0) personal.push(...ROOT_CREDENTIALS);
  if (context.sandboxed) personal.push(homedir(), ...settings.agents.map(({ workspace }) => workspace));
  // The owner may have chosen one of these as the workspace, and some accounts have / for a home.
  return [...context.closedPaths, ...personal.filter((path) => ![context.cwd, "/"].includes(routeTo(path).end))];
}

function furtherWritable({ context, settings }: Circumstances): string[] {
  if (context.sandboxed) return [];
  const routes = settings.confinement.writable.map(routeTo).filter(arrives);
  const changeable = [context.cwd, ...routes.map(({ end }) => end)];
  // A command could point such a link anywhere.
  const isLoose = (link: { path: string }): boolean => changeable.some((folder) => isInside(folder, link.path));
  return routes.filter(({ links }) => !links.some(isLoose)).map(({ end }) => end);
}

/** What must be readable even if it lies in a hidden place, as a toolchain under /run or /tmp does. */
function needed({ sandboxed }: ToolContext): string[] {
  if (sandboxed) return [...SYSTEM, "/etc/resolv.conf"];
  const programs = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const toolchains = programs.flatMap((folder) => (basename(folder) === "bin" ? [dirname(folder), folder] : folder));
  const cached = INSTALLED_IN_CACHE.map((name) => join(homedir(), ".cache", name));
  return [homedir(), "/etc/resolv.conf", ...new Set(toolchains), ...cached];
}

/** A socket can be connected to on a read-only disk too, so each has to be hidden. Seatbelt has a rule for that. */
function hostSockets(): Set<string> {
  if (process.platform !== "linux") return new Set();
  const listed = readFileSync("/proc/net/unix", "utf8").matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return new Set(Array.from(listed, ([, path]) => path as string));
}
