// Installs and builds whatever is missing or out of date. Its output goes to stderr, since stdout is for answers.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(label, command, args) {
  console.error(label);
  const { status } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const installed = "node_modules/.package-lock.json";
if (changedAt("package-lock.json") > changedAt(installed) || !changedAt("node_modules/esbuild")) {
  // The flags of the npm that runs this script, such as those of `npm install -g .`, would reach this one too.
  const here = ["--global=false", "--location=project", "--dry-run=false"];
  const quietly = ["--no-audit", "--no-fund", "--loglevel=error"];
  run("Installing dependencies…", "npm", ["ci", "--include=dev", "--ignore-scripts", ...here, ...quietly]);
}

const sources = ["src", "web", "scripts"].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path)),
);
const builtAt = changedAt("dist/cli.js");
if ([...sources, installed, "package.json"].some((path) => changedAt(path) > builtAt)) {
  run("Building…", process.execPath, ["scripts/build.mjs"]);
}
