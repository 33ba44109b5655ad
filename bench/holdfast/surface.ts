import type { Command } from "commander";
import { program } from "../../src/cli/program.ts";
import { PARAMS } from "../../src/gateway/params.ts";

const namesUnder = (parent: Command): string[] =>
  parent.commands.flatMap((command) =>
    command.commands.length > 0 ? namesUnder(command).map((name) => `${command.name()} ${name}`) : command.name(),
  );

/** Every method of the protocol, such as `session.list`, and every command, such as `session list`. */
export const SURFACE = [...Object.keys(PARAMS), ...namesUnder(program)];
