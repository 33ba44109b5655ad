/** Files that matter beyond their contents. File tools ask about them, and confinement keeps commands from them. */
import { join } from "node:path";
import { isInside } from "../paths.ts";
import { MEMORY_FOLDER } from "../workspace.ts";

/** What decides which programs git runs, in `.git` and in the folders there of its submodules and worktrees. */
export const GIT_CONTROLS = ["hooks", "config", "config.worktree", "commondir"];

/** What else another program runs or obeys later, with nobody asking. Each may be in any folder. */
export const RUNS_LATER = [
  ...[".gitconfig", ".config/git", ".husky", ".githooks", ".pre-commit-config.yaml"],
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".config/fish"],
  ...[".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".envrc"],
  ...[".config/autostart", ".config/systemd", "Library/LaunchAgents", ".local/bin"],
  ...[
    ".vscode/tasks.json",
    ".vscode/settings.json",
    ".obsidian",
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
  ],
  // An external agent that starts in the workspace takes hooks, servers and permissions from these.
  ...[".claude/agents", ".claude/commands", ".claude/hooks", ".claude/skills"],
  ...[".gemini/settings.json", ".gemini/.env", ".gemini/policies"],
  ...[".codex/config.toml", ".codex/hooks.json", ".codex/rules", ".opencode", "opencode.json", "opencode.jsonc"],
];

/** What agents take standing orders from. Each may be in any folder. */
export const INSTRUCTIONS = [
  ...["AGENTS.md", "SOUL.md", "USER.md", "IDENTITY.md", "TOOLS.md", "HEARTBEAT.md", "MEMORY.md", "SKILL.md"],
  ...["CLAUDE.md", "GEMINI.md", ".cursorrules", ".cursor/rules", ".github/copilot-instructions.md"],
];

/** The same, but only at the top of the workspace. */
export const INSTRUCTION_FOLDERS = ["skills", ".agents", MEMORY_FOLDER];

/** What the agent remembers of the owner, at the top of the workspace. */
export const PERSONAL = ["USER.md", "MEMORY.md", MEMORY_FOLDER];

/** Where programs keep keys and sign-ins, under the user's home folder. */
export const CREDENTIALS = [
  ...[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh", ".config/op"],
  ...[".netrc", ".git-credentials", ".config/git/credentials", ".npmrc", ".pypirc", ".cargo/credentials.toml"],
  ...[".pgpass", ".vault-token", ".terraform.d", ".password-store", ".local/share/keyrings", "Library/Keychains"],
  ...[".bash_history", ".zsh_history", ".holdfast", ".openclaw", ".claude", ".claude.json", ".codex", ".gemini"],
  ...[".mozilla", ".config/google-chrome", ".config/chromium", "Library/Cookies", "Library/Application Support"],
];

/** Letter case is ignored, as some disks ignore it. */
function anyOf(names: readonly string[], start: "^" | ""): RegExp {
  return new RegExp(`${start}/(${names.join("|").replaceAll(".", "\\.")})(/|$)`, "i");
}

// All of `.git` counts: a file of that name, or one inside it, can point git at another configuration.
const RUNNING = anyOf([".git", ...RUNS_LATER], "");
const INSTRUCTING = anyOf(INSTRUCTIONS, "");
const INSTRUCTING_AT_TOP = anyOf(INSTRUCTION_FOLDERS, "^");
const REMEMBERED = anyOf(PERSONAL, "^");
const SECRET = anyOf(CREDENTIALS, "^");

function fitsUnder(folder: string, names: RegExp, path: string): boolean {
  return isInside(folder, path) && names.test(folder === "/" ? path : path.slice(folder.length));
}

export function runsLater(path: string): boolean {
  return RUNNING.test(path);
}

export function instructs(path: string, workspace: string): boolean {
  return INSTRUCTING.test(path) || fitsUnder(workspace, INSTRUCTING_AT_TOP, path);
}

/** A file of notes. These are read on demand, unlike the instructions that go into every prompt. */
export function holdsNotes(path: string, workspace: string): boolean {
  return isInside(join(workspace, MEMORY_FOLDER), path) && !INSTRUCTING.test(path);
}

export function holdsMemory(path: string, workspace: string): boolean {
  return fitsUnder(workspace, REMEMBERED, path);
}

/** A workspace that the owner has put inside such a folder is open all the same. */
export function holdsCredentials(path: string, userHome: string, workspace: string): boolean {
  return fitsUnder(userHome, SECRET, path) && !(fitsUnder(userHome, SECRET, workspace) && isInside(workspace, path));
}
