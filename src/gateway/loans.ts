import type { LentServer } from "../core/mcp.ts";
import { describeSession, existingSession } from "../runtime/directory.ts";
import type { Services } from "../runtime/services.ts";

/** The MCP servers that one connection has lent to sessions. They end with it. */
export class Loans {
  readonly #services: Services;
  readonly #bySession = new Map<string, AbortController>();
  #closed = false;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Replaces what it lent to that session before. */
  async lend(sessionKey: string, servers: Record<string, LentServer>): Promise<void> {
    const { store, config, mcp, tools } = this.#services;
    this.#bySession.get(sessionKey)?.abort();
    this.#bySession.delete(sessionKey);
    if (this.#closed || Object.keys(servers).length === 0) return;
    const loan = new AbortController();
    this.#bySession.set(sessionKey, loan);
    const { workspace } = describeSession(config.current, await existingSession(store, sessionKey));
    const cwd = workspace ?? config.current.defaultAgent.workspace;
    const reaching = await mcp.borrow({ servers, cwd, ended: loan.signal });
    if (!loan.signal.aborted) tools.replaceFor(sessionKey, reaching, loan.signal);
  }

  close(): void {
    this.#closed = true;
    for (const loan of this.#bySession.values()) loan.abort();
  }
}
