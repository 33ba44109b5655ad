import { atMost } from "../core/at-most.ts";
import type { Incoming } from "../core/chat.ts";
import { messageOf } from "../core/errors.ts";
import type { Receipt } from "../core/protocol.ts";
import { LiveTurn } from "./live-turn.ts";
import { outgoing, partsOf } from "./split.ts";
import type { Station } from "./station.ts";

/** An answer that is finished by then goes out as one message. */
const FIRST_DRAFT_MS = 600;
const EDIT_INTERVAL_MS = 1500;
const TYPING_INTERVAL_MS = 4000;
/** A message that has waited this long behind another would seem lost. */
const LONG_WAIT_MS = 10_000;
const WAITS = "That waits for the running turn. `/steer TEXT` adds to that turn, and `/stop` ends it.";

interface Watch {
  over: AbortController;
  finished: Promise<unknown>;
}

/** Shows a turn at work: a typing sign, and its answer as it grows. Nothing here is needed for the answer to arrive. */
export class Drafts {
  readonly #station: Station;
  readonly #watches = new Map<string, Watch>();
  /** The sessions in which a waiting message has been explained. */
  readonly #told = new Set<string>();
  /** Chats share the channel's allowance of edits. */
  #nextEditAt = 0;

  constructor(station: Station) {
    this.#station = station;
  }

  watch(receipt: Receipt, incoming: Incoming): void {
    const { adapter, closing, log } = this.#station;
    if (!adapter.edit && !adapter.typing) return;
    const over = new AbortController();
    const turn = new LiveTurn(receipt.runId, AbortSignal.any([over.signal, closing.signal]));
    const quietly = (work: Promise<void>): Promise<void> => work.catch((error) => log.debug(messageOf(error)));
    const streaming = quietly(this.#stream(turn, incoming.address));
    void quietly(this.#type(turn, incoming));
    if (receipt.place === "queued") void quietly(this.#explainWait(turn, receipt.sessionKey, incoming.address));
    void quietly(turn.follow(this.#station.runtime.follow(receipt, turn.signal)))
      .then(() => over.abort())
      .then(() => streaming)
      .then(() => this.#watches.delete(receipt.runId));
    this.#watches.set(receipt.runId, { over, finished: streaming });
  }

  /** Ends the streaming of a run, and gives the message that shows its draft, even one from before a restart. */
  async take(runId: string, address: string): Promise<string | undefined> {
    const watch = this.#watches.get(runId);
    watch?.over.abort();
    await watch?.finished;
    const draft = await this.#station.recall<{ address: string; id: string }>("draft", runId);
    return draft?.address === address ? draft.id : undefined;
  }

  /** Once, however many messages wait with it. */
  async #explainWait(turn: LiveTurn, sessionKey: string, address: string): Promise<void> {
    const { name: channel, runtime } = this.#station;
    if (!(await turn.outlasts(LONG_WAIT_MS)) || turn.begun || this.#told.has(sessionKey)) return;
    this.#told.add(sessionKey);
    void turn.until(() => turn.begun).then(() => this.#told.delete(sessionKey));
    await runtime.mailroom.post([{ channel, address, sessionKey, id: `${turn.runId}.waits`, text: WAITS }]);
  }

  async #type(turn: LiveTurn, { address, id: messageId }: Incoming): Promise<void> {
    const station = this.#station;
    const show = (active: boolean): Promise<unknown> =>
      station.tryCall(async () => station.adapter.typing?.(address, { messageId, active }));
    while (await turn.until(() => turn.working)) {
      do await show(true);
      while ((await turn.outlasts(TYPING_INTERVAL_MS)) && turn.working);
      await show(false);
    }
  }

  async #stream(turn: LiveTurn, address: string): Promise<void> {
    const station = this.#station;
    const { adapter, runtime } = station;
    let id: string | undefined;
    let shown = "";
    let requests = 0;
    async function edit(text: string): Promise<void> {
      const [draftId, [markdown]] = [id, partsOf(text, adapter, 1)];
      if (!draftId || !markdown || markdown === partsOf(shown, adapter, 1)[0]) return;
      await station.tryCall(async () => adapter.edit?.(address, draftId, outgoing(adapter, turn.runId, markdown)));
    }

    while (adapter.edit && (await turn.until(() => turn.text !== shown || turn.requests > requests))) {
      // An approval request is below the draft now, so what follows it needs a new message.
      if (turn.requests > requests) {
        await edit(turn.text);
        if (id) await station.remember("draft", turn.runId);
        [id, shown, requests] = [undefined, turn.text, turn.requests];
        continue;
      }
      await atMost(
        this.#waitBeforeEdit(id),
        turn.until(() => turn.requests > requests),
      );
      if (turn.signal.aborted) return;
      if (station.limited) continue;
      // What is still in the outbox comes first.
      if (!id && (await runtime.services.store.nextDeliveries(station.name)).some((it) => it.address === address))
        continue;
      if (turn.requests > requests) continue;
      const { text } = turn;
      const [markdown] = partsOf(text, adapter, 1);
      if (id) await edit(text);
      else if (markdown) {
        const message = outgoing(adapter, `${turn.runId}.draft${requests}`, markdown);
        const sentAt = Date.now();
        const send = async (): Promise<string | undefined> => (await adapter.send(address, message)) ?? undefined;
        id = await station.tryCall(send);
        id ??= await station.tryCall(
          adapter.dropsRepeats ? send : async () => adapter.find?.(address, message.key, sentAt),
        );
        if (!id) return;
        await station.remember("draft", turn.runId, { address, id });
      }
      shown = text;
    }
  }

  #waitBeforeEdit(id: string | undefined): number {
    if (!id) return FIRST_DRAFT_MS;
    const interval = this.#station.adapter.editIntervalMs ?? EDIT_INTERVAL_MS;
    this.#nextEditAt = Math.max(this.#nextEditAt, Date.now()) + interval;
    return this.#nextEditAt - Date.now();
  }
}
