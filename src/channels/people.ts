import { randomInt } from "node:crypto";
import { type ChannelSettings, chatKey, directRoute, findPerson, type Person, type Route } from "../core/channel.ts";
import { HoldfastError } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import { DAY_MS, type LedgerRecord } from "../core/ledger.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** Without those that look alike. */
const CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const MAX_PENDING = 100;

/** Who may write in, and with whose rights. */
export class People {
  readonly channels: () => Record<string, ChannelSettings>;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, channels: People["channels"]) {
    this.#runtime = runtime;
    this.channels = channels;
  }

  find(channel: string, id: string): Promise<Person | undefined> {
    return findPerson(this.#runtime.services.store.ledger, this.channels()[channel], { channel, id });
  }

  async list(): Promise<Person[]> {
    const named = Object.entries(this.channels()).flatMap(([channel, { owners = [] }]) =>
      owners.map((id): Person => ({ channel, id, role: "owner" })),
    );
    const paired = await this.#runtime.services.store.ledger.list<Person>("person");
    return [...named, ...paired.filter((person) => !named.some((owner) => nameOf(owner) === nameOf(person)))];
  }

  async owners(): Promise<Person[]> {
    return (await this.list()).filter(
      ({ role, channel }) => role === "owner" && Object.hasOwn(this.channels(), channel),
    );
  }

  /** The owners' direct chats in this channel or, if it has no owner, in the first that has. */
  async ownerRoutes(preferred?: string): Promise<Route[]> {
    const owners = await this.owners();
    const chosen = (owners.find(({ channel }) => channel === preferred) ?? owners[0])?.channel;
    return owners.filter(({ channel }) => channel === chosen).map(({ channel, id }) => directRoute(channel, id));
  }

  /** Gives a stranger a code, unless too many are waiting already. */
  async introduce(channel: string, { id, name }: { id: string; name?: string }): Promise<Person | undefined> {
    const known = await this.#runtime.services.store.ledger.list<Person>("person", channel);
    if (known.filter(({ role }) => role === "pending").length >= MAX_PENDING) return undefined;
    const code = Array.from({ length: 8 }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join("");
    const person: Person = { channel, id, name, role: "pending", code, since: new Date().toISOString() };
    await this.#runtime.mailroom.post([], [{ ...recordOf(person), keepMs: DAY_MS }]);
    return person;
  }

  async decide(code: string, role: "owner" | "guest" | "denied"): Promise<Person> {
    const pending = (await this.list()).find((person) => person.code === code.trim().toUpperCase());
    if (!pending) {
      const remedy = "A code lasts a day, and `holdfast pairing list` shows those that wait.";
      throw new HoldfastError("not_found", `Nobody is waiting with the code ${code}. ${remedy}`);
    }
    const person: Person = { ...pending, role, code: undefined, since: new Date().toISOString() };
    const text = `You are admitted as ${role === "owner" ? "the owner" : "a guest"}. Send your message again.`;
    const welcome = { ...directRoute(person.channel, person.id), id: newId("msg"), sessionKey: nameOf(person), text };
    await this.#runtime.mailroom.post(role === "denied" ? [] : [welcome], [recordOf(person)]);
    return person;
  }

  /** Makes them a stranger again. `who` is `channel:id`. */
  async revoke(who: string): Promise<Person> {
    const person = (await this.list()).find((candidate) => nameOf(candidate) === who);
    if (!person)
      throw new HoldfastError("not_found", `Nobody is known as ${who}. \`holdfast pairing list\` gives the names.`);
    if (!person.since)
      throw new HoldfastError("conflict", `${who} is in channels.${person.channel}.owners. Remove them there.`);
    // After a change of role, their direct chat has a second session.
    const sessions = [who, `${who}:owner`, `${who}:guest`];
    const removals = [recordOf(person), ...sessions.map(chatKey)].map((record) => ({ ...record, value: undefined }));
    await this.#runtime.mailroom.post([], removals);
    await (await import("../runtime/revocation.ts")).endWorkOf(this.#runtime, who, sessions);
    return person;
  }
}

function nameOf({ channel, id }: Person): string {
  return `${channel}:${id}`;
}

function recordOf(person: Person): LedgerRecord {
  return { channel: person.channel, kind: "person", key: person.id, value: person };
}
