import type { RecordedTurn } from "./history.ts";
import type { Kept } from "./kept.ts";
import { fromRaw, OUTSIDE } from "./names.ts";
import type { Outcome } from "./restore.ts";
import { isFolder } from "./version.ts";

const NAMES_SHOWN = 20;
const OWN_EDITS = ", with any edit that you made to these files while a command ran,";

/** What an undo did, for the person who asked and then for the model. */
export function report(recorded: RecordedTurn, outcomes: Outcome[], kept: Kept): string {
  const { prompt, ranCommand, shortfalls, unwatched } = recorded;
  const groups = new Map<string, string[]>();
  for (const outcome of outcomes.toSorted((a, b) => Number(!!a.left) - Number(!!b.left))) {
    const heading = headingOf(outcome);
    const names = groups.get(heading) ?? [];
    names.push(outcome.path + (isFolder(outcome.before ?? outcome.after) ? "/" : ""));
    groups.set(heading, names);
  }
  const unmentioned = unwatched.filter((folder) => folder !== OUTSIDE && !outcomes.some(({ path }) => path === folder));
  if (unmentioned.length > 0)
    groups.set(
      "Not looked into",
      unmentioned.map((folder) => `${folder}/`),
    );

  const turn = `the turn ${JSON.stringify(prompt)}`;
  const whole = shortfalls.length === 0 && outcomes.every(({ left, interrupted }) => !left && !interrupted);
  const some = outcomes.some(({ left }) => !left);
  const [replaced, earlier] = [kept.folderOf("replaced"), kept.folderOf("earlier")];
  const lines = [
    ...[...groups].map(([heading, names]) => `${heading}: ${listed(names)}`),
    ...shortfalls,
    unwatched.includes(OUTSIDE) && "A call ran unconfined. What it did outside the workspace is not covered.",
    replaced && `What this replaced or removed${ranCommand ? OWN_EDITS : ""} is kept in ${replaced}`,
    earlier && `The earlier versions that were not put back are in ${earlier}`,
  ];
  return [
    whole ? `Undid ${turn}.` : some ? `Undid part of ${turn}.` : `Could undo nothing of ${turn}.`,
    ...lines.filter(Boolean).map((line) => `- ${line}`),
  ].join("\n");
}

function headingOf({ left, interrupted, before }: Outcome): string {
  if (left) return `Left (${left})`;
  if (interrupted) return "Taken back only as far as someone else's edit during the turn";
  return before ? "Restored" : "Removed";
}

function listed(paths: string[]): string {
  const names = paths.slice(0, NAMES_SHOWN).map((path) => (path === "/" ? "./" : fromRaw(path)));
  const shown = names.map((name) => (/^[\p{L}\p{N}._/@+-]+$/u.test(name) ? name : JSON.stringify(name))).join(", ");
  return paths.length > NAMES_SHOWN ? `${shown} and ${paths.length - NAMES_SHOWN} more` : shown;
}
