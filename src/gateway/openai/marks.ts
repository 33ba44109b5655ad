/**
 * A client that keeps its own history gets a new session for each request. The mark of outside text is therefore kept
 * under the exchange that the client will repeat.
 */
import { hash } from "node:crypto";
import type { TurnOptions } from "../../core/inbox.ts";
import { DAY_MS, type LedgerKey } from "../../core/ledger.ts";
import { type Message, textOf } from "../../core/messages.ts";
import { addressesIn, sameAddress } from "../../core/outside.ts";
import type { Store } from "../../core/store.ts";
import { contentOf } from "../../runtime/attachments.ts";
import { stateOf } from "../../runtime/state-cache.ts";
import type { ChatRequest } from "./request.ts";

type Mark = Pick<TurnOptions, "mark" | "links">;

const KEEP_MS = 365 * DAY_MS;

export async function keepMark(store: Store, sessionKey: string, chat: ChatRequest, answer: string): Promise<void> {
  const session = await store.getSession(sessionKey);
  const exposure = session && (await stateOf(store, session)).exposure;
  if (exposure?.source === undefined) return;
  const links = addressesIn(answer).filter((address) => exposure.addresses.has(sameAddress(address)));
  const question = textOf(contentOf(chat.text, chat.attachments));
  await store.ledger.write([{ ...keyOf(question, answer), value: { mark: exposure.source, links }, keepMs: KEEP_MS }]);
}

/** Of the last exchange, since each passes its mark on to the next. */
export async function markAfter(store: Store, history: Message[], text: string): Promise<Mark | undefined> {
  const at = history.findLastIndex(({ role }) => role === "assistant");
  if (at === -1) return undefined;
  const [question = "", answer = ""] = [history[at - 1], history[at]].map((it) => textOf(it?.content ?? []));
  const kept = await store.ledger.get<Required<Mark>>(keyOf(question, answer));
  if (!kept) return undefined;
  const written = [text, ...history.filter(({ role }) => role === "user").map(({ content }) => textOf(content))];
  return { mark: kept.mark, links: [...kept.links, ...addressesIn(written.join("\n"))] };
}

function keyOf(question: string, answer: string): LedgerKey {
  return { channel: "openai", kind: "mark", key: hash("sha256", JSON.stringify([question.trim(), answer.trim()])) };
}
