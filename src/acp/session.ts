import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import { messageOf } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import { OWN_MODEL } from "../core/model.ts";
import type { RuntimeEvent, RuntimeStatus, TurnHost, TurnInput } from "../core/runtime.ts";
import type { PermissionMode } from "../core/session.ts";
import { type Backend, backendOf } from "./backends.ts";
import { BackendProcess, type Supplies } from "./process.ts";
import { recapOf, resume, saysUnknownSession } from "./resume.ts";
import { SessionSettings } from "./settings.ts";
import { Turn } from "./turn.ts";

/** Gemini CLI goes on replaying a loaded session after it has answered. This much silence is the end of that. */
const REPLAY_GAP_MS = 200;

/** What the log holds for us. `turn` tells whether another process has taken a turn since ours. */
interface Kept {
  backend: string;
  sessionId: string;
  turn: string;
  instructions: string;
  /** What the session has cost so far, as the backend counts. */
  cost: number;
}

interface Live {
  process: BackendProcess;
  hello: acp.InitializeResponse;
  settings: SessionSettings;
  kept: Kept;
}

/** One of Holdfast's sessions on a backend, whose process comes and goes. */
export class BackendSession {
  mode: PermissionMode = "default";
  readonly choices = new Map<string, string>();
  readonly #supplies: Supplies;
  readonly #agent: string;
  readonly #cwd: string;
  #process: BackendProcess | undefined;
  #live: Live | undefined;
  #turn: Turn | undefined;
  #idle: NodeJS.Timeout | undefined;
  #updates = 0;
  /** What the user said when denying a call, for which the protocol's answer has no room. */
  #remarks: string[] = [];

  constructor(supplies: Supplies, agent: string, cwd: string) {
    this.#supplies = supplies;
    this.#agent = agent;
    this.#cwd = cwd;
  }

  get backend(): Backend {
    return backendOf(this.#supplies.config(), this.#agent);
  }

  get offers(): { options: string[]; steer: boolean; images: boolean } {
    const { settings, hello } = this.#live ?? {};
    const images = !hello || hello.agentCapabilities?.promptCapabilities?.image === true;
    return { options: settings?.optionIds ?? [], steer: !hello || takesSteers(hello), images };
  }

  get status(): RuntimeStatus {
    const state = this.#turn?.asking ? "awaiting_approval" : this.#turn ? "running" : "idle";
    return { state, queued: 0, model: this.#live?.settings.model ?? null, mode: this.mode };
  }

  isFor(agent: string, cwd: string): boolean {
    return agent === this.#agent && cwd === this.#cwd;
  }

  async *prompt(input: TurnInput, host: TurnHost, lost = false): AsyncGenerator<RuntimeEvent> {
    clearTimeout(this.#idle);
    const abandonStart = (): void => void (this.#turn || this.#process?.kill("was stopped."));
    input.signal?.addEventListener("abort", abandonStart);
    try {
      const preamble: (string | undefined)[] = [];
      const live = this.#isCurrent(host.kept)
        ? (this.#live as Live)
        : yield* this.#start(host, preamble, lost, input.signal);
      const { process, hello, settings, kept } = live;
      await settings.enterMode(this.mode === "read-only");
      const chosen = [...this.choices].filter(
        ([key, value]) => !(value === OWN_MODEL && process.backend.options?.[key]),
      );
      for (const [key, value] of new Map([...Object.entries(process.backend.options ?? {}), ...chosen])) {
        await settings.choose(key, value);
      }
      const { instructions } = host;
      if (instructions && instructions !== kept.instructions)
        preamble.unshift(`<instructions>\n${instructions}\n</instructions>`);
      const prompt = blocksOf(input, [...preamble, ...this.#remarks], live);
      this.#remarks = [];
      live.kept = { ...kept, instructions, turn: newId("turn") };
      await host.keep(live.kept);

      const { sessionId, cost } = kept;
      const place = { process, hello, host, sessionId, cwd: this.#cwd, cost, remarks: this.#remarks };
      const turn = new Turn(this.#supplies.config, place);
      this.#turn = turn;
      const outcome = yield* turn.take(prompt, input.signal);
      live.kept = { ...live.kept, cost: turn.cost };
      if (turn.cost !== cost) await host.keep(live.kept);
      // Codex may agree to resume a session, and only then find that it has lost it.
      const unknown = outcome.type === "error" && saysUnknownSession(outcome.message) && process.usable;
      this.#turn = undefined;
      if (unknown && host.kept && !turn.acted && !lost) yield* this.prompt(input, host, true);
      else yield outcome;
    } catch (error) {
      if (!this.#live) await this.stop();
      if (input.signal?.aborted) yield { type: "done", stopReason: "cancelled" };
      else yield { type: "error", code: "backend_failed", message: messageOf(error) };
    } finally {
      input.signal?.removeEventListener("abort", abandonStart);
      this.#turn = undefined;
      clearTimeout(this.#idle);
      this.#idle = setTimeout(() => this.stop(), this.#supplies.config().acp.idleTimeoutMs).unref();
    }
  }

  /** Whether the running turn took it. The method is an extension that Claude's and Codex's adapters share. */
  async steer(input: TurnInput): Promise<boolean> {
    const live = this.#live;
    if (!live || !this.#turn || !takesSteers(live.hello)) return false;
    const _meta = { steering: { idleBehavior: "promptRequired" } };
    const params = { sessionId: live.kept.sessionId, prompt: blocksOf(input, [], live), _meta };
    return (await live.process.request<{ outcome: string }>("_session/steering", params)).outcome === "injected";
  }

  cancel(): void {
    this.#turn?.cancel();
  }

  async stop(): Promise<void> {
    const process = this.#process;
    clearTimeout(this.#idle);
    this.#process = undefined;
    this.#live = undefined;
    await process?.stop();
  }

  #isCurrent(kept: unknown): boolean {
    const live = this.#live;
    if (!live?.process.usable || live.kept.turn !== (kept as Kept | undefined)?.turn) return false;
    return JSON.stringify(live.process.backend) === JSON.stringify(this.backend);
  }

  async *#start(
    host: TurnHost,
    preamble: (string | undefined)[],
    lost: boolean,
    signal?: AbortSignal,
  ): AsyncGenerator<RuntimeEvent, Live> {
    await this.stop();
    signal?.throwIfAborted();
    const { backend } = this;
    const cwd = this.#cwd;
    const process = new BackendProcess(backend, cwd, this.#supplies, this.#client());
    this.#process = process;
    const hello = await process.initialize();
    const earlier = host.kept as Kept | undefined;
    if (!lost && earlier?.backend === backend.name) {
      const resumed = await resume(process, hello.agentCapabilities ?? {}, { sessionId: earlier.sessionId, cwd });
      if (resumed) {
        for (let seen = -1; !hello.agentCapabilities?.sessionCapabilities?.resume && seen !== this.#updates; ) {
          seen = this.#updates;
          await sleep(REPLAY_GAP_MS);
        }
        this.#live = {
          process,
          hello,
          kept: earlier,
          settings: new SessionSettings(process, earlier.sessionId, resumed),
        };
        return this.#live;
      }
    }
    const { sessionId, ...offered } = await process.request("session/new", { cwd, mcpServers: [] });
    if (earlier) {
      const text = `The backend ${backend.name} could not take up its earlier session, so it starts afresh. It is given what was said, but not what its tools did.`;
      yield { type: "status", text };
    } else this.#remarks = [];
    preamble.push(recapOf(host.history));
    const kept = { backend: backend.name, sessionId, turn: newId("turn"), instructions: "", cost: 0 };
    this.#live = { process, hello, kept, settings: new SessionSettings(process, sessionId, offered) };
    return this.#live;
  }

  /** Between turns nobody is there to ask and nothing could be undone, so a backend gets nothing then. */
  #client(): acp.ClientApp {
    const turn = (): Turn => {
      if (this.#turn) return this.#turn;
      throw acp.RequestError.invalidRequest(undefined, "No turn is running.");
    };
    return acp
      .client({ name: "holdfast" })
      .onNotification("session/update", ({ params: { update } }) => {
        this.#updates++;
        this.#live?.settings.note(update);
        this.#turn?.update(update);
      })
      .onRequest("session/request_permission", ({ params, signal }) =>
        this.#turn ? this.#turn.permit(params, signal) : { outcome: { outcome: "cancelled" } },
      )
      .onRequest("fs/read_text_file", ({ params }) => turn().read(params))
      .onRequest("fs/write_text_file", ({ params }) => turn().write(params))
      .onRequest("terminal/create", ({ params }) => turn().run(params))
      .onRequest("terminal/output", ({ params }) => turn().terminal(params).output())
      .onRequest("terminal/wait_for_exit", ({ params }) => turn().terminal(params).exit())
      .onRequest("terminal/kill", ({ params }) => turn().terminal(params).kill())
      .onRequest("terminal/release", ({ params }) => this.#turn?.release(params) ?? {});
  }
}

function takesSteers({ _meta }: acp.InitializeResponse): boolean {
  return (_meta?.steering as { supported?: unknown } | undefined)?.supported === true;
}

function blocksOf(
  { text, attachments = [] }: TurnInput,
  preamble: (string | undefined)[],
  { hello, process }: Live,
): acp.ContentBlock[] {
  const texts = [
    ...preamble.map((part) => part && `${part}\n\n`),
    text,
    ...attachments.map((it) => ("text" in it ? it.text : "")),
  ];
  const images = attachments.filter((it) => "data" in it);
  if (images.length > 0 && !hello.agentCapabilities?.promptCapabilities?.image) {
    throw new Error(`The backend ${process.backend.name} takes no images. Put it in the workspace, or describe it.`);
  }
  return [
    ...texts.flatMap((text) => (text ? { type: "text" as const, text } : [])),
    ...images.map(({ data, mimeType = "image/png" }) => ({ type: "image" as const, data, mimeType })),
  ];
}
