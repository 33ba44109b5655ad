import type * as acp from "@agentclientprotocol/sdk";
import { LIMITS } from "../core/limits.ts";
import { redact, safeCutIn } from "../core/secrets.ts";
import type { Tool } from "../core/tool.ts";
import { judgedPath } from "../tools/real-path.ts";
import type { ToolSettings } from "../tools/settings.ts";
import { type Command, describeEnding, startCommand, succeeded } from "../tools/shell/command.ts";
import { commandTools } from "../tools/shell/index.ts";
import type { Ending } from "../tools/shell/launch.ts";
import { outsideTextOf } from "../tools/shell/manner.ts";
import { trimPartialStart, withNotes } from "../tools/text.ts";

/** The backend has its own time limits, and the end of the turn ends every command. */
const LIMIT_MS = 24 * 60 * 60_000;

/** A command that a backend has Holdfast run. It is `shell.exec`, but can be looked at while it runs. */
export class Terminal {
  released = false;
  readonly tool: Tool;
  readonly started: Promise<void>;
  readonly #config: () => ToolSettings;
  readonly #maxBytes: number;
  #command: Command | undefined;
  #ending: Ending | undefined;
  #text = "";
  #truncated = false;

  constructor(config: () => ToolSettings, maxBytes: number | null | undefined) {
    this.#config = config;
    this.#maxBytes = maxBytes ?? LIMITS.toolOutputChars;
    let onStart = (): void => {};
    this.started = new Promise((resolve) => {
      onStart = resolve;
    });
    this.tool = {
      ...(commandTools(config).find(({ name }) => name === "shell.exec") as Tool),
      timeoutMs: () => LIMIT_MS,
      handler: async (params, context) => {
        const cwd = await judgedPath(params, params.cwd ?? ".", context);
        this.#command = await startCommand({
          context,
          settings: config(),
          wishes: params,
          source: params.command,
          cwd,
        });
        onStart();
        const ending = await this.#end();
        const content = withNotes(
          this.output().output,
          !succeeded(ending) && `[The command ${describeEnding(ending)}.]`,
        );
        return { content: content || "[No output.]", isError: !succeeded(ending), outside: outsideTextOf(params) };
      },
    };
  }

  get running(): boolean {
    return this.#ending === undefined;
  }

  output(): acp.TerminalOutputResponse {
    const { secrets } = this.#config();
    const bytes = Buffer.from(redact(this.#text + this.#command?.output.take({ last: !!this.#ending }), secrets));
    const excess = bytes.length - this.#maxBytes;
    this.#truncated ||= excess > 0;
    this.#text = (excess > 0 ? trimPartialStart(bytes.subarray(excess)) : bytes).toString();
    const output = this.#ending
      ? withNotes(this.#text, ...(this.#command?.confinementNotes(this.#ending, this.#text) ?? []))
      : this.#text.slice(0, safeCutIn(this.#text, secrets));
    return { output, truncated: this.#truncated, exitStatus: this.#ending && statusOf(this.#ending) };
  }

  async exit(): Promise<acp.TerminalExitStatus> {
    return statusOf(await this.#end());
  }

  async kill(): Promise<object> {
    this.#command?.stop();
    await this.#end();
    return {};
  }

  async #end(): Promise<Ending> {
    this.#ending = await (this.#command as Command).ended;
    return this.#ending;
  }
}

function statusOf(ending: Ending): acp.TerminalExitStatus {
  return ending.kind === "exited" ? { exitCode: ending.code } : { signal: "SIGKILL" };
}
