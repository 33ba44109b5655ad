import type { NewSession, Session } from "../core/session.ts";
import { fromSnapshot, toSnapshot } from "../core/snapshot.ts";
import { emptyState, fold, type SessionState } from "../core/state.ts";
import { PAGE_BYTES, type Store } from "../core/store.ts";

const MAX_SESSIONS = 200;
const MAX_CHARACTERS = 16_000_000;
const PAGE = { limit: 500, bytes: PAGE_BYTES, from: "start" } as const;
/** A state is stored once it is this many entries past the last stored one, so loading never reads many more. */
const SNAPSHOT_ENTRIES = 500;

interface Cached {
  sessionId: string;
  state: SessionState;
  characters: number;
}

/** The folded states of the sessions used last, so that a turn does not read its history again. */
export class StateCache {
  readonly #store: Store;
  /** The least recently used first. */
  readonly #cached = new Map<string, Cached>();
  /** The head that each state would be loaded from. */
  readonly #storedAt = new WeakMap<SessionState, number>();
  #characters = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The state leaves the cache, since its holder changes it ahead of the store and may fail to save. */
  async take(session: Session): Promise<SessionState> {
    const cached = this.forget(session.key);
    const usable = cached?.sessionId === session.id && cached.state.head >= session.contextAfter;
    const state = usable ? cached.state : await this.#load(session);
    while (state.head < session.head) {
      const entries = await this.#store.entries(session.key, { ...PAGE, after: state.head });
      if (entries.length === 0) throw new Error(`The log of the session ${session.key} ends before its head.`);
      for (const entry of entries) fold(state, entry);
    }
    return state;
  }

  put(session: Session, state: SessionState): void {
    const characters = charactersIn(state);
    this.#characters += characters;
    for (const key of this.#cached.keys()) {
      if (this.#cached.size < MAX_SESSIONS && this.#characters <= MAX_CHARACTERS) break;
      this.forget(key);
    }
    this.#cached.set(session.key, { sessionId: session.id, state, characters });
  }

  /** Only for a state that is all in the log. */
  async snapshot(session: Session, state: SessionState): Promise<void> {
    const storedAt = Math.max(this.#storedAt.get(state) ?? 0, state.contextAfter);
    if (state.turn || state.head - storedAt < SNAPSHOT_ENTRIES) return;
    this.#storedAt.set(state, state.head);
    await this.#store.saveSnapshot(session, toSnapshot(state));
  }

  async #load({ key, head, contextAfter, settings }: Session): Promise<SessionState> {
    const snapshot = head - contextAfter >= SNAPSHOT_ENTRIES ? await this.#store.snapshot(key) : undefined;
    const stored = snapshot === undefined ? undefined : fromSnapshot(snapshot);
    const state = stored && stored.head >= contextAfter ? stored : emptyState(contextAfter, settings);
    this.#storedAt.set(state, state.head);
    return state;
  }

  forget(sessionKey: string): Cached | undefined {
    const cached = this.#cached.get(sessionKey);
    this.#cached.delete(sessionKey);
    this.#characters -= cached?.characters ?? 0;
    return cached;
  }
}

/** For a look at a session from outside its runner. */
export async function stateOf(store: Store, session: NewSession | Session): Promise<SessionState> {
  return "id" in session ? new StateCache(store).take(session) : emptyState(0, session.settings);
}

function charactersIn({ context }: SessionState): number {
  let characters = 0;
  for (const { messages } of context) {
    for (const { content } of messages) {
      for (const block of content) {
        if (block.type === "image") characters += block.data.length;
        else if (block.type !== "tool_call") characters += block.text.length;
        else for (const value of Object.values(block.args)) characters += typeof value === "string" ? value.length : 50;
      }
    }
  }
  return characters;
}
