import { isAbsolute } from "node:path";
import { msUntilExpiry } from "../core/approval.ts";
import { recapOf } from "../core/compaction/cut.ts";
import { HoldfastError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { checkName } from "../core/session.ts";
import { PAGE_BYTES } from "../core/store.ts";
import { describeAgents, describeSession, existingSession, historyOf } from "../runtime/directory.ts";
import { diagnose } from "../runtime/doctor.ts";
import { stateOf } from "../runtime/state-cache.ts";
import { explain } from "../runtime/tools/explain.ts";
import { reportUsage } from "../runtime/usage.ts";
import { gatewayOf, type Handlers } from "./caller.ts";
import { MEMORY_METHODS } from "./memory-methods.ts";
import { PAGE_METHODS } from "./page/methods.ts";

export const METHODS: Handlers = {
  ...MEMORY_METHODS,
  ...PAGE_METHODS,
  async "message.send"(params, { runtime, subscriptions }) {
    return subscriptions.expect(await runtime.send(params));
  },
  async "turn.cancel"({ sessionKey, ...options }, { runtime }) {
    return { runId: (await runtime.intake.cancel(sessionKey, options))?.runId ?? null };
  },

  async "approval.resolve"({ id, decision, reason }, { runtime, subscriptions }) {
    return subscriptions.expect(await runtime.intake.resolve(id, decision, reason));
  },
  async "approval.list"(_, { runtime }) {
    const pending = await runtime.services.store.pendingApprovals();
    return { approvals: pending.filter((approval) => msUntilExpiry(approval) > 0) };
  },
  async "policy.explain"(params, { runtime }) {
    const sessionKey = params.sessionKey ?? params.sender;
    return explain(runtime.services, await runtime.intake.sessionFor({ ...params, sessionKey }), params);
  },
  async "grant.list"(_, { runtime }) {
    return { grants: await runtime.services.store.listGrants() };
  },
  async "grant.revoke"({ id }, { runtime }) {
    if (await runtime.services.store.revokeGrant(id)) return {};
    throw new HoldfastError("not_found", `There is no grant ${id}. \`holdfast approvals grants\` lists them.`);
  },

  async "session.ensure"(params, { runtime }) {
    const session = await runtime.ensureSession(params);
    return describeSession(runtime.services.config.current, session);
  },
  async "session.get"({ sessionKey }, { runtime }) {
    const { store, config } = runtime.services;
    const session = await existingSession(store, sessionKey);
    return {
      ...describeSession(config.current, session),
      queued: await runtime.intake.queued(session),
      summary: recapOf((await stateOf(store, session)).context)?.summary ?? null,
      pins: session.settings.pins ?? [],
    };
  },
  async "session.list"({ afterKey, limit = 1000, offset = 0 }, { runtime }) {
    const { store, config } = runtime.services;
    const sessions = await store.listSessions({ afterKey, limit, offset });
    return { sessions: sessions.map((session) => describeSession(config.current, session)) };
  },
  "session.history"({ sessionKey, before, limit = 200 }, { runtime }) {
    return historyOf(runtime.services.store, sessionKey, { before, limit });
  },
  async "session.entries"({ sessionKey, after }, { runtime }) {
    const { store } = runtime.services;
    await existingSession(store, sessionKey);
    return { entries: await store.entries(sessionKey, { after, limit: 200, bytes: PAGE_BYTES, from: "start" }) };
  },
  async "session.subscribe"({ sessionKey, cursor: given }, { runtime, subscriptions }) {
    checkName("session key", sessionKey);
    const cursor = String(given ?? (await runtime.services.store.getSession(sessionKey))?.head ?? 0);
    subscriptions.add(sessionKey, cursor);
    runtime.resume(sessionKey);
    return { cursor };
  },
  async "session.unsubscribe"({ sessionKey }, { subscriptions }) {
    subscriptions.remove(sessionKey);
    return {};
  },
  async "session.delete"({ sessionKey }, { runtime }) {
    await existingSession(runtime.services.store, sessionKey);
    await runtime.deleteSession(sessionKey);
    return {};
  },

  "cron.add": async (request, { runtime }) => (await runtime.jobs()).add(request),
  async "cron.list"(_, { runtime }) {
    const jobs = await runtime.jobs();
    return { jobs: await jobs.list(), attended: await jobs.isAttended() };
  },
  async "cron.history"({ id, limit = LIMITS.runsKept }, { runtime }) {
    const jobs = await runtime.jobs();
    return { runs: await jobs.history(id, limit), timeZone: (await jobs.find(id)).timeZone };
  },
  "cron.pause": async ({ id }, { runtime }) => (await runtime.jobs()).pause(id),
  "cron.resume": async ({ id }, { runtime }) => (await runtime.jobs()).resume(id),
  async "cron.run"({ id, requestId }, { runtime, subscriptions }) {
    return subscriptions.expect(await (await runtime.jobs()).run(id, undefined, requestId));
  },
  async "cron.remove"({ id }, { runtime }) {
    await (await runtime.jobs()).remove(id);
    return {};
  },

  async "pairing.list"(_, { admin }) {
    return { people: await admin.hub.people.list() };
  },
  "pairing.approve": ({ code, role = "guest" }, { admin }) => admin.hub.people.decide(code, role),
  "pairing.deny": ({ code }, { admin }) => admin.hub.people.decide(code, "denied"),
  "pairing.revoke": ({ person }, { admin }) => admin.hub.people.revoke(person),
  async "channel.list"(_, { admin }) {
    return { channels: await admin.hub.status() };
  },
  async "channel.check"({ name }, { admin }) {
    return { checks: await admin.hub.diagnose(name) };
  },

  async "agent.list"(_, { runtime }) {
    return { agents: describeAgents(runtime.services.config.current) };
  },
  "usage.get"(query, { runtime }) {
    return reportUsage(runtime.services, query);
  },
  async "doctor.run"(_, { runtime, admin }) {
    return { checks: (await Promise.all([diagnose(runtime.services), admin.hub.diagnose()])).flat() };
  },

  async "mcp.list"(_, { runtime }) {
    return { servers: await runtime.services.mcp.status() };
  },
  async "mcp.check"({ server }, { runtime }) {
    return { servers: await runtime.services.mcp.check(server) };
  },
  async "mcp.lend"({ sessionKey, servers }, { loans }) {
    await loans.lend(sessionKey, servers);
    return {};
  },

  async "config.get"({ key }, { runtime }) {
    return { values: Object.fromEntries(runtime.services.config.current.describe(key)) };
  },
  async "config.set"({ key, value }, { admin }) {
    await admin.setConfig(key, value);
    return {};
  },
  async "config.validate"(_, { runtime }) {
    const { problem } = runtime.services.config;
    if (problem) throw new HoldfastError("invalid_config", problem);
    return {};
  },
  async "config.schema"(_, { admin }) {
    return { schema: admin.configSchema };
  },

  async "store.backup"({ path }, { admin }) {
    await admin.backUp(absolute(path));
    return {};
  },
  async "store.restore"({ path }, { admin }) {
    return { replaced: (await admin.restore(absolute(path))) ?? null };
  },

  "gateway.status"(_, { admin }) {
    return gatewayOf(admin).status();
  },
  async "gateway.stop"(_, { admin }) {
    // After the response has gone out.
    setImmediate(gatewayOf(admin).stop);
    return { pid: process.pid };
  },
};

function absolute(path: string): string {
  if (isAbsolute(path)) return path;
  throw new HoldfastError("invalid_request", `The path must be absolute, and ${path} is not.`);
}
