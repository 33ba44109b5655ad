import { execFile, execFileSync, spawn } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { nodeOf } from "../interop/install.ts";
import { watch } from "../support/holdfast.ts";

export const CHECKOUT = resolve(import.meta.dirname, "../..");
export const USERS = { root: 0, nobody: 65_534 };
export const NODES = [20, 24];
/** All that is on the PATH besides Node and npm: no compiler, `make` or Python. Git's own scripts need the last three. */
const PROGRAMS = ["sh", "env", "id", "touch", "git", "bwrap", "sed", "basename", "uname"];
/** How this machine reaches its registry. */
const NPM_SETTINGS = ["registry", "cafile", "proxy", "https-proxy", "noproxy"];

const output = (command: string, cwd = CHECKOUT) =>
  execFileSync("sh", ["-c", command], { cwd, encoding: "utf8" }).trim();

export type Release = ReturnType<typeof stageRelease>;

/** A folder that every user can read, with a repository of the working tree, its tarball, and each Node. */
export function stageRelease() {
  if (process.getuid?.() !== 0) throw new Error("This suite installs as root and as nobody, so run it as root.");
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "holdfast-release-")));
  chmodSync(folder, 0o755);

  const repository = join(folder, "holdfast");
  for (const file of output("git ls-files -z --cached --others --exclude-standard").split("\0")) {
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(repository, file));
  }
  output("git init -q && git add -A && git -c user.name=T -c user.email=t@t.test commit -qm Release", repository);
  const [packed] = JSON.parse(output(`npm pack --json --pack-destination '${repository}'`));

  mkdirSync(join(folder, "bin"));
  for (const name of PROGRAMS) symlinkSync(output(`command -v ${name}`), join(folder, "bin", name));
  for (const major of NODES) stageNode(major, join(folder, `node${major}`));

  const settings = JSON.parse(output("npm config list --json"));
  const npm = Object.fromEntries(NPM_SETTINGS.map((key) => [`npm_config_${key}`, String(settings[key] ?? "")]));
  const files: string[] = packed.files.map(({ path }) => path);
  return { folder, repository, files, npm, rootCache: settings.cache as string };
}

/** A Node outside /usr may lie where nobody cannot reach it, and is copied. */
function stageNode(major: number, folder: string) {
  let prefix = dirname(dirname(realpathSync(nodeOf(major))));
  if (!prefix.startsWith("/usr")) {
    cpSync(prefix, `${folder}-copy`, { recursive: true, verbatimSymlinks: true });
    prefix = `${folder}-copy`;
  }
  mkdirSync(folder);
  for (const name of ["node", "npm"]) symlinkSync(join(prefix, "bin", name), join(folder, name));
}

/** Gives `home` to this user, and runs their commands with nothing of ours in the environment. */
export function logIn(release: Release, user: keyof typeof USERS, major: number, home: string) {
  const id = USERS[user];
  const cache = user === "root" ? release.rootCache : join(release.folder, "cache");
  if (user !== "root") mkdirSync(cache, { recursive: true });
  execFileSync("chown", ["-R", `${id}:${id}`, home]);
  if (user !== "root") execFileSync("chown", [`${id}:${id}`, cache]);
  const env = {
    ...release.npm,
    npm_config_cache: cache,
    npm_config_prefix: join(home, ".local"),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    PATH: [join(home, ".local/bin"), join(release.folder, `node${major}`), join(release.folder, "bin")].join(":"),
    HOME: home,
    HOLDFAST_HOME: join(home, "home"),
    LANG: "C.UTF-8",
  };
  const options = { env, uid: id, gid: id };
  return {
    /** Rejects, with all the output, unless the command succeeds. */
    run: async (command: string, cwd = home) =>
      (await promisify(execFile)("sh", ["-c", command], { ...options, cwd }).catch(withOutput)).stdout,
    start: (command: string) => watch(spawn("sh", ["-c", `exec ${command}`], { ...options, cwd: home })),
  };
}

function withOutput(error: Error & { stdout: string }): never {
  throw new Error(`${error.message}\n${error.stdout}`);
}
