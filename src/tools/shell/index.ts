import { bool, int, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Tool } from "../../core/tool.ts";
import { judgedPath, pathToJudge } from "../real-path.ts";
import type { ToolSettings } from "../settings.ts";
import { type CommandRequest, runCommand } from "./command.ts";
import { LANGUAGES } from "./interpreters.ts";
import { Jobs } from "./jobs.ts";
import { LAUNCH_MARGIN_MS } from "./launch.ts";
import { diagnoseConfinement, mannerOf } from "./manner.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const DAY_MS = 86_400_000;

const timeLimit = opt(int({ description: "Default 120000", minimum: 1, maximum: DAY_MS }));
const encoding = opt(str({ description: "Of output, if not UTF-8" }));
const beyondConfinement = {
  network: opt(bool({ description: "Allow network" })),
  unconfined: opt(bool({ description: "If confinement blocks it" })),
};

const execSchema = obj({
  command: str({ description: "Command line or script" }),
  cwd: opt(str({ description: "Default: the workspace" })),
  timeoutMs: timeLimit,
  background: opt(bool({ description: "Run as a job; see shell_job" })),
  encoding,
  ...beyondConfinement,
});

const jobSchema = obj({
  id: str({ description: "From shell_exec" }),
  action: opt({ ...oneOf(["read", "wait", "stop"], { description: "Default: read" }), type: "string" }),
  timeoutMs: timeLimit,
});

const codeSchema = obj({
  language: { ...oneOf(LANGUAGES, { description: "javascript is Node.js" }), type: "string" },
  code: str({ description: "The whole program" }),
  timeoutMs: timeLimit,
  encoding,
  ...beyondConfinement,
});

export function commandTools(config: () => ToolSettings, tenure?: () => AbortSignal | undefined): Tool[] {
  const jobs = new Jobs(tenure);
  return [execTool(config, jobs), jobTool(jobs), codeTool(config)];
}

/** The tool's own limit has to come first, or the output so far would be lost. */
function withMargin({ timeoutMs = DEFAULT_TIMEOUT_MS }: { timeoutMs?: number }): number {
  return timeoutMs + LAUNCH_MARGIN_MS;
}

function execTool(config: () => ToolSettings, jobs: Jobs): Tool<Static<typeof execSchema>> {
  return {
    name: "shell.exec",
    description: "Run a bash command. It has no stdin; processes it leaves behind are ended.",
    inputSchema: execSchema,
    diagnose: () => diagnoseConfinement(config().confinement),
    timeoutMs: withMargin,
    async effects(params, context) {
      const cwd = await pathToJudge(params, params.cwd ?? ".", context);
      const { command, background } = params;
      return [{ kind: "execute", command, language: "bash", cwd, background, ...(await mannerOf(params)) }];
    },
    async preview(params, context) {
      const cwd = await judgedPath(params, params.cwd ?? ".", context);
      const manner = [cwd !== context.cwd && `in ${JSON.stringify(cwd)}`, params.background && "in the background"];
      const heading = manner.filter(Boolean).join(", ");
      return heading ? `# ${heading}\n${params.command}` : params.command;
    },
    async handler(params, context) {
      const request: CommandRequest = {
        context,
        settings: config(),
        wishes: params,
        source: params.command,
        cwd: await judgedPath(params, params.cwd ?? ".", context),
        encoding: params.encoding,
      };
      if (!params.background) return runCommand({ ...request, timeoutMs: params.timeoutMs ?? DEFAULT_TIMEOUT_MS });
      const job = await jobs.start(context.sessionKey, { ...request, timeoutMs: params.timeoutMs });
      const content = `Started job ${job.id}. Use shell_job to read its output, wait for it or stop it.`;
      return { content, outside: (await job.command).outside };
    },
  };
}

function jobTool(jobs: Jobs): Tool<Static<typeof jobSchema>> {
  return {
    name: "shell.job",
    description: "Read a background job's new output, wait for it, or stop it.",
    inputSchema: jobSchema,
    timeoutMs: withMargin,
    effects: () => [],
    async handler({ id, action, timeoutMs = DEFAULT_TIMEOUT_MS }, { sessionKey, abortSignal }) {
      const job = jobs.find(sessionKey, id);
      if (action === "wait") await job.wait(timeoutMs, abortSignal);
      if (action === "stop") await job.stop();
      return job.report();
    },
  };
}

function codeTool(config: () => ToolSettings): Tool<Static<typeof codeSchema>> {
  const listing = ({ language, code }: Static<typeof codeSchema>): string => `${language}:\n${code}`;
  return {
    name: "code.execute",
    description: "Run a program in the workspace.",
    inputSchema: codeSchema,
    timeoutMs: withMargin,
    async effects({ language, code, ...wishes }, { cwd }) {
      return [{ kind: "execute", command: code, language, cwd, ...(await mannerOf(wishes)) }];
    },
    preview: listing,
    async handler({ language, code, timeoutMs = DEFAULT_TIMEOUT_MS, encoding, ...wishes }, context) {
      const settings = config();
      return runCommand({ context, settings, wishes, language, source: code, cwd: context.cwd, timeoutMs, encoding });
    },
  };
}
