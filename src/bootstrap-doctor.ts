/** `holdfast doctor`. What keeps the runtime from starting is a finding too, and hides as few others as it can. */
import { once } from "node:events";
import { createServer } from "node:net";
import { assemble } from "./bootstrap/assemble.ts";
import { connect, connectToGateway, isSetUpAsAsked } from "./bootstrap/connect.ts";
import { gatewayOf } from "./bootstrap/home.ts";
import { configSource, type StartOptions, VERSION } from "./bootstrap/options.ts";
import { openShared } from "./bootstrap/storage.ts";
import { locate } from "./config/files.ts";
import { loadConfig } from "./config/load.ts";
import type { Config } from "./core/config.ts";
import { HoldfastError, messageOf } from "./core/errors.ts";
import type { Check } from "./core/protocol.ts";
import { redactValues } from "./core/secrets.ts";
import { listen } from "./gateway/listen.ts";
import { check } from "./runtime/checks/check.ts";
import { checkHome } from "./runtime/checks/home.ts";
import { checkStore, diagnose } from "./runtime/doctor.ts";

export async function examine(options: StartOptions): Promise<Check[]> {
  const loading = loadConfig(configSource(options));
  const config = await loading.catch(() => undefined);
  const found = await askRuntime(options).catch((error: unknown) => withoutStore(options, config, error));
  // A gateway has other variables than this shell, so it may load what a command cannot.
  const own = await check("configuration", () => loading.then(() => ""));
  const checks = found.map((it) => (it.name === own.name && it.ok && !own.ok ? own : it));
  const gateway = await check("gateway", () => checkGateway(options, config));
  return redactValues([...checks, gateway], config?.secrets ?? []);
}

async function askRuntime(options: StartOptions): Promise<Check[]> {
  const client = await connect(options);
  return (await client.request("doctor.run", {}).finally(() => client.close())).checks;
}

async function withoutStore(options: StartOptions, config: Config | undefined, failure: unknown): Promise<Check[]> {
  try {
    const { runtime, hub, stop } = await assemble({ ...options, logLevel: "warn", inMemory: true });
    const checks = await Promise.all([diagnose(runtime.services), hub.diagnose()]).finally(() => stop(0));
    return checks.flat().map((it) => (it.name === "store" ? { ...it, ok: false, detail: messageOf(failure) } : it));
  } catch (error) {
    const { home, file } = locate(options);
    const detail = `${messageOf(error)}\nModels, tools and channels are checked once that is mended.`;
    return [
      { name: "configuration", ok: false, detail },
      await check("home", () => checkHome(home, file, config?.secrets ?? [])),
      await check("store", async () => {
        const shared = await openShared(home);
        return `holdfast.db is ${await checkStore(shared.store).finally(shared.close)}`;
      }),
    ];
  }
}

async function checkGateway(options: StartOptions, config: Config | undefined): Promise<string> {
  const running = await gatewayOf(options).catch(() => null);
  if (running === null) return "not checked, since it is found through the store";
  if (!running) {
    if (config) await tryAddress(config.gateway);
    return "not running, so no job or channel does. `holdfast gateway start` starts it.";
  }
  const client = await connectToGateway(options).catch((error: unknown) => {
    const remedy = `If that lasts, \`kill -9 ${running.pid}\` loses no message.`;
    throw new HoldfastError("unavailable", `${messageOf(error)} ${remedy}`);
  });
  const status = await client?.request("gateway.status", {}).finally(() => client.close());
  if (!status) return "it has just stopped";
  if (status.version !== VERSION) {
    throw new Error(`It runs version ${status.version}, and this command is ${VERSION}. Restart the gateway.`);
  }
  const role = (await isSetUpAsAsked(running, options))
    ? "It made these checks, with its own variables and PATH."
    : `Commands from this shell do not use it, since it lacks their configuration file or a HOLDFAST_* variable.`;
  return `running at ${status.url} (pid ${status.pid}). ${role}`;
}

async function tryAddress(address: Config["gateway"]): Promise<void> {
  const server = createServer((socket) => socket.destroy());
  await listen(server, address);
  await once(server.close(), "close");
}
