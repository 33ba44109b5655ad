import type { Entry, Fact } from "../core/entries.ts";
import { messageOf } from "../core/errors.ts";
import type { Outcome } from "../core/events.ts";
import { originOf } from "../core/family.ts";
import type { InboxItem, TurnOptions } from "../core/inbox.ts";
import { newsOf } from "../core/jobs/news.ts";
import type { JobPost } from "../core/jobs/types.ts";
import { replyTo } from "../core/replies.ts";
import { awaitedBy, reportOf } from "../core/reports.ts";
import type { Session } from "../core/session.ts";
import { fold, progressOf, type SessionState, type Turn } from "../core/state.ts";
import type { Batch, Claim, Commit, Lease } from "../core/store.ts";
import type { Charge } from "../core/usage.ts";
import type { Feed } from "./feed.ts";
import type { Services } from "./services.ts";
import { showAbove } from "./subagents/asides.ts";
import { backoffMs, pause } from "./waiting.ts";

/** This process may no longer write to the session. What was staged is gone, as after a crash. */
export class LeaseLost extends Error {}

export interface JournalOwner {
  services: Services;
  feed: Feed;
  /** Fires when a failing store is no longer to be waited for. */
  givingUp: AbortSignal;
  onArrival(): void;
  onDeliveries(posts: readonly JobPost[]): void;
  /** A result or a post has been put into that session's inbox. */
  onReport(sessionKey: string): void;
}

/** The writing end of one session's log. Facts take effect in the state at once, and are saved together later. */
export class Journal {
  readonly session: Session;
  readonly state: SessionState;
  inbox: InboxItem[];
  inboxSeen: number;
  readonly #lease: Lease;
  readonly #owner: JournalOwner;
  readonly #ofSubagent = new WeakMap<Entry, TurnOptions>();
  #staged = nothingStaged();

  constructor(claim: Claim, state: SessionState, owner: JournalOwner) {
    this.session = claim.session;
    this.state = state;
    this.inbox = claim.inbox;
    this.inboxSeen = claim.inboxSeen;
    this.#lease = claim.lease;
    this.#owner = owner;
  }

  get unsaved(): boolean {
    return this.#staged.entries.length + this.#staged.consumed.length + this.#staged.charges.length > 0;
  }

  charge(charge: Charge): void {
    this.#staged.charges.push(charge);
  }

  stage(runId: string, facts: Fact[], consumed: InboxItem[] = []): void {
    for (const fact of facts) {
      const { entries, deliveries, reports, news } = this.#batch(runId, fact, consumed);
      this.#staged.entries.push(...entries);
      this.#staged.deliveries.push(...deliveries);
      this.#staged.reports.push(...reports);
      this.#staged.news.push(...news);
      for (const entry of entries) fold(this.state, entry);
    }
    if (consumed.length === 0) return;
    this.#staged.consumed.push(...consumed.map(({ id }) => id));
    this.inbox = this.inbox.filter((item) => !consumed.includes(item));
  }

  async save(): Promise<void> {
    if (this.unsaved) await this.#commit(undefined);
  }

  /** Ends the turn unless something has arrived meanwhile. True if no work was left, and the lease is released. */
  async end(turn: Turn, outcome: Outcome): Promise<boolean> {
    const batch = this.#batch(turn.runId, { type: "end", outcome }, []);
    const progress = { ...progressOf(this.state), head: this.state.head + 1, activeRun: undefined };
    const idle = this.inbox.length === 0;
    return (await this.#commit({ ...batch, progress, release: idle ? "idle" : undefined })) && idle;
  }

  /** Gives the lease up unless something has arrived meanwhile, and tells whether it did. */
  release(leaving: "idle" | "unfinished"): Promise<boolean> {
    return this.#commit({
      entries: [],
      deliveries: [],
      reports: [],
      news: [],
      progress: progressOf(this.state),
      release: leaving,
    });
  }

  async readInbox(): Promise<void> {
    this.#receive(await this.#owner.services.store.inbox(this.session.key, this.inboxSeen));
  }

  /** The turn that a fact is about, or what is known of a run that never became one. */
  #runOf(runId: string, consumed: InboxItem[]): Pick<Turn, "runId" | "options"> {
    if (this.state.turn?.runId === runId) return this.state.turn;
    for (const { input } of consumed) {
      if (input.type === "message") return { runId, options: input.options };
      if (input.type === "change") return { runId, options: { replyTo: input.replyTo } };
    }
    return { runId, options: {} };
  }

  #batch(runId: string, given: Fact, consumed: InboxItem[]): Omit<Batch, "progress"> {
    const { state } = this;
    const { id, key: sessionKey } = this.session;
    const run = this.#runOf(runId, consumed);
    const awaiting = given.type === "end" ? awaitedBy(state, runId) : 0;
    const fact: Fact =
      given.type === "end" && awaiting > 0 ? { ...given, outcome: { ...given.outcome, awaiting } } : given;
    const entry: Entry = { ...fact, seq: state.head + 1, runId, at: Date.now() };
    if (run.options.reportTo) this.#ofSubagent.set(entry, run.options);

    const route = run.options.replyTo ?? (fact.type === "approval" ? originOf(run.options)?.route : undefined);
    const text = route && replyTo(fact, state.turn?.runId === runId ? state.turn : undefined);
    const report = fact.type === "end" ? reportOf(sessionKey, state, run, fact.outcome) : undefined;
    const [ownersChannel] = Object.keys(this.#owner.services.config.current.channels);
    const news = newsOf({ sessionKey, state, ownersChannel }, run.options, entry);
    const about = fact.type === "approval" ? { approval: fact.approval, guest: run.options.sender } : { runId };
    return {
      entries: [entry],
      deliveries: route && text ? [{ ...route, id: `${id}.${entry.seq}`, sessionKey, text, ...about }] : [],
      reports: report ? [report] : [],
      news: news ? [news] : [],
    };
  }

  async #commit(ifQuiet: Commit["ifQuiet"]): Promise<boolean> {
    const commit = { ...this.#staged, progress: progressOf(this.state), inboxSeen: this.inboxSeen, ifQuiet };
    this.#staged = nothingStaged();
    const startedAt = performance.now();
    const arrivals = await this.#persist(commit);
    if (arrivals === "lost") throw new LeaseLost();

    const closing = arrivals.length === 0 ? ifQuiet : undefined;
    for (const entry of closing?.entries ?? []) fold(this.state, entry);
    const entries = [...commit.entries, ...(closing?.entries ?? [])];
    const ms = Math.round(performance.now() - startedAt);
    this.#owner.services.logs.store.debug("Committed", { session: this.session.key, entries: entries.length, ms });
    if (entries.length > 0) this.#owner.feed.publish(this.session.key, { type: "entries", entries });
    const posts = [...commit.news, ...(closing?.news ?? [])].flatMap(({ posts, alerts }) => [...posts, ...alerts]);
    for (const { session } of posts) this.#owner.onReport(session.key);
    if (commit.deliveries.length > 0 || closing?.deliveries.length || posts.length > 0) this.#owner.onDeliveries(posts);
    for (const entry of entries) {
      const options = this.#ofSubagent.get(entry);
      if (options) showAbove(this.#owner, this.session.key, entry, options);
    }
    for (const { sessionKey } of [...commit.reports, ...(closing?.reports ?? [])]) this.#owner.onReport(sessionKey);
    this.#receive(arrivals);
    return closing !== undefined;
  }

  /** What a model said or a tool did is kept in memory until the store takes it, so a full disk loses nothing. */
  async #persist(commit: Commit): Promise<InboxItem[] | "lost"> {
    const { services, feed, givingUp } = this.#owner;
    for (let attempt = 0; ; attempt++) {
      try {
        return await services.store.commit(this.#lease, commit);
      } catch (error) {
        if (givingUp.aborted) return "lost";
        if (attempt === 0) {
          const runId = commit.progress.activeRun ?? commit.entries[0]?.runId ?? "";
          const text = `${messageOf(error)} The message is kept, and its turn goes on once the store works again.`;
          services.logs.store.error(text, { session: this.session.key });
          feed.publish(this.session.key, { type: "trouble", runId, text });
        }
        await pause(backoffMs(attempt, 3000), givingUp);
      }
    }
  }

  #receive(items: InboxItem[]): void {
    const fresh = items.filter(({ id }) => id > this.inboxSeen);
    const last = fresh.at(-1);
    if (!last) return;
    this.inbox = [...this.inbox, ...fresh];
    this.inboxSeen = last.id;
    this.#owner.onArrival();
  }
}

function nothingStaged(): Pick<Commit, "entries" | "deliveries" | "reports" | "news" | "consumed" | "charges"> {
  return { entries: [], deliveries: [], reports: [], news: [], consumed: [], charges: [] };
}
