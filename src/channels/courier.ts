import { type Channel, type Delivery, fileKey, type Route, TO_OWNERS, type Undelivered } from "../core/channel.ts";
import { ChatError, failureOf, type Outgoing } from "../core/chat.ts";
import { messageOf } from "../core/errors.ts";
import { imageTypeOf } from "../core/images.ts";
import { DAY_MS } from "../core/ledger.ts";
import { redact } from "../core/secrets.ts";
import { type Asked, buttonsFor, requestText } from "./approvals.ts";
import type { Drafts } from "./drafts.ts";
import { outgoing, partsOf } from "./split.ts";
import type { Station } from "./station.ts";

const PATIENCE_MS = 3 * DAY_MS;
const IN_DOUBT = "The connection broke while I was sending a message. If it is missing above, send /resend.";
const STALE = "It could not go out within a day.";
const LEFT_OUT =
  "Some reports of scheduled jobs could not go out within a day, and are left out. This chat's session still has them.";

/** How far a delivery has got. It is on disk before each send, so that no part goes out twice. */
interface Progress {
  since: number;
  /** The parts before this one have arrived. */
  part: number;
  /** The streamed message that becomes the first part. */
  draftId?: string;
}

/** Takes the outbox's deliveries to a platform. A rejection has the outbox try again. */
export class Courier implements Channel {
  readonly name: string;
  readonly openThread: Channel["openThread"];
  /** Why the last attempt failed. */
  problem: string | undefined;
  readonly #station: Station;
  readonly #drafts: Drafts;

  constructor(station: Station, drafts: Drafts) {
    const open = station.adapter.openThread?.bind(station.adapter);
    this.name = station.name;
    this.#station = station;
    this.#drafts = drafts;
    this.openThread =
      open &&
      (async ({ channel, address }: Route, title: string) => {
        const chat = await this.#resolve(address);
        return { channel, address: await station.call(() => open(chat, title)) };
      });
  }

  async send(delivery: Delivery): Promise<void> {
    const earlier = await this.#station.recall<Progress>("sending", delivery.id);
    if (!earlier && (await this.#isStale(delivery))) return this.#leaveOut(delivery);
    const progress = earlier ?? (await this.#begin(delivery));
    if (delivery.address === TO_OWNERS) return;
    try {
      await this.#sendParts(delivery, progress, earlier !== undefined);
      this.problem = undefined;
      this.#station.log.debug("Delivered", {
        id: delivery.id,
        address: delivery.address,
        ms: Date.now() - progress.since,
      });
    } catch (error) {
      if (failureOf(error) === "refused" || Date.now() - progress.since > PATIENCE_MS)
        return this.#giveUp(delivery, messageOf(error));
      this.problem = `Messages are waiting to go out. ${messageOf(error)}`;
      throw error;
    }
  }

  /** Reports pile up while a channel is off. A request among them counts for as long as it is open. */
  async #isStale({ reportedAt = Date.now(), approval }: Delivery): Promise<boolean> {
    if (Date.now() - reportedAt < DAY_MS) return false;
    const pending = approval ? await this.#station.runtime.services.store.pendingApprovals() : [];
    return !pending.some(({ id }) => id === approval?.id);
  }

  /** The chat is told once for the whole pile. */
  async #leaveOut(delivery: Delivery): Promise<void> {
    const station = this.#station;
    await station.runtime.mailroom.undelivered(delivery, STALE, true);
    if (await station.recall("leftOut", delivery.address)) return;
    await station.runtime.mailroom.post(
      [noticeAbout(delivery, LEFT_OUT)],
      [station.record("leftOut", delivery.address, true)],
    );
  }

  /** Copies for the owners are queued in the same write as the first progress, and so only once. */
  async #begin(delivery: Delivery): Promise<Progress> {
    const station = this.#station;
    const { id, runId, approval, guest, address } = delivery;
    const draftId = runId && !approval ? await this.#drafts.take(runId, address) : undefined;
    const progress = { since: Date.now(), part: 0, draftId };
    const forOwners = address === TO_OWNERS || (approval && guest);
    const copies = forOwners ? await this.#copiesForOwners({ ...delivery, guest: undefined }) : [];
    if (address === TO_OWNERS && copies.length === 0 && !delivery.aboutFailure)
      await this.#giveUp(delivery, "No owner has been admitted in any channel.");
    const taken = draftId && runId ? [station.record("draft", runId)] : [];
    await station.runtime.mailroom.post(copies, [station.record("sending", id, progress), ...taken]);
    return progress;
  }

  async #copiesForOwners(delivery: Delivery): Promise<Delivery[]> {
    const routes = await this.#station.people.ownerRoutes(this.name);
    return routes.map((route, at) => ({ ...delivery, ...route, id: `${delivery.id}.${at}` }));
  }

  async #sendParts(delivery: Delivery, progress: Progress, retrying: boolean): Promise<void> {
    const station = this.#station;
    const { adapter } = station;
    const address = await this.#resolve(delivery.address);
    const request = delivery.guest ? undefined : delivery.approval;
    const parts = partsOf(request ? requestText(request, delivery, !!adapter.hasButtons) : delivery.text, adapter);
    const total = parts.length + (delivery.file ? 1 : 0);

    for (let part = progress.part; part < total; part++) {
      if (part > progress.part) await station.remember("sending", delivery.id, { ...progress, part });
      const key = `${delivery.id}.${part}`;
      const markdown = parts[part];
      const buttons = request && adapter.hasButtons && part === parts.length - 1 ? buttonsFor(request) : undefined;
      try {
        if (markdown === undefined) return await this.#sendFile(address, key, delivery);
        const compose = (plain: boolean): Outgoing => ({ ...outgoing(adapter, key, markdown, plain), buttons });
        if (part === 0 && progress.draftId && (await this.#finishDraft(address, progress.draftId, compose))) continue;
        const arrived = retrying && part === progress.part ? await this.#find(address, key, progress.since) : undefined;
        const messageId = arrived ?? (await this.#orPlain(compose, async (it) => adapter.send(address, it)));
        if (request && buttons && messageId)
          await station.remember("asked", request.id, { address, messageId, markdown } satisfies Asked);
      } catch (error) {
        const canTell = adapter.dropsRepeats || (adapter.find && markdown !== undefined);
        if (failureOf(error) !== "unknown" || canTell) throw error;
        await this.#doubt(delivery, address);
      }
    }
  }

  /** False if the draft cannot be edited, as when someone has deleted it. */
  async #finishDraft(address: string, id: string, compose: (plain: boolean) => Outgoing): Promise<boolean> {
    try {
      await this.#orPlain(compose, async (message) => this.#station.adapter.edit?.(address, id, message));
      return true;
    } catch (error) {
      if (failureOf(error) === "refused") return false;
      // Whatever became of an edit, it can be made again.
      throw new ChatError("later", messageOf(error));
    }
  }

  async #orPlain<Result>(
    compose: (plain: boolean) => Outgoing,
    put: (message: Outgoing) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await this.#station.call(() => put(compose(false)));
    } catch (error) {
      if (failureOf(error) !== "refused") throw error;
      this.#station.log.debug("Trying plain text", { error: messageOf(error) });
      return this.#station.call(() => put(compose(true)));
    }
  }

  async #find(address: string, key: string, since: number): Promise<string | undefined> {
    const station = this.#station;
    try {
      return await station.call(async () => station.adapter.find?.(address, key, since));
    } catch (error) {
      // A repeat is better than a loss.
      if (failureOf(error) === "refused") return undefined;
      throw error;
    }
  }

  async #sendFile(address: string, key: string, { file }: Delivery): Promise<void> {
    const station = this.#station;
    const send = station.adapter.sendFile?.bind(station.adapter);
    const stored = file && (await station.runtime.services.store.ledger.get<string>(fileKey(file.fileId)));
    if (!send) throw new ChatError("refused", `${this.name} takes no files.`);
    if (!file || stored === undefined) throw new ChatError("refused", "The file is no longer kept.");
    const data = Buffer.from(stored, "base64");
    await station.call(() => send(address, { key, name: file.name, data, imageType: imageTypeOf(data) }));
  }

  async #resolve(address: string): Promise<string> {
    const station = this.#station;
    if (!address.startsWith("@")) return address;
    return (await station.call(async () => station.adapter.directAddress?.(address.slice(1)))) ?? address.slice(1);
  }

  /** Nothing can tell whether it arrived, so the reader decides. */
  async #doubt(delivery: Delivery, address: string): Promise<void> {
    const station = this.#station;
    if (delivery.aboutFailure) throw new ChatError("later", "The connection broke.");
    const again = station.record("doubtful", address, { ...delivery, runId: undefined });
    await station.runtime.mailroom.post([noticeAbout(delivery, IN_DOUBT)], [again]);
  }

  /** Tells the chat, the owner, `gateway status` and, with the chat's next message, the agent. */
  async #giveUp(delivery: Delivery, cause: string): Promise<void> {
    const station = this.#station;
    const { id, sessionKey, file } = delivery;
    const reason = redact(cause, station.runtime.services.config.current.secrets);
    station.log.error("A message cannot be delivered", { session: sessionKey, reason });
    if (delivery.aboutFailure) return;
    await station.runtime.mailroom.undelivered(delivery, reason, true);
    const what = file ? `The file ${file.name}` : "A message";
    const inChat = noticeAbout(delivery, `${what} could not be delivered. ${reason}`);
    const text = `${what} of the session \`${sessionKey}\` could not be delivered in ${this.name}. ${reason}`;
    const toOwners = await this.#copiesForOwners({ ...inChat, text });
    const isOwnersChat = toOwners.some(({ channel, address }) => sessionKey === `${channel}:${address.slice(1)}`);
    const undelivered: Undelivered = { sessionKey, reason, at: new Date().toISOString() };
    await station.runtime.mailroom.post(isOwnersChat ? toOwners : [inChat, ...toOwners], [
      station.record("undelivered", id, undelivered),
      station.record("unheard", sessionKey, reason),
    ]);
  }
}

function noticeAbout({ channel, address, sessionKey, id }: Delivery, text: string): Delivery {
  return { channel, address, sessionKey, id: `${id}.notice`, text, aboutFailure: true };
}
