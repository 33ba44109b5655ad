import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { startTelegram } from "../channels/telegram-server.ts";
import { local } from "../mcp/harness.ts";
import { installed } from "../support/fixture.ts";
import { CLI } from "../support/holdfast.ts";

export const ANSWER = "The scripted answer.";

/** A user's machine with all that the examples speak of. Every server in it is a stand-in on loopback. */
export async function stage(script = () => ({ text: ANSWER })) {
  const telegram = await startTelegram();
  onTestFinished(() => telegram.close());
  const config = {
    store: {},
    agents: { list: [{ id: "main" }, { id: "code-reviewer" }] },
    mcpServers: { files: local().entry },
    channels: { telegram: telegram.settings },
    webhooks: { ci: { secret: "a-webhook-secret" } },
    gateway: { allowedHosts: ["agent.example"] },
  };
  const holdfast = await installed(script, { config });
  const { root, home, model, env } = holdfast;

  function put(path: string, content: string | Buffer, mode = 0o644) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode });
  }
  put("bin/holdfast", `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, 0o755);
  symlinkSync(home, join(root, ".holdfast"));
  mkdirSync(join(root, "node_modules"));
  symlinkSync(resolve("."), join(root, "node_modules/holdfast"));
  symlinkSync(resolve("node_modules/openai"), join(root, "node_modules/openai"));
  Object.assign(env, {
    PATH: [join(root, "bin"), resolve("node_modules/.bin"), env.PATH].join(":"),
    HOLDFAST_GATEWAY_TOKEN: undefined,
    OPENAI_BASE_URL: model.baseUrl(),
    CI_WEBHOOK_SECRET: config.webhooks.ci.secret,
    // Whatever else an example would reach ends here.
    HTTPS_PROXY: model.url,
  });

  /** Its input is a file unless `input` is null, which leaves it open as a terminal's is. */
  async function bash(script: string, input: string | null = "") {
    put("input", input ?? "");
    const whole = `${input === null ? "" : "exec <input\n"}${script}`;
    const child = spawn("bash", ["-e", "-o", "pipefail", "-c", whole], { cwd: root, env, detached: true });
    onTestFinished(() => void (child.exitCode === null && process.kill(-child.pid, "SIGKILL")));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const [code] = await once(child, "close");
    if (code !== 0) throw new Error(`${script}\nexited with ${code}:\n${output}`);
    return output;
  }

  let running: Awaited<ReturnType<typeof holdfast.gateway>> | undefined;
  async function startGateway(args = [CLI, "gateway", "start"], variables = {}) {
    await running?.kill("SIGTERM");
    running = await holdfast.gateway({ args, env: variables });
    return running;
  }
  const gateway = async () => (running?.child.exitCode === null ? running : startGateway());

  return { ...holdfast, config, telegram, put, bash, startGateway, gateway };
}

export type Stage = Awaited<ReturnType<typeof stage>>;
