/** Who can reach Holdfast's own files. It needs neither a configuration nor a store. */
import { accessSync, constants, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../../core/paths.ts";
import { redact } from "../../core/secrets.ts";
import { requireNone } from "./check.ts";

const { R_OK, W_OK, S_IROTH, S_IWOTH, S_IRWXG, S_IRWXO } = constants;

export function checkHome(home: string, configFile: string, secrets: readonly string[]): string {
  if (!existsSync(home)) return `${home} is not there yet`;
  const { uid, mode } = statSync(home);
  if (!statSync(home).isDirectory()) throw new Error(`${home} is not a folder. Set HOLDFAST_HOME to one.`);
  const takeBack = `Run: sudo chown -R "$USER" ${quoted(home)} && chmod -R u+rwX ${quoted(home)}`;
  if (!may(R_OK | W_OK, home)) throw new Error(`You may not write to ${home}. ${takeBack}`);

  const entries = readdirSync(home).map((name) => join(home, name));
  const foreign = entries.filter((path) => existsSync(path) && isLeftByAnother(path, uid));
  const settings = [configFile, join(home, ".env")].filter((path) => may(R_OK, path) && statSync(path).isFile());
  const elsewhere = settings.map((path) => realpathSync(path)).filter((path) => !isInside(realpathSync(home), path));
  requireNone([
    ...(mode & (S_IRWXG | S_IRWXO) ? [`Others can enter it. Run: chmod 700 ${quoted(home)}`] : []),
    ...(foreign.length > 0 ? [`Another user owns ${foreign.join(", ")}, as after a run with sudo. ${takeBack}`] : []),
    ...elsewhere.flatMap((path) => exposureOf(path, secrets)),
  ]);
  return `${home}, closed to others`;
}

export function may(access: number, path: string): boolean {
  try {
    accessSync(path, access);
    return true;
  } catch {
    return false;
  }
}

/** Settings are often mounted read-only, while all else has to be written. */
function isLeftByAnother(path: string, owner: number): boolean {
  return statSync(path).uid !== owner && !may(/\.(ya?ml|env|m?js)$|lost\+found$/.test(path) ? 0 : R_OK | W_OK, path);
}

function exposureOf(path: string, secrets: readonly string[]): string[] {
  const { mode } = statSync(path);
  const remedy = `Run: chmod 600 ${quoted(path)}`;
  if (mode & S_IWOTH) return [`Others can change ${path}, and so your policy. ${remedy}`];
  const text = readFileSync(path, "utf8");
  return mode & S_IROTH && redact(text, secrets) !== text ? [`Others can read a secret in ${path}. ${remedy}`] : [];
}

function quoted(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
