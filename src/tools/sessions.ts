import { int, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Entry } from "../core/entries.ts";
import { UNEXPLAINED } from "../core/errors.ts";
import { descendsFrom } from "../core/family.ts";
import { callsOf, textOf } from "../core/messages.ts";
import { describeHit, searchableIn } from "../core/search/history.ts";
import { OWNER, type Session } from "../core/session.ts";
import type { Store } from "../core/store.ts";
import type { Tool, ToolContext } from "../core/tool.ts";

const LISTED = 100;
const FOUND = 10;
const MESSAGE_CHARS = 2000;
const PART_CHARS = 8000;

/** Gives the run that will report back, if one will. */
export type Relay = (sessionKey: string, text: string, context: ToolContext) => Promise<string | undefined>;

const getSchema = obj({
  sessionKey: opt(str({ description: "Default: this one" })),
  limit: opt(int({ description: "Log entries; default 40", minimum: 1, maximum: 500 })),
  entry: opt(int({ description: "Read around this #", minimum: 1 })),
  part: opt(int({ description: "Of a long entry", minimum: 1 })),
});
const searchSchema = obj({ query: str({ description: "Words that must all occur" }) });
const sendSchema = obj({
  sessionKey: str({ description: "main:<agentId> reaches an agent" }),
  text: str({ description: "The message" }),
});

/** A session sees only the sessions of the person whose it is. */
export function sessionTools(store: Store, relay: Relay): Tool[] {
  const ownerOf = async (key: string): Promise<string> => (await store.getSession(key))?.owner ?? OWNER;
  const isOwn = async (key: string, caller: string): Promise<boolean> =>
    descendsFrom(key, caller) || (await ownerOf(key)) === (await ownerOf(caller));

  const list: Tool = {
    name: "sessions.list",
    description: "List the user's sessions, the latest first.",
    inputSchema: obj({}),
    repeatable: true,
    effects: () => [{ kind: "recall" }],
    async handler(_, { sessionKey }: ToolContext) {
      const sessions = await store.listSessions({ owner: await ownerOf(sessionKey), limit: LISTED, offset: 0 });
      const more = sessions.length === LISTED ? [`[Only the latest ${LISTED} are listed.]`] : [];
      return { content: [...sessions.map((session) => describe(session, sessionKey)), ...more].join("\n") };
    },
  };

  const get: Tool<Static<typeof getSchema>> = {
    name: "sessions.get",
    description: "Read a session's latest messages.",
    inputSchema: getSchema,
    repeatable: true,
    effects: ({ sessionKey }, { sessionKey: own }) =>
      sessionKey === undefined || sessionKey === own || descendsFrom(sessionKey, own) ? [] : [{ kind: "recall" }],
    async handler({ entry, part = 1, limit = entry ? 12 : 40, ...named }, context) {
      const { sessionKey = context.sessionKey } = named;
      const session = await store.getSession(sessionKey);
      if (!session || !(await isOwn(sessionKey, context.sessionKey))) {
        throw new Error(`The user has no session ${sessionKey}. sessions_list gives the keys.`);
      }
      const before = entry && entry + Math.ceil(limit / 2);
      const stored = await store.entries(sessionKey, { before, limit, from: "end" });
      const entries = context.sandboxed ? stored.map(withoutCause) : stored;
      const lines = entry ? reread(entries, entry, part) : entries.flatMap(lineOf);
      const content = [describe(session, context.sessionKey), ...lines].join("\n");
      const source = await (await store.search()).markIn(sessionKey, entries[0]?.seq ?? 0, entries.at(-1)?.seq ?? 0);
      return { content, outside: source === undefined ? undefined : { source } };
    },
  };

  const search: Tool<Static<typeof searchSchema>> = {
    name: "sessions.search",
    description: "Search all past messages, also summarised ones.",
    inputSchema: searchSchema,
    repeatable: true,
    effects: () => [{ kind: "recall" }],
    async handler({ query }, { sessionKey }) {
      const hits = await (await store.search()).find({ query, owner: await ownerOf(sessionKey), limit: FOUND });
      const source = hits.find(({ outside }) => outside !== null)?.outside;
      return {
        content: hits.map(describeHit).join("\n") || "No message holds all these words. Try fewer, or others.",
        outside: source ? { source } : undefined,
      };
    },
  };

  const send: Tool<Static<typeof sendSchema>> = {
    name: "sessions.send",
    description: "Queue a message in a session. sessions_get shows the answer.",
    inputSchema: sendSchema,
    async effects({ sessionKey }, context) {
      const toGroup = !context.lineage.options.inGroup && (await store.getSession(sessionKey))?.settings.inGroup;
      const toAnotherPerson = toGroup || !(await isOwn(sessionKey, context.sessionKey));
      return [{ kind: "message", sessionKey, toAnotherPerson }];
    },
    preview: ({ sessionKey, text }) => `To ${sessionKey}:\n${text}`,
    async handler({ sessionKey, text }, context) {
      const signed = `[From the agent in the session ${context.sessionKey}, not from the user]\n${text}`;
      const awaits = await relay(sessionKey, signed, context);
      return {
        content: `Queued in ${sessionKey}.${awaits ? " Its answer comes as a message after your turn." : ""}`,
        awaits,
      };
    },
  };

  return [list, get, search, send];
}

function describe({ key, activeRun, updatedAt }: Session, current: string): string {
  const state = key === current ? "this session" : activeRun ? "working" : "idle";
  return `${key} (${state}, last used ${new Date(updatedAt).toISOString()})`;
}

function withoutCause(entry: Entry): Entry {
  if (entry.type !== "end" || entry.outcome.type !== "error") return entry;
  return { ...entry, outcome: { ...entry.outcome, message: UNEXPLAINED } };
}

function lineOf(entry: Entry): string[] {
  const line = (speaker: string, text: string): string[] => {
    const cut = text.length > MESSAGE_CHARS ? `… [shortened; all of it is entry #${entry.seq}]` : "";
    return [`${speaker}: ${text.slice(0, MESSAGE_CHARS)}${cut}`];
  };
  if (entry.type === "prompt" || entry.type === "steer") return line("user", textOf(entry.content));
  if (entry.type === "post" && entry.context) return line("job", entry.text);
  if (entry.type === "end" && entry.outcome.type === "error") return line("error", entry.outcome.message);
  if (entry.type !== "assistant") return [];
  const calls = callsOf(entry.content).map(({ name }) => `[called ${name}]`);
  return line("assistant", [textOf(entry.content), ...calls].join(" ").trim());
}

/** One entry in full, a part at a time, or with the conversation around it if it is short. */
function reread(entries: Entry[], seq: number, part: number): string[] {
  const entry = entries.find((it) => it.seq === seq);
  const text = entry && ("content" in entry ? textOf(entry.content) : searchableIn(entry)?.text);
  if (!entry || text === undefined)
    throw new Error(`Entry #${seq} is not a message. sessions_search gives the numbers.`);
  const parts = Math.ceil(text.length / PART_CHARS) || 1;
  if (part > parts) throw new Error(`Entry #${seq} ends with part ${parts}.`);
  const whole = `[#${seq}, ${entry.type}, part ${part} of ${parts}]\n${text.slice((part - 1) * PART_CHARS, part * PART_CHARS)}`;
  return parts > 1 ? [whole] : entries.flatMap((other) => (other === entry ? whole : lineOf(other)));
}
