import { cancel, confirm, intro, log, outro, spinner } from "@clack/prompts";
import { type Choice, checkChoice, saveChoice } from "../../bootstrap/setup.ts";
import { configSource } from "../../bootstrap.ts";
import { locate } from "../../config/files.ts";
import type { Config } from "../../core/config.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { formatModelRef } from "../../core/model.ts";
import { type Flags, readConfig, startOptions } from "../connect.ts";
import { printable } from "../output.ts";
import { answered, Cancelled, chooseModel, ON_STDERR } from "../setup/questions.ts";

const NO_TERMINAL =
  "Setup needs a terminal. Without one, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, " +
  "or name a model with `holdfast config set`.";

export async function setup(flags: Flags, channel?: string): Promise<void> {
  if (channel !== undefined) return (await import("../setup/channel.ts")).setUpChannel(flags, channel);
  if (!process.stdin.isTTY || !process.stderr.isTTY) throw new HoldfastError("invalid_request", NO_TERMINAL);
  const config = await readConfig(flags);
  intro("Set up Holdfast", ON_STDERR);
  try {
    let choice = await chooseModel(config);
    while (!(await works(choice, config))) {
      if (!answered(await confirm({ message: "Try again?", ...ON_STDERR }))) throw new Cancelled();
      choice = await chooseModel(config, choice);
    }
    await save(choice, flags);
    outro(
      `Ready. \`holdfast\` works in ${config.defaultAgent.workspace}, and \`holdfast --cwd .\` where you stand.`,
      ON_STDERR,
    );
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    cancel("Nothing was saved. `holdfast demo` needs no key.", ON_STDERR);
    process.exitCode = 1;
  }
}

async function works(choice: Choice, config: Config): Promise<boolean> {
  const { ref } = choice;
  const progress = spinner(ON_STDERR);
  progress.start(`Asking ${formatModelRef(ref)} for one word`);
  try {
    await checkChoice(choice, config);
    progress.stop(`${formatModelRef(ref)} answered.`);
    return true;
  } catch (error) {
    progress.error("That did not work.");
    log.error(printable(messageOf(error)), ON_STDERR);
    return false;
  }
}

async function save(choice: Choice, flags: Flags): Promise<void> {
  const source = configSource(startOptions(flags));
  const { file, envFile } = locate(source);
  await saveChoice(choice, source);
  if (choice.key) log.info(`The key is in ${envFile}, which only you can read.`, ON_STDERR);
  log.info(`The settings are in ${file}.`, ON_STDERR);
}
