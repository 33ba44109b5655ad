// The licences of the packages that are bundled.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

export function notices(inputs) {
  const packages = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(packages)]
    .sort()
    .map(noticeOf)
    .join(`\n\n${"-".repeat(80)}\n\n`);
}

function noticeOf(root) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const by = author ? `, by ${author.name ?? author}` : "";
  const text =
    textsIn(root, /^(licen[cs]e|notice|third_party_notices)/i) ||
    /^(#+ )?licen[cs]e\s*$[\s\S]*copyright[\s\S]*/im.exec(textsIn(root, /^readme/i))?.[0] ||
    `It comes without the text of its licence, which stands in this file for other packages under ${license}.`;
  return `${name} ${version} (${license})${by}\n\n${text}`;
}

function textsIn(folder, pattern) {
  return readdirSync(folder)
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name))
    .map((path) => (statSync(path).isDirectory() ? textsIn(path, /./) : readFileSync(path, "utf8").trim()))
    .join("\n\n");
}
