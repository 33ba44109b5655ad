import { arr, bool, int, map, obj, oneOf, opt, str } from "@earendil-works/pi-schema";
import { DECISIONS } from "../core/approval.ts";
import type { Method } from "../core/protocol.ts";
import type { JSONSchema } from "../core/tool.ts";
import { USAGE_DIMENSIONS } from "../core/usage.ts";
import { MEMORY_PARAMS } from "./memory-methods.ts";
import { PAGE_PARAMS } from "./page/methods.ts";

const nothing = obj({});
const text = opt(str());
const texts = opt(arr(str()));
const flag = opt(bool());
const position = opt(int({ minimum: 0 }));
const pageSize = opt(int({ minimum: 1, maximum: 1000 }));
const sessionKey = str();
const choice = { sessionKey: text, agentId: text, cwd: text };
const attachment = obj({ name: text, mimeType: text, text, data: text });
const lentServer = obj({
  type: opt(oneOf(["stdio", "http", "sse"])),
  ...{ command: text, args: texts, env: opt(map(str())), url: text, headers: opt(map(str())) },
});

export const PARAMS: Record<Method, JSONSchema> = {
  ...PAGE_PARAMS,
  ...MEMORY_PARAMS,
  "message.send": obj({
    ...choice,
    text: str(),
    attachments: opt(arr(attachment)),
    mode: opt(oneOf(["prompt", "steer"])),
    requestId: text,
    model: text,
  }),
  "turn.cancel": obj({ sessionKey, runId: text, reason: text }),
  "approval.resolve": obj({ id: str(), decision: oneOf(DECISIONS), reason: text }),
  "approval.list": nothing,
  "policy.explain": obj({ ...choice, tool: str(), args: opt({ type: ["object", "string"] }), sender: text }),
  "grant.list": nothing,
  "grant.revoke": obj({ id: str() }),
  "session.ensure": obj({ ...choice, sandboxed: opt(bool()) }),
  "session.get": obj({ sessionKey }),
  "session.list": obj({ afterKey: text, limit: pageSize, offset: position }),
  "session.history": obj({ sessionKey, before: position, limit: pageSize }),
  "session.entries": obj({ sessionKey, after: position }),
  "session.subscribe": obj({ sessionKey, cursor: opt({ type: ["string", "integer"] }) }),
  "session.unsubscribe": obj({ sessionKey }),
  "session.delete": obj({ sessionKey }),
  "cron.add": obj({
    ...choice,
    ...{ message: str(), at: text, every: text, cron: text, timeZone: text, id: text, name: text, model: text },
    ...{ verbatim: flag, paused: flag, precondition: text, hosts: texts, commands: texts, network: flag },
    replyTo: opt(obj({ channel: str(), address: str() })),
    inGroup: flag,
    requestId: text,
  }),
  "cron.list": nothing,
  "cron.history": obj({ id: str(), limit: pageSize }),
  "cron.pause": obj({ id: str() }),
  "cron.resume": obj({ id: str() }),
  "cron.run": obj({ id: str(), requestId: text }),
  "cron.remove": obj({ id: str() }),
  "pairing.list": nothing,
  "pairing.approve": obj({ code: str(), role: opt(oneOf(["owner", "guest"])) }),
  "pairing.deny": obj({ code: str() }),
  "pairing.revoke": obj({ person: str() }),
  "channel.list": nothing,
  "channel.check": obj({ name: text }),
  "agent.list": nothing,
  "usage.get": obj({
    by: opt(arr(oneOf(USAGE_DIMENSIONS))),
    sessionKey: text,
    agentId: text,
    model: text,
    from: text,
    to: text,
  }),
  "doctor.run": nothing,
  "mcp.list": nothing,
  "mcp.check": obj({ server: text }),
  "mcp.lend": obj({ sessionKey, servers: map(lentServer) }),
  "config.get": obj({ key: text }),
  "config.set": obj({ key: str(), value: str() }),
  "config.validate": nothing,
  "config.schema": nothing,
  "store.backup": obj({ path: str() }),
  "store.restore": obj({ path: str() }),
  "gateway.status": nothing,
  "gateway.stop": nothing,
};
