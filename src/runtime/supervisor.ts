import { atMost } from "../core/at-most.ts";
import { messageOf } from "../core/errors.ts";
import { rest } from "../core/pace.ts";
import type { Claim } from "../core/store.ts";
import { Bell } from "./bell.ts";
import type { Feed } from "./feed.ts";
import { LeaseLost } from "./journal.ts";
import { ModelHealth } from "./model/health.ts";
import { workspaceProblem } from "./placement.ts";
import { Runner, type RunnerOwner } from "./runner.ts";
import type { Services } from "./services.ts";
import { StateCache } from "./state-cache.ts";
import { backoffMs, pause } from "./waiting.ts";

interface Slot {
  runner: Runner | undefined;
  /** A lease that was taken along with accepting a message. */
  claim: Claim | undefined;
  /** There was a call to wake since the store was last looked at. */
  again: boolean;
  /** Another process chose this one for the session, and would only send it back if it were refused. */
  chosen?: boolean;
}

/** Keeps at most one runner going for each session, and takes over from processes that have died. */
export class Supervisor {
  readonly #services: Services;
  readonly #owner: RunnerOwner;
  readonly #states: StateCache;
  readonly #slots = new Map<string, Slot>();
  readonly #bell = new Bell();
  readonly #givingUp = new AbortController();
  #stopping = false;

  constructor(services: Services, feed: Feed, onDeliveries: RunnerOwner["onDeliveries"]) {
    this.#services = services;
    this.#states = new StateCache(services.store);
    const givingUp = this.#givingUp.signal;
    const onWaiting = (): void => this.#bell.ring();
    const onReport = (sessionKey: string): void => this.announce(sessionKey);
    this.#owner = { onReport, services, feed, health: new ModelHealth(), givingUp, onDeliveries, onWaiting };
  }

  /** Sees that the session's work is being done, here unless another live process has it. */
  wake(sessionKey: string, claim?: Claim): void {
    const slot = this.#slots.get(sessionKey);
    if (slot) {
      slot.claim ??= claim;
      this.nudge(sessionKey);
    } else if (!this.#stopping || (claim && !this.#givingUp.signal.aborted)) {
      void this.#drive(sessionKey, { runner: undefined, claim, again: true });
    } else this.#offer(sessionKey);
  }

  /** For something that a transaction has put into the session's inbox, wherever its runner is. */
  announce(sessionKey: string): void {
    this.#services.peers.broadcast({ type: "inbox", sessionKey });
    this.wake(sessionKey);
  }

  takeHandover(sessionKey: string): void {
    const slot = this.#slots.get(sessionKey);
    if (slot) slot.chosen = true;
    if (slot || this.#stopping) this.wake(sessionKey);
    else void this.#drive(sessionKey, { runner: undefined, claim: undefined, again: true, chosen: true });
  }

  /** Takes up a session that another node has left, unless this one would only offer it again. */
  async takeOffer(sessionKey: string): Promise<void> {
    if (!this.#stopping && (await this.#mayRun(sessionKey))) this.wake(sessionKey);
  }

  /** Has the session's runner, if it is here, look at its inbox. */
  nudge(sessionKey: string): void {
    const slot = this.#slots.get(sessionKey);
    if (!slot) return;
    slot.again = true;
    // A store that cannot be read fails the next commit too, which reports it.
    slot.runner?.readInbox().catch(() => {});
  }

  activeSessions(): string[] {
    return [...this.#slots.keys()];
  }

  /** For a session that was deleted or restored. */
  abandon(sessionKey: string): void {
    this.#states.forget(sessionKey);
    this.#slots.get(sessionKey)?.runner?.abandon();
  }

  async settled(): Promise<void> {
    while ([...this.#slots.values()].some(({ runner }) => !runner?.waiting)) await this.#bell.next();
  }

  /** Begins no further step, and resolves when those under way have finished. */
  park(): Promise<void> {
    this.#stopping = true;
    for (const { runner } of this.#slots.values()) runner?.park();
    return this.#emptied();
  }

  /** Gives the steps under way `graceMs` to finish, then interrupts them. Unfinished turns are left for the next start. */
  async stop(graceMs: number): Promise<void> {
    await atMost(graceMs, this.park());
    this.#givingUp.abort();
    this.#services.cluster?.stopWaiting();
    for (const { runner } of this.#slots.values()) runner?.interrupt("parked");
    await this.#emptied();
  }

  async #emptied(): Promise<void> {
    while (this.#slots.size > 0) await this.#bell.next();
  }

  async #drive(sessionKey: string, slot: Slot): Promise<void> {
    this.#slots.set(sessionKey, slot);
    const { cluster } = this.#services;
    // Many sessions may wake at once, after a restart or for their jobs. They set off a few at a time.
    if (!slot.claim) await rest();
    let failures = 0;
    while (slot.claim || (slot.again && !this.#stopping)) {
      const given = slot.claim;
      slot.claim = undefined;
      slot.again = false;
      try {
        // A claim that fails is a write, and this is only a read.
        if (cluster && !given && failures === 0 && !(await cluster.isOrphan(sessionKey))) continue;
        const wanted = given || failures > 0 || slot.chosen || (await this.#mayRun(sessionKey));
        const claim = wanted && (given ?? (await this.#claim(sessionKey, failures > 0)));
        if (claim) await this.#run(claim, slot);
        if (!wanted) this.#offer(sessionKey);
        failures = 0;
      } catch (error) {
        slot.again = true;
        if (!(error instanceof LeaseLost)) await this.#backOff(sessionKey, error, failures);
        failures++;
      }
    }
    this.#slots.delete(sessionKey);
    if (this.#stopping) this.#offer(sessionKey);
    this.#bell.ring();
  }

  /** After a failure this process may still be named as the holder, and takes over from itself. */
  async #claim(sessionKey: string, afterFailure: boolean): Promise<Claim | undefined> {
    const { store, peers } = this.#services;
    let deposed = afterFailure ? peers.id : undefined;
    for (;;) {
      const result = await store.claim(sessionKey, peers.id, deposed);
      if (!result || "lease" in result) return result;
      if (await peers.isAlive(result.heldBy)) return undefined;
      deposed = result.heldBy;
    }
  }

  async #run(claim: Claim, slot: Slot): Promise<void> {
    const { cluster, peers } = this.#services;
    const refuses =
      cluster && claim.session.activeRun && (await workspaceProblem(this.#services, claim.session)) !== undefined;
    const state = await this.#states.take(claim.session);
    if (claim.lease.node !== peers.id) throw new LeaseLost();
    slot.runner = new Runner(claim, state, this.#owner);
    try {
      if (this.#stopping || refuses) slot.runner.park();
      if (slot.again) await slot.runner.readInbox();
      await slot.runner.run();
      // Without it, the next load only takes longer.
      await this.#states.snapshot(claim.session, state).catch(() => {});
      this.#states.put(claim.session, state);
      if (refuses) this.#offer(claim.session.key);
    } finally {
      slot.runner = undefined;
    }
  }

  async #mayRun(sessionKey: string): Promise<boolean> {
    const { cluster, store, logs } = this.#services;
    const session = cluster && (await store.getSession(sessionKey));
    const problem = session && (await workspaceProblem(this.#services, session));
    if (problem && session.activeRun) logs.agent.warn(problem, { session: sessionKey });
    return !problem;
  }

  #offer(sessionKey: string): void {
    this.#services.cluster?.broadcast({ type: "offer", sessionKey });
  }

  async #backOff(sessionKey: string, error: unknown, failures: number): Promise<void> {
    if (failures === 0) {
      const text = `${messageOf(error)} The message is kept, and will be tried again.`;
      this.#services.logs.store.error(text, { session: sessionKey });
      this.#owner.feed.publish(sessionKey, { type: "trouble", runId: "", text });
    }
    await pause(backoffMs(failures, 3000), this.#givingUp.signal);
  }
}
