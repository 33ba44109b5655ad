import { chatKey, type Delivery, type Person } from "../core/channel.ts";
import type { Incoming } from "../core/chat.ts";
import { parseCommand } from "../core/commands.ts";
import { type ErrorCode, HoldfastError, UNEXPLAINED } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { LedgerRecord } from "../core/ledger.ts";
import { fenced } from "../core/markdown.ts";
import { addressesIn } from "../core/outside.ts";
import type { Session } from "../core/session.ts";
import { checkWorkspace } from "../runtime/placement.ts";
import { findProfile } from "../runtime/profile.ts";
import type { Drafts } from "./drafts.ts";
import { receiveFiles } from "./received-files.ts";
import type { Station } from "./station.ts";

/** A stranger is told their code no more often than this. */
const REMINDER_MS = 60_000;
const ABOUT_THE_SETUP: ErrorCode[] = ["invalid_config", "no_model", "unknown_agent", "conflict"];

/** What to say on the spot, and to write along with it. */
interface Response {
  replies: (string | Delivery)[];
  records?: LedgerRecord[];
}

/** Takes a platform's messages in: each once, in order, and with its sender's rights. */
export class Reception {
  readonly #station: Station;
  readonly #drafts: Drafts;
  readonly #queues = new Map<string, Promise<void>>();

  constructor(station: Station, drafts: Drafts) {
    this.#station = station;
    this.#drafts = drafts;
  }

  /** One sender's messages wait for each other, so that none overtakes a download or its own repeat. */
  take(incoming: Incoming): Promise<void> {
    const { id } = incoming.sender;
    const taken = (this.#queues.get(id) ?? Promise.resolve()).then(() => this.#takeOnce(incoming));
    const queue: Promise<void> = taken
      .catch(() => {})
      .then(() => void (this.#queues.get(id) === queue && this.#queues.delete(id)));
    this.#queues.set(id, queue);
    return taken;
  }

  async #takeOnce(incoming: Incoming): Promise<void> {
    const station = this.#station;
    const { name: channel, runtime } = station;
    const { id, address, sender, group } = incoming;
    station.log.debug("Received a message", { id, address, sender: sender.id, mentioned: group?.mentioned });
    if (group && !group.mentioned && !(await runtime.services.store.sessionInThread({ channel, address }))) return;
    if (await station.recall("seen", id)) return;
    await runtime.services.config.refresh();
    const { replies, records = [] } = await this.#respond(incoming);
    const sessionKey = `${channel}:${group ? address : sender.id}`;
    const deliveries = replies.map((reply) =>
      typeof reply === "string" ? { channel, address, id: newId("msg"), sessionKey, text: reply } : reply,
    );
    await runtime.mailroom.post(deliveries, [...records, station.record("seen", id, true)]);
  }

  async #respond(incoming: Incoming): Promise<Response> {
    const { name, adapter, people } = this.#station;
    const person = await people.find(name, incoming.sender.id);
    const role = adapter.ownerOnly ? "owner" : person?.role;
    if (role !== "owner" && role !== "guest") return this.#turnAway(incoming, person);
    const isGuest = role === "guest";
    if (!/^\s*[/!]resend\s*$/i.test(incoming.text))
      return this.#pass(incoming, isGuest).catch((error: unknown) => this.#refuse(error, isGuest));
    const doubtful = await this.#station.recall<Delivery>("doubtful", incoming.address);
    return { replies: [doubtful ? { ...doubtful, id: newId("msg") } : "No message to this chat is in doubt."] };
  }

  async #turnAway({ sender }: Incoming, known: Person | undefined): Promise<Response> {
    const station = this.#station;
    const reminded = `reminded:${sender.id}`;
    if (known?.role === "denied" || (known && (await station.recall("seen", reminded)))) return { replies: [] };
    const person = known ?? (await station.people.introduce(station.name, sender));
    if (!person) {
      station.log.warn("A stranger got no code, since too many are waiting", { sender: sender.id });
      return { replies: [] };
    }
    station.log.info(`A stranger wrote. To admit them: holdfast pairing approve ${person.code}`, sender);
    const command = fenced(`holdfast pairing approve ${person.code}`);
    return {
      replies: [
        `I do not know you yet. Your pairing code is ${person.code}. My owner can admit you with:\n\n${command}`,
      ],
      records: [{ ...station.record("seen", reminded, true), keepMs: REMINDER_MS }],
    };
  }

  async #pass(incoming: Incoming, isGuest: boolean): Promise<Response> {
    const station = this.#station;
    const { name: channel, runtime } = station;
    const { id, address, sender, group, quote } = incoming;
    const config = runtime.services.config.current;
    const session = await this.#sessionFor(incoming, isGuest);
    const binding = config.bindings.find(
      (it) => it.channel === channel && (it.group ?? group?.id) === group?.id && (it.person ?? sender.id) === sender.id,
    );
    // A choice made with /agent outranks a binding.
    const agentId = session.settings.agentId ? undefined : binding?.agent;
    await checkWorkspace(runtime.services, session, { agentId });
    const workspace = findProfile(config, session, { agentId })?.workspace ?? config.defaultAgent.workspace;
    const { attachments, notes, problems } = await receiveFiles(incoming, workspace);

    const command = parseCommand(incoming.text);
    const isCommand = command !== undefined;
    const unheard = isCommand ? undefined : await station.recall<string>("unheard", session.key);
    if (unheard) notes.push(`[An earlier message of yours never reached this chat: ${unheard}]`);
    const earlier = isGuest || isCommand ? undefined : await station.tryCall(async () => incoming.earlier?.());
    const quotes = isCommand ? [] : [earlier, quote].filter((it) => it !== undefined);
    for (const it of quotes) if (it.text) notes.push(`[It refers to this, which is quoted:]\n${fenced(it.text)}`);
    const text = [incoming.text, ...notes].filter(Boolean).join("\n\n");
    if (text === "" && attachments.length === 0 && problems.length > 0) return { replies: problems };

    const from = `${channel}:${sender.id}`;
    const mark = isGuest
      ? `the guest ${from}`
      : quotes.some(({ foreign }) => foreign)
        ? `a quoted message in ${channel}`
        : undefined;
    const uncomposed = [incoming.text, ...quotes.filter(({ byBot }) => !byBot).map((it) => it.text)].join("\n");
    const chat = { replyTo: { channel, address }, sender: isGuest ? from : undefined };
    const receipt = await runtime.send({
      sessionKey: session.key,
      agentId,
      text,
      attachments,
      requestId: `${channel}:${id}`,
      ...chat,
      instructions: this.#situation(incoming, isGuest),
      inGroup: group && true,
      person: station.adapter.ownerOnly ? undefined : from,
      handedDown: mark ? { mark, links: addressesIn(uncomposed) } : undefined,
    });
    if (!isCommand && (receipt.place === "started" || receipt.place === "queued"))
      this.#drafts.watch(receipt, incoming);
    const isSteer = command?.name === "steer" && receipt.place === "joined";
    const reply = isSteer ? "Added to the running turn." : receipt.reply;
    return {
      replies: [...problems, ...(reply === undefined ? [] : [reply])],
      records: [
        ...(unheard ? [station.record("unheard", session.key)] : []),
        ...(group ? [] : [{ ...chatKey(session.key), value: chat }]),
      ],
    };
  }

  /** A message that can never be taken gets the reason. Any other failure leaves it unacknowledged, to come again. */
  #refuse(error: unknown, isGuest: boolean): Response {
    if (!(error instanceof HoldfastError) || ["store_failed", "unavailable"].includes(error.code)) throw error;
    if (!isGuest || !ABOUT_THE_SETUP.includes(error.code)) return { replies: [error.message] };
    this.#station.log.warn("A guest's message cannot be taken", { error: error.message });
    return { replies: [UNEXPLAINED] };
  }

  /** In a group, the owner and each guest have a session of their own for the thread. */
  async #sessionFor({ address, sender, group }: Incoming, isGuest: boolean): Promise<Session> {
    const { name, runtime } = this.#station;
    const usual = `${name}:${group ? `${address}${isGuest ? `:${sender.id}` : ""}` : sender.id}`;
    const stored = await runtime.services.store.getSession(usual);
    if (stored?.sandboxed === isGuest) return stored;
    // Whoever has changed roles must not go on in the session that had the other's rights.
    const sessionKey = stored ? `${usual}:${isGuest ? "guest" : "owner"}` : usual;
    return runtime.ensureSession({ sessionKey, sandboxed: isGuest, inGroup: group && true });
  }

  #situation({ group }: Incoming, isGuest: boolean): string {
    const { name, runtime } = this.#station;
    const { sharedFolders } = runtime.services.config.current.sandbox;
    return [
      `This is a ${group ? "group chat, whose members all read your answers," : "direct chat"} in ${name}.`,
      isGuest && "You are talking to a guest, not to your owner.",
      isGuest && sharedFolders.length > 0 && `They may read what is in: ${sharedFolders.join(", ")}`,
    ]
      .filter(Boolean)
      .join(" ");
  }
}
