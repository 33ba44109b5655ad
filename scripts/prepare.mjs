// npm runs this before it packs or links the package, and in the clone that it makes to install from a git URL.
import { cpSync, existsSync, lstatSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import "./ready.mjs";

// To build that clone, npm runs `npm install` in it, and wrongly passes on `--global`. That puts a link to the clone,
// which is about to be deleted, in place of the folder being installed. So the folder is put back, with its dependencies.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global_prefix: prefix } = process.env;
const target = join(prefix ?? "", "lib/node_modules/holdfast");
if (fromGit && existsSync(target) && lstatSync(target).isSymbolicLink() && realpathSync(target) === process.cwd()) {
  unlinkSync(target);
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  for (const [path, { dev }] of Object.entries(packages)) {
    if (path && !dev) cpSync(path, join(target, path), { recursive: true });
  }
}
