import { cancel, intro, log, outro, password } from "@clack/prompts";
import { channelGuides, configSource, type Question } from "../../bootstrap.ts";
import { setConfigValues, storeSecret } from "../../config/edit.ts";
import { HoldfastError } from "../../core/errors.ts";
import { type Flags, startOptions, withClient } from "../connect.ts";
import { note, printable, printJson } from "../output.ts";
import { answered, askText, Cancelled, ON_STDERR } from "./questions.ts";

const NEXT =
  "With `holdfast gateway start` running, write to the bot, then run `holdfast pairing approve CODE --owner`.";

/** The manifest goes to stdout, unadorned, so that it can be copied or piped. */
export async function setUpChannel(flags: Flags, name: string): Promise<void> {
  const guides = await channelGuides();
  const guide = Object.hasOwn(guides, name) ? guides[name] : undefined;
  if (!guide)
    throw new HoldfastError(
      "invalid_request",
      `There is no channel ${name}. Choose from: ${Object.keys(guides).join(", ")}.`,
    );
  for (const [at, step] of guide.steps.entries()) note(`${at + 1}. ${step}`);
  if (guide.manifest) printJson(guide.manifest);
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    if (guide.manifestFor) printJson(guide.manifestFor({}));
    for (const question of guide.questions)
      note(`${question.asks}: holdfast config set ${keyOf(name, question)} VALUE`);
    return note(guide.next ?? NEXT);
  }

  intro(`Connect ${name}`, ON_STDERR);
  const answers = new Map<Question, string>();
  try {
    for (const question of guide.questions) answers.set(question, await ask(question));
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    process.exitCode = 1;
    return cancel("Nothing was saved.", ON_STDERR);
  }
  await save(flags, name, answers);
  if (guide.manifestFor)
    printJson(guide.manifestFor(Object.fromEntries([...answers].map(([{ key }, it]) => [key, it]))));
  const { checks } = await withClient(flags, (client) => client.request("channel.check", { name }));
  for (const { ok, detail } of checks) log[ok ? "success" : "error"](printable(detail), ON_STDERR);
  if (checks.every(({ ok }) => ok)) return outro(guide.next ?? NEXT, ON_STDERR);
  process.exitCode = 1;
  cancel(`The settings are saved, but do not work yet. Mend that, or run \`holdfast setup ${name}\` again.`, ON_STDERR);
}

function keyOf(name: string, { section = `channels.${name}`, key }: Question): string {
  return `${section}.${key}`;
}

async function ask({
  asks,
  usual = "",
  variable,
  shape: [pattern, rule] = [/./, "It needs one."],
}: Question): Promise<string> {
  const check = (typed: string): string | undefined => (pattern.test(typed) ? undefined : rule);
  if (!variable) return askText(asks, usual, check);
  return answered(
    await password({ message: asks, validate: (typed = "") => check(typed.trim()), ...ON_STDERR }),
  ).trim();
}

async function save(flags: Flags, name: string, answers: Map<Question, string>): Promise<void> {
  const source = configSource(startOptions(flags));
  const values: Record<string, string> = {};
  for (const [question, answer] of answers) {
    const { variable } = question;
    if (variable) await storeSecret(source, variable, answer);
    if (variable && (source.env[variable] ?? answer) !== answer)
      log.warn(`${variable} is also set in your environment, and that value wins.`, ON_STDERR);
    values[keyOf(name, question)] = variable ? `\${${variable}}` : answer;
  }
  await setConfigValues(source, values);
}
