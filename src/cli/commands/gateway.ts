import { setTimeout as sleep } from "node:timers/promises";
import { connectToGateway, GRACE_MS, gatewayOf, startGateway } from "../../bootstrap.ts";
import { createLogs, logsAsJson } from "../../config/logs.ts";
import { HoldfastError, NO_MODEL } from "../../core/errors.ts";
import { describeMcpServer } from "../../core/mcp.ts";
import { LINK_MINUTES } from "../../core/page.ts";
import { type Flags, readConfig, startOptions } from "../connect.ts";
import { keepHeapSmall } from "../heap.ts";
import { fail, note, print, printJson } from "../output.ts";
import { onEndingSignal } from "../signals.ts";

const STOP_WAIT_MS = GRACE_MS + 25_000;
const NOT_RUNNING = "No gateway is running.";
const START_ONE = `${NOT_RUNNING} Start one with \`holdfast gateway start\`.`;
const LINK_NOTE = `The link works once, within ${LINK_MINUTES} minutes.`;

export async function start(flags: Flags & { port?: string; host?: string }): Promise<void> {
  const { port, host } = flags;
  const overrides = { ...(port && { "gateway.port": port }), ...(host && { "gateway.host": host }) };
  const tell = logsAsJson(process.env) ? createLogs(process.env, "info").gateway.info : note;
  const starting = startGateway({ ...startOptions(flags), overrides });
  const removeHandler = onEndingSignal(() => {
    tell("Stopping. Unfinished turns go on at the next start, or on another node.");
    starting.then(({ stop }) => stop()).catch(() => {});
  });
  try {
    const { url, link, tokenFile, problems, runtime, stopped } = await starting;
    // Others may read a service's log, and the link would make them the owner.
    const invitation =
      logsAsJson(process.env) || process.env.JOURNAL_STREAM
        ? "`holdfast gateway link` opens the web page."
        : `Open the web page with ${await link()}\n${LINK_NOTE} \`holdfast gateway link\` makes another.`;
    tell(`The gateway listens on ${url}${tokenFile ? ` and its token is in ${tokenFile}` : ""}`);
    tell(invitation);
    for (const problem of problems) tell(problem);
    if (!runtime.services.config.current.defaultAgent.model) tell(NO_MODEL);
    keepHeapSmall();
    await stopped;
  } finally {
    removeHandler();
  }
}

export async function stop(flags: Flags): Promise<void> {
  const options = startOptions(flags);
  const client = await connectToGateway(options);
  if (!client) return note(NOT_RUNNING);
  const { pid } = await client.request("gateway.stop", {}).finally(() => client.close());
  const config = await readConfig(flags).catch(() => undefined);
  const waitMs = STOP_WAIT_MS + (config?.store.url ? config.gateway.drainMs : 0);
  for (const deadline = Date.now() + waitMs; (await gatewayOf(options))?.pid === pid; await sleep(25)) {
    if (Date.now() < deadline) continue;
    throw new HoldfastError("unavailable", `The gateway has not stopped. \`kill -9 ${pid}\` loses no message.`);
  }
  note(`The gateway (pid ${pid}) has stopped.`);
}

export async function link(flags: Flags & { url?: string }): Promise<void> {
  const client = await connectToGateway(startOptions(flags));
  if (!client) return fail(START_ONE);
  print((await client.request("gateway.link", { url: flags.url }).finally(() => client.close())).link);
  note(LINK_NOTE);
}

export async function status(flags: Flags): Promise<void> {
  const client = await connectToGateway(startOptions(flags));
  const found = await client?.request("gateway.status", {}).finally(() => client.close());
  // A mistake in the configuration may be why none runs, or why it was looked for in the wrong place.
  if (!found) await readConfig(flags);
  if (flags.json) printJson({ running: found !== undefined, ...found });
  if (!found) return fail(START_ONE);
  if (flags.json) return;
  const { url, pid, version, uptimeSeconds, connections, unfinishedSessions, pendingApprovals, problems } = found;
  print(`Running at ${url} (pid ${pid}, version ${version}, up ${uptimeSeconds} s)`);
  print(`Connections: ${connections}\nSessions at work: ${unfinishedSessions}\nPending approvals: ${pendingApprovals}`);
  for (const { home, duty } of found.nodes ?? []) print(`Node ${home}: ${duty}`);
  for (const server of found.mcpServers) print(`MCP ${server.name}: ${describeMcpServer(server)}`);
  for (const { name, state, problem, undelivered } of found.channels) {
    print(`Channel ${name}: ${state}${problem ? `. ${problem}` : ""}`);
    for (const { sessionKey, at, reason } of undelivered)
      print(`  Not delivered at ${at} for ${sessionKey}: ${reason}`);
  }
  for (const problem of problems) print(`Problem: ${problem}`);
}
