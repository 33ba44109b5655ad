import { homedir } from "node:os";
import { confirm, multiselect } from "@clack/prompts";
import { type Item, planOpenClawImport } from "../../bootstrap-import.ts";
import { HoldfastError } from "../../core/errors.ts";
import { type Flags, startOptions } from "../connect.ts";
import { fail, note, oneLine, print, printJson } from "../output.ts";

interface ImportFlags extends Flags {
  yes?: boolean;
  dryRun?: boolean;
  owner?: string[];
}

const HEADINGS = { import: "To import", present: "Here already", left: "Left behind", failed: "Failed" };
/** Of each kind that comes over. All that stays behind is listed. */
const SHOWN = 12;

export async function openclaw(flags: ImportFlags, folder: string | undefined): Promise<void> {
  const { json, yes, dryRun, owner: owners = [] } = flags;
  const malformed = owners.find((owner) => !/^[a-z]+:\S+$/.test(owner));
  if (malformed !== undefined) {
    throw new HoldfastError(
      "invalid_request",
      `Write --owner as channel:id, such as telegram:1234, not "${malformed}".`,
    );
  }
  const canAsk = process.stdin.isTTY && process.stderr.isTTY && !json;
  const chooseOwners = canAsk && !yes && !dryRun ? askForOwners : undefined;
  const plan = await planOpenClawImport(startOptions(flags), { folder, owners, chooseOwners });
  const { source, warnings } = plan;
  if (!json) print(`From ${shortened(source)}\n${describe(plan.items, source)}\n`);
  for (const warning of warnings) note(warning);

  const hasWork = plan.items.some(({ status }) => status === "import");
  const question = { message: "Import this?", initialValue: false, output: process.stderr };
  const applied = hasWork && !dryRun && (yes === true || (canAsk === true && (await confirm(question)) === true));
  const items = applied ? await plan.apply() : plan.items;
  if (json) printJson({ source, applied, warnings, items });

  const count = (status: Item["status"]): number => items.filter((item) => item.status === status).length;
  if (applied)
    note(`Imported ${count("import")} items. \`holdfast doctor\` checks the result, and \`holdfast\` opens the chat.`);
  else if (!hasWork) note("There is nothing new to import.");
  else if (dryRun) note("Nothing was changed.");
  else if (canAsk) fail("Nothing was changed.");
  else throw new HoldfastError("invalid_request", "Nothing was changed. Add --yes to import this.");
  const failed = items.filter(({ status }) => status === "failed");
  if (failed.length > 0) fail(`${describe(failed, source)}\n\nMend the cause, and run the import again.`);
}

async function askForOwners(people: string[]): Promise<string[]> {
  const message = "Which of these accounts are yours? They get all your rights. Space marks one, and Enter goes on.";
  const options = people.map((value) => ({ value, label: oneLine(value) }));
  const chosen = await multiselect({ message, options, required: false, output: process.stderr });
  if (typeof chosen === "symbol") throw new Error("Nothing was changed.");
  return chosen;
}

function describe(items: Item[], source: string): string {
  const sections = Object.entries(HEADINGS).flatMap(([status, heading]) => {
    const chosen = items.filter((item) => item.status === status);
    const lines = [...new Set(chosen.map(({ kind }) => kind))].flatMap((kind) => {
      const all = chosen.filter((item) => item.kind === kind);
      const label = `  ${kind.padEnd(8)} `;
      if (status === "present") return label + all.length;
      if (status !== "import") return byReason(all, source).map((line) => label + line);
      const shown = all.slice(0, kind === "file" || kind === "session" ? SHOWN : undefined);
      const rest = all.length > shown.length ? [`… and ${all.length - shown.length} more, which --json lists`] : [];
      return [...shown.map(lineOf), ...rest].map((line) => label + line);
    });
    return lines.length > 0 ? `\n${heading}\n${lines.join("\n")}` : [];
  });
  return sections.join("\n");
}

function lineOf({ kind, name, to, note }: Item): string {
  const what = kind === "file" ? to : ["session", "skill", "key"].includes(kind) ? `${name} → ${to}` : name;
  return shortened(`${what}${note ? `: ${note}` : ""}`);
}

function byReason(items: Item[], source: string): string[] {
  const names = new Map<string | undefined, string[]>();
  for (const { name, note } of items) names.set(note, [...(names.get(note) ?? []), name.replace(`${source}/`, "")]);
  return [...names].map(([reason, all]) => shortened(`${[...new Set(all)].join(", ")}: ${reason}`));
}

function shortened(text: string): string {
  return oneLine(text).replaceAll(`${homedir()}/`, "~/");
}
