import type { Entry } from "../../core/entries.ts";
import { HoldfastError } from "../../core/errors.ts";
import type { Client, SessionInfo } from "../../core/protocol.ts";
import { type Flags, withClient } from "../connect.ts";
import { asMarkdown, messagesIn } from "../conversation.ts";
import { printListing } from "../listing.ts";
import { note, print, write } from "../output.ts";

const LISTED = 100;
const PAGE = 1000;

export async function list(flags: Flags & { limit?: string; all?: boolean }): Promise<void> {
  // A script would not see the note that there are more.
  const limit = flags.limit === undefined ? (flags.all || flags.json ? Infinity : LISTED) : Number(flags.limit);
  if (flags.limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw new HoldfastError("invalid_request", `--limit takes a whole number above 0, not "${flags.limit}".`);
  }
  const sessions = await withClient(flags, (client) => latestSessions(client, limit + 1));
  printListing(
    flags,
    sessions.slice(0, limit),
    {
      KEY: (session) => session.key,
      AGENT: (session) => session.agentId,
      STATE: (session) => session.state.replace("_", " "),
      UPDATED: (session) => session.updatedAt.replace(/\.\d+/, ""),
    },
    "There are no sessions yet.",
  );
  if (sessions.length > limit) note(`These are the latest ${limit}. --all lists every one.`);
}

async function latestSessions(client: Client, count: number): Promise<SessionInfo[]> {
  if (count <= PAGE) return (await client.request("session.list", { limit: count })).sessions;
  // By key, since a session that is used meanwhile would move to a page that has been read.
  const sessions: SessionInfo[] = [];
  for (;;) {
    const page = await client.request("session.list", { afterKey: sessions.at(-1)?.key ?? "", limit: PAGE });
    sessions.push(...page.sessions);
    if (page.sessions.length < PAGE) return sessions.reverse().sort(latestFirst);
  }
}

function latestFirst(one: SessionInfo, other: SessionInfo): number {
  return Number(one.updatedAt < other.updatedAt) - Number(one.updatedAt > other.updatedAt);
}

export function get(flags: Flags, sessionKey: string): Promise<void> {
  return withClient(flags, async (client) => {
    const session = await client.request("session.get", { sessionKey });
    if (flags.json) return printWithList(session, "messages", pagesOf(client, sessionKey, messagesIn));
    const { approval: _, pins, ...facts } = session;
    for (const [name, value] of Object.entries(facts)) if (value !== null) print(`${name}: ${value}`);
    for (const pin of pins) print(`pinned: ${pin}`);
    await printConversation(client, sessionKey);
  });
}

export function exportSession(flags: Flags & { markdown?: boolean }, sessionKey: string): Promise<void> {
  return withClient(flags, async (client) => {
    const session = await client.request("session.get", { sessionKey });
    if (!flags.markdown)
      return printWithList(
        { session },
        "entries",
        pagesOf(client, sessionKey, (entry) => [entry]),
      );
    print(`# ${sessionKey}`);
    await printConversation(client, sessionKey);
  });
}

export async function undo(flags: Flags, sessionKey: string): Promise<void> {
  const [{ TextPrinter }, { watchToEnd }] = await Promise.all([
    import("../plain/printer.ts"),
    import("../plain/watch.ts"),
  ]);
  await withClient(flags, async (client) => {
    // A message would make the session that a misspelt key names.
    await client.request("session.get", { sessionKey });
    const receipt = await client.request("message.send", { sessionKey, text: "/undo" });
    await watchToEnd(client, receipt, new TextPrinter(), "wait");
  });
}

export async function remove(flags: Flags, sessionKey: string): Promise<void> {
  await withClient(flags, (client) => client.request("session.delete", { sessionKey }));
  note(`Deleted ${sessionKey}.`);
}

async function* pagesOf<Item>(
  client: Client,
  sessionKey: string,
  convert: (entry: Entry) => Item[],
): AsyncGenerator<Item[]> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const { entries }: { entries: Entry[] } = await client.request("session.entries", { sessionKey, after });
    yield entries.flatMap(convert);
    after = entries.at(-1)?.seq;
  }
}

async function printConversation(client: Client, sessionKey: string): Promise<void> {
  for await (const page of pagesOf(client, sessionKey, messagesIn)) write(page.map(asMarkdown).join(""));
}

/** One JSON object, written a page at a time, since a long session need not fit in memory. */
async function printWithList(head: object, name: string, pages: AsyncIterable<object[]>): Promise<void> {
  write(`${JSON.stringify(head, null, 2).slice(0, -2)},\n  "${name}": [`);
  let separator = "";
  for await (const page of pages) {
    if (page.length === 0) continue;
    write(separator + page.map((item) => `\n    ${JSON.stringify(item)}`).join(","));
    separator = ",";
  }
  print("\n  ]\n}");
}
